"""One hop from cited lines to the definitions that they name."""

import posixpath
import re
from collections.abc import Iterator

from pytest_investigate.core.footprint import Lines
from pytest_investigate.workspace.repository import Repository
from pytest_investigate.workspace.source import Source
from pytest_investigate.workspace.syntax.names import Import
from pytest_investigate.workspace.syntax.outline import Unit

Definition = tuple[Source, Unit]

#: A name with more possible definitions than this says nothing about which is meant.
_MOST_CANDIDATES = 4
#: Files that are parsed in the search for one name, nearest first.
_MOST_FILES = 25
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
_JS_ENDINGS = (
    "",
    *(f"{stem}.{end}" for stem in ("", "/index") for end in ("ts", "tsx", "js", "jsx", "mjs", "cjs")),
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
            return self._plain(unit, name)
        if owner in _SELF and unit.parent and unit.parent.is_class and name in unit.parent.scope:
            return [(self._source, unit.parent.scope[name][0])]
        if self._explicit and owner in self._outline.imports:
            modules = [file for each, _ in self._outline.imports[owner] for file in self._as_module(each)]
            if found := [each for module in modules for each in self._exported(module, name, set())]:
                return found
            if not self._plain(unit, owner):
                return []  # A package from outside the repository.
        candidates = self._anywhere(name)
        if exact := [each for each in candidates if f".{each[1].name}".endswith(f".{owner}.{name}")]:
            return exact
        if name in _COMMON_METHODS and owner not in _SELF:
            return self._of_classes_in(unit, candidates)
        if self._outline.family == "python":  # What follows a dot is a member or lies in a submodule.
            members = [each for each in candidates if each[1].parent and each[1].parent.is_class]
            candidates = members or [each for each in candidates if _stem(each[0].path) == owner]
        return self._of_classes_in(unit, candidates) or self._nearest(candidates)

    def _plain(self, unit: Unit, name: str) -> list[Definition]:
        scope = unit.parent
        while scope:
            # In Python and JavaScript a method cannot see its class's members by their bare names.
            visible = not (scope.is_class and self._explicit and unit.is_function)
            local = [each for each in scope.scope.get(name, ()) if name in each.binds and not each.is_import]
            if visible and local:
                others = self._anywhere(name) if self._outline.family == "c" else []  # A prototype's body.
                return [(self._source, local[0]), *(each for each in others if each[1].is_function)][:_MOST_CANDIDATES]
            scope = scope.parent
        if self._explicit:
            return list(self._imported(self._source, name, set()))
        candidates = self._anywhere(name) if len(name) > 1 else []
        return self._nearest([each for each in candidates if each[1].is_function or not _is_member(each[1])])

    def _imported(self, source: Source, name: str, seen: set[tuple[str, str]]) -> Iterator[Definition]:
        assert source.outline
        for each, unit in source.outline.imports.get(name) or source.outline.imports.get("*", []):
            wanted = name if each.name == "*" else each.member
            found = [
                definition
                for module in self._modules(source, each.module)
                for definition in self._exported(module, wanted, seen)
            ]
            if source is not self._source and (found or each.name != "*"):
                yield source, unit
            yield from found

    def _exported(self, source: Source, name: str, seen: set[tuple[str, str]]) -> Iterator[Definition]:
        if (source.path, name) in seen or not (outline := source.outline):
            return
        seen.add((source.path, name))
        if outline.family == "js" and name in ("", "default"):
            for unit in outline.top.members:
                text = unit.nodes[-1].text()
                if default := re.match(r"(?:export\s+default|module\.exports\s*=)\s*([\w$]+(?=;?$))?", text):
                    yield source, unit
                    yield from ((source, each) for each in outline.definitions.get(default[1] or "", ()))
        elif units := [unit for unit in outline.definitions.get(name, ()) if not _is_member(unit)]:
            yield from ((source, unit) for unit in units)
        elif name:
            yield from self._imported(source, name, seen)

    def _as_module(self, imported: Import) -> list[Source]:
        if self._outline.family == "js" or not imported.member:
            return self._modules(self._source, imported.module)
        separator = "" if imported.module.endswith(".") else "."
        return self._modules(self._source, imported.module + separator + imported.member)

    def _modules(self, source: Source, module: str) -> list[Source]:
        folder = posixpath.dirname(source.path)
        if self._outline.family == "js":
            stem = re.sub(r"\.[cm]?js$", "", module)
            relative = module.startswith(".")
            base = posixpath.join(folder, stem) if relative else re.sub(r"^[@~#]/", "", stem)
            paths = [posixpath.normpath(base + ending) for ending in _JS_ENDINGS]
            if not relative and "/" not in module:
                return []
        else:
            name = module.lstrip(".")
            relative = name != module
            base = posixpath.join(folder, *[".."] * (len(module) - len(name) - 1)) if relative else ""
            base = posixpath.join(base, *name.split("."))
            paths = [
                posixpath.normpath(posixpath.join(base, "__init__.py")),
                *([base + ".py"] if name else []),
            ]
            paths = [posixpath.normpath(path) for path in paths]
        if not relative:
            paths = [found for path in paths for found in self._importable_as(path)]
            paths.sort(key=lambda path: -len(posixpath.commonprefix([path, source.path])))
        return [found for path in paths if (found := self._repository.source(path))][:1]

    def _importable_as(self, path: str) -> Iterator[str]:
        for found in self._repository.by_name.get(posixpath.basename(path), ()):
            # `import json` does not mean the `json.py` inside a package.
            if f"/{found}".endswith(f"/{path}") and not self._repository.source(
                found.removesuffix(path) + "__init__.py"
            ):
                yield found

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

    def _of_classes_in(self, unit: Unit, candidates: list[Definition]) -> list[Definition]:
        """The candidates that are members of a class which the citing code names, or inherits from."""
        text = unit.nodes[-1].text()
        if unit.parent and unit.parent.is_class:
            text += unit.parent.nodes[-1].text().partition("\n")[0]
        words = set(re.findall(r"\w+", text))
        return [each for each in candidates if each[1].name.rpartition(".")[0] in words][:_MOST_CANDIDATES]

    def _nearest(self, candidates: list[Definition]) -> list[Definition]:
        for least in range(4):
            near = [each for each in candidates if self._closeness(each[0].path) >= least]
            if len(near) <= _MOST_CANDIDATES:
                return near
        return []


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _is_member(unit: Unit) -> bool:
    return bool(unit.parent and unit.parent.is_class)
