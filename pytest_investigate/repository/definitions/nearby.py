"""Definitions that are known by their name alone, where no import says which is meant."""

import posixpath
import re
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from pytest_investigate.core.paths import is_test
from pytest_investigate.repository.definitions.exports import Definition
from pytest_investigate.repository.source import Source
from pytest_investigate.repository.tree import Repository, defined_words

Item = TypeVar("Item")

#: A name with more possible definitions than this says nothing about which is meant.
MOST_CANDIDATES = 4
#: Files that are parsed in the search for one name.
_MOST_FILES = 8
_STUBS = (".d.ts", ".pyi")


def _defining(repository: Repository, name: str, suffix: str, with_tests: bool) -> list[Source]:
    paths = repository.containing(name, suffix, defined_words)
    paths = [path for path in paths if not path.endswith(_STUBS) and (with_tests or not is_test(path))]
    return [source for path in paths if (source := repository.source(path)) and not source.is_minified]


def stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


class Neighbourhood:
    """The repository as it is seen from one file."""

    def __init__(self, repository: Repository, source: Source) -> None:
        self._repository = repository
        self._source = source

    def homes(self, name: str, mentioning: str = "") -> list[Source]:
        """The files that are worth parsing for a name. ``mentioning`` is a word that they must have too."""
        found = [each for each in self._defining(name) if mentioning in each.text]
        return self._near(found, lambda each: each.path, _MOST_FILES)

    def definitions(self, name: str, mentioning: str = "") -> list[Definition]:
        found: dict[tuple[Source, str], Definition] = {}
        for source in self.homes(name, mentioning):
            for unit in source.outline.definitions.get(name, ()) if source.outline else ():
                found.setdefault((source, unit.name), (source, unit))
        return list(found.values())

    def _defining(self, name: str) -> list[Source]:
        """A test's mock counts only for another test."""
        path = self._source.path
        return self._repository.once(_defining, name, posixpath.splitext(path)[1], is_test(path))

    def nearest(self, candidates: list[Definition]) -> list[Definition]:
        return self._near(candidates, lambda each: each[0].path, MOST_CANDIDATES)

    def _near(self, items: list[Item], path_of: Callable[[Item], str], most: int) -> list[Item]:
        """Those in the widest circle that does not have too many."""
        for least in range(1, 5):
            if len(items) <= most:
                break
            items = [each for each in items if self._closeness(path_of(each)) >= least]
        return items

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
