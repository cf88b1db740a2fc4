"""One hop from cited lines to the definitions that they name."""

import posixpath
import re
from collections.abc import Iterator

from pytest_investigate.core.footprint import Lines
from pytest_investigate.repository.modules import as_module, find_module
from pytest_investigate.repository.source import Source
from pytest_investigate.repository.syntax.names import Import, imported
from pytest_investigate.repository.syntax.outline import Unit
from pytest_investigate.repository.tree import Repository

Definition = tuple[Source, Unit]
Seen = set[tuple[str, str]]

#: A name with more possible definitions than this says nothing about which is meant.
_MOST_CANDIDATES = 4
#: Files that are parsed in the search for one name, nearest first.
_MOST_FILES = 25
_LOCAL_IMPORTS = {
    "python": ("import_statement", "import_from_statement"),
    "js": ("lexical_declaration", "variable_declaration"),
}
_EXPORT = re.compile(
    r"(?:export\s+default|[\w\s=]*module\.exports\s*=|(?P<list>export(?=\s*\{)))\s*(?P<value>.*)", re.S
)
_SELF = ("self", "cls", "this", "Self")
#: On an unknown object, these are far more often the standard library's than the project's.
_COMMON_METHODS = frozenset(
    {name for kind in (str, bytes, list, dict, set) for name in dir(kind)}
    | {
        "push",
        "map",
        "filter",
        "slice",
        "length",
        "toString",
        "then",
        "len",
        "size",
        "new",
        "clone",
        "unwrap",
    }
)


def named_definitions(repository: Repository, source: Source, lines: Lines) -> list[Definition]:
    """The re-exports on the way to a definition are among the results: they decide which it is."""
    if not (outline := source.outline):
        return []
    finder = _Finder(repository, source)
    found: dict[Definition, None] = {}
    for unit, _ in outline.units_at(lines):
        for owner, name in dict.fromkeys(outline.names_at(unit, lines)):
            if owner or name not in unit.binds:
                found.update(dict.fromkeys(finder.resolve(unit, owner, name)))
    return list(found)


class _Finder:
    def __init__(self, repository: Repository, source: Source) -> None:
        assert source.outline
        self._repository = repository
        self._source = source
        self._outline = source.outline
        #: In these languages a name from another file always has an import that says which.
        self._explicit = source.outline.family in ("python", "js")

    def resolve(self, unit: Unit, owner: str, name: str) -> list[Definition]:
        if not owner:
            return self.plain(unit, name)
        home = unit.parent if owner in _SELF and unit.parent and unit.parent.is_class else None
        if home and name in home.scope:
            return [(self._source, home.scope[name][0])]
        if home and (setters := [each for each in home.members if _assigns(each, owner, name)]):
            return [(self._source, each) for each in setters[:_MOST_CANDIDATES]]
        owners = self.plain(unit, owner) if owner not in _SELF and re.fullmatch(r"[\w$]+", owner) else []
        if self._explicit and (imports := self._imports(unit, owner)):
            modules = [file for each in imports for file in as_module(self._repository, self._source, each)]
            if found := [each for module in modules for each in self._exported(module, name, set())]:
                return found
            if not owners:
                return []  # A package from outside the repository.
        candidates = self._anywhere(name)
        if exact := [each for each in candidates if f".{each[1].name}".endswith(f".{owner}.{name}")]:
            return exact
        # `store = Store()` says what `store.get` is.
        likely = self._of_classes_in([unit, *(each for _, each in owners if each.is_statement)], candidates)
        if likely or (name in _COMMON_METHODS and owner not in _SELF):
            return likely
        if self._outline.family == "python":  # What follows a dot is a member or lies in a submodule.
            members = [each for each in candidates if _is_member(each[1])]
            candidates = members or [each for each in candidates if _stem(each[0].path) == owner]
        return self._nearest(candidates)

    def plain(self, unit: Unit, name: str) -> list[Definition]:
        imports = self._imports(unit, name)
        found = list(self._imported(self._source, imports, name, set())) if self._explicit else []
        scope = unit.parent
        while scope:
            # In Python and JavaScript a method cannot see its class's members by their bare names.
            visible = not (scope.is_class and self._explicit and unit.is_function)
            local = [each for each in scope.scope.get(name, ()) if name in each.binds and not each.is_import]
            if visible and local:
                others = self._anywhere(name) if self._outline.family == "c" else []  # A prototype's body.
                bodies = [each for each in others if each[1].is_function][:_MOST_CANDIDATES]
                return [(self._source, local[0]), *bodies, *found]
            scope = scope.parent
        if self._explicit:
            return found or list(self._imported(self._source, self._imports(unit, "*"), name, set()))
        name = next((each.member for each in imports if each.member), name)
        candidates = self._anywhere(name) if imports or len(name) > 1 or name.isupper() else []
        inherited = self._of_classes_in([unit], candidates)
        free = [each for each in candidates if imports or each[1].is_function or not _is_member(each[1])]
        return inherited + self._nearest(free)

    def _imports(self, unit: Unit, name: str) -> list[Import]:
        """The imports that bind a name: those inside the function, or else the file's."""
        kinds = _LOCAL_IMPORTS.get(self._outline.family, ()) if unit.is_function else ()
        nodes = [node for kind in kinds for node in unit.nodes[-1].find_all(kind=kind)]
        local = [each for node in nodes for each in imported(node, self._outline.family) if each.name == name]
        return local or [each for each, _ in self._outline.imports.get(name, ())]

    def _imported(self, source: Source, imports: list[Import], name: str, seen: Seen) -> Iterator[Definition]:
        for each in imports:
            for module in find_module(self._repository, source, each.module):
                yield from self._exported(module, name if each.name == "*" else each.member, seen)

    def _exported(self, source: Source, name: str, seen: Seen) -> Iterator[Definition]:
        if (source.path, name) in seen or not (outline := source.outline):
            return
        seen.add((source.path, name))
        found = [(source, unit) for unit in outline.definitions.get(name, ()) if not _is_member(unit)]
        for each, unit in outline.imports.get(name) or ([] if found else outline.imports.get("*", [])):
            further = list(self._imported(source, [each], name, seen))
            found += [(source, unit), *further] if further or each.name != "*" else []
        yield from found
        for unit in outline.top.members if outline.family == "js" else ():
            yield from self._of_export(source, unit, name, seen)

    def _of_export(self, source: Source, unit: Unit, name: str, seen: Seen) -> Iterator[Definition]:
        """What a JavaScript export statement gives out under a name, where it renames or passes it on."""
        if not (export := _EXPORT.match(unit.nodes[-1].text())):
            return
        value, name = export["value"], re.escape(name)
        if passed_on := re.match(r"""require\(["'](.+?)["']\)""", value):
            modules = find_module(self._repository, source, passed_on[1])
            yield from [(source, unit), *(each for module in modules for each in self._exported(module, name, seen))]
        elif name in ("", "default") and not export["list"]:
            yield source, unit
            for word in [] if unit.is_function else re.findall(r"[\w$]+", value[:200]):
                yield from self._exported(source, word, seen)
        elif renamed := re.search(rf"([\w$]+) as {name or 'default'}\b|[{{,]\s*{name}: *([\w$]+)", value):
            yield source, unit
            yield from self._exported(source, renamed[1] or renamed[2], seen)

    def _anywhere(self, name: str) -> list[Definition]:
        paths = self._repository.containing(name, self._source.path)
        if len(paths) > 1:
            paths = sorted(paths, key=lambda path: -self._closeness(path))
        found: dict[tuple[str, str], Definition] = {}
        parsed = 0
        for path in paths:
            source = self._repository.source(path)
            # A definition never follows a dot, but for JavaScript's `res.status = function`.
            if not source or not re.search(rf"(?<![.\w]){re.escape(name)}\b|\.{re.escape(name)} *=", source.text):
                continue
            for unit in source.outline.definitions.get(name, ()) if source.outline else ():
                found.setdefault((path, unit.name), (source, unit))
            if (parsed := parsed + 1) == _MOST_FILES:
                break
        return list(found.values())

    def _closeness(self, path: str) -> int:
        if path == self._source.path:
            return 3
        folder = posixpath.dirname(path)
        words = {word for each in self._outline.imports.values() for word in re.findall(r"\w+", str(each[0][0][:]))}
        if _stem(path) in words:
            return 2
        return int(folder == posixpath.dirname(self._source.path) or posixpath.basename(folder) in words)

    def _of_classes_in(self, units: list[Unit], candidates: list[Definition]) -> list[Definition]:
        """The candidates that are members of a class which these units name, or inherit from."""
        text = " ".join(unit.nodes[-1].text() for unit in units)
        if (parent := units[0].parent) and parent.is_class:
            text += " " + parent.nodes[-1].text().partition("\n")[0]
        words = set(re.findall(r"\w+", text))
        return [each for each in candidates if each[1].name.rpartition(".")[0] in words][:_MOST_CANDIDATES]

    def _nearest(self, candidates: list[Definition]) -> list[Definition]:
        for least in range(4):
            near = [each for each in candidates if self._closeness(each[0].path) >= least]
            if len(near) <= _MOST_CANDIDATES:
                return near
        return []


def bound_to(repository: Repository, source: Source, name: str) -> list[Definition]:
    """What a name means at the top of a file."""
    return _Finder(repository, source).plain(source.outline.top, name) if source.outline else []


def _assigns(unit: Unit, owner: str, name: str) -> bool:
    return bool(re.search(rf"\b{owner}\.#?{re.escape(name)}\s*(?::[^=\n]+)?[-+|]?=(?!=)", unit.nodes[-1].text()))


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _is_member(unit: Unit) -> bool:
    return bool(unit.parent and unit.parent.is_class)
