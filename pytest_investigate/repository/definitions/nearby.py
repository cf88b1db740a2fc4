"""Definitions that are known by their name alone, where no import says which is meant."""

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property

from pytest_investigate.core.paths import is_test
from pytest_investigate.repository.definitions.exports import Definition
from pytest_investigate.repository.source import Source
from pytest_investigate.repository.tree import Repository

#: A name with more possible definitions than this says nothing about which is meant.
MOST_CANDIDATES = 4
#: Files that are parsed in the search for one name, nearest first.
_MOST_FILES = 12
_STUBS = (".d.ts", ".pyi")


def defining(repository: Repository, name: str, like: str) -> list[Source]:
    """The files in the language of ``like`` that may define a name. A test's mock counts only for another test."""
    paths = repository.containing(name, like, _defined)
    paths = [
        path for path in paths if path == like or not (path.endswith(_STUBS) or (is_test(path) and not is_test(like)))
    ]
    return [source for path in paths if (source := repository.source(path)) and not source.is_minified]


def _defined(source: Source) -> Iterable[str]:
    return source.defined


def stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


class Neighbourhood:
    """The repository as it is seen from one file."""

    def __init__(self, repository: Repository, source: Source) -> None:
        self._repository = repository
        self._source = source

    def homes(self, name: str, mentioning: str = "") -> list[Source]:
        """The files that are worth parsing for a name. ``mentioning`` is a word that they must have too."""
        found = [each for each in defining(self._repository, name, self._source.path) if mentioning in each.text]
        if len(found) <= _MOST_FILES:
            return found
        found.sort(key=lambda each: -self._closeness(each.path))
        return [each for each in found[:_MOST_FILES] if self._closeness(each.path)]

    def definitions(self, name: str, mentioning: str = "") -> list[Definition]:
        found: dict[tuple[Source, str], Definition] = {}
        for source in self.homes(name, mentioning):
            for unit in source.outline.definitions.get(name, ()) if source.outline else ():
                found.setdefault((source, unit.name), (source, unit))
        return list(found.values())

    def nearest(self, candidates: list[Definition]) -> list[Definition]:
        for least in range(4):
            near = [each for each in candidates if self._closeness(each[0].path) >= least]
            if len(near) <= MOST_CANDIDATES:
                return near
        return []

    @cached_property
    def _imported_words(self) -> set[str]:
        imports = self._source.outline.imports.values() if self._source.outline else ()
        return {word for each in imports for word in re.findall(r"\w+", " ".join(each[0][0]))}

    def _closeness(self, path: str) -> int:
        if path == self._source.path:
            return 3
        if stem(path) in self._imported_words:
            return 2
        folder = posixpath.dirname(path)
        return int(folder == posixpath.dirname(self._source.path) or posixpath.basename(folder) in self._imported_words)
