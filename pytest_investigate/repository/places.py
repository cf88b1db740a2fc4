"""Turning a cited place into lines of a real file."""

import re
from dataclasses import dataclass

from pytest_investigate.core.errors import Refused
from pytest_investigate.core.footprint import Lines
from pytest_investigate.core.place import Place, spell
from pytest_investigate.core.text import plural
from pytest_investigate.repository.documents.reading import is_document
from pytest_investigate.repository.fragments import has_fragment
from pytest_investigate.repository.lookup import find_file, is_missing, is_this_repository
from pytest_investigate.repository.source import Source
from pytest_investigate.repository.tree import Repository

__all__ = ["Excerpt", "find_file", "locate", "resolve"]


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
        source = find_file(repository, place, folder)
    except Refused:
        ours = is_this_repository(repository, place) if place.repository else is_missing(repository, place, folder)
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
