"""The versions at which a repository pins the packages that its code imports."""

import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from pytest_investigate.core.paths import ancestors, join
from pytest_investigate.core.text import digest
from pytest_investigate.syntax.hashing import scan
from pytest_investigate.syntax.languages import JVM
from pytest_investigate.syntax.names import Import
from pytest_investigate.syntax.outline import Outline, Unit
from pytest_investigate.syntax.source import Source
from pytest_investigate.tree.imports import as_module, find_module, is_standard
from pytest_investigate.tree.tree import Tree

#: The name for a file whose pins cannot be told apart, and so count for all code in its language.
_ALL = "*"
_PACKAGES = re.compile(r"(?i)(?:dependencies|packages|sources|overrides|resolutions|crates-io)$")
_Pinned = Iterable[tuple[str, str]]
_LOADED = re.compile(r"""\b(?:require|import)\(\s*["']([^"'\n]+)""")


@dataclass(frozen=True)
class Pin:
    package: str
    versions: str


def _toml(text: str) -> _Pinned:
    content = tomllib.loads(text)
    for each in content.get("package") or content.get("packages") or ():
        origin = f"{each.get('source')} {each.get('vcs')} {each.get('revision')}"
        if re.search(r"'(?:editable|virtual)'", origin) or ("\nchecksum = " in text and "source" not in each):
            continue  # One of the repository's own, in uv's lock or in Cargo's.
        yield each["name"], " ".join([each.get("version", ""), *re.findall(r"\b[0-9a-f]{40}\b", origin)[-1:]])


def _requirements(text: str) -> _Pinned:
    text = re.sub(r"(?m)(?:^|\s)#.*", "", text)
    yield from re.findall(
        r"""(?m)(?:^[ \t]*|["'])([A-Za-z0-9][\w.-]*) *(?:\[[^\]\n]*\])? *\(?(?:===?|@) *([^\s;"',\\]+)""", text
    )
    yield from ((name, url) for url, name in re.findall(r"(\S+)#egg=([\w.-]+)", text))
    yield from re.findall(r"(?m)^(?:-e +)?git\+\S*/([\w.-]+?)(?:\.git)?@([^\s#]+)", text)


def _tables(content: dict[str, object], key: str = "") -> _Pinned:
    """What is no range in a manifest's tables of packages, at any depth."""
    for name, value in content.items():
        if not _PACKAGES.search(key):
            yield from _tables(value, name) if isinstance(value, dict) else ()
        elif not str(value.get("version") if isinstance(value, dict) else value).startswith(tuple("^~<>*")):
            yield name, str(value)


def _pipfile(text: str) -> _Pinned:
    groups = (group for name, group in json.loads(text).items() if name != "_meta")
    return [(name, each.get("version") or each.get("ref", "")) for group in groups for name, each in group.items()]


def _npm(text: str) -> _Pinned:
    content = json.loads(text)
    for path, each in (content.get("packages") or content.get("dependencies") or {}).items():
        commit = each.get("resolved", "").partition("#")[2]
        user, _, name = path.rpartition("node_modules/")
        yield name, f"{user}{each.get('version', '')} {commit}".strip()


def _pnpm(text: str) -> _Pinned:
    """Its keys were ``/name/1.0``, then ``/name@1.0``, and are ``name@1.0``. Each project says which it takes."""
    name = r"""['"]?/?((?:@[\w.-]+/)?[\w.-]+)"""
    yield from re.findall(rf"""(?m)^  {name}(?:@|/(?=\d))([^\s('"]+?)(?:\(.*\))?['"]?:(?: \{{\}})?$""", text)
    taken = re.findall(rf"""(?m)^ +{name}['"]?:\n +specifier: .*\n +version: ([^\s(]+)""", text)
    yield from ((package, f"{version} directly") for package, version in taken)


def _yarn(text: str) -> _Pinned:
    entry = r'(?m)^"?(@?[^@\s"]+)@.*:\n +version:? "?([^"\s]+).*(?:\n +resol.*git.*\b([0-9a-f]{40}))?'
    return [(name, f"{version} {commit}".strip()) for name, version, commit in re.findall(entry, text)]


def _go(text: str) -> _Pinned:
    return re.findall(r"(?m)^(?:require|replace)?[ \t]*([^\s/]+\.\S+) +((?:v\d|=>).*?)[ \t]*(?://.*)?$", text)


def _whole(text: str) -> _Pinned:
    return [(_ALL, digest(text)[:8])]


_READERS: dict[str, dict[str, Callable[[str], _Pinned]]] = {
    "python": {
        r"(?:uv|poetry|pdm)\.lock|pylock(?:\.[^/]+)?\.toml": _toml,
        r"[^/]*(?:requirements|constraints)(?:[^/]*|/[^/]+)\.(?:txt|in|lock)": _requirements,
        r"pyproject\.toml|setup\.(?:cfg|py)": _requirements,
        r"pyproject\.toml|Pipfile|pixi\.toml": lambda text: _tables(tomllib.loads(text)),
        r"environment[^/]*\.ya?ml": lambda text: re.findall(r"(?m)^ *- (?:\S+::)?([\w.-]+) *==?(\S+)", text),
        r"Pipfile\.lock": _pipfile,
    },
    "js": {
        r"package-lock\.json|npm-shrinkwrap\.json": _npm,
        r"package\.json": lambda text: _tables(json.loads(text)),
        r"pnpm-lock\.yaml": _pnpm,
        r"yarn\.lock": _yarn,
        r"bun\.lockb?|deno\.lock": _whole,
    },
    "go": {r"go\.(?:mod|work)": _go},
    "rust": {r"Cargo\.lock": _toml, r"Cargo\.toml": lambda text: _tables(tomllib.loads(text))},
    "ruby": {r"Gemfile\.lock": _whole},
    "php": {r"composer\.lock": _whole},
    "csharp": {r"packages\.lock\.json|[^/]+\.csproj|Directory\.Packages\.props": _whole},
    **{
        each: {r"gradle\.lockfile|pom\.xml|build\.(?:gradle(?:\.kts)?|sbt)|libs\.versions\.toml": _whole}
        for each in JVM
    },
    "swift": {r"Package\.resolved": _whole},
    "dart": {r"pubspec\.lock": _whole},
    "elixir": {r"mix\.lock": _whole},
}


def _pinned(tree: Tree, family: str) -> dict[str, set[str]]:
    """The versions of each package, in any file of the tree."""
    found = defaultdict(set)
    for source, read in files(tree, family):
        pins = _whole(source.text)
        with suppress(ValueError, LookupError, TypeError, AttributeError):  # As in the middle of a merge.
            pins = pins if source.opaque else list(read(source.text))
        for package, version in pins:
            found[_normal(package, family)].add(version)
    return found


def files(tree: Tree, family: str) -> Iterator[tuple[Source, Callable[[str], _Pinned]]]:
    """Those in the root, and in the folders above it, where a workspace keeps one for all its projects."""
    for name, read in _READERS.get(family, {}).items():
        is_named = re.compile(rf"(?:^|/)(?:{name})$").search
        places = [(tree, path) for path in filter(is_named, tree.listed)]
        places += [(tree.once(Tree.whole), path) for path in filter(is_named, tree.once(_above_the_root))]
        yield from ((source, read) for home, path in places if (source := home.source(path)))


def _above_the_root(tree: Tree) -> list[str]:
    by_folder = tree.once(Tree.whole).by_folder if tree.prefix else {}
    return [join(folder, name) for folder in ancestors(tree.prefix) for name in by_folder.get(folder, ())]


def _normal(package: str, family: str) -> str:
    return re.sub(r"[-_.]+", "_", package).lower() if family in ("python", "rust") else package


def of_unit(tree: Tree, source: Source, unit: Unit) -> list[Pin]:
    """Those of the packages whose names it uses, and of those that its file imports for their effect."""
    outline = source.outline
    assert outline
    if not (pinned := tree.once(_pinned, outline.family)):
        return []
    names, text = scan(outline, unit).names, unit.nodes[-1].text()
    imports = [each for name in ("*", *names) for each in outline.imports_of(unit, name)]
    if outline.family == "js" and not unit.body:
        imports += [Import("*", each) for each in loaded_by(outline, unit)]
    if outline.family in ("go", "rust"):
        imports += tree.once(_unnamed, source)
    if outline.family == "rust":
        imports += [Import("*", name) for name in names if name in pinned and f"{name}::" in text]
    return of_imports(tree, source, [*imports, Import("*", _ALL)] if _ALL in pinned else imports)


def loaded_by(outline: Outline, unit: Unit) -> list[str]:
    """The modules that JavaScript loads in the middle of its code."""
    return _LOADED.findall(outline.code_of(unit)) if _LOADED.search(unit.nodes[-1].text()) else []


def _unnamed(tree: Tree, source: Source) -> list[Import]:
    """A trait is used without its name, and a package of Go need not be called as its path ends."""
    assert source.outline
    code = (scan(source.outline, each).names for each in source.outline.top.descendants if not each.is_import)
    used: set[str] = set().union(*code)
    return [each for name, imports in source.outline.imports.items() if name not in used for each, _ in imports]


def of_imports(tree: Tree, source: Source, imports: Iterable[Import]) -> list[Pin]:
    assert source.language
    packages = sorted({package for each in imports if (package := _package(tree, source, each))})
    pins = (Pin(each, tree.once(_versions, source.language.family, each)) for each in packages)
    return [each for each in pins if each.versions]


def _package(tree: Tree, source: Source, imported: Import) -> str:
    """Empty for what is the repository's own, or the language's."""
    module, family = imported.module, source.language and source.language.family
    if family == "rust":
        return (module or imported.member).removeprefix("::").partition("::")[0]
    if family not in ("python", "js") or module == _ALL:
        return module if family == "go" or module == _ALL else ""
    if module.startswith(".") or is_standard(source, module):
        return ""
    if family == "js":
        return "/".join(module.split("/")[: 1 + module.startswith("@")])
    name = module.partition(".")[0]
    if _normal(name, family) in tree.once(_pinned, family):  # Whatever else has that name here.
        return name
    is_own = find_module(tree, source, name) or find_module(tree, source, module) or as_module(tree, source, imported)
    return "" if is_own else name


def _versions(tree: Tree, family: str, name: str) -> str:
    pinned, name = tree.once(_pinned, family), _normal(name, family)
    packages = [each for each in pinned if each == name or (family == "go" and name.startswith(f"{each}/"))]
    if family == "python" and not packages:  # `yaml` is PyYAML's.
        packages = list(filter(re.compile(rf"(?:py_?|python_){re.escape(name)}").fullmatch, pinned))
    if pinned and family == "python" and not packages:  # `bs4` could be any package's.
        return "all pins " + digest(*sorted(f"{each} {version}" for each in pinned for version in pinned[each]))[:8]
    return ", ".join(sorted({version for each in [*packages, _ALL] for version in pinned.get(each, ())}))
