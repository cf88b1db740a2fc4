"""Following a cited place to where its lines are today."""

import operator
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
        if anchor.names and not source.language:
            return self._in_data(anchor, source) if source.data else None
        # Format 1 has lines of text in languages that have a grammar now.
        is_code = anchor.names or not any(isinstance(each, Text | Data) for each in neighbours)
        if is_code and source.outline:
            return self._in_code(anchor, source, source.outline, neighbours)
        return self._in_text(anchor, source, neighbours)

    def _shifted(self, anchor: Anchor, source: Source) -> Lines | None:
        return self._earlier.shifted(anchor.blob, anchor.lines, source)

    def _in_data(self, anchor: Anchor, source: Source) -> Lines | None:
        assert source.data
        assert anchor.lines
        if not (values := source.data.lines(anchor.names[0], anchor.names[-1])):
            shifted = self._shifted(anchor, source) or _between_neighbours(anchor, source)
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
        assert anchor.lines
        units = [outline.by_name[name] for name in anchor.names if name in outline.by_name]
        if not units:
            return self._renamed(anchor, source)
        twins = [[each for each in outline.namesakes(unit) if each.name == unit.name] for unit in units]
        # Where the lines would begin if nothing above them in their function had changed.
        starts = [each.lines[0] + anchor.offset for each in twins[0]]

        def distance(number: int) -> tuple[int, int]:
            return min(abs(number - start) for start in starts), abs(number - (anchor.lines or (0,))[0])

        home = min(each[0].documented_lines[0] for each in twins), max(each[-1].lines[1] for each in twins)
        same = [
            lines
            for lines in _same(anchor, source)
            if any(each.documented_lines[0] <= lines[0] <= each.lines[1] for each in outline.namesakes(units[0]))
        ]
        codes = [each for each in neighbours if isinstance(each, Code) and each.name in anchor.names]
        if same and all(self._finder.find(each).unchanged for each in codes):
            return min(same, key=lambda lines: (anchor.around != source.around(lines), distance(lines[0])))
        # The cited lines may have been edited or reformatted, and then any that are the same are others.
        if not same and _was_whole(anchor, codes):
            return min(each[-1].lines[0] for each in twins), home[1]
        shifted = self._shifted(anchor, source) if source.path == anchor.path else None
        if shifted and home[0] <= shifted[0] <= home[1] and (shifted in same or len(same) != 1):
            return shifted
        filled = source.filled(home)
        passages = [(filled[index], filled[min(index + anchor.size, len(filled)) - 1]) for index in range(len(filled))]

        def likelihood(lines: Lines) -> tuple[int, ...]:
            is_between = _neighbours(anchor, source, lines) == 2
            signs = _neighbours(anchor, source, lines) + (source.line_digest(lines[0]) == anchor.first)
            signs += anchor.size > 1 and anchor.around[1:2] == (source.line_digest(lines[1]),)
            return is_between and lines[0] in starts, signs, lines in same, *(-each for each in distance(lines[0]))

        best = max(passages, key=likelihood)
        return best if best in same else _to_its_last_line(anchor, source, best, home[1])

    def _renamed(self, anchor: Anchor, source: Source) -> Lines | None:
        """What held the lines is gone under that name. Git, or the lines around them, can tell if it was renamed."""
        same = _same(anchor, source)
        if source.path != anchor.path:
            return same[0] if len(same) == 1 else None
        if (shifted := self._shifted(anchor, source)) in same:
            return shifted
        return _between_neighbours(anchor, source)


def _between_neighbours(anchor: Anchor, source: Source) -> Lines | None:
    """The only lines that stand between the same two as the cited ones did."""
    passages = source.passages(anchor.around[0], anchor.size + 1) if anchor.around else []
    found = [(each[1], each[-1]) for each in passages if _neighbours(anchor, source, (each[1], each[-1])) == 2]
    return found[0] if len(found) == 1 and _is_worded(source, found[0]) else None


def _same(anchor: Anchor, source: Source) -> list[Lines]:
    """The passages that have the words of the cited one."""
    passages = source.passages(anchor.first, anchor.size)
    return [(numbers[0], numbers[-1]) for numbers in passages if source.words_digest(numbers) == anchor.text]


def _neighbours(anchor: Anchor, source: Source, lines: Lines) -> int:
    """How many of the line above and the line below are those that the cited lines had."""
    return sum(map(operator.eq, anchor.around[::2], source.around(lines)[::2]))


def _is_worded(source: Source, lines: Lines) -> bool:
    """Whether a line that touches these has a word in it. Braces around them say nothing."""
    return any(
        map(str.isalpha, "".join(source.lines[max(lines[0] - 2, 0) : lines[0] - 1] + source.lines[lines[1] :][:1]))
    )


def _was_whole(anchor: Anchor, codes: list[Code]) -> bool:
    """Whether several lines were cited, and they were all of a function or of a run of them."""
    if not codes or anchor.size < 2:
        return False
    return anchor.lines == (min(each.lines[0] for each in codes), max(each.lines[1] for each in codes))


def _to_its_last_line(anchor: Anchor, source: Source, lines: Lines, limit: int) -> Lines:
    """A range takes in what was inserted between its ends."""
    if anchor.size < 2 or not anchor.around:
        return lines
    ends = [number for number in source.filled((lines[0] + 1, limit)) if source.line_digest(number) == anchor.around[1]]
    return lines[0], min(ends, key=lambda number: abs(number - lines[1]), default=lines[1])
