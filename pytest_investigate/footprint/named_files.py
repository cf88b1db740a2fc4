"""The files that code names in its strings."""

import posixpath
import re
import sys
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from pytest_investigate.core.paths import ancestors, is_document, join
from pytest_investigate.syntax.source import Source
from pytest_investigate.tree.tree import Tree

#: A string, or the part of one before or after what is filled in. It is found in text and in tokens alike.
_PATH = re.compile(r"""["'`}](?:(?<!})|(?=\0?\)?\0?/))(?:\0\)\0|\0)?([\w./*-]++)(?=["'`\0{$%]|\Z)""")
#: All that is known of a computed name, as in ``f"{name}_old.json"``, ``name + ".json"`` and ``"**/*.json"``.
#: It follows a quote, a brace or ``%s``. One class of first characters lets the search skip all others.
_ENDING = re.compile(
    r"""["'`}%](?:(?<!%)|s(?<=%s))(?:\0\)\0|(?:\*\*/)?\*)?((?:[-_][\w-]++)?(?:\.[a-z]\w*+)++)(?=["'`\0]|\Z)"""
)
_EMBED = re.compile(r"//go:embed ([^\n\0]+)")


def listed_files(tree: Tree, source: Source, written: Iterable[str]) -> Iterator[Source]:
    """The files at some paths, from the folder of ``source`` or from the root."""
    paths = {join(base, each) for each in written for base in (posixpath.dirname(source.path), "")}
    return filter(None, map(tree.source, filter(tree.has, sorted(paths))))


def named_files(tree: Tree, source: Source, *code: str) -> list[Source]:
    """Those whose path, name, folder or ending is a string in some text or tokens, and those that Go embeds."""
    text, home = "\0".join(code), posixpath.dirname(source.path)
    paths = {path for written in set(_PATH.findall(text)) for path in _meant(tree, source, written)}
    for ending in set(_ENDING.findall(text)):
        paths.update(path for path in _data(tree, source, tree.once(_ending_in, ending)) if not is_document(path))
    for line in _EMBED.findall(text):
        for pattern in re.findall(r'(?:all:)?(?:["`](?:all:)?([^"`]+)["`]|(\S+))', line):
            paths.update(tree.once(_matching, join(home, "".join(pattern))))
    return list(filter(None, map(tree.source, sorted(paths))))


def _meant(tree: Tree, source: Source, written: str) -> Iterator[str]:
    fixed = re.sub(r"[^/]*\*.*", "", written) if "*" in written else written
    name = fixed.rstrip("/").rpartition("/")[2]
    if not name.strip("."):
        is_pattern = re.search(r"\*\.\w+$", written)
        yield from _data(tree, source, tree.once(_matching, join(source.path, "..", written))) if is_pattern else ()
    elif name in tree.by_name or name in tree.once(_folder_names):
        for path in (join(base, fixed.lstrip("/")) for base in ancestors(source.path)):
            yield from [path] if tree.has(path) else ()
            files = tree.once(_matching, path) if tree.is_folder(path) else []
            data = _data(tree, source, files)
            if "/" in written:
                yield from files if written.startswith("./") and written.endswith("/") else data
            elif len(data) == len(files):  # A word that names a folder of code is most often just a word.
                yield from data
        if "." in name or "/" in written or name.isupper():  # As in `HERE / "data" / "rates.json"`.
            yield from _data(tree, source, tree.by_name.get(name, ()))
    elif "." in name and name.rpartition(".")[2] in tree.once(_folder_names):  # As in `files("shop.templates")`.
        yield from _meant(tree, source, name.replace(".", "/"))


def _data(tree: Tree, source: Source, paths: Iterable[str]) -> list[str]:
    """Without the code in its own language."""
    code = tree.once(_paths_in, source.language.family if source.language else "")
    return [path for path in paths if path not in code]


def _paths_in(tree: Tree, family: str) -> set[str]:
    return set(tree.by_family.get(family, ()))


def _matching(tree: Tree, pattern: str) -> list[str]:
    """With all that is in the folders that match."""
    start = re.split(r"[*?[]", pattern)[0]
    paths = tree.listed[bisect_left(tree.listed, start) : bisect_left(tree.listed, start + chr(sys.maxunicode))]
    return [path for path in paths if fnmatchcase(f"{path}/", f"{pattern}/*")]


def _ending_in(tree: Tree, ending: str) -> list[str]:
    return [path for path in tree.listed if path.endswith(ending)]


def _folder_names(tree: Tree) -> set[str]:
    return set(map(posixpath.basename, tree.folders))
