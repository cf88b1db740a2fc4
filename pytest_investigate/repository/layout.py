"""Where a line stands in a file that has no grammar, going by headings, indentation and block comments."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from pytest_investigate.core.text import digest, squeeze

_SECTION = re.compile(r"\[.*\]\s*$|FROM |Host |Match ")
_MARKDOWN_HEADING = re.compile(r"(#{1,6}) ")
#: An opener counts only at the beginning of a line, since `src/*` is no comment.
_BLOCK_COMMENT = re.compile(
    r"<!--.*?(?:-->|\Z)|^[ \t]*(?:/\*.*?(?:\*/|\Z)"
    r"|<#.*?#>|\{#.*?#\}|\(\*.*?\*\)|\{%-? *comment.*?endcomment|=pod.*?=cut)",
    re.S | re.M,
)


class Layout:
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
