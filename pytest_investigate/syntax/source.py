"""One file's text, the same on every platform, with its structure parsed on demand."""

import hashlib
import re
import threading
import weakref
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from cachetools import LRUCache

from pytest_investigate.core.footprint import Extent, Lines
from pytest_investigate.core.paths import is_document
from pytest_investigate.core.text import digest, squeeze
from pytest_investigate.syntax import sketch
from pytest_investigate.syntax.data import DataFile, read_data
from pytest_investigate.syntax.languages import GRAMMARS, Language, language_of
from pytest_investigate.syntax.outline import RECENT_SOURCE, Outline, Unit, parse
from pytest_investigate.syntax.tokens import DIRECTIVE

_SECTION = re.compile(r"\[.*\]\s*$|FROM |Host |Match ")
_MARKDOWN_HEADING = re.compile(r"(#{1,6}) ")
#: An opener counts only at the beginning of a line, since `src/*` is no comment.
_BLOCK_COMMENT = re.compile(
    r"<!--.*?(?:-->|\Z)|^[ \t]*(?:/\*.*?(?:\*/|\Z)"
    r"|<#.*?#>|\{#.*?#\}|\(\*.*?\*\)|\{%-? *comment.*?endcomment|=pod.*?=cut)",
    re.S | re.M,
)
#: Larger files are known by their hash alone.
TEXT_LIMIT = 50_000_000
#: Larger source files are generated ones, and are hashed as text.
_SYNTAX_LIMIT = 3_000_000
_MOST_REPEATS = 500
#: Nobody writes a line of code this long.
_MINIFIED_LINE = 10_000
_HEADING = re.compile(r"\[.*\]\s*$|#{1,6} ")
_MEDIA = re.compile(r"(?i)\.(?:png|jpe?g|gif|webp|avif|bmp|tiff?|ico|icns|woff2?|[ot]tf|eot|mp[34]|wav|ogg|webm|mov)$")
_RECENT: "LRUCache[Outline, int]" = LRUCache(RECENT_SOURCE, getsizeof=int)
_PARSING = threading.Lock()


class TextLayout:
    """Where each line of a file that has no grammar stands: under which headings, and whether commented out."""

    def __init__(self, text: str, lines: Sequence[str], *, markdown: bool) -> None:
        self._lines = lines
        #: By line number, the line that it stands under; 0 for none.
        self._parents: dict[int, int] = {}
        self._children: dict[int, list[str]] = defaultdict(list)
        self._places = {0: ""}
        self._twins: dict[int, Counter[str]] = {}
        self._commented: set[int] = set()
        stack: list[tuple[int, int]] = []
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            depth = _depth(line, markdown=markdown)
            if not markdown and line.lstrip().startswith(("#", ";", "//")):
                self._parents[number] = next((each for above, each in reversed(stack) if above < depth), 0)
                continue
            while stack and stack[-1][0] >= depth:
                stack.pop()
            self._parents[number] = stack[-1][1] if stack else 0
            self._children[self._parents[number]].append(squeeze(line))
            stack.append((depth, number))
        number, before = 1, 0
        for comment in _BLOCK_COMMENT.finditer(text):
            number += text.count("\n", before, comment.start())
            before = comment.start()
            self._commented.update(range(number + 1, number + comment[0].count("\n") + 1))

    def place(self, number: int) -> str:
        """A hash of the lines that it stands under, and of whether it is commented out."""
        above = []
        line = self._parents.get(number, 0)
        while line not in self._places:
            above.append(line)
            line = self._parents[line]
        for line in reversed(above):
            self._places[line] = digest(self._places[self._parents[line]], *self._identity(line))
        return digest(self._places[self._parents.get(number, 0)], str(number in self._commented))

    def _identity(self, number: int) -> list[str]:
        """A heading that is repeated, as ``<dependency>`` is, says nothing without the lines under it."""
        heading, parent = squeeze(self._lines[number - 1]), self._parents[number]
        if parent not in self._twins:
            self._twins[parent] = Counter(self._children[parent])
        return [heading, *self._children[number]] if self._twins[parent][heading] > 1 else [heading]


def _depth(line: str, *, markdown: bool) -> int:
    """Headings lie above any indentation."""
    if markdown and (heading := _MARKDOWN_HEADING.match(line)):
        return len(heading[1]) - 7
    return -1 if not markdown and _SECTION.match(line) else len(line) - len(line.lstrip())


def is_media(path: str) -> bool:
    """Pictures, fonts and sounds hold no text that a search could have missed."""
    return bool(_MEDIA.search(path))


class Source:
    def __init__(self, path: str, text: str, *, opaque: bool = False) -> None:
        self.path = path
        self.text = text
        #: The text is a notice about a binary or huge file, not its content.
        self.opaque = opaque
        self._is_parsed = not opaque and len(text) <= _SYNTAX_LIMIT
        self.language: Language | None = language_of(path, text) if self._is_parsed else None
        self._outline: weakref.ref[Outline] | None = None

    @cached_property
    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n") if self.text else []

    @cached_property
    def blob(self) -> str:
        data = self.text.encode()
        return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()[:16]

    @property
    def outline(self) -> Outline | None:
        if not self.language:
            return None
        if outline := self._outline and self._outline():
            return outline
        with _PARSING:  # Units are compared by identity, so while one is in use all threads must get the same.
            if not (outline := self._outline and self._outline()):
                outline = Outline(self.text, self.language)
                self._outline = weakref.ref(outline)
                _RECENT[outline] = len(self.text)
        return outline

    @property
    def plain_outline(self) -> Outline | None:
        """None for minified code too, which is treated as text."""
        return None if self.is_minified else self.outline

    def units_at(self, lines: Lines) -> list[tuple[Unit, Extent]]:
        """The smallest units that cover these lines. Text and minified code have none."""
        return outline.units_at(lines) if (outline := self.plain_outline) else []

    def unit_at(self, number: int) -> Unit | None:
        return next((unit for unit, _ in self.units_at((number, number))), None)

    @cached_property
    def defined(self) -> set[str]:
        """The names that it may define."""
        return sketch.defined_words(self.text, self.language.family) if self.language else set()

    @cached_property
    def loosely_bound(self) -> dict[str, list[int]]:
        return sketch.loosely_bound(self.text, self.language.family) if self.language else {}

    @cached_property
    def bases(self) -> dict[str, set[str]]:
        """Its classes, each with the names that it may inherit from."""
        return sketch.class_bases(self.text, self.language.family) if self.language and not self.is_minified else {}

    @cached_property
    def is_minified(self) -> bool:
        """Whether it is code, and mostly on lines so long that parsing them would take seconds and tell nothing."""
        if not self.language or len(self.text) <= _MINIFIED_LINE:
            return False
        long = "".join(line for line in self.text.split("\n") if len(line) > _MINIFIED_LINE)
        return len(long) > len(self.text) / 2 and sum(map(long.count, "(,;")) > len(long) / 100

    @cached_property
    def data(self) -> DataFile | None:
        return read_data(self.path, self.text) if self._is_parsed else None

    @cached_property
    def layout(self) -> TextLayout:
        return TextLayout(self.text, self.lines, markdown=is_document(self.path))

    def slice(self, lines: Lines) -> list[str]:
        return self.lines[lines[0] - 1 : lines[1]]

    @cached_property
    def text_digest(self) -> str:
        return digest(*(line.rstrip() for line in self.lines if line.strip()))

    @cached_property
    def code_digest(self) -> str:
        """Without the comments that no compiler obeys. A blank line counts, since it may be in a string."""
        if not self.language or self.is_minified:
            return self.text_digest
        family, comments = self.language.family, parse(self.text, self.language).comments
        obeyed = GRAMMARS[family].directives if family in GRAMMARS else DIRECTIVE
        pieces, end = [], 0
        for extent in (each.range() for each in comments if not obeyed.match(each.text())):
            pieces.append(self.text[end : extent.start.index])
            end = extent.end.index
        lines = "\0".join([*pieces, self.text[end:]]).split("\n")
        kept = (line for line in lines if "\0" not in line or line.strip("\0 \t"))
        return digest(*(line.replace("\0", "").rstrip() if "\0" in line else line for line in kept))

    def filled(self, lines: Lines) -> list[int]:
        """The numbers of the lines that are not blank."""
        return [number for number, line in enumerate(self.slice(lines), lines[0]) if line.strip()]

    def code_lines(self, numbers: Iterable[int]) -> list[int]:
        """Those that are neither blank nor only a comment."""
        outline = self.plain_outline
        lines = ((number, self.lines[number - 1]) for number in sorted(numbers))
        return [
            number for number, line in lines if (outline.without_comment(number, line) if outline else line).strip()
        ]

    def line_digest(self, number: int) -> str:
        return digest(squeeze(self.lines[number - 1]))[:8]

    def around(self, lines: Lines) -> tuple[str, ...]:
        """The hashes of the filled line above these, of their last, and of the filled line below."""
        above = next((n for n in range(lines[0] - 1, 0, -1) if self.lines[n - 1].strip()), 0)
        below = next((n for n in range(lines[1] + 1, len(self.lines) + 1) if self.lines[n - 1].strip()), 0)
        return tuple(self.line_digest(number) if number else "" for number in (above, lines[1], below))

    @cached_property
    def _by_digest(self) -> dict[str, list[int]]:
        numbers = defaultdict(list)
        for number in range(1, len(self.lines) + 1):
            numbers[self.line_digest(number)].append(number)
        return numbers

    def is_distinctive(self, number: int) -> bool:
        """Whether a passage that begins on this line can be looked for."""
        return len(self._by_digest[self.line_digest(number)]) < _MOST_REPEATS

    def passages(self, first: str, size: int) -> list[list[int]]:
        """Each run of ``size`` filled lines whose first has the hash ``first``."""
        found = []
        for start in self._by_digest.get(first, [])[:_MOST_REPEATS]:
            numbers: list[int] = []
            for number in range(start, len(self.lines) + 1):
                if self.lines[number - 1].strip():
                    numbers.append(number)
                if len(numbers) == size:
                    found.append(numbers)
                    break
        return found

    def headings(self, number: int) -> list[int]:
        """The lines that say where a line of text belongs: its section, and the keys it is nested in."""
        found: list[int] = []
        depth = _indent(self.lines[number - 1])
        markdown = self.path.lower().endswith((".md", ".markdown"))
        if _HEADING.match(self.lines[number - 1]):
            return found
        for above in range(number - 1, max(0, number - 2000), -1):
            line = self.lines[above - 1]
            if _HEADING.match(line) and line.startswith("#") == markdown:
                return [above, *found]
            if line.strip() and _indent(line) < depth and not line.lstrip().startswith("#"):
                found.insert(0, above)
                depth = _indent(line)
        return found

    def in_context(self, numbers: list[int]) -> list[int]:
        """The lines after their headings, and with the rest of a block that they open."""
        depth = min(_indent(self.lines[number - 1]) for number in numbers)
        keyed = any(self.lines[number - 1].rstrip().endswith(":") for number in numbers)
        rest = []
        for number in self.filled((numbers[-1] + 1, numbers[-1] + 200)):
            line = self.lines[number - 1]
            if _indent(line) <= depth and not (keyed and line[depth:].startswith("- ")):
                break
            rest.append(number)
        return [*self.headings(numbers[0]), *numbers, *rest]

    def passage_digest(self, numbers: list[int]) -> str:
        """In context, so that the same words in another section are not mistaken for it."""
        return digest(*(self.lines[number - 1].rstrip() for number in self.in_context(numbers)))

    def words_digest(self, numbers: list[int]) -> str:
        """Without indentation, so that lines which gained an enclosing block are found again."""
        return digest(*(squeeze(self.lines[number - 1]) for number in numbers))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
