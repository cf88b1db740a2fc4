"""Finding the code of a stored verdict in today's tree, and saying how it differs."""

import difflib
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.errors import Refused
from pytest_investigate.core.footprint import Absent, Anchor, Code, Dependency, Lines, Listing, Search, Text
from pytest_investigate.core.place import Place, spell
from pytest_investigate.core.text import decode, digest, shorten
from pytest_investigate.footprint import fingerprints
from pytest_investigate.repository.definitions import bound_to
from pytest_investigate.repository.places import Excerpt, locate
from pytest_investigate.repository.search import Searcher
from pytest_investigate.repository.source import Source
from pytest_investigate.repository.syntax.hashing import hashes
from pytest_investigate.repository.tree import Repository

_DIFF_LINES = 14


@dataclass(frozen=True, slots=True)
class Whereabouts:
    unchanged: bool
    source: Source | None = None
    lines: Lines | None = None


class Tracker:
    def __init__(self, repository: Repository, searcher: Searcher) -> None:
        self._repository = repository
        self._searcher = searcher
        self._found: dict[Code | Text, Whereabouts] = {}
        self._old: dict[str, list[str] | None] = {}

    def change(self, dependency: Dependency) -> str | None:
        """What became of a dependency on the files, or None while it holds. Raises Refused if it cannot be told."""
        match dependency:
            case Code() | Text():
                return None if self.find(dependency).unchanged else self.describe(dependency)
            case Absent(path=path):
                return f"{path} now exists" if self._repository.source(path) else None
            case Search(pattern=pattern, glob=glob):
                found = self._searcher.search(pattern, glob, dependency.without_documents)
                if found.digest == dependency.digest:
                    return None
                counts = f"{len(found.matches)} now, {dependency.count} before"
                heading = f"the search for `{pattern}` has other matches: {counts}"
                return "\n".join([heading, *(shorten(str(match), 160) for match in found.matches[:5])])
            case Listing(glob=glob):
                paths = self._searcher.files(glob, dependency.without_documents)
                if digest(*paths) == dependency.digest:
                    return None
                return f"other files match `{glob or '*'}`: {len(paths)} now, {dependency.count} before"
        raise TypeError(f"{dependency.kind} is no dependency on the files")

    def state(self, dependency: Dependency) -> str:
        """What a dependency on the files is in this tree, to compare with another tree."""
        if isinstance(dependency, Search):
            return self._searcher.search(dependency.pattern, dependency.glob, dependency.without_documents).digest
        if isinstance(dependency, Listing):
            return digest(*self._searcher.files(dependency.glob, dependency.without_documents))
        if not isinstance(dependency, Code | Text) or (found := self.find(dependency)).unchanged:
            return self.change(dependency) or ""
        if found.source is None:
            return "gone"
        return digest(*found.source.slice(found.lines)) if found.lines else found.source.text_digest

    def renewed(self, claim: Claim, dependency: Dependency) -> list[Dependency]:
        """A dependency on the files as it is in this tree; nothing if it is gone. Raises Refused as ``change`` does."""
        match dependency:
            case Code():
                return list(self._renewed_code(dependency))
            case Text():
                found = self.find(dependency)  # Lines that cannot be told apart any more widen to their file.
                return self._read(claim, found.source, found.lines)
            case Absent(path=path):
                return self._read(claim, self._repository.source(path), None) or [dependency]
            case Search(pattern=pattern, glob=glob):
                matches = self._searcher.search(pattern, glob, dependency.without_documents)
                return [replace(dependency, count=len(matches.matches), digest=matches.digest)]
            case Listing(glob=glob):
                paths = self._searcher.files(glob, dependency.without_documents)
                return [replace(dependency, count=len(paths), digest=digest(*paths))]
        raise TypeError(f"{dependency.kind} is no dependency on the files")

    def _renewed_code(self, code: Code) -> Iterator[Code]:
        source = self.find(code).source
        if source and source.outline and (unit := source.outline.by_name.get(code.name)):
            through = source.outline.by_name.get(code.through) if code.through else None
            yield fingerprints.of_unit(self._repository, source, unit, code.extent, code.view, through)

    def _read(self, claim: Claim, source: Source | None, lines: Lines | None) -> list[Dependency]:
        return list(fingerprints.of_excerpt(self._repository, claim, Excerpt(source, lines))) if source else []

    def moved(self, dependency: Dependency) -> Dependency:
        """The same dependency, in the file where its code is now."""
        if not isinstance(dependency, Code | Text):
            return dependency
        found = self.find(dependency)
        if not (found.unchanged and found.source) or found.source.path == dependency.path:
            return dependency
        moved = replace(dependency, path=found.source.path, blob=found.source.blob)
        return replace(moved, lines=found.lines) if found.lines and dependency.lines else moved

    def is_untouched(self, dependency: Dependency) -> bool:
        """True only if file hashes alone show that it holds."""
        if not isinstance(dependency, Code | Text):
            return False
        source = self._repository.source(dependency.path)
        return source is not None and source.blob == dependency.blob

    def find(self, dependency: Code | Text) -> Whereabouts:
        if self.is_untouched(dependency):
            return Whereabouts(True, self._repository.source(dependency.path), dependency.lines)
        if dependency not in self._found:
            self._found[dependency] = self._search(dependency)
        return self._found[dependency]

    def _search(self, dependency: Code | Text) -> Whereabouts:
        home = self._repository.source(dependency.path)
        if home and (here := _look(home, dependency)):
            return here
        if home and isinstance(dependency, Text):
            return Whereabouts(False, home, self._shifted(dependency, home))
        name = dependency.name.partition(".")[0] if isinstance(dependency, Code) else ""
        others: Iterable[Source]
        if home and home.outline and name in home.outline.imports:
            # The old file says where the name comes from now, and a lookalike elsewhere is not it.
            others = dict.fromkeys(source for source, _ in bound_to(self._repository, home, name))
        elif isinstance(dependency, Code) and name:
            others = fingerprints.holders(self._repository, dependency.path, dependency.name)
        else:
            others = fingerprints.same_kind(self._repository, dependency.path)
        newcomers = (source for source in others if source.path not in dependency.copies)
        found = [each for source in newcomers if (each := _look(source, dependency, strangers=True))]
        if unchanged := [each for each in found if each.unchanged]:
            return max(unchanged, key=lambda each: _likeness(dependency.path, each))
        return found[0] if len(found) == 1 else Whereabouts(False, home)

    def follow(self, anchor: Anchor, place: Place, footprint: Sequence[Dependency]) -> Excerpt | None:
        """Where a cited place is today; None if its code is gone."""
        for source in self._homes(anchor, footprint):
            if place.symbol:
                with suppress(Refused):
                    return locate(source, place)
            elif anchor.lines is None or source.blob == anchor.blob:
                return Excerpt(source, anchor.lines)
            elif lines := self._lines(anchor, source, footprint):
                return Excerpt(source, lines)
        return None

    def _homes(self, anchor: Anchor, footprint: Iterable[Dependency]) -> Iterator[Source]:
        if home := self._repository.source(anchor.path):
            yield home
        neighbours = [each for each in footprint if isinstance(each, Code | Text) and each.path == anchor.path]
        for dependency in sorted(neighbours, key=lambda each: getattr(each, "name", "") not in anchor.names):
            if (source := self.find(dependency).source) and source is not home:
                yield source

    def _lines(self, anchor: Anchor, source: Source, footprint: Iterable[Dependency]) -> Lines | None:
        assert anchor.lines
        same = [
            (numbers[0], numbers[-1])
            for numbers in source.passages(anchor.first, anchor.size)
            if source.words_digest(numbers) == anchor.text
        ]
        outline = source.outline
        units = [outline.by_name[name] for name in anchor.names if name in outline.by_name] if outline else []
        if outline and units:
            homes = outline.namesakes(units[0])
            inside = [
                (abs(lines[0] - home.lines[0] - anchor.offset), lines)
                for lines in same
                for home in homes
                if home.documented_lines[0] <= lines[0] <= home.lines[1]
            ]
            if inside:
                return min(inside)[1]
            # The cited lines were edited or reformatted, so the whole of what holds them stands in.
            ends = [[each for each in outline.namesakes(unit) if each.name == unit.name][-1] for unit in units]
            start = ends[0].documented_lines[0] if anchor.offset < 0 else min(each.lines[0] for each in ends)
            return start, max(each.lines[1] for each in ends)
        if not outline:
            texts = [each for each in footprint if isinstance(each, Text) and each.path == anchor.path]
            own = [each for each in texts if (each.first, each.size) == (anchor.first, anchor.size)]
            if own and (found := self.find(own[0])).unchanged and own[0].count == 1:
                return found.lines
            if shifted := self._shifted(anchor, source):
                return shifted
            if own and not found.unchanged:
                return None  # Whatever has the same words is a copy in another section.
            return min(same, key=lambda lines: abs(lines[0] - (anchor.lines or (0,))[0]), default=None)
        return same[0] if len(same) == 1 and source.path != anchor.path else self._renamed(anchor, source, same)

    def _renamed(self, anchor: Anchor, source: Source, same: list[Lines]) -> Lines | None:
        """The function that held the lines is gone under that name; git can tell whether it was renamed."""
        shifted = self._shifted(anchor, source) if source.path == anchor.path else None
        return shifted if shifted in same else None

    def _old_lines(self, blob: str) -> list[str] | None:
        if blob not in self._old:
            data = self._repository.git.content(blob) if blob.isalnum() else None
            self._old[blob] = None if data is None else decode(data).split("\n")
        return self._old[blob]

    def _shifted(self, old: Text | Anchor, source: Source) -> Lines | None:
        """The lines that took the place of the old ones, if git still has those."""
        before = self._old_lines(old.blob)
        if not old.lines or before is None or len(before) > 20_000:
            return None
        start, end = old.lines[0] - 1, old.lines[1]
        covered: list[int] = []
        for tag, a, b, c, d in difflib.SequenceMatcher(None, before, source.lines).get_opcodes():
            if a < end and b > start and tag == "equal":
                covered += [c + max(a, start) - a + 1, c + min(b, end) - a]
            elif a < end and b > start and tag == "replace":
                covered += [c + 1, d]
        return (min(covered), max(covered)) if covered else None

    def describe(self, dependency: Code | Text) -> str:
        """What changed, with a short diff where git has the old text."""
        found = self.find(dependency)
        name = dependency.name if isinstance(dependency, Code) else ""
        what = (
            f"{dependency.path}::{name}"
            if name
            else spell(dependency.path, dependency.lines if isinstance(dependency, Text) else None)
        )
        if found.source is None:
            return f"{what} is gone: {self._repository.why_unreadable(dependency.path)}"
        if name and found.lines is None:
            return f"{what} is gone"
        moved = f" and moved to {found.source.path}" if found.source.path != dependency.path else ""
        if (before := self._old_lines(dependency.blob)) is None or len(before) > 20_000:
            return f"{what} changed{moved}"
        pairs = [(before, found.source.lines)]
        if dependency.lines and found.lines:
            pairs.insert(0, (before[dependency.lines[0] - 1 : dependency.lines[1]], found.source.slice(found.lines)))
        for old, new in pairs:  # If the lines are the same, an import or a class around them changed.
            diff = [line[:160] for line in difflib.unified_diff(old, new, lineterm="", n=1) if line[:2] != "@@"][2:]
            if diff:
                more = ["..."] * (len(diff) > _DIFF_LINES)
                return "\n".join([f"{what} changed{moved}:", *diff[:_DIFF_LINES], *more])
        return f"{what} changed{moved}"


def _likeness(path: str, found: Whereabouts) -> float:
    return difflib.SequenceMatcher(None, path, found.source.path if found.source else "").ratio()


def _look(source: Source, dependency: Code | Text, *, strangers: bool = False) -> Whereabouts | None:
    """The dependency in one file. In another file than its own, a whole file must match or share its name."""
    related = not strangers or posixpath.basename(source.path) == posixpath.basename(dependency.path)
    if isinstance(dependency, Text):
        if dependency.lines is None:
            unchanged = source.text_digest == dependency.text
            return Whereabouts(unchanged, source) if unchanged or related else None
        found = fingerprints.passages(source, dependency.first, dependency.size, dependency.text)
        # With one copy fewer or more, there is no telling whether the one that was read is among them.
        return Whereabouts(len(found) == dependency.count, source, (found[0][0], found[0][-1])) if found else None
    whole_stranger = not dependency.name and not related
    if whole_stranger and not dependency.lines[1] / 3 <= len(source.lines) <= dependency.lines[1] * 3 + 50:
        return None  # Not worth parsing.
    if not (outline := source.outline) or not (unit := outline.by_name.get(dependency.name)):
        return None
    through = outline.by_name.get(dependency.through) if dependency.through else None
    syntax, text = hashes(outline, unit, dependency.extent, dependency.view, through)
    lines = (unit.lines[0], max(unit.lines[1], (through or unit).lines[1]))
    unchanged = syntax == dependency.syntax or text == dependency.text
    return Whereabouts(unchanged, source, lines) if unchanged or not whole_stranger else None
