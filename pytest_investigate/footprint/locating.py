"""Finding what a stored verdict rests on, and the lines that it cites, in today's tree."""

import difflib
import operator
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pytest_investigate.core.errors import Refused
from pytest_investigate.core.footprint import Anchor, Code, Data, Dependency, Lines, Located, Text
from pytest_investigate.core.text import decode, digest
from pytest_investigate.documents.citations import Place, spell
from pytest_investigate.footprint import fingerprints, moves
from pytest_investigate.footprint.definitions import bound_to
from pytest_investigate.footprint.fingerprints import MOST_COPIES, possible_holders, same_kind
from pytest_investigate.footprint.older_formats import blob_as_binary
from pytest_investigate.syntax.declarations import declarations_in
from pytest_investigate.syntax.hashing import hashes_with_twins, span
from pytest_investigate.syntax.source import Source
from pytest_investigate.tree.git import Git
from pytest_investigate.tree.places import Excerpt, locate
from pytest_investigate.tree.tree import Tree

#: Comparing longer files takes too long.
_MOST_LINES = 20_000
_DIFF_LINES = 14
_Opcode = tuple[str, int, int, int, int]


class EarlierText:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._lines: dict[str, list[str] | None] = {}
        self._opcodes: dict[tuple[str, Source], Sequence[_Opcode]] = {}

    def lines(self, blob: str) -> list[str] | None:
        if blob not in self._lines:
            data = self._git.content(blob) if blob.isalnum() else None
            self._lines[blob] = None if data is None or data.count(b"\n") >= _MOST_LINES else decode(data).split("\n")
        return self._lines[blob]

    def shifted(self, blob: str, lines: Lines | None, source: Source) -> Lines | None:
        """The lines that took the place of some. An edit that reaches beyond those does not make them more."""
        if not lines or (before := self.lines(blob)) is None:
            return None
        if (blob, source) not in self._opcodes:
            self._opcodes[blob, source] = difflib.SequenceMatcher(None, before, source.lines).get_opcodes()
        start, end = lines[0] - 1, lines[1]
        covered: list[int] = []
        for tag, a, b, c, d in self._opcodes[blob, source]:
            if a >= end or b <= start:
                continue
            first, size = max(a, start), min(b, end) - max(a, start)
            if tag == "equal":
                covered += [c + first - a + 1, c + first - a + size]
            elif tag == "replace" and start < a and b < end:
                covered += [c + 1, d]
            elif tag == "replace":
                like = difflib.get_close_matches(before[first][:200], source.lines[c:d][:200], 1, 0.6)
                best = source.lines.index(like[0], c) if like else min(c + first - a, d - 1)
                covered += [best + 1, min(best + size, d)]
        return (min(covered), max(covered)) if covered else None

    def difference(self, blob: str, old: Lines | None, source: Source, new: Lines | None) -> list[str]:
        """The beginning of a diff; nothing if git does not have the old text."""
        if (before := self.lines(blob)) is None:
            return []
        pairs = [(before, source.lines)]
        if old and new:
            pairs.insert(0, (before[old[0] - 1 : old[1]], source.slice(new)))
        for then, now in pairs:  # If the lines are the same, an import or a class around them changed.
            diff = [line[:160] for line in difflib.unified_diff(then, now, lineterm="", n=1) if line[:2] != "@@"][2:]
            if diff:
                return [*diff[:_DIFF_LINES], "..."] if len(diff) > _DIFF_LINES else diff
        return []


@dataclass(frozen=True, slots=True)
class Location:
    unchanged: bool
    source: Source | None = None
    lines: Lines | None = None
    #: Why it counts as changed although it only moved.
    objection: str = ""
    #: Today's hash of code or data.
    digest: str = ""


class Locator:
    def __init__(self, tree: Tree, earlier: EarlierText) -> None:
        self._tree = tree
        self._earlier = earlier
        self._found: dict[Located, Location] = {}

    def is_untouched(self, dependency: Located) -> bool:
        source = self._tree.source(dependency.path)
        return source is not None and source.blob == dependency.blob

    def find(self, dependency: Located) -> Location:
        if self.is_untouched(dependency):
            return Location(True, self._tree.source(dependency.path), dependency.lines)
        home = self._tree.source(dependency.path)
        if not dependency.moves:  # Format 1.
            if home and dependency.blob == blob_as_binary(self._tree, home.path):
                return Location(True, home)
            here = home and isinstance(dependency, Code) and _look(home, dependency)
            shifted = home and self._earlier.shifted(dependency.blob, dependency.lines, home)
            return Location(False, home, here.lines if here else shifted or None)
        if dependency not in self._found:
            self._found[dependency] = (
                self._code(dependency, home) if isinstance(dependency, Code) else self._content(dependency, home)
            )
        return self._found[dependency]

    def state(self, dependency: Located) -> str:
        """Empty while it holds. Otherwise it is the same in two trees unless something that counts differs."""
        found = self.find(dependency)
        if found.unchanged:
            return ""
        if found.source is None or (isinstance(dependency, Code) and found.lines is None):
            return "gone"
        if found.digest:
            return digest(found.source.path, found.digest)
        numbers = found.source.filled(found.lines) if found.lines else []
        return digest(found.source.path, found.source.passage_digest(numbers) if numbers else found.source.text_digest)

    def describe(self, dependency: Located) -> str:
        """What changed, with a short diff where git has the old text."""
        found, what = self.find(dependency), name_of(dependency)
        if found.source is None:
            return f"{what} is gone: {self._tree.why_unreadable(dependency.path)}"
        if found.objection:
            return f"{what} moved to {found.source.path}, and {found.objection}"
        if isinstance(dependency, Code) and dependency.name and found.lines is None:
            return f"{what} is gone"
        moved = f" and moved to {found.source.path}" if found.source.path != dependency.path else ""
        diff = self._earlier.difference(dependency.blob, dependency.lines, found.source, found.lines)
        return "\n".join([f"{what} changed{moved}:", *diff]) if diff else f"{what} changed{moved}"

    def _content(self, dependency: Text | Data, home: Source | None) -> Location:
        if home:
            return _look(home, dependency) or Location(False, home, self._edited(dependency, home))
        others = [] if dependency.moves == "never" else same_kind(self._tree, dependency.path)
        kin = (
            each for each in others if each.text and (each.blob == dependency.blob or _is_namesake(each, dependency))
        )
        found = _among(kin, dependency) or Location(False)
        if found.unchanged:
            return replace(found, unchanged=False, objection="a file without code means something by its path")
        return found

    def _edited(self, dependency: Text | Data, home: Source) -> Lines | None:
        """The lines that took its place, unless they are a lookalike from another record."""
        lines = self._earlier.shifted(dependency.blob, dependency.lines, home)
        if not lines or not isinstance(dependency, Data) or not home.data:
            return lines
        return lines if is_same_record(dependency.name, home.data.address_at(lines[0])) else None

    def _code(self, code: Code, home: Source | None) -> Location:
        if home and (here := _look(home, code)):
            return here
        name = code.name.partition(".")[0]
        if (
            home
            and name
            and (outline := home.outline)
            and (name in outline.imports or ("*" in outline.imports and outline.family in ("python", "js")))
        ):
            found = _among(dict.fromkeys(source for source, _ in bound_to(self._tree, home, name)), code)
            if (
                found
                and found.unchanged
                and found.source
                and (why := moves.objection_if_imported(self._tree, code, found.source))
            ):
                return replace(found, unchanged=False, objection=why)
            if found or name in outline.imports:  # The old file says where it comes from, and a lookalike is not it.
                return found or Location(False, home)
        if not (found := self._elsewhere(code)):
            return Location(False, home)
        if not (found.unchanged and found.source and (why := moves.objection(self._tree, code, found.source))):
            return found
        if home and not moves.is_portable(found.source, code):  # A value of the same name is another value.
            return Location(False, home)
        return replace(found, unchanged=False, objection=why)

    def _elsewhere(self, code: Code) -> Location | None:
        if code.moves == "never":
            return None
        if not code.name:
            return _among(same_kind(self._tree, code.path), code)
        others = possible_holders(self._tree, code.path, code.name)
        found = _among(others, code)
        # The lock does not list every namesake of something common, so one that differs may have been there before.
        is_common = len(others) > MOST_COPIES
        return None if found and not found.unchanged and is_common else found

    def follow(self, anchor: Anchor, place: Place, footprint: Sequence[Dependency]) -> Excerpt | None:
        """Where a cited place is today; None if its code is gone."""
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
        if home := self._tree.source(anchor.path):
            yield home
        for dependency in sorted(neighbours, key=lambda each: getattr(each, "name", "") not in anchor.names):
            if (source := self.find(dependency).source) and source is not home:
                yield source

    def _lines(self, anchor: Anchor, source: Source, neighbours: list[Located]) -> Lines | None:
        """The same words in the same function or record, or else what git or the lines around them point to."""
        shifted = self._earlier.shifted(anchor.blob, anchor.lines, source) if source.path == anchor.path else None
        passages = source.passages(anchor.first, anchor.size)
        same = [(each[0], each[-1]) for each in passages if source.words_digest(each) == anchor.text]
        if not anchor.names:
            texts = (self.find(each) for each in neighbours if isinstance(each, Text) and each.first == anchor.first)
            if not (own := next(texts, None)):
                return shifted or (same[0] if len(same) == 1 else None)
            # If it changed, whatever has the same words is a copy in another section.
            return own.lines if (own.unchanged or own.objection) and shifted not in same else shifted
        if not (homes := _holders(anchor, source)):
            return _renamed(anchor, source, same, shifted)
        home = homes[0][0], max(each[1] for each in homes)
        starts = [first + anchor.offset for first, _ in homes]
        same = [each for each in same if home[0] + min(anchor.offset, 0) <= each[0] <= home[1]]
        codes = [each for each in neighbours if isinstance(each, Code) and each.name in anchor.names]
        ends = [number for each in codes for number in each.lines]
        if not same and anchor.size > 1 and ends and anchor.lines == (min(ends), max(ends)):
            return home  # All of it was cited.
        is_unchanged = same and all(self.find(each).unchanged for each in codes)
        if not is_unchanged and shifted and home[0] <= shifted[0] <= home[1] and (shifted in same or len(same) != 1):
            return shifted
        filled = source.filled(home)
        others = [(first, filled[min(index + anchor.size, len(filled)) - 1]) for index, first in enumerate(filled)]
        best = max(
            same if is_unchanged else [*same, *others],
            key=lambda lines: (
                _fit(anchor, source, lines) + (lines[0] in starts) / 2,
                lines in same,
                -min(abs(lines[0] - each) for each in starts),
            ),
        )
        # A range takes in what was inserted between its ends.
        last = (n for n in filled if n >= best[1] and (source.line_digest(n),) == anchor.around[1:2])
        return best if best in same or anchor.size < 2 else (best[0], next(last, best[1]))


def name_of(dependency: Located) -> str:
    match dependency:
        case Code(extent="names"):
            return f"the list of definitions from {dependency.path}::{dependency.name} to {dependency.through}"
        case Code(extent="part", name=name, declares=declares):
            declared = declares.partition(" ")[2]
            return f"{'the declaration of ' + declared if declared else 'a line'} in {dependency.path}::{name}"
        case Code(name=name):
            return f"{dependency.path}::{name}" if name else dependency.path
        case Data(name=name) if name and not dependency.through:
            return f"{spell(dependency.path, dependency.lines)} ({name})"
    return spell(dependency.path, dependency.lines)


def is_same_record(old: str, new: str) -> bool:
    """Whether two addresses differ in no more than a scalar's own label, and the hashes of records with no name."""
    return len({re.sub(r"\[(?:[^\[\]]|\[[^\]]*\])*\]$|~[0-9a-f]{8}|#\d+", "", each) for each in (old, new)}) == 1


def _among(others: Iterable[Source], dependency: Located) -> Location | None:
    newcomers = (source for source in others if source.path not in dependency.copies)
    found = [each for source in newcomers if (each := _look(source, dependency, strangers=True))]
    if unchanged := [each for each in found if each.unchanged]:
        return max(unchanged, key=lambda each: bool(each.source and _is_namesake(each.source, dependency)))
    return found[0] if len(found) == 1 else None


def _is_namesake(source: Source, dependency: Located) -> bool:
    return posixpath.basename(source.path) == posixpath.basename(dependency.path)


def _look(source: Source, dependency: Located, *, strangers: bool = False) -> Location | None:
    """The dependency in one file. In another file than its own, a whole file must match or share its name."""
    related = not strangers or _is_namesake(source, dependency)
    match dependency:
        case Code():
            return _look_for_code(source, dependency, related=related)
        case Data(name=first):
            last = dependency.through or first
            if not source.data or not (lines := source.data.lines(first, last)):
                return None
            today = source.data.digest(first, last)
            return Location(today == dependency.digest, source, lines, digest=today)
        case Text(lines=None):
            unchanged = dependency.text == source.text_digest
            return Location(unchanged, source) if unchanged or related else None
    found = fingerprints.passages(source, dependency.first, dependency.size, dependency.text, dependency.place)
    # With one copy fewer or more, there is no telling whether the one that was read is among them.
    return Location(len(found) == dependency.count, source, (found[0][0], found[0][-1])) if found else None


def _look_for_code(source: Source, code: Code, *, related: bool) -> Location | None:
    whole_stranger = not code.name and not related
    if whole_stranger and not code.lines[1] / 3 <= len(source.lines) <= code.lines[1] * 3 + 50:
        return None  # Not worth parsing.
    if not (outline := source.outline) or not (unit := outline.by_name.get(code.name)):
        return None
    if code.extent == "part":
        parts = declarations_in(source, unit)
        if code.syntax in parts:
            return Location(True, source, parts[code.syntax].lines)
        edited = [each for each in parts.values() if each.label == code.declares]
        return Location(False, source, edited[0].lines if len(edited) == 1 else unit.lines)
    through = outline.by_name.get(code.through) if code.through else None
    syntax, text = hashes_with_twins(outline, unit, code.extent, code.view, through)
    unchanged = syntax == code.syntax or text == code.text
    return Location(unchanged, source, span(unit, through), digest=syntax) if unchanged or not whole_stranger else None


def _holders(anchor: Anchor, source: Source) -> list[Lines]:
    """Where the functions, statements or values that held the cited lines are."""
    if source.data:
        return [lines] if (lines := source.data.lines(anchor.names[0], anchor.names[-1])) else []
    if not (outline := source.outline):
        return []
    units = (outline.by_name[name] for name in anchor.names if name in outline.by_name)
    return sorted(each.lines for unit in units for each in outline.namesakes(unit) if each.name == unit.name)


def _fit(anchor: Anchor, source: Source, lines: Lines) -> int:
    """How many of the line above, the first, the last and the line below are those that the cited lines had."""
    is_same = list(map(operator.eq, anchor.around, source.around(lines)))
    return sum(is_same) + (anchor.size > 1 and source.line_digest(lines[0]) == anchor.first)


def _renamed(anchor: Anchor, source: Source, same: list[Lines], shifted: Lines | None) -> Lines | None:
    """What held the lines is gone under its name. Git, or the lines on both sides, can tell that it has another."""
    if source.path != anchor.path:
        return same[0] if len(same) == 1 else None
    passages = (
        ((each[1], each[-1]) for each in source.passages(anchor.around[0], anchor.size + 1)) if anchor.around else ()
    )
    between = [lines for lines in passages if source.around(lines)[2] == anchor.around[2]]
    found = shifted if shifted in same or (shifted and source.data) else between[0] if len(between) == 1 else None
    if not found or (source.data and not is_same_record(anchor.names[0], source.data.address_at(found[0]))):
        return None
    beside = source.slice((max(found[0] - 1, 1), found[0] - 1)) + source.lines[found[1] :][:1]
    return found if found == shifted or any(map(str.isalpha, "".join(beside))) else None  # Braces say nothing.
