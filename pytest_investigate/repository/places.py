"""Turning a cited place into lines of a real file."""

import posixpath
import re
from contextlib import suppress
from dataclasses import dataclass

from pytest_investigate.core.errors import Refused
from pytest_investigate.core.footprint import Lines
from pytest_investigate.core.place import Place, spell
from pytest_investigate.core.text import plural
from pytest_investigate.repository.source import Source
from pytest_investigate.repository.tree import Repository


@dataclass(frozen=True, slots=True)
class Excerpt:
    source: Source
    #: None for the whole file.
    lines: Lines | None

    def __str__(self) -> str:
        return spell(self.source.path, self.lines)


def resolve(repository: Repository, place: Place, folder: str) -> Excerpt | None:
    """None for a word that only looked like a place. Raises Refused for a broken one."""
    try:
        return locate(find_file(repository, place, folder), place)
    except Refused:
        if place.certain or (place.repository and _is_in_this_repository(repository, place, folder)):
            raise
        return None


def locate(source: Source, place: Place) -> Excerpt:
    if source.opaque or not (place.lines or place.symbol):
        return Excerpt(source, None)
    if place.symbol:
        return Excerpt(source, _symbol_lines(source, place.symbol))
    assert place.lines
    start, end = place.lines
    if start < 1 or end < start:
        raise Refused(f"{place} is not a range of lines; count from 1, and put the first line first")
    if end > len(source.lines):
        raise Refused(f"{place} is past the end of {source.path}, which has {plural(len(source.lines), 'line')}")
    return Excerpt(source, place.lines)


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


def _is_in_this_repository(repository: Repository, place: Place, folder: str) -> bool:
    """By the remotes, or where there are none, by whether the URL's file is here."""
    with suppress(Refused):
        return bool(find_file(repository, place, folder))
    return _is_this_repository(repository, place)


def _is_this_repository(repository: Repository, place: Place) -> bool:
    return place.repository.rpartition("/")[2].casefold() in repository.git.remotes


def find_file(repository: Repository, place: Place, folder: str) -> Source:
    parts = place.path.split("/")
    if place.repository and repository.git.remotes and not _is_this_repository(repository, place):
        raise Refused(f"{place} is in another repository")
    if place.repository or re.match(r"/|~/|[A-Za-z]:/", place.path):
        for start in range(1, len(parts)):
            if source := repository.source(posixpath.normpath("/".join(parts[start:]))):
                return source
        raise Refused(f"{place.path} is outside the root: no file here ends that path")
    words = place.lead.split()
    for start in range(len(words)):  # The longest name with spaces that exists.
        spaced = " ".join([*words[start:], place.path])
        if len(found := _candidates(repository, spaced, folder, place.linked)) == 1:
            return found[0]
    match _candidates(repository, place.path, folder, place.linked):
        case [source]:
            return source
        case []:
            for path in _joined(place.path, folder):
                if not path.startswith("../"):
                    raise Refused(repository.why_unreadable(path))
            raise Refused(f"{place.path} is outside the root")
        case several:
            listed = ", ".join(source.path for source in several[:5])
            raise Refused(f"{place.path} is ambiguous: {listed}; write more of the path")


def _joined(path: str, folder: str) -> list[str]:
    return [posixpath.normpath(path), posixpath.normpath(posixpath.join(folder, path))]


def _candidates(repository: Repository, path: str, folder: str, linked: bool) -> list[Source]:
    direct = _joined(path, folder)
    for each in reversed(direct) if linked else direct:
        if source := repository.source(each):
            return [source]
    if (repository.root / direct[0]).is_file():
        return []  # It is there and may not be read; a namesake elsewhere is not what was meant.
    ending = "/" + re.sub(r"^\.\.\./", "", direct[0])
    namesakes = repository.by_name.get(posixpath.basename(path), ())
    return [source for each in namesakes if each.endswith(ending) and (source := repository.source(each))]
