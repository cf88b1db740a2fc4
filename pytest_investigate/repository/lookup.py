"""Which file or folder of the repository a written path means."""

import os
import posixpath
import re
from collections.abc import Iterator

from pytest_investigate.core.errors import Refused
from pytest_investigate.core.links import written_path
from pytest_investigate.core.place import Place
from pytest_investigate.core.text import shorten
from pytest_investigate.repository.folders import is_folder
from pytest_investigate.repository.source import Source
from pytest_investigate.repository.tree import Repository

_LONGEST_PATH = 4096
_ABSOLUTE = re.compile(r"/|~/|[A-Za-z]:/")
#: The beginning of a path on somebody's own machine, where folders' names often hold spaces.
_IN_HOME = re.compile(r"(?<![\w/.])(?:/home/|/Users/|/Volumes/|~/|[A-Za-z]:[\\/])[^.:,;]*$")
#: No branch can begin with one of these and a slash.
_WHOLE_REF = re.compile(r"main|master|develop|trunk|HEAD|[0-9a-f]{7,64}|v?\d+(?:\.\d+)+")
_ELLIPSIS = re.compile(r"(?:^|/)(?:\.\.\.|…)/")
#: Chinese and Japanese put no space between a sentence and a path.
_UNSPACED = re.compile(r"^.*[\u3040-\u30ff\u3400-\u9fff](?=[A-Za-z])")
_USUAL_FOLDERS = frozenset({"src", "lib", "test", "tests", "docs", "pkg", "packages", "scripts"})


def is_this_repository(repository: Repository, place: Place) -> bool:
    return place.repository.rpartition("/")[2].casefold() in repository.git.remotes


def find_file(repository: Repository, place: Place, folder: str) -> Source:
    """The file, or the folder as a list of its files. Raises Refused, with the reason, if there is none."""
    if place.undefined:
        raise Refused(f"the link [{place.path}] is not defined; add a line such as `[{place.path}]: src/auth.py#L10`")
    if len(place.path) > _LONGEST_PATH:
        raise Refused(f"{shorten(place.path, 60)} has {len(place.path):,} characters, too many for a path")
    if "\0" in place.path:
        raise Refused("a path cannot hold a NUL character")
    if place.repository:
        return _in_url(repository, place)
    for path in _longer_names(repository, place, folder):
        if len(found := _candidates(repository, path, place, folder)) == 1:
            return found[0]
    if unfinished := _unfinished(repository, place, folder):
        raise Refused(f"{unfinished} does not exist")
    if _ABSOLUTE.match(place.path):
        source = _from_elsewhere(repository, place.path, linked=place.linked)
        if source.path.endswith("/") and not (place.linked or _IN_HOME.match(place.path)):
            raise Refused(f"{place.path} is outside the root")  # Most likely a route, such as /api/docs.
        return source
    found = _candidates(repository, place.path, place, folder)
    found = found or _candidates(repository, _UNSPACED.sub("", place.path), place, folder)
    if not found and (begun := _IN_HOME.search(place.lead)):
        return _from_elsewhere(repository, written_path(place.lead[begun.start() :]) + place.path, linked=False)
    match [each for each in found if len(found) == 1 or f"/{each.path}".endswith(f"/{place.in_full}")] or found:
        case [source]:
            return source
        case []:
            inside = [path for path in _joined(place.path, folder, linked=False) if not path.startswith("../")]
            raise Refused(repository.why_unreadable(inside[0]) if inside else f"{place.path} is outside the root")
        case several:
            listed = ", ".join(source.path for source in several[:5])
            raise Refused(f"{place.path} is ambiguous: {listed}; write more of the path")


def is_missing(repository: Repository, place: Place, folder: str) -> bool:
    """Whether a word such as ``src/gone``, unlike ``and/or``, must be a path here, and there is nothing at it."""
    first, slash, _ = place.path.removeprefix("./").partition("/")
    if not (place.set_apart and slash and first) or _ELLIPSIS.search(place.path):
        return False
    known = any(is_folder(path, repository.listed) for path in _joined(first, folder, linked=False))
    if not (known or first in _USUAL_FOLDERS):
        return False
    path = posixpath.normpath(place.path)
    meanings = [f"/{path}/"]
    if not re.search(r"\.[a-z]{1,4}$|/$", place.path):  # `src/db` and `src/db.connect` can mean src/db.py.
        meanings.append(f"/{posixpath.splitext(path)[0]}.")
    if any(meaning in f"/{each}/" for meaning in meanings for each in repository.listed):
        return False
    return not (os.path.lexists(repository.root / path) or repository.git.ignores(f"{path}/"))


def _longer_names(repository: Repository, place: Place, folder: str) -> Iterator[str]:
    """The path with what precedes it, the longest first: a name may hold spaces and any punctuation."""
    for start in re.finditer(r"(?<![\w/.-])\S", place.lead):
        path = written_path(place.lead[start.start() :]) + place.path
        ending = re.sub(r"^[./]+/", "", path)
        if any(each.endswith(ending) for each in repository.by_name.get(posixpath.basename(path), ())) or any(
            is_folder(each, repository.listed) for each in _joined(path, folder, linked=False)
        ):
            yield path


def _unfinished(repository: Repository, place: Place, folder: str) -> str:
    """The whole path, if ``lead`` begins one that ``path`` ends. Its end alone would be another file."""
    if place.path.startswith("/") and (glued := re.search(r"\S*[^\s\d(\[{<>}\"'*=:,;]$", place.lead)):
        return glued[0] + place.path if glued[0].isascii() or "/" in glued[0] else ""
    begun = re.fullmatch(r"((?:[\w.-]+/)+)[^/.:]+", place.lead) if place.in_code else None
    begun = begun or re.search(r"((?:[\w.-]+/)+)[^/.:\s]*[^\w/.:\s,;(\[<>*\"]$", place.lead)
    if not begun or not any(is_folder(path, repository.listed) for path in _joined(begun[1], folder, linked=False)):
        return ""
    word = begun[0].split()[0]  # As in `bin/check a.py`.
    return "" if _at(repository, posixpath.normpath(word)) else begun[0] + place.path


def _joined(path: str, folder: str, *, linked: bool) -> list[str]:
    both = [posixpath.normpath(path), posixpath.normpath(posixpath.join(folder, path))]
    return both[::-1] if linked else both


def _at(repository: Repository, path: str) -> Source | None:
    return repository.source(f"{path}/" if is_folder(path, repository.listed) else path)


def _candidates(repository: Repository, path: str, place: Place, folder: str) -> list[Source]:
    if _ABSOLUTE.match(path):
        return []
    for each in _joined(path, folder, linked=place.linked):
        if source := _at(repository, each):
            return [source]
    normal = posixpath.normpath(path)
    if os.path.isfile(repository.root / normal):
        return []  # It is there and may not be read; a namesake elsewhere is not what was meant.
    *heads, tail = _ELLIPSIS.split(normal)
    if path.endswith("/") and path == place.path:
        found = {f"/{each}".rpartition(f"/{tail}/")[0] for each in repository.listed if f"/{tail}/" in f"/{each}"}
        namesakes = sorted(f"{each}/{tail}/"[1:] for each in found)
    else:
        namesakes = [each for each in repository.by_name.get(posixpath.basename(tail), ()) if each.endswith(f"/{tail}")]
    kept = (each for each in namesakes if all(f"/{head}/" in f"/{each}" for head in heads if head))
    return [source for each in kept if (source := repository.source(each))]


def _in_url(repository: Repository, place: Place) -> Source:
    if repository.git.remotes and not is_this_repository(repository, place):
        raise Refused(f"{place} is in another repository")
    ref, _, path = place.path.partition("/")
    if not (_WHOLE_REF.fullmatch(ref) and repository.git.folders):
        return _from_elsewhere(repository, place.path, linked=False)
    path = posixpath.relpath(f"/{path}", "/" + repository.root.relative_to(repository.git.folders[0]).as_posix())
    if source := _at(repository, path):
        return source
    raise Refused(f"{path} is outside the root" if path.startswith("../") else repository.why_unreadable(path))


def _from_elsewhere(repository: Repository, path: str, *, linked: bool) -> Source:
    """The longest path here that ends one from another machine, unless that is plainly a namesake."""
    path = posixpath.normpath(path)
    if path.startswith(root := repository.root.as_posix() + "/"):
        if source := _at(repository, path.removeprefix(root)):
            return source
        raise Refused(repository.why_unreadable(path.removeprefix(root)))
    parts = path.split("/")
    for start in range(1, len(parts)):
        if source := _at(repository, "/".join(parts[start:])):
            if meant := _meant_instead(repository, parts, start, linked=linked):
                raise Refused(repository.why_unreadable(meant))
            return source
    raise Refused(f"{path} is outside the root: no file here ends that path")


def _meant_instead(repository: Repository, parts: list[str], start: int, *, linked: bool) -> str:
    """A longer path, if what comes before ``parts[start]`` lies inside the repository and not above it."""
    names = {repository.root.name.casefold(), *repository.git.remotes}
    above = [part.casefold() for part in parts[:start]]
    if above[-1] in names or any("worktree" in part for part in above):
        return ""
    for index in range(1, start):
        inner = "/".join(parts[index:])
        is_bare = start == len(parts) - 1 and (above[index - 1] in names or (linked and start == 2))
        if is_bare or is_folder(posixpath.dirname(inner), repository.listed):
            return inner
    return ""
