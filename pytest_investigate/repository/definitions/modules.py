"""The file that a Python or JavaScript import means."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from pytest_investigate.repository.definitions.aliases import aliases
from pytest_investigate.repository.places import Excerpt
from pytest_investigate.repository.source import Source
from pytest_investigate.repository.syntax.names import Import
from pytest_investigate.repository.tree import Repository

_JS_SUFFIXES = ("ts", "tsx", "js", "jsx", "mjs", "cjs", "mts", "cts", "json")
_JS_ENDINGS = [f"{stem}.{suffix}" for stem in ("", "/index", "/src/index") for suffix in _JS_SUFFIXES]


def find_module(repository: Repository, importer: Source, module: str) -> list[Source]:
    """One file, or none for a package from outside the repository."""
    if importer.language and importer.language.family == "js":
        return _javascript(repository, importer, module)[0]
    name = module.lstrip(".")
    up = [".."] * (len(module) - len(name) - 1)
    base = posixpath.join(posixpath.dirname(importer.path), *up) if module.startswith(".") else ""
    base = posixpath.join(base, *name.split("."))
    paths = [posixpath.join(base, "__init__.py"), *([base + ".py"] if name else [])]
    return _first(repository, paths) if module.startswith(".") else _nearest(repository, importer, paths)


def alias_settings(repository: Repository, importer: Source, module: str) -> list[Excerpt]:
    """The lines of the project's settings that say where a module is."""
    is_javascript = importer.language and importer.language.family == "js"
    return _javascript(repository, importer, module)[1] if is_javascript else []


def _javascript(repository: Repository, importer: Source, module: str) -> tuple[list[Source], list[Excerpt]]:
    if module.startswith("."):
        return _first(repository, _spellings(posixpath.join(posixpath.dirname(importer.path), module))), []
    for (exact, written), setting in aliases(repository, importer, module):
        if found := _first(repository, _spellings(exact)) or _nearest(repository, importer, _spellings(written)):
            return found, [setting]
    # A framework's own alias, such as `$lib/a` or `@/a`, or a package of the workspace, such as `@acme/core`.
    guesses = [module] if "/" in module else []
    if prefixed := re.fullmatch(r"[@~#$][\w-]*(?:/(.+))?", module):
        guesses = [module[1:].lstrip("/"), prefixed[1] or ""]
    homes = (_nearest(repository, importer, _spellings(guess)) for guess in guesses if guess)
    return next(filter(None, homes), []), []


def _spellings(path: str) -> list[str]:
    stem = re.sub(r"\.[cm]?js$", "", path)
    return [path, *(stem + ending for ending in _JS_ENDINGS)]


def _first(repository: Repository, paths: Iterable[str]) -> list[Source]:
    listed = (path for path in map(posixpath.normpath, paths) if posixpath.basename(path) in repository.by_name)
    return list(islice(filter(None, map(repository.source, listed)), 1))


def _nearest(repository: Repository, importer: Source, endings: list[str]) -> list[Source]:
    paths = [found for path in endings for found in _importable_as(repository, posixpath.normpath(path))]
    return _first(repository, sorted(paths, key=lambda path: -len(posixpath.commonprefix([path, importer.path]))))


def _importable_as(repository: Repository, path: str) -> Iterator[str]:
    paths = repository.by_ending if "/" in path else repository.by_name
    for found in paths.get("/".join(path.split("/")[-2:]), ()):
        # `import json` does not mean the `json.py` inside a package.
        if found == path or (
            found.endswith(f"/{path}") and not repository.source(found.removesuffix(path) + "__init__.py")
        ):
            yield found


def as_module(repository: Repository, importer: Source, imported: Import) -> list[Source]:
    """The file that an imported name stands for, if that name is a module."""
    if not imported.member or (importer.language and importer.language.family == "js"):
        return find_module(repository, importer, imported.module)
    separator = "" if imported.module.endswith(".") else "."
    return find_module(repository, importer, imported.module + separator + imported.member)


def imported_files(repository: Repository, source: Source) -> list[Source]:
    outline = source.outline
    if not outline or outline.family not in ("python", "js"):
        return []
    imports = [each for bindings in outline.imports.values() for each, _ in bindings]
    found = (as_module(repository, source, each) or find_module(repository, source, each.module) for each in imports)
    return list(dict.fromkeys(file for files in found for file in files))
