"""The file that a Python or JavaScript import means, and what that module gives out under a name."""

import posixpath
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from pytest_investigate.syntax.names import Import
from pytest_investigate.syntax.outline import Outline, Unit
from pytest_investigate.syntax.source import Source
from pytest_investigate.tree.places import Excerpt
from pytest_investigate.tree.tree import Tree

_SETTINGS = re.compile(
    r"[tj]sconfig(?:\.[\w-]+)?\.json|package\.json|deno\.jsonc?|\.babelrc|[\w-]+\.config\.[cm]?[jt]s"
)
_JS_SUFFIXES = ("ts", "tsx", "js", "jsx", "mjs", "cjs", "mts", "cts", "json")
_JS_ENDINGS = [f"{stem}.{suffix}" for stem in ("", "/index", "/src/index") for suffix in _JS_SUFFIXES]
_NODE_MODULES = (
    "assert",
    "child_process",
    "crypto",
    "events",
    "fs",
    "http",
    "https",
    "net",
    "os",
    "path",
    "stream",
    "url",
    "util",
)
_EXPORT = re.compile(
    r"(?:export\s+default|[\w\s=]*module\.exports\s*=|(?P<list>export(?=\s*\{)))\s*(?P<value>.*)", re.S
)
_PLAIN_IMPORTS = ("import_statement", "import_from_statement", "export_statement")

Definition = tuple[Source, Unit]


class Alias(NamedTuple):
    #: The module with its prefix replaced: from the folder of the settings, and as it is written there.
    paths: tuple[str, str]
    setting: Excerpt


def aliases(tree: Tree, importer: Source, module: str) -> Iterator[Alias]:
    """The longest prefix first, and the nearest settings."""
    parts = module.split("/")
    files = list(_settings_above(tree, importer.path))
    for count in range(len(parts), 0, -1):
        prefix = "/".join(parts[:count])
        key = rf"""(?<![\w/@$#~-]){re.escape(prefix)}(?:/\*?)?["']?\s*:"""
        entry = re.compile(key + r"""\s*\[?\s*(?:[\w.]+\((?:new )?)*(?:\w+,\s*)?["'](?:\./|/)?([\w./-]*[\w/])""")
        for settings in (each for each in files if prefix in each.text):
            for found in entry.finditer(settings.text):
                written = posixpath.normpath(posixpath.join(found[1], *parts[count:]))
                lines = settings.text.count("\n", 0, found.start()) + 1, settings.text.count("\n", 0, found.end()) + 1
                yield Alias(
                    (posixpath.join(posixpath.dirname(settings.path), written), written), Excerpt(settings, lines)
                )


def _settings_above(tree: Tree, path: str) -> Iterator[Source]:
    while path:
        path = posixpath.dirname(path)
        for name in filter(_SETTINGS.fullmatch, tree.by_folder.get(path, ())):
            if source := tree.source(posixpath.join(path, name)):
                yield source


def find_module(tree: Tree, importer: Source, module: str) -> list[Source]:
    """The nearest file, or several that are equally near. None for a package from outside the repository."""
    return tree.once(_find_module, importer, module)


def _find_module(tree: Tree, importer: Source, module: str) -> list[Source]:
    if importer.language and importer.language.family == "js":
        return _javascript(tree, importer, module)[0]
    name = module.lstrip(".")
    up = [".."] * (len(module) - len(name) - 1)
    base = posixpath.join(posixpath.dirname(importer.path), *up) if module.startswith(".") else ""
    base = posixpath.join(base, *name.split("."))
    paths = [posixpath.join(base, "__init__.py"), *([base + ".py"] if name else [])]
    return _first(tree, paths) if module.startswith(".") else _nearest(tree, importer, paths)


def is_standard(importer: Source, module: str) -> bool:
    """Whether it belongs to Python or to Node."""
    if importer.language and importer.language.family == "js":
        return module.startswith("node:") or module.partition("/")[0] in _NODE_MODULES
    return module.partition(".")[0] in sys.stdlib_module_names


def alias_settings(tree: Tree, importer: Source, module: str) -> list[Excerpt]:
    """The lines of the project's settings that say where a module is."""
    is_javascript = importer.language and importer.language.family == "js"
    return _javascript(tree, importer, module)[1] if is_javascript else []


def _javascript(tree: Tree, importer: Source, module: str) -> tuple[list[Source], list[Excerpt]]:
    if module.startswith("."):
        return _first(tree, _spellings(posixpath.join(posixpath.dirname(importer.path), module))), []
    for (exact, written), setting in aliases(tree, importer, module):
        if found := _first(tree, _spellings(exact)) or _nearest(tree, importer, _spellings(written)):
            return found, [setting]
    # A framework's own alias, such as `$lib/a` or `@/a`, or a package of the workspace, such as `@acme/core`.
    has_base = any("baseUrl" in each.text for each in _settings_above(tree, importer.path))
    guesses = [module] if "/" in module or has_base else []
    if prefixed := re.fullmatch(r"[@~#$][\w-]*(?:/(.+))?", module):
        guesses = [module[1:].lstrip("/"), prefixed[1] or ""]
    near = None if re.match(r"@\w", module) else importer  # A package is as likely to lie far away.
    homes = (_nearest(tree, near, _spellings(guess)) for guess in guesses if guess)
    return next(filter(None, homes), []), []


def _spellings(path: str) -> list[str]:
    stem = re.sub(r"\.[cm]?js$", "", path)
    return [path, *(stem + ending for ending in _JS_ENDINGS)]


def _first(tree: Tree, paths: Iterable[str]) -> list[Source]:
    listed = (path for path in map(posixpath.normpath, paths) if posixpath.basename(path) in tree.by_name)
    return list(islice(filter(None, map(tree.source, listed)), 1))


def _nearest(tree: Tree, importer: Source | None, endings: list[str]) -> list[Source]:
    paths = [found for path in endings for found in _importable_as(tree, posixpath.normpath(path))]
    nearness = {path: posixpath.commonprefix([path, importer.path if importer else ""]).count("/") for path in paths}
    most = max(nearness.values(), default=0)
    return [source for path in nearness if nearness[path] == most and (source := tree.source(path))]


def _importable_as(tree: Tree, path: str) -> Iterator[str]:
    paths = tree.by_ending if "/" in path else tree.by_name
    for found in paths.get("/".join(path.split("/")[-2:]), ()):
        # `import json` does not mean the `json.py` inside a package.
        if found == path or (found.endswith(f"/{path}") and not tree.source(found.removesuffix(path) + "__init__.py")):
            yield found


def as_module(tree: Tree, importer: Source, imported: Import) -> list[Source]:
    """The file that an imported name stands for, if that name is a module."""
    if not imported.member or (importer.language and importer.language.family == "js"):
        return find_module(tree, importer, imported.module)
    separator = "" if imported.module.endswith(".") else "."
    return find_module(tree, importer, imported.module + separator + imported.member)


def imported_files(tree: Tree, source: Source) -> list[Source]:
    outline = source.outline
    if not outline or outline.family not in ("python", "js"):
        return []
    imports = [each for bindings in outline.imports.values() for each, _ in bindings]
    found = (as_module(tree, source, each) or find_module(tree, source, each.module) for each in imports)
    return list(dict.fromkeys(file for files in found for file in files))


class ImportResolver:
    """Follows imports and exports, and collects where they end."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.definitions: list[Definition] = []
        #: Files that the name stands for as a whole.
        self.modules: list[Source] = []
        #: Imported data, and the settings that said where an import leads.
        self.excerpts: list[Excerpt] = []
        #: What else decides the meaning, such as an import of a package from outside the repository.
        self.facts: list[str] = []
        #: The modules that passed a name on, or that did not have it. Any of them could give out something else.
        self.asked: set[tuple[Source, str]] = set()
        self._seen: set[tuple[Source, str]] = set()

    def follow_imports(self, importer: Source, imports: Iterable[Import], name: str) -> "ImportResolver":
        for each in imports:
            homes = find_module(self._tree, importer, each.module)
            self.excerpts += alias_settings(self._tree, importer, each.module)
            if each.name != "*":
                modules = as_module(self._tree, importer, each)
                self.modules += modules
                if not (homes and each.member) or (modules and modules != homes):  # It is not followed to a definition.
                    self.facts.append(f"{each.module} {each.member}")
            for home in homes:
                self.follow_export(home, name if each.name == "*" else each.member)
        return self

    def follow_export(self, source: Source, name: str) -> "ImportResolver":
        if (source, name) in self._seen:
            return self
        self._seen.add((source, name))
        if not (outline := source.plain_outline):
            self.excerpts.append(Excerpt(source, None))
            return self
        own = [unit for unit in outline.definitions.get(name, ()) if not unit.is_member]
        self.definitions += [(source, unit) for unit in own]
        imports = [*outline.imports.get(name, ()), *(outline.imports.get("*", ()) if name else ())]
        for each, unit in imports:
            if each.name != "*" and unit.nodes[-1].kind() not in _PLAIN_IMPORTS:  # A condition decides.
                self.definitions.append((source, unit))
            self.follow_imports(source, [each], name)
        if outline.family == "js":
            self._follow_export_statements(source, outline, name)
        # In Python, the hash of a definition already knows what else binds its name.
        if outline.family == "js" or (name and not own):
            self.asked.add((source, name))
        return self

    def _follow_export_statements(self, source: Source, outline: Outline, name: str) -> None:
        """Those that rename something or pass it on."""
        escaped = re.escape(name or "default")
        for unit in outline.exports:
            if not (export := _EXPORT.match(unit.nodes[-1].text())):
                continue
            value = export["value"]
            if passed_on := re.match(r"""require\(["'](.+?)["']\)""", value):
                self.follow_imports(source, [Import(name, passed_on[1], name)], name)
            elif name in ("", "default") and not export["list"]:
                self.definitions.append((source, unit))
                for word in [] if unit.is_function else re.findall(r"[\w$]+", value[:200]):
                    self._follow_local(source, outline, word)
            elif renamed := re.search(rf"([\w$]+) as {escaped}\b|[{{,]\s*{escaped}: *([\w$]+)", value):
                self._follow_local(source, outline, renamed[1] or renamed[2])
            elif not unit.is_import and re.search(rf"[{{,]\s*{escaped}\s*[,}}]", value):
                self.facts.append(f"{name} is exported")

    def _follow_local(self, source: Source, outline: Outline, name: str) -> None:
        self.definitions += [(source, unit) for unit in outline.definitions.get(name, ()) if not unit.is_member]
        self.follow_imports(source, [each for each, _ in outline.imports.get(name, ())], name)
