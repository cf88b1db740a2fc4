"""From a line and some words to the columns that SARIF wants."""

import re
from pathlib import Path

from pytest_investigate.core.errors import FormatError
from pytest_investigate.core.reading import BOM, read_text
from pytest_investigate.core.text import split_lines


class Regions:
    def __init__(self, top: Path) -> None:
        self._top = top
        self._files: dict[str, list[str]] = {}

    def of(self, file: str, line: int, words: str) -> dict[str, int]:
        """The words if they begin on that line, however they are wrapped, and otherwise the whole line."""
        line = max(line, 1)
        # Each word may have a line to itself, and an example has blank lines too.
        lines = self._lines(file)[line - 1 : line + len(words.split()) + words.count("\n")] or [""]
        text = "\n".join(lines)
        start, end = 0, len(lines[0])
        found = re.search(r"\s[\s>]*?".join(map(re.escape, words.split())), text)
        if found and found[0] and found.start() < end:
            start, end = found.span()
        return {
            "startLine": line,
            "startColumn": _column(text[:start]),
            "endLine": line + text.count("\n", 0, end),
            "endColumn": _column(text[:end]),
        }

    def _lines(self, file: str) -> list[str]:
        if file not in self._files:
            try:
                text = read_text(self._top / file).removeprefix(BOM)
            except FormatError:  # Which may be the very thing that is reported.
                text = ""
            self._files[file] = [line.rstrip("\r\n") for line in split_lines(text)]
        return self._files[file]


def _column(before: str) -> int:
    """In UTF-16 code units, from 1."""
    return len(before.rpartition("\n")[2].encode("utf-16-le")) // 2 + 1
