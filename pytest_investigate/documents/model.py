"""What a document is made of. Lines count from 1, and ranges include their end."""

import itertools
import re
import unicodedata
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

#: Unicode's categories of letters, marks, digits and connectors.
_IN_WORDS = ("L", "M", "Nd", "Nl", "Pc")


class ParsedPassage(NamedTuple):
    """The smallest part that is read on its own."""

    start: int
    end: int
    #: The source lines as they are.
    text: str
    is_code: bool = False
    #: The source that it cannot be understood without: a table row's header.
    lead: str = ""


class ParsedSection(NamedTuple):
    """A heading's own text, without its subsections."""

    #: Unique in the document, and empty for the text before the first heading.
    anchor: str
    title: str
    #: The titles of the headings above it, outermost first.
    parents: tuple[str, ...]
    line: int
    passages: list[ParsedPassage]


class Heading(NamedTuple):
    line: int
    level: int
    #: The words without their markup.
    title: str
    explicit_id: str = ""
    #: A heading inside a list or a quotation has an anchor, but begins no section.
    is_nested: bool = False
    #: The title with the spaces that an image or a tag left at its ends.
    text: str = ""


class Block(NamedTuple):
    """An innermost block, whose inline markup has not been parsed."""

    start: int
    end: int
    kind: Literal["prose", "code", "html", "target", "directive"]
    #: A code block's language, a directive's name, or the address that a target defines.
    info: str = ""
    #: Whether it lies in a block quote that is no note of the author's.
    is_quoted: bool = False


@dataclass(eq=False)
class Document:
    """The parser of its format fills it in. After that it is shared, and must not be changed."""

    path: str
    lines: list[str]
    headings: list[Heading] = field(default_factory=list)
    #: With their hidden lines, unlike those of the sections. Checking references seldom needs them.
    passages: Callable[[], Iterable[ParsedPassage]] = tuple
    blocks: list[Block] = field(default_factory=list)
    #: The lines of comments, and those that the author exempted.
    hidden: set[int] = field(default_factory=set)
    #: The lines of Sphinx's notes on versions.
    version_notes: set[int] = field(default_factory=set)
    #: Each line after which the rest is not read as text, with the cause.
    unread: list[tuple[int, str]] = field(default_factory=list)

    def switch_off(self, switches: list[tuple[int, str]]) -> None:
        """Hide the lines from each ``off`` to the next ``on``, or else to the end."""
        since = None
        for line, switch in sorted(switches):
            if switch == "off" and since is None:
                since = line
            elif switch == "on" and since is not None:
                self.hidden.update(range(since, line + 1))
                since = None
        if since is not None:
            self.hidden.update(range(since, len(self.lines) + 1))
            self.unread.append((since, "this investigate:off has no investigate:on"))

    @cached_property
    def is_rst(self) -> bool:
        return self.path.lower().endswith(".rst")

    @cached_property
    def sections(self) -> list[ParsedSection]:
        sections = [ParsedSection("", "", (), 1, [])]
        above: list[Heading] = []
        anchors = numbered(heading.explicit_id or github_slug(heading.title) for heading in self.headings)
        for heading, anchor in zip(self.headings, anchors, strict=True):
            if not heading.is_nested:
                above = [each for each in above if each.level < heading.level]
                parents = tuple(each.title for each in above)
                sections.append(ParsedSection(anchor, heading.title, parents, heading.line, []))
                above.append(heading)
        for whole in self.passages():
            index = bisect(sections, whole.start, key=lambda section: section.line) - 1
            sections[index].passages.extend(_visible_parts(whole, self.hidden, self.lines))
        return sections if sections[0].passages else sections[1:]

    def source(self, block: Block) -> str:
        return "\n".join(self.lines[block.start - 1 : block.end])


def passage(lines: list[str], start: int, end: int, *, is_code: bool = False, lead: str = "") -> ParsedPassage:
    """The lines from ``start`` to ``end``, without blank ones at the end."""
    while end > start and not lines[end - 1].strip():
        end -= 1
    return ParsedPassage(start, end, "\n".join(lines[start - 1 : end]), is_code, lead)


def _visible_parts(whole: ParsedPassage, hidden: Set[int], lines: list[str]) -> Iterator[ParsedPassage]:
    numbers = range(whole.start, whole.end + 1)
    for is_hidden, run in itertools.groupby(numbers, hidden.__contains__):
        written = [number for number in run if lines[number - 1].strip()]
        if written and not is_hidden:
            yield passage(lines, written[0], written[-1], is_code=whole.is_code, lead=whole.lead)


def github_slug(title: str) -> str:
    if title.isascii():
        return re.sub(r"[^\w -]+", "", title.lower()).replace(" ", "-")
    kept = (char for char in title.lower() if char in " -" or unicodedata.category(char).startswith(_IN_WORDS))
    return "".join(kept).replace(" ", "-")


def numbered(slugs: Iterable[str], *, may_be_empty: bool = False) -> Iterator[str]:
    """Each slug made unique as GitHub does it: ``usage``, ``usage-1``, ``usage-2``."""
    repeats = {} if may_be_empty else {"": 0}
    for slug in slugs:
        unique = slug
        while unique in repeats:
            repeats[slug] += 1
            unique = f"{slug}-{repeats[slug]}"
        repeats[unique] = 0
        yield unique
