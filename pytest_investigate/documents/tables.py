"""Markdown tables as raw lines, so that one cell can change and no other byte does."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from pytest_investigate.documents.inline import Definitions, code_spans, reference_key

_PIPE = re.compile(r"(?<!\\)\|")
_MARGIN = re.compile(r"[\ufeff\s>]*")
_DELIMITER = re.compile(r"[\s>|:–—-]*[–—-][\s|:]*")
_MAY_QUOTE = re.compile(r"```|~~~|<!--(?![^|\n]*-->[^|\n]*\n)")
_FOOTNOTE = re.compile(r" {0,3}\[(\^[^\]]+)\]:(.*)")
_HEADING = re.compile(r"\s*#{1,6}\s")


class Row:
    """One line of a table. ``spans`` are the cells' extents in ``line``."""

    __slots__ = ("line", "spans")

    def __init__(self, line: str, width: int | None = None) -> None:
        self.line = line
        pipes = [found.start() for found in _PIPE.finditer(line)]
        self.spans = self._between(pipes)
        if "`" in line and (hidden := [span for span in code_spans(line) if "|" in span.text]):
            spans = self._between([at for at in pipes if not any(span.start < at < span.end for span in hidden)])
            # A stray backtick in each of two cells looks like a span too; the width tells them apart.
            strays = len(self.spans) == width and all(" | " in span.text for span in hidden)
            if len(spans) == width or not strays:
                self.spans = spans

    def _between(self, pipes: list[int]) -> list[tuple[int, int]]:
        margin = _MARGIN.match(self.line)
        start, end = margin.end() if margin else 0, len(self.line.rstrip())
        edges = [start - 1, *pipes, end]
        if pipes and pipes[0] == start:
            del edges[0]
        if pipes and pipes[-1] == end - 1:
            del edges[-1]
        return [(left + 1, right) for left, right in pairwise(edges)]

    @property
    def cells(self) -> list[str]:
        return [self.line[start:end].strip().replace("\\|", "|") for start, end in self.spans]

    def replacing(self, cells: dict[int, str]) -> str:
        """The line with some cells replaced. Their padding stays, so aligned columns stay aligned."""
        line = self.line
        for index, markdown in sorted(cells.items(), reverse=True):
            start, end = self.spans[index]
            old = line[start:end]
            left = old[: len(old) - len(old.lstrip())] if old.strip() else " "
            right = old[len(old.rstrip()) :][:1] if old.strip() else " "
            new = left + _cell(markdown) + (right or " " * markdown.endswith("\\"))
            if not markdown and line[end : end + 1] != "|":
                new += "|"
            line = line[:start] + (new.ljust(len(old)) if old.endswith("  ") else new) + line[end:]
        return line

    def extended(self, markdown: str) -> str:
        """The line with one more cell at its end."""
        end = len(self.line.rstrip())
        closed = self.spans[-1][1] < end
        return f"{self.line[:end]}{'' if closed else ' |'} {_cell(markdown)} |{self.line[end:]}"


def _cell(markdown: str) -> str:
    return markdown.replace("|", "\\|")


def format_row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(map(_cell, cells)) + " |"


def format_table(header: Sequence[str], rows: Iterable[Iterable[str]]) -> list[str]:
    return [format_row(header), "|" + "---|" * len(header), *map(format_row, rows)]


def is_delimiter(line: str) -> bool:
    return "|" in line and bool(_DELIMITER.fullmatch(line))


@dataclass
class TableLayout:
    """Which lines of a document, counted from 0, are something other than its own prose."""

    #: Each run of consecutive lines that have a pipe, split where a new header begins.
    runs: list[range] = field(default_factory=list)
    #: The lines in front matter, code fences and comments.
    quoted: set[int] = field(default_factory=set)
    #: A fence or comment that is never closed, and so swallows the rest.
    unclosed: range | None = None


def link_definitions(lines: Sequence[str], quoted: Collection[int]) -> Definitions:
    """What ``[name]: target`` and ``[^name]: text`` define. The first definition of a name counts."""
    if not any("]:" in line for line in lines):
        return {}
    from pytest_investigate.documents.markdown import commonmark  # Most evidence files never need it.

    definitions: dict[str, str] = {}
    prose = []
    for index, line in enumerate(lines):
        if footnote := index not in quoted and _FOOTNOTE.match(line):
            definitions.setdefault(reference_key(footnote[1]), footnote[2].strip())
        # Without the tables, so that a definition right below one is read, and a long one costs nothing.
        is_prose = not (footnote or index in quoted or line.lstrip().startswith("|"))
        prose.append(line.removeprefix("\ufeff") if is_prose else "\n")
    found: dict[str, dict[str, dict[str, str]]] = {}
    commonmark().parse("".join(prose), found)
    return definitions | {reference_key(name): each["href"] for name, each in found.get("references", {}).items()}


def _find_quoted(lines: Sequence[str], skip: int, layout: TableLayout) -> None:
    # The parser is slow on long tables, and their later rows cannot open or close a block.
    kept = [
        index
        for index in range(skip, len(lines))
        if not (index > skip and lines[index][0] == lines[index - 1][0] == "|" and "-->" not in lines[index])
    ]
    source = "".join(lines[index].rstrip("\r\n") + "\n" for index in kept).removeprefix("\ufeff")
    if not _MAY_QUOTE.search(source):
        return
    from pytest_investigate.documents.markdown import commonmark

    kept.append(len(lines))
    for token in commonmark().parse(source):
        comment = token.type == "html_block" and token.content.lstrip().startswith("<!--")
        if not token.map or not (comment or token.type == "fence"):
            continue
        block = range(kept[token.map[0]], kept[token.map[1]])
        if not (comment and len(block) == 1 and "|" not in token.content):
            layout.quoted.update(block)
        if block.stop == len(lines) and ("-->" if comment else token.markup) not in lines[-1]:
            layout.unclosed = block


def lay_out(lines: Sequence[str], skip: int = 0) -> TableLayout:
    """Find the tables after the first ``skip`` lines."""
    layout = TableLayout(quoted=set(range(skip)))
    _find_quoted(lines, skip, layout)
    start = None
    for index in range(skip, len(lines) + 1):
        line = lines[index] if index < len(lines) else ""
        piped = "|" in line and index not in layout.quoted
        piped = piped and not (_HEADING.match(line) and not line.lstrip("# ").startswith("|"))
        header = piped and index + 1 < len(lines) and is_delimiter(lines[index + 1])
        if start is not None and (not piped or (header and not is_delimiter(line))):
            layout.runs.append(range(start, index))
            start = None
        if piped and start is None:
            start = index
    return layout
