"""Examples that import from the project's own Python packages or Go modules."""

import posixpath
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pytest_investigate.core.paths import ancestors, is_within, join
from pytest_investigate.core.result import BrokenReference
from pytest_investigate.documents.mentions import Snippet
from pytest_investigate.references.definitions import successor
from pytest_investigate.references.history import History
from pytest_investigate.references.names import Name, is_product
from pytest_investigate.syntax.source import Source
from pytest_investigate.tree.git import Patch
from pytest_investigate.tree.imports import find_module
from pytest_investigate.tree.tree import Tree

_FROM = re.compile(r"\s*+(?:>>> )?from +(\w+(?:\.\w+)*) +import +(.*)")
_IMPORT = re.compile(r"\s*+(?:>>> )?import +(?:\w+, *)*(\w+(?:\.\w+)+)(?: +as +\w+)?\s*(?:[#,;].*)?$")
_GO_IMPORT = re.compile(r'\s*+(?:import +)?(?:[\w.]+ +)?"([\w.-]+\.\w+/[\w./-]+)"\s*(?://.*)?$')
_IMPORTED = re.compile(r"(\w+)(?: +as +\w+)?")
_PLACEHOLDER = re.compile(r"(?:^|[._/ ])(?i:my|your|some|foo|bar|example|x{3}|module_?name)(?![a-z]{3})|[Mm]y[a-z]+$")
_MAKES_MODULES = re.compile(r"sys\.modules|__path__|sys\.meta_path|declare_namespace")
_MAKES_NAMES = re.compile(r"globals\(\)|locals\(\)|vars\(\)|\bexec\(|lazy|sys\.modules")
_COMPILES = re.compile(r"maturin|scikit.build|mesonpy|ext_modules")
_BINDING = r"(?m)^(?:(?:async )?def |class |from .* import .*|import .*|    (?=\w+,$))?\b{}\b"
_MODULE_ENDINGS = ("", ".py", ".pyi", ".pyx", ".c", ".cpp", ".rs", ".py.in", ".pyx.in", ".pyx.tp")
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")


class Failure(NamedTuple):
    """Why an import fails."""

    message: str
    #: The file that lacks the name. Empty if a module is missing.
    module: str
    #: The files or folders that it could have been.
    places: tuple[str, ...]
    #: Whether a build, a plugin or the reader could supply it, unless git shows that it was ours.
    needs_proof: bool


def own_imports(tree: Tree, file: str, snippets: Iterable[Snippet]) -> Iterator[Name]:
    """The modules that a document imports, and the names, whose ``owner`` is their module."""
    module = ""  # Whose list of names goes on in the next line.
    for snippet in snippets:
        text, names, whole = snippet.text, "", None
        if module and snippet.place == "code":
            names = text.strip().removeprefix("...")
        elif snippet.place == "prose" or not ("import" in text or snippet.block.info.startswith("go")):
            continue
        elif whole := _FROM.match(text):
            module, names = whole[1], whole[2]
        else:
            whole = _IMPORT.match(text) or (_GO_IMPORT.match(text) if snippet.block.info.startswith("go") else None)
        if whole and _home(tree, file, whole[1]) is None:
            module = ""
            continue
        if whole:
            yield Name(file, snippet, "import", whole[1], whole.start(1))
        names = names.partition("#")[0].partition(";")[0]
        for name in filter(None, map(_IMPORTED.fullmatch, map(str.strip, names.strip("()\\ ").split(",")))):
            yield Name(file, snippet, "import", name[1], text.rfind(name[0]), module)
        is_continued = "(" in names or (not whole and snippet.line < snippet.block.end)
        if ")" in names or not is_continued or snippet.place != "code":
            module = ""


def _home(tree: Tree, file: str, module: str) -> str | None:
    """Where a module would lie, without a suffix, if its package is ours."""
    if "/" in module:
        modules = tree.once(_go_modules)
        owner = max((each for each in modules if is_within(module, each)), key=len, default="")
        rest = module.removeprefix(owner)
        return join(modules[owner], rest) if owner and not re.match(r"/v\d+(?:/|$)", rest) else None
    package, *parts = module.split(".")
    folder = tree.once(_package, file.rpartition("/")[0], package)
    return "/".join([folder, *parts]) if folder else None


def _go_modules(tree: Tree) -> dict[str, str]:
    found = ((re.search(r"(?m)^module +(\S+)", tree.text(path)), path) for path in tree.named("go.mod"))
    return {name[1]: posixpath.dirname(path) for name, path in found if name}


def _package(tree: Tree, beside: str, name: str) -> str | None:
    found = _find(tree, beside, name) if name not in sys.stdlib_module_names else None
    return re.sub(r"(?:/__init__)?\.py$", "", found.path) if found and is_product(found.path) else None


def _find(tree: Tree, beside: str, module: str) -> Source | None:
    return next(iter(find_module(tree, Source(join(beside, "README"), ""), module)), None)


def failure(tree: Tree, name: Name) -> Failure | None:
    module = name.owner or name.text
    if "/" in module:  # A Go package.
        folder = _home(tree, name.file, module) or ""
        missing = Failure(f"There is no package {module}.", "", (folder,), bool(_PLACEHOLDER.search(folder)))
        return None if tree.exists(folder) or tree.ignores(folder) else missing
    beside = name.file.rpartition("/")[0]
    source = tree.once(_find, beside, module)
    if source and (not name.owner or _may_bind(tree, source, name.text, set())):
        return None
    stem = _home(tree, name.file, module) or ""
    if name.owner:
        stem = f"{stem}/{name.text}"
        if not source or _find(tree, beside, f"{module}.{name.text}"):
            return None
    if any(tree.exists(stem + ending) for ending in _MODULE_ENDINGS) or tree.ignores(f"{stem}.py"):
        return None
    package = module.partition(".")[0]
    is_compiled = any(_COMPILES.search(tree.text(path)) for path in tree.named(*_MANIFESTS))
    is_open = bool(_PLACEHOLDER.search(name.text) or re.search(r"import +(?:My|Your)[A-Z]", name.snippet.text))
    is_open |= not tree.once(_is_published, _home(tree, name.file, package))
    if source:
        is_open |= is_compiled and name.text.islower() and source.path.endswith("__init__.py")
        return Failure(f"{module} has no {name.text} to import.", source.path, (f"{stem}.py", stem), is_open)
    parents = [tree.text(f"{folder}/__init__.py") + tree.text(f"{folder}.py") for folder in ancestors(stem)]
    if any(map(_MAKES_MODULES.search, parents)):
        return None
    # Another distribution can add to a folder that has no code of its own.
    holder = next(folder for folder in ancestors(stem) if folder in tree.folders)
    is_open |= is_compiled or not tree.has(f"{holder}/__init__.py") or "._" in module or module.endswith("_pb2")
    return Failure(f"There is no module {module}.", "", (f"{stem}.py", stem), is_open)


def _is_published(tree: Tree, package: str) -> bool:
    """Whether a manifest names it. A tutorial's ``app`` need not be the ``app`` of this repository."""
    name = posixpath.basename(package).replace("_", "[-_.]")
    pattern = rf"""(?i)\bname\s*=\s*["']?(?:py(?:thon)?-?)?{name}(?:-?py(?:thon)?)?\b"""
    manifests = (join(folder, manifest) for folder in ancestors(package)[:2] for manifest in _MANIFESTS)
    return any(re.search(pattern, tree.text(path)) for path in manifests)


def _plainly_defined(tree: Tree, source: Source) -> set[str]:
    """Parsing is slow, and most names need none."""
    return set(re.findall(r"\n(?:class|def) (\w+)[(:]", f"\n{source.text}"))


def _may_bind(tree: Tree, source: Source, name: str, seen: set[str]) -> bool:
    """False only if that can be told without running the module."""
    if source.path in seen:
        return False
    if name in tree.once(_plainly_defined, source):
        return True
    text = f"\n{source.text}"
    if not (outline := source.outline) or name in outline.imports or _MAKES_NAMES.search(text):
        return True
    if any(not unit.is_member for unit in outline.definitions.get(name, ())):
        return True
    if name in text and re.search(rf"(?m)^(?:\s*+global|for|with)\b.*\b{name}\b", text):
        return True
    seen.add(source.path)
    for star, _ in outline.imports.get("*", ()):
        homes = find_module(tree, source, star.module)
        if not homes or _may_bind(tree, homes[0], name, seen):
            return True
    if not re.search(r"\n(?:def )?__getattr__\b|\n\s+def __getattr__\((?!self|cls)", text):
        return False
    # It can hand out any name that the package spells somewhere.
    package = tuple(folder for folder in ancestors(source.path) if tree.has(f"{folder}/__init__.py"))
    texts = (tree.text(path) for path in tree.listed if path.startswith(package) and path.endswith((".py", ".pyi")))
    spellers = (each for each in texts if name in each and re.search(rf"\b{name}\b", each))
    return bool(re.search(r"\bgetattr\(", text)) or any(spellers)


def broken(failures: Sequence[tuple[Name, Failure]], history: History) -> Iterator[tuple[Name, BrokenReference]]:
    def removes(patch: Patch, names: set[tuple[str, str]]) -> list[tuple[str, str]]:
        removed = patch.removed.replace(b"\r", b"")
        return [each for each in names if re.search(_BINDING.format(each[1]).encode(), removed)]

    tree = history.tree
    files = {(each.module, name.text): [each.module] for name, each in failures if each.module}
    removals = history.removals(files, removes)
    # A file that never existed costs a walk of all history, which a name's own removal spares.
    others = (each for name, each in failures if (each.module, name.text) not in removals)
    moves = history.moves(place for each in others for place in each.places)
    for name, each in failures:
        place = next((place for place in each.places if place in moves), "")
        if patch := removals.get((each.module, name.text)):
            yield name, name.broken(each.message, patch.commit, successor(name.text, [patch]))
        elif place:
            commit, new, is_same = moves[place]
            module = _module_name(name.text, place, new) if new and not each.module else None
            is_proven = bool(is_same and module and _resolves(tree, name, module))
            yield name, name.broken(each.message, commit, module, proven=is_proven)
        elif not each.needs_proof:
            yield name, name.broken(each.message, None, None)


def _module_name(name: str, old: str, new: str) -> str | None:
    if "/" in name:  # A Go package.
        return name.removesuffix(old) + new if name.endswith(f"/{old}") else None
    base = old.removesuffix(".py").removesuffix(name.replace(".", "/"))
    stem = posixpath.splitext(new)[0].removesuffix("/__init__")
    package = name.partition(".")[0]
    return stem.removeprefix(base).replace("/", ".") if stem.startswith(f"{base}{package}/") else None


def _resolves(tree: Tree, name: Name, module: str) -> bool:
    """Whether the line works with ``module`` in the name's place."""
    line = name.snippet._replace(text=name.snippet.text.replace(name.text, module, 1))
    imported = list(own_imports(tree, name.file, [line]))
    return bool(imported) and not any(failure(tree, each) for each in imported)
