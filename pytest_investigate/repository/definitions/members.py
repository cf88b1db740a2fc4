"""Where a class, those that it inherits from and those that inherit from it define or assign a member."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pytest_investigate.core.paths import is_test
from pytest_investigate.repository.definitions.exports import Definition
from pytest_investigate.repository.source import Source
from pytest_investigate.repository.syntax.hashing import IMPLICIT_SELF
from pytest_investigate.repository.syntax.outline import Unit
from pytest_investigate.repository.tree import Repository

#: A file, and the name of a class that it declares or adds to.
Class = tuple[Source, str]
_ASSIGNED = r"\s*(?::[^=\n]+)?(?:[-+*/|&]|\|\||\?\?)?=(?![=>~])"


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
        paths = repository.containing(word, path, _in_class_headers)
        return [
            source for each in paths if (is_test(path) or not is_test(each)) and (source := repository.source(each))
        ]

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


def _in_class_headers(source: Source) -> Iterable[str]:
    return set(source.bases).union(*source.bases.values())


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
        named = [unit for unit in outline.definitions.get(member, ()) if unit.owner == name]
        methods = (unit for unit in outline.methods.get(name, ()) if _assigns(unit, member, outline.family))
        found.update(dict.fromkeys((source, unit) for unit in [*named, *methods]))
    return list(found)


def _assigns(unit: Unit, member: str, family: str) -> bool:
    if member not in (text := unit.nodes[-1].text()):
        return False
    receiver = r"\w\." if family == "go" else r"\b(?:self|this|cls)(?:\.|->)#?|@"
    bare = r"|^\s*|[{;]\s*" if family in IMPLICIT_SELF and family != "ruby" else ""
    return bool(re.search(rf"(?m)(?:{receiver}{bare}){re.escape(member)}{_ASSIGNED}", text))


def global_setters(source: Source, name: str) -> list[Definition]:
    """The functions that assign to a variable of their file."""
    assert source.outline
    word = re.escape(name)
    assigned = rf"(?m)(?:^\s*|[{{;]\s*){word}\s*[-+*/|&]?=(?![=>~])"
    pattern = re.compile(rf"\bglobal\b.*\b{word}\b" if source.outline.family == "python" else assigned)
    if not pattern.search(source.text):
        return []
    units = (unit for unit in dict.fromkeys(source.outline.by_name.values()) if unit.is_function)
    return [(source, unit) for unit in units if pattern.search(unit.nodes[-1].text())]
