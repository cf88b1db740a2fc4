"""The file that a Python or JavaScript import means."""

import posixpath
import re
from collections.abc import Iterator

from pytest_investigate.repository.source import Source
from pytest_investigate.repository.syntax.names import Import
from pytest_investigate.repository.tree import Repository

_JS_SUFFIXES = ("ts", "tsx", "js", "jsx", "mjs", "cjs")
_JS_ENDINGS = ("", *(f"{stem}.{suffix}" for stem in ("", "/index", "/src/index") for suffix in _JS_SUFFIXES))


def find_module(repository: Repository, importer: Source, module: str) -> list[Source]:
    """One file, or none for a package from outside the repository."""
    folder, relative = posixpath.dirname(importer.path), module.startswith(".")
    if importer.language and importer.language.family == "js":
        if not relative and "/" not in module:
            return []
        stem = re.sub(r"\.[cm]?js$", "", module)
        # An alias such as `@/lib/a`, or a package of the workspace such as `@acme/core`.
        base = posixpath.join(folder, stem) if relative else re.sub(r"^[@~#][\w-]*/", "", stem)
        paths = [base + ending for ending in _JS_ENDINGS]
    else:
        name = module.lstrip(".")
        base = posixpath.join(folder, *[".."] * (len(module) - len(name) - 1)) if relative else ""
        base = posixpath.join(base, *name.split("."))
        paths = [posixpath.join(base, "__init__.py"), *([base + ".py"] if name else [])]
    paths = [posixpath.normpath(path) for path in paths]
    if not relative:
        paths = [found for path in paths for found in _importable_as(repository, path)]
        paths.sort(key=lambda path: -len(posixpath.commonprefix([path, importer.path])))
    return [found for path in paths if (found := repository.source(path))][:1]


def _importable_as(repository: Repository, path: str) -> Iterator[str]:
    for found in repository.by_name.get(posixpath.basename(path), ()):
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
