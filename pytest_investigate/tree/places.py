"""Turning a cited place into lines of a real file."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from pytest_investigate.core.errors import FormatError, Refused
from pytest_investigate.core.footprint import Lines
from pytest_investigate.core.paths import is_document
from pytest_investigate.core.text import plural
from pytest_investigate.documents.anchors import key, own_keys
from pytest_investigate.documents.citations import Place, spell
from pytest_investigate.documents.inline import written_path
from pytest_investigate.documents.reading import read_document
from pytest_investigate.syntax.source import Source
from pytest_investigate.tree.tree import Tree, check_path

_ABSOLUTE = re.compile(r"/|~/|[A-Za-z]:/")
#: The beginning of a path on somebody's own machine, where folders' names often hold spaces.
_IN_HOME = re.compile(r"(?<![\w/.])(?:/home/|/Users/|/Volumes/|~/|[A-Za-z]:[\\/])[^.:,;]*$")
#: No branch can begin with one of these and a slash.
_WHOLE_REF = re.compile(r"main|master|develop|trunk|HEAD|[0-9a-f]{7,64}|v?\d+(?:\.\d+)+")
_ELLIPSIS = re.compile(r"(?:^|/)(?:\.\.\.|…)/")
#: Chinese and Japanese put no space between a sentence and a path.
_UNSPACED = re.compile(r"^.*[\u3040-\u30ff\u3400-\u9fff](?=[A-Za-z])")
_USUAL_FOLDERS = frozenset({"src", "lib", "test", "tests", "docs", "pkg", "packages", "scripts"})


def is_this_repository(tree: Tree, place: Place) -> bool:
    return place.remote.rpartition("/")[2].casefold() in tree.git.remotes


def find_file(tree: Tree, place: Place, folder: str) -> Source:
    """The file, or the folder as a list of its files. Raises Refused, with the reason, if there is none."""
    if place.undefined:
        raise Refused(f"the link [{place.path}] is not defined; add a line such as `[{place.path}]: src/auth.py#L10`")
    check_path(place.path)
    if place.remote:
        return _in_url(tree, place)
    for path in _longer_names(tree, place, folder):
        if len(found := _candidates(tree, path, place, folder)) == 1:
            return found[0]
    if unfinished := _unfinished(tree, place, folder):
        raise Refused(f"{unfinished} does not exist")
    if _ABSOLUTE.match(place.path):
        source = _from_elsewhere(tree, place.path, linked=place.linked)
        if source.path.endswith("/") and not (place.linked or _IN_HOME.match(place.path)):
            raise Refused(f"{place.path} is outside the root")  # Most likely a route, such as /api/docs.
        return source
    found = _candidates(tree, place.path, place, folder)
    found = found or _candidates(tree, _UNSPACED.sub("", place.path), place, folder)
    if not found and (begun := _IN_HOME.search(place.lead)):
        return _from_elsewhere(tree, written_path(place.lead[begun.start() :]) + place.path, linked=False)
    match [each for each in found if len(found) == 1 or f"/{each.path}".endswith(f"/{place.in_full}")] or found:
        case [source]:
            return source
        case []:
            inside = [path for path in _joined(place.path, folder, linked=False) if not path.startswith("../")]
            raise Refused(tree.why_unreadable(inside[0]) if inside else f"{place.path} is outside the root")
        case several:
            listed = ", ".join(source.path for source in several[:5])
            raise Refused(f"{place.path} is ambiguous: {listed}; write more of the path")


def is_missing(tree: Tree, place: Place, folder: str) -> bool:
    """Whether a word such as ``src/gone``, unlike ``and/or``, must be a path here, and there is nothing at it."""
    first, slash, _ = place.path.removeprefix("./").partition("/")
    if not (place.set_apart and slash and first) or _ELLIPSIS.search(place.path):
        return False
    known = any(tree.is_folder(path) for path in _joined(first, folder, linked=False))
    if not (known or first in _USUAL_FOLDERS):
        return False
    path = posixpath.normpath(place.path)
    meanings = [f"/{path}/"]
    if not re.search(r"\.[a-z]{1,4}$|/$", place.path):  # `src/db` and `src/db.connect` can mean src/db.py.
        meanings.append(f"/{posixpath.splitext(path)[0]}.")
    if any(meaning in f"/{each}/" for meaning in meanings for each in tree.listed):
        return False
    return not (os.path.lexists(tree.root / path) or tree.git.ignores(f"{path}/"))


def _longer_names(tree: Tree, place: Place, folder: str) -> Iterator[str]:
    """The path with what precedes it, the longest first: a name may hold spaces and any punctuation."""
    for start in re.finditer(r"(?<![\w/.-])\S", place.lead):
        path = written_path(place.lead[start.start() :]) + place.path
        ending = re.sub(r"^[./]+/", "", path)
        if any(each.endswith(ending) for each in tree.by_name.get(posixpath.basename(path), ())) or any(
            tree.is_folder(each) for each in _joined(path, folder, linked=False)
        ):
            yield path


def _unfinished(tree: Tree, place: Place, folder: str) -> str:
    """The whole path, if ``lead`` begins one that ``path`` ends. Its end alone would be another file."""
    if place.path.startswith("/") and (glued := re.search(r"\S*[^\s\d(\[{<>}\"'*=:,;]$", place.lead)):
        return glued[0] + place.path if glued[0].isascii() or "/" in glued[0] else ""
    begun = re.fullmatch(r"((?:[\w.-]+/)+)[^/.:]+", place.lead) if place.in_code else None
    begun = begun or re.search(r"((?:[\w.-]+/)+)[^/.:\s]*[^\w/.:\s,;(\[<>*\"]$", place.lead)
    if not begun or not any(tree.is_folder(path) for path in _joined(begun[1], folder, linked=False)):
        return ""
    word = begun[0].split()[0]  # As in `bin/check a.py`.
    return "" if _at(tree, posixpath.normpath(word)) else begun[0] + place.path


def _joined(path: str, folder: str, *, linked: bool) -> list[str]:
    both = [posixpath.normpath(path), posixpath.normpath(posixpath.join(folder, path))]
    return both[::-1] if linked else both


def _at(tree: Tree, path: str) -> Source | None:
    return tree.source(f"{path}/" if tree.is_folder(path) else path)


def _candidates(tree: Tree, path: str, place: Place, folder: str) -> list[Source]:
    if _ABSOLUTE.match(path):
        return []
    for each in _joined(path, folder, linked=place.linked):
        if source := _at(tree, each):
            return [source]
    normal = posixpath.normpath(path)
    if os.path.isfile(tree.root / normal):
        return []  # It is there and may not be read; a namesake elsewhere is not what was meant.
    *heads, tail = _ELLIPSIS.split(normal)
    if path.endswith("/") and path == place.path:
        found = {f"/{each}".rpartition(f"/{tail}/")[0] for each in tree.listed if f"/{tail}/" in f"/{each}"}
        namesakes = sorted(f"{each}/{tail}/"[1:] for each in found)
    else:
        namesakes = [each for each in tree.by_name.get(posixpath.basename(tail), ()) if each.endswith(f"/{tail}")]
    kept = (each for each in namesakes if all(f"/{head}/" in f"/{each}" for head in heads if head))
    return [source for each in kept if (source := tree.source(each))]


def _in_url(tree: Tree, place: Place) -> Source:
    if tree.git.remotes and not is_this_repository(tree, place):
        raise Refused(f"{place} is in another repository")
    ref, _, path = place.path.partition("/")
    if not (_WHOLE_REF.fullmatch(ref) and tree.git.folders):
        return _from_elsewhere(tree, place.path, linked=False)
    path = posixpath.relpath(f"/{path}", "/" + tree.root.relative_to(tree.git.folders[0]).as_posix())
    if source := _at(tree, path):
        return source
    raise Refused(f"{path} is outside the root" if path.startswith("../") else tree.why_unreadable(path))


def _from_elsewhere(tree: Tree, path: str, *, linked: bool) -> Source:
    """The longest path here that ends one from another machine, unless that is plainly a namesake."""
    path = posixpath.normpath(path)
    if path.startswith(root := tree.root.as_posix() + "/"):
        if source := _at(tree, path.removeprefix(root)):
            return source
        raise Refused(tree.why_unreadable(path.removeprefix(root)))
    parts = path.split("/")
    for start in range(1, len(parts)):
        if source := _at(tree, "/".join(parts[start:])):
            if meant := _meant_instead(tree, parts, start, linked=linked):
                raise Refused(tree.why_unreadable(meant))
            return source
    raise Refused(f"{path} is outside the root: no file here ends that path")


def _meant_instead(tree: Tree, parts: list[str], start: int, *, linked: bool) -> str:
    """A longer path, if what comes before ``parts[start]`` lies inside the repository and not above it."""
    names = {tree.root.name.casefold(), *tree.git.remotes}
    above = [part.casefold() for part in parts[:start]]
    if above[-1] in names or any("worktree" in part for part in above):
        return ""
    for index in range(1, start):
        inner = "/".join(parts[index:])
        is_bare = start == len(parts) - 1 and (above[index - 1] in names or (linked and start == 2))
        if is_bare or tree.is_folder(posixpath.dirname(inner)):
            return inner
    return ""


def has_fragment(source: Source, fragment: str) -> bool:
    if fragment.startswith(":~:"):  # A browser's highlight.
        return True
    if is_document(source.path):  # Renderers differ over a heading's punctuation, so only letters and digits count.
        try:
            return key(fragment) in {"top", "readme", *own_keys(read_document(source.path, source.text))}
        except FormatError:
            return False
    # A key, or a path of keys such as a JSON pointer.
    words = re.findall(r"(?:[^\W_]|_)+", re.sub(r"~[01]", "/", fragment))
    return all(word.isdigit() or re.search(rf"(?<!\w){word}(?!\w)", source.text) for word in words)


@dataclass(frozen=True, slots=True)
class Excerpt:
    source: Source
    #: None for the whole file.
    lines: Lines | None

    def __str__(self) -> str:
        return spell(self.source.path, self.lines)


def resolve(tree: Tree, place: Place, folder: str) -> Excerpt | None:
    """None for a word that only looked like a place. Raises Refused for a broken one."""
    try:
        source = find_file(tree, place, folder)
    except Refused:
        ours = is_this_repository(tree, place) if place.remote else is_missing(tree, place, folder)
        if place.certain or (ours and not place.guessed_lines):
            raise
        return None
    try:
        return locate(source, place)
    except Refused:
        if place.guessed_lines:
            return None
        raise


def locate(source: Source, place: Place) -> Excerpt:
    if place.mentions and not (source.opaque or place.lines or place.symbol or place.mentions in source.text):
        raise Refused(f"{source.path} has no `{place.mentions}`")
    if source.opaque or not (place.lines or place.symbol):
        return Excerpt(source, None)
    if source.path.endswith("/"):
        return _in_folder(source, place)
    if place.symbol and place.fragment:
        return _at_fragment(source, place, place.symbol)
    if place.symbol:
        return Excerpt(source, _symbol_lines(source, place.symbol))
    assert place.lines
    start, end = place.lines
    if start < 1 or end < start:
        raise Refused(f"{place} is not a range of lines; count from 1, and put the first line first")
    if end > len(source.lines):
        raise Refused(f"{place} is past the end of {source.path}, which has {plural(len(source.lines), 'line')}")
    return Excerpt(source, place.lines)


def _in_folder(source: Source, place: Place) -> Excerpt:
    """A host shows a folder's README below it, and a package defines names, so only lines cannot be meant."""
    if place.lines:
        raise Refused(f"{source.path} is a folder, which has no lines; cite a file in it")
    has_readme = any(line.removeprefix(source.path).lower().startswith("readme") for line in source.lines)
    if place.fragment and not has_readme:
        raise Refused(f"{source.path} is a folder, which has no `#{place.symbol}`; cite a file in it")
    return Excerpt(source, None)


def _at_fragment(source: Source, place: Place, fragment: str) -> Excerpt:
    if re.fullmatch(r"\d{1,9}(?:-\d{1,9})?", fragment) and not is_document(source.path):
        numbers = [int(number) for number in fragment.split("-")]
        return locate(source, Place(place.path, (numbers[0], numbers[-1])))
    if source.outline and not fragment.startswith(":~:"):
        name = fragment.removesuffix("()")
        return Excerpt(source, None if len(source.outline.find(name)) > 1 else _symbol_lines(source, name))
    if not has_fragment(source, fragment):
        raise Refused(f"{source.path} has no `#{fragment}`")
    return Excerpt(source, None)


def _symbol_lines(source: Source, symbol: str) -> Lines | None:
    if not source.outline:
        if not re.search(rf"(?<!\w){re.escape(re.split('[.:]', symbol)[-1])}(?!\w)", source.text):
            raise Refused(f"{source.path} has no `{symbol}`")
        return None
    match source.outline.find(symbol):
        case []:
            raise Refused(f"{source.path} does not define `{symbol}`")
        case [unit]:
            # The last definition of a name is the one that counts.
            return [each for each in source.outline.group(unit) if each.name == unit.name][-1].lines
        case units:
            raise Refused(f"`{symbol}` is ambiguous in {source.path}: {', '.join(unit.name for unit in units)}")
