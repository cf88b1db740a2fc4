"""Following a cited place to where its lines are today."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from pytest_investigate.core.errors import Refused
from pytest_investigate.core.footprint import Anchor, Code, Data, Dependency, Lines, Located, Text
from pytest_investigate.core.place import Place
from pytest_investigate.footprint.earlier import EarlierText
from pytest_investigate.footprint.finding import Finder, is_same_record
from pytest_investigate.repository.places import Excerpt, locate
from pytest_investigate.repository.source import Source
from pytest_investigate.repository.syntax.outline import Outline
from pytest_investigate.repository.tree import Repository


class Follower:
    def __init__(self, repository: Repository, finder: Finder, earlier: EarlierText) -> None:
        self._repository = repository
        self._finder = finder
        self._earlier = earlier

    def follow(self, anchor: Anchor, place: Place, footprint: Sequence[Dependency]) -> Excerpt | None:
        """None if its code is gone."""
        neighbours = [each for each in footprint if isinstance(each, Located) and each.path == anchor.path]
        for source in self._homes(anchor, neighbours):
            if place.symbol:
                with suppress(Refused):
                    return locate(source, place)
            elif anchor.lines is None or source.blob == anchor.blob:
                return Excerpt(source, anchor.lines)
            elif lines := self._lines(anchor, source, neighbours):
                return Excerpt(source, lines)
        return None

    def _homes(self, anchor: Anchor, neighbours: list[Located]) -> Iterator[Source]:
        if home := self._repository.source(anchor.path):
            yield home
        for dependency in sorted(neighbours, key=lambda each: getattr(each, "name", "") not in anchor.names):
            if (source := self._finder.find(dependency).source) and source is not home:
                yield source

    def _lines(self, anchor: Anchor, source: Source, neighbours: list[Located]) -> Lines | None:
        if source.is_minified and anchor.lines and not anchor.names:
            return anchor.lines if anchor.lines[1] <= len(source.lines) else None
        if anchor.names and source.data:
            return self._in_data(anchor, source)
        # Format 1 has lines of text in languages that have a grammar now.
        if source.outline and (anchor.names or not any(isinstance(each, Text | Data) for each in neighbours)):
            return self._in_code(anchor, source, source.outline, neighbours)
        return self._in_text(anchor, source, neighbours)

    def _shifted(self, anchor: Anchor, source: Source) -> Lines | None:
        return self._earlier.shifted(anchor.blob, anchor.lines, source)

    def _in_data(self, anchor: Anchor, source: Source) -> Lines | None:
        assert source.data
        assert anchor.lines
        if not (values := source.data.lines(anchor.names[0], anchor.names[-1])):
            shifted = self._shifted(anchor, source)
            return shifted if shifted and is_same_record(anchor.names[0], source.data.address_at(shifted[0])) else None
        start = max(1, values[0] + anchor.offset)
        if same := [lines for lines in _same(anchor, source) if lines[0] == start]:
            return same[0]
        start = min(start, values[1])
        if len(anchor.names) > 1 and anchor.size > 1:
            return start, values[1]
        return start, min(start + anchor.lines[1] - anchor.lines[0], values[1])

    def _in_text(self, anchor: Anchor, source: Source, neighbours: list[Located]) -> Lines | None:
        texts = (each for each in neighbours if isinstance(each, Text))
        own = next((each for each in texts if (each.first, each.size) == (anchor.first, anchor.size)), None)
        found = self._finder.find(own) if own else None
        if own and found and (found.unchanged or found.objection) and own.count == 1:
            return found.lines
        if shifted := self._shifted(anchor, source):
            return shifted
        if found and not found.unchanged:
            return None  # Whatever has the same words is a copy in another section.
        return min(_same(anchor, source), key=lambda lines: abs(lines[0] - (anchor.lines or (0,))[0]), default=None)

    def _in_code(self, anchor: Anchor, source: Source, outline: Outline, neighbours: list[Located]) -> Lines | None:
        same = _same(anchor, source)
        units = [outline.by_name[name] for name in anchor.names if name in outline.by_name]
        if not units:
            if source.path != anchor.path:
                return same[0] if len(same) == 1 else None
            shifted = self._shifted(anchor, source)  # Git can tell whether the function was renamed.
            return shifted if shifted in same else None
        inside = sorted(
            (not _has_its_neighbours(anchor, source, lines), abs(lines[0] - home.lines[0] - anchor.offset), lines)
            for lines in same
            for home in outline.namesakes(units[0])
            if home.documented_lines[0] <= lines[0] <= home.lines[1]
        )
        codes = [each for each in neighbours if isinstance(each, Code) and each.name in anchor.names]
        if inside and (not inside[0][0] or all(self._finder.find(each).unchanged for each in codes)):
            return inside[0][2]
        # The cited lines were edited or reformatted, and any that are the same may be others.
        ends = [[each for each in outline.namesakes(unit) if each.name == unit.name] for unit in units]
        home = min(each[0].documented_lines[0] for each in ends), max(each[-1].lines[1] for each in ends)
        if _was_whole(anchor, codes):
            return min(each[-1].lines[0] for each in ends), home[1]
        shifted = self._shifted(anchor, source) if source.path == anchor.path else None
        if shifted and home[0] <= shifted[0] <= home[1]:
            return shifted
        expected = ends[0][-1].lines[0] + anchor.offset
        return _between_neighbours(anchor, source, home, expected, inside[0][2] if inside else None)


def _same(anchor: Anchor, source: Source) -> list[Lines]:
    """The passages that have the words of the cited one."""
    passages = source.passages(anchor.first, anchor.size)
    return [(numbers[0], numbers[-1]) for numbers in passages if source.words_digest(numbers) == anchor.text]


def _has_its_neighbours(anchor: Anchor, source: Source, lines: Lines) -> bool:
    return anchor.around in ((), source.around(lines))


def _was_whole(anchor: Anchor, codes: list[Code]) -> bool:
    """Whether several lines were cited, and they were all of a function or of a run of them."""
    if not codes or anchor.size < 2:
        return False
    return anchor.lines == (min(each.lines[0] for each in codes), max(each.lines[1] for each in codes))


def _between_neighbours(anchor: Anchor, source: Source, home: Lines, expected: int, same: Lines | None) -> Lines:
    """Lines in ``home``, going by those at and around the ends of the cited ones, or else by where they were."""
    filled = source.filled(home)
    above, last, below = anchor.around or ("", "", "")

    def evidence(index: int) -> tuple[int, int]:
        stop = filled[min(index + anchor.size, len(filled)) - 1]
        found = source.around((filled[index], stop))
        signs = [source.line_digest(filled[index]) == anchor.first, found[0] == above, found[2] == below]
        return sum(signs) + (anchor.size > 1 and found[1] == last), -abs(filled[index] - expected)

    index = max(range(len(filled)), key=evidence)
    if same and evidence(index)[0] < 2:
        return same
    end = filled[min(index + anchor.size, len(filled)) - 1]
    ends = [number for number in filled[index + 1 :] if anchor.size > 1 and source.line_digest(number) == last]
    return filled[index], min(ends, key=lambda number: abs(number - end), default=end)
