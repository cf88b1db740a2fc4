"""Where a class, those that it inherits from and those that inherit from it define or assign a member."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pytest_investigate.core.paths import is_test
from pytest_investigate.repository.definitions.exports import Definition
from pytest_investigate.repository.source import Source
from pytest_investigate.repository.tree import Repository

#: A file, and the name of a class that it declares or adds to.
Class = tuple[Source, str]


class Lineage(NamedTuple):
    own: list[Class]
    #: The nearest first.
    ancestors: list[Class]
    heirs: list[Class]

    @property
    def classes(self) -> list[Class]:
        return [*self.own, *self.ancestors, *self.heirs]


def lineage(repository: Repository, path: str, name: str) -> Lineage:
    """Classes are matched by name, and no file is parsed. Those of tests count only for another of tests."""

    def files(word: str) -> list[Source]:
        return repository.once(_with_in_a_header, word, posixpath.splitext(path)[1], is_test(path))

    def declared(word: str, user: Source | None) -> list[Class]:
        homes = [source for source in files(word) if word in source.bases]
        return [(source, word) for source in _meant(homes, user)]

    def parents(source: Source, child: str) -> Iterator[Class]:
        for base in sorted(source.bases[child]):
            yield from declared(base, None if base == child else source)

    def children(_: Source, base: str) -> Iterator[Class]:
        return ((source, child) for source in files(base) for child, bases in source.bases.items() if base in bases)

    own = declared(name, repository.source(path))
    return Lineage(own, _closure(own, parents), _closure(own, children))


def _with_in_a_header(repository: Repository, word: str, suffix: str, with_tests: bool) -> list[Source]:
    paths = repository.containing(word, suffix, _in_headers if with_tests else _in_headers_but_of_tests)
    return [source for path in paths if (with_tests or not is_test(path)) and (source := repository.source(path))]


def _in_headers(source: Source) -> Iterable[str]:
    return set(source.bases).union(*source.bases.values())


def _in_headers_but_of_tests(source: Source) -> Iterable[str]:
    return () if is_test(source.path) else _in_headers(source)


def _meant(homes: list[Source], user: Source | None) -> list[Source]:
    """In Python and JavaScript a class is in one file, and namesakes elsewhere are other classes."""
    if len(homes) < 2 or not (user and user.language and user.language.family in ("python", "js")):
        return homes
    if user in homes:
        return [user]
    unmentioned = {each: sum(part not in user.text for part in re.findall(r"\w+", each.path)) for each in homes}
    return [each for each in homes if unmentioned[each] == min(unmentioned.values())]


def _closure(start: list[Class], step: Callable[[Source, str], Iterator[Class]]) -> list[Class]:
    found, seen = list(start), set(start)
    for each in found:
        new = [other for other in step(*each) if other not in seen]
        seen.update(new)
        found += new
    return found[len(start) :]


def mentioning(classes: Iterable[Class], member: str) -> list[Class]:
    """Those whose file may define it."""
    return [(source, name) for source, name in classes if member in source.defined]


def definers(classes: Iterable[Class], member: str) -> list[Definition]:
    """The member itself, and the methods that assign to it."""
    found: dict[Definition, None] = {}
    for source, name in mentioning(classes, member):
        if not (outline := source.outline):
            continue
        units = [*outline.definitions.get(member, ()), *outline.setters.get(member, ())]
        found.update(dict.fromkeys((source, unit) for unit in units if unit.owner == name))
    return list(found)


def global_setters(source: Source, name: str) -> list[Definition]:
    """The functions that assign to a variable of their file."""
    return [(source, unit) for unit in source.outline.global_setters.get(name, ())] if source.outline else []
