"""Whether the names in cited code still lead to the definitions that they did."""

import posixpath
from collections.abc import Iterable, Iterator

from pytest_investigate.core.footprint import Exports, Members
from pytest_investigate.core.text import digest, plural
from pytest_investigate.repository.definitions import members
from pytest_investigate.repository.definitions.exports import Meaning
from pytest_investigate.repository.definitions.trail import Trail
from pytest_investigate.repository.source import Source
from pytest_investigate.repository.syntax.hashing import hashes
from pytest_investigate.repository.tree import Repository

_MOST_NAMESAKES = 30
_LISTED = 6


def of_trail(trail: Trail) -> Iterator[Exports | Members]:
    for source, names in trail.exports.items():
        yield trail.repository.once(_of_exports, source, tuple(sorted(names)))
    for (source, owner), names in trail.members.items():
        yield _of_members(trail.lineage(source, owner), source.path, owner, tuple(sorted(names)))


def _of_exports(repository: Repository, source: Source, names: tuple[str, ...]) -> Exports:
    places: list[str] = []
    syntax: list[str] = []
    for name in names:
        meaning = Meaning(repository).follow_export(source, name)
        facts = [name, *meaning.facts, *(each.source.path for each in meaning.excerpts)]
        places += [*facts, *(f"{home.path}::{unit.name}" for home, unit in meaning.definitions)]
        syntax += facts
        syntax += [
            hashes(home.outline, unit, "declaration", "code")[0] for home, unit in meaning.definitions if home.outline
        ]
    return Exports(path=source.path, names=names, places=digest(*places), syntax=digest(*syntax), blob=source.blob)


def _of_members(lineage: members.Lineage, path: str, owner: str, names: tuple[str, ...]) -> Members:
    found = _definers(lineage, names)
    return Members(
        path=path, owner=owner, names=names, count=len(found), digest=digest(*found), files=_files(lineage, names)
    )


def _definers(lineage: members.Lineage, names: Iterable[str]) -> list[str]:
    found = {(name, source, unit.name) for name in names for source, unit in members.definers(lineage.classes, name)}
    return sorted(own if own.endswith(f".{name}") else f"{name} in {own}" for name, _, own in found)


def _files(lineage: members.Lineage, names: Iterable[str]) -> str:
    classes = {each for name in names for each in members.mentioning(lineage.classes, name)}
    return digest(*sorted(f"{source.blob} {name}" for source, name in classes))


class Bindings:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    def is_untouched(self, old: Exports | Members) -> bool:
        if isinstance(old, Members):
            return old.files == _files(self._lineage(old), old.names)
        source = self._repository.source(old.path)
        return source is not None and source.blob == old.blob

    def today(self, old: Exports | Members) -> Exports | Members | None:
        """None if the module is gone."""
        if isinstance(old, Members):
            return _of_members(self._lineage(old), old.path, old.owner, old.names)
        if source := self._repository.source(old.path):
            return _of_exports(self._repository, source, old.names)
        moved = (_of_exports(self._repository, each, old.names) for each in self._namesakes(old.path))
        return next((each for each in moved if each.syntax == old.syntax), None)

    def state(self, old: Exports | Members) -> str:
        """Empty while it holds."""
        if self.is_untouched(old):
            return ""
        match old, self.today(old):
            case Members(digest=before), Members(digest=now):
                return "" if now == before else now
            case Exports(places=places, syntax=syntax), Exports() as new:
                return "" if new.places == places or new.syntax == syntax else new.places
        return "gone"

    def describe(self, old: Exports | Members) -> str:
        names = _listed([f"`{name or 'default'}`" for name in old.names], " or ")
        if isinstance(old, Members):
            found = _definers(self._lineage(old), old.names)
            counts = f"{plural(len(found), 'place')} now, {old.count} before"
            return f"{names} of {old.owner} is defined in other places ({counts}): {_listed(found, ', ') or 'none'}"
        if not self._repository.source(old.path):
            return f"{old.path}, from which {names} was imported, is gone"
        return f"{old.path} gives out something else as {names}"

    def _lineage(self, old: Members) -> members.Lineage:
        return self._repository.once(members.lineage, old.path, old.owner)

    def _namesakes(self, path: str) -> list[Source]:
        """Where a module is after its package moved, or after it became a package."""
        stem, suffix = posixpath.splitext(path)
        paths = [
            f"{stem}/__init__.py",
            f"{stem}/index{suffix}",
            *self._repository.by_name.get(posixpath.basename(path), ()),
        ]
        return [source for each in paths[:_MOST_NAMESAKES] if (source := self._repository.source(each))]


def _listed(items: list[str], separator: str) -> str:
    return separator.join(items[:_LISTED]) + (", ..." if len(items) > _LISTED else "")
