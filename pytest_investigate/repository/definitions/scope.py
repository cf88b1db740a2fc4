"""What a name means in one file."""

import re

from pytest_investigate.repository.definitions import members
from pytest_investigate.repository.definitions.exports import Definition, Meaning
from pytest_investigate.repository.definitions.nearby import MOST_CANDIDATES, Neighbourhood, stem
from pytest_investigate.repository.definitions.trail import Trail
from pytest_investigate.repository.source import Source
from pytest_investigate.repository.syntax.languages import IMPLICIT_SELF
from pytest_investigate.repository.syntax.names import Import
from pytest_investigate.repository.syntax.unit import Unit
from pytest_investigate.repository.tree import Repository

_SELF = ("self", "cls", "this", "Self", "super")
#: On an unknown object, these are far more often the standard library's than the project's.
_COMMON_METHODS = frozenset(
    {name for kind in (str, bytes, list, dict, set) for name in dir(kind)}
    | {"push", "map", "filter", "slice", "length", "toString", "then", "len", "size", "new", "clone", "unwrap"}
)


class Scope:
    def __init__(self, trail: Trail, source: Source) -> None:
        assert source.outline
        self._trail = trail
        self._source = source
        self._outline = source.outline
        self._near = Neighbourhood(trail.repository, source)
        #: In these languages a name from another file always has an import that says which.
        self._explicit = source.outline.family in ("python", "js")

    def plain(self, unit: Unit, name: str) -> list[Definition]:
        if name in unit.parameters:
            return []
        imports = self._outline.imports_of(unit, name)
        if self._explicit:
            stars = self._outline.imports_of(unit, "*")
            return self._local(unit, name) + self._trail.take(self._follow([*imports, *stars], name))
        if unit.owner and (found := self._own_member(unit, name)):
            return found
        if local := self._local(unit, name):
            others = self._near.definitions(name) if self._outline.family == "c" else []  # A prototype's body.
            return local + [each for each in others if each[1].is_function][:MOST_CANDIDATES]
        name = next((each.member for each in imports if each.member), name)
        candidates = self._near.definitions(name) if imports or len(name) > 1 or name.isupper() else []
        return self._near.nearest(
            [each for each in candidates if imports or each[1].is_function or not each[1].is_member]
        )

    def dotted(self, unit: Unit, owner: str, name: str, *, guess: bool) -> list[Definition]:
        if self._outline.family == "php":  # Elsewhere these are ordinary variables.
            owner = {"static": "self", "parent": "super"}.get(owner, owner)
        if owner in _SELF and not guess:
            return []
        home = unit.name.rpartition(".")[2] if unit.is_class else unit.owner
        if owner in _SELF and home in self._source.bases:
            inherited = owner == "super"
            found = self._trail.member(self._source, home, name, inherited=inherited)
            if found or inherited:
                return found
        owners = self.plain(unit, owner) if owner not in _SELF and re.fullmatch(r"[\w$]+", owner) else []
        if self._explicit and (imports := self._imports_as(unit, owner)):
            meaning = Meaning(self._trail.repository)
            for module in self._follow(imports, owner).modules:
                meaning.follow_export(module, name)
            if (found := self._trail.take(meaning)) or not owners:  # Or it is a package from outside the repository.
                return found
        return (self._in_classes(owners, name) or self._guess(unit, owner, name, owners)) if guess else []

    def _guess(self, unit: Unit, owner: str, name: str, owners: list[Definition]) -> list[Definition]:
        qualified = self._near.definitions(name, mentioning=owner) if owner[0].isupper() or owners else []
        if exact := [each for each in qualified if each[1].owner == owner]:
            return exact
        # `store = Store()` says what `store.get` is.
        tellers = [(self._source, unit), *(each for each in owners if each[1].is_statement)]
        classes = [found for source, each in tellers for found in Scope(self._trail, source)._classes_in(each)]
        if (likely := self._in_classes(classes, name)) or (name in _COMMON_METHODS and owner not in _SELF):
            return likely
        candidates = self._near.definitions(name)
        if self._outline.family == "python":  # What follows a dot is a member or lies in a submodule.
            in_classes = [each for each in candidates if each[1].is_member]
            candidates = in_classes or [each for each in candidates if stem(each[0].path) == owner]
        nearest = self._near.nearest(candidates)
        homes = [(source, each.owner) for source, each in nearest if each.owner]
        homes = homes if candidates else self._assigning(name)
        return nearest + [each for source, home in homes for each in self._trail.member(source, home, name)]

    def _assigning(self, name: str) -> list[members.Class]:
        """The classes with a field that only their methods assign to."""
        classes = ((source, home) for source in self._near.homes(name) for home in source.bases)
        found = [each for each in classes if members.definers([each], name)]
        return found if len(found) <= MOST_CANDIDATES else []

    def _classes_in(self, unit: Unit) -> list[Definition]:
        if unit not in self._trail.classes_named:
            names = dict.fromkeys(name for owner, name in self._outline.names_at(unit, unit.lines) if not owner)
            found = (each for name in names if name.lstrip("_")[:1].isupper() for each in self.plain(unit, name))
            self._trail.classes_named[unit] = [each for each in found if not each[1].is_function]
        return self._trail.classes_named[unit]

    def _in_classes(self, owners: list[Definition], name: str) -> list[Definition]:
        classes = dict.fromkeys(
            (source, own) for source, unit in owners if (own := unit.name.rpartition(".")[2]) in source.bases
        )
        having = [each for each in classes if members.mentioning(self._trail.lineage(*each).classes, name)]
        return [each for source, own in having[:MOST_CANDIDATES] for each in self._trail.member(source, own, name)]

    def _own_member(self, unit: Unit, name: str) -> list[Definition]:
        """Where a method sees the members of its class by their bare names."""
        if self._outline.family not in IMPLICIT_SELF:
            return []
        lineage = self._trail.lineage(self._source, unit.owner)
        is_member = members.definers([*lineage.own, *lineage.ancestors], name)
        return self._trail.member(self._source, unit.owner, name) if is_member else []

    def _local(self, unit: Unit, name: str) -> list[Definition]:
        scope = unit.parent
        while scope:
            # In Python and JavaScript a method cannot see its class's members by their bare names.
            visible = not (scope.is_class and self._explicit and unit.is_function)
            local = [each for each in scope.scope.get(name, ()) if name in each.binds and not each.is_import]
            if visible and local:
                return [(self._source, local[0])]
            scope = scope.parent
        return []

    def _imports_as(self, unit: Unit, owner: str) -> list[Import]:
        """After ``import shop.rates``, ``rates`` in ``shop.rates.RATE`` is that module."""
        whole = (each for bindings in self._outline.imports.values() for each, _ in bindings if not each.member)
        return self._outline.imports_of(unit, owner) or [each for each in whole if each.module.endswith(f".{owner}")]

    def _follow(self, imports: list[Import], name: str) -> Meaning:
        return Meaning(self._trail.repository).follow_imports(self._source, imports, name)


def bound_to(repository: Repository, source: Source, name: str) -> list[Definition]:
    """What a name means at the top of a file."""
    return Scope(Trail(repository), source).plain(source.outline.top, name) if source.outline else []
