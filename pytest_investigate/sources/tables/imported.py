"""The documents that claims were imported from, which still hold the old verdicts."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path

from pytest_investigate.core.errors import FormatError
from pytest_investigate.core.markup import unescape_prose
from pytest_investigate.core.reading import BOM, read_text
from pytest_investigate.core.text import bare, split_lines
from pytest_investigate.sources.tables import columns, evidence, front_matter, statuses
from pytest_investigate.sources.tables.rows import Row, lay_out


class Originals:
    """``listed`` gives the files below ``root``."""

    def __init__(self, root: Path, listed: Callable[[], Iterable[str]]) -> None:
        self._root = root
        self._listed = listed

    @cached_property
    def claims(self) -> Mapping[str, set[str]]:
        """The claims that were taken from each document, by its path."""
        claims: dict[str, set[str]] = defaultdict(set)
        for path in self._listed():
            if not path.lower().endswith(evidence.SUFFIXES) or not _has_front_matter(self._root / path):
                continue
            try:
                text = read_text(self._root / path)
                matter = front_matter.read(split_lines(text), path) if "imported_from" in text else None
            except FormatError:  # The file's own item reports it.
                continue
            if matter and matter.imported_from:
                original = posixpath.normpath(posixpath.join(posixpath.dirname(path), matter.imported_from))
                claims[original].update(bare(each.text) for each in evidence.read_claims(evidence.parse(text, path)))
        return dict(claims)

    def without_verdicts(self, path: str, text: str) -> str:
        """``text`` with blank lines for its tables of claims or verdicts, and for prose that states a verdict."""
        if path not in self.claims:
            return text
        lines = split_lines(text)
        hidden = {index for index, line in enumerate(lines) if statuses.states_verdict(line)}
        for run in lay_out(lines, front_matter.extent(lines)).runs:
            header, *rows = (Row(lines[index]).cells for index in run)
            found = columns.columns_of(header, rows[1:])
            was_imported = any(bare(unescape_prose(cell)) in self.claims[path] for row in rows for cell in row)
            if was_imported or columns.claim_columns(found) or columns.verdict_columns(found):
                hidden.update(run)
        return "".join("\n" if index in hidden else line for index, line in enumerate(lines))


def _has_front_matter(path: Path) -> bool:
    try:
        with path.open("rb") as stream:
            return stream.read(6).removeprefix(BOM.encode()).startswith(b"---")
    except OSError:
        return False
