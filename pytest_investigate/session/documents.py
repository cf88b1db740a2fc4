"""Which documents a run checks, and which of them a model may read."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum, auto
from functools import cached_property
from itertools import takewhile

from pytest_investigate.core.config import SETTINGS_FILE
from pytest_investigate.core.patterns import Patterns
from pytest_investigate.repository.documents.reading import is_document
from pytest_investigate.repository.documents.selection import passed_over
from pytest_investigate.session.root import Root


class Depth(IntEnum):
    """How far a document is checked."""

    NONE = 0
    REFERENCES = auto()
    STATEMENTS = auto()


class DocumentChoice:
    """Paths are from the root. ``by_default`` says whether references are checked if no setting says which."""

    def __init__(self, root: Root, *, by_default: bool) -> None:
        self._root = root
        self._listed = [_from_the_root(each) for each in root.settings.documents]
        references = root.settings.references
        self._references = references if references is not None else ["*"] if by_default else []
        self._is_listed = self._patterns(self._listed)
        self._has_references = self._patterns(self._references)

    def depth(self, path: str, argument: str) -> Depth:
        """``argument`` is the folder that the user named."""
        if self._is_listed.match(path) and self._is_current(path, [argument, *self._listed]):
            return Depth.STATEMENTS
        if self._has_references.match(path) and self._is_current(path, [argument, *self._references]):
            return Depth.REFERENCES
        return Depth.NONE

    def idle_entries(self) -> Iterator[str]:
        """Those of ``documents`` that name no document."""
        for written, pattern in zip(self._root.settings.documents, self._listed, strict=True):
            if not (written.startswith("!") or any(map(self._patterns([pattern]).match, self._documents))):
                yield written

    def _is_current(self, path: str, patterns: Iterable[str]) -> bool:
        cause = self._passed_over.get(path)
        return cause is None or any(_names(pattern, cause) for pattern in patterns)

    def _patterns(self, written: Sequence[str]) -> Patterns:
        return Patterns(written, self._root.path / SETTINGS_FILE)

    @cached_property
    def _documents(self) -> list[str]:
        return list(filter(is_document, self._root.repository.listed))

    @cached_property
    def _passed_over(self) -> dict[str, str]:
        return passed_over(self._documents)


def _from_the_root(written: str) -> str:
    negation = "!" if written.startswith("!") else ""
    path = written.removeprefix("!").removeprefix("./").removeprefix("/")
    return f"{negation}/{path if path not in ('', '.') else '**'}"


def _names(pattern: str, path: str) -> bool:
    """Whether a pattern spells out a file or folder, and does not merely match it."""
    literal = "/".join(
        takewhile(lambda part: not re.search(r"[*?]", part), pattern.removeprefix("./").strip("/").split("/"))
    )
    return f"{literal}/".startswith(f"{path}/") or f"/{path}".endswith("/" + pattern.removeprefix("**/").rstrip("/"))
