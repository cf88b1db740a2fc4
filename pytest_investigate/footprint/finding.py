"""Finding the code, text or data of a stored verdict in today's tree."""

import difflib
import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from pytest_investigate.core.footprint import Code, Data, Lines, Located, Text
from pytest_investigate.core.place import spell
from pytest_investigate.core.text import digest
from pytest_investigate.footprint import copies, fingerprints, moves
from pytest_investigate.footprint.earlier import EarlierText
from pytest_investigate.repository.definitions.scope import bound_to
from pytest_investigate.repository.places import Excerpt
from pytest_investigate.repository.source import Source
from pytest_investigate.repository.syntax.hashing import hashes, hashes_with_twins, span
from pytest_investigate.repository.tree import Repository


@dataclass(frozen=True, slots=True)
class Whereabouts:
    unchanged: bool
    source: Source | None = None
    lines: Lines | None = None
    #: Why it counts as changed although it only moved.
    objection: str = ""
    #: Today's hash of code or data.
    digest: str = ""


class Finder:
    def __init__(self, repository: Repository, earlier: EarlierText) -> None:
        self._repository = repository
        self._earlier = earlier
        self._found: dict[Located, Whereabouts] = {}

    def is_untouched(self, dependency: Located) -> bool:
        source = self._repository.source(dependency.path)
        return source is not None and source.blob == dependency.blob

    def find(self, dependency: Located) -> Whereabouts:
        if self.is_untouched(dependency):
            return Whereabouts(True, self._repository.source(dependency.path), dependency.lines)
        if dependency not in self._found:
            home = self._repository.source(dependency.path)
            self._found[dependency] = (
                self._code(dependency, home) if isinstance(dependency, Code) else self._content(dependency, home)
            )
        return self._found[dependency]

    def place(self, dependency: Located) -> Excerpt | None:
        """Where it is, changed or not. Lines that cannot be told from the rest any more widen to their file."""
        found = self.find(dependency)
        return Excerpt(found.source, found.lines) if found.source else None

    def moved(self, dependency: Located) -> Located:
        found = self.find(dependency)
        if not (found.unchanged and found.source) or found.source.path == dependency.path:
            return dependency
        moved = replace(dependency, path=found.source.path, blob=found.source.blob)
        return replace(moved, lines=found.lines) if found.lines and dependency.lines else moved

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
        found, what = self.find(dependency), _spelled(dependency)
        if found.source is None:
            return f"{what} is gone: {self._repository.why_unreadable(dependency.path)}"
        if found.objection:
            return f"{what} moved to {found.source.path}, and {found.objection}"
        if isinstance(dependency, Code) and dependency.name and found.lines is None:
            return f"{what} is gone"
        moved = f" and moved to {found.source.path}" if found.source.path != dependency.path else ""
        diff = self._earlier.difference(dependency.blob, dependency.lines, found.source, found.lines)
        return "\n".join([f"{what} changed{moved}:", *diff]) if diff else f"{what} changed{moved}"

    def _content(self, dependency: Text | Data, home: Source | None) -> Whereabouts:
        if home:
            return _look(home, dependency) or Whereabouts(False, home, self._edited(dependency, home))
        others = [] if dependency.moves == "never" else copies.same_kind(self._repository, dependency.path)
        if dependency.moves == "freely":
            return _among(others, dependency) or Whereabouts(False)
        kin = (
            each for each in others if each.text and (each.blob == dependency.blob or _is_namesake(each, dependency))
        )
        found = _among(kin, dependency) or Whereabouts(False)
        if found.unchanged:
            return replace(found, unchanged=False, objection="a file without code means something by its path")
        return found

    def _edited(self, dependency: Text | Data, home: Source) -> Lines | None:
        """The lines that took its place, unless they are a lookalike from another record."""
        lines = self._earlier.shifted(dependency.blob, dependency.lines, home)
        if not lines or not isinstance(dependency, Data) or not home.data:
            return lines
        return lines if is_same_record(dependency.name, home.data.address_at(lines[0])) else None

    def _code(self, code: Code, home: Source | None) -> Whereabouts:
        if home and (here := _look(home, code)):
            return here
        name = code.name.partition(".")[0]
        if home and home.outline and name and name in home.outline.imports:
            # The old file says where the name comes from now, and a lookalike elsewhere is not it.
            return self._through_import(code, home, name) or Whereabouts(False, home)
        if home and name and code.moves != "freely" and (found := self._through_star(code, home, name)):
            return found
        if not (found := self._elsewhere(code)):
            return Whereabouts(False, home)
        if not (found.unchanged and found.source and (why := moves.objection(self._repository, code, found.source))):
            return found
        if home and not moves.is_portable(found.source, code):  # A value of the same name is another value.
            return Whereabouts(False, home)
        return replace(found, unchanged=False, objection=why)

    def _through_import(self, code: Code, home: Source, name: str) -> Whereabouts | None:
        found = _among(dict.fromkeys(source for source, _ in bound_to(self._repository, home, name)), code)
        if (
            found
            and found.unchanged
            and found.source
            and (why := moves.objection_if_imported(self._repository, code, found.source))
        ):
            return replace(found, unchanged=False, objection=why)
        return found

    def _through_star(self, code: Code, home: Source, name: str) -> Whereabouts | None:
        has_star = home.outline and home.outline.family in ("python", "js") and "*" in home.outline.imports
        return self._through_import(code, home, name) if has_star else None

    def _elsewhere(self, code: Code) -> Whereabouts | None:
        if code.moves == "never":
            return None
        if not code.name:
            return _among(copies.same_kind(self._repository, code.path), code)
        others = copies.possible_holders(self._repository, code.path, code.name, format_1=code.moves == "freely")
        found = _among(others, code)
        # The lock does not list every namesake of something common, so one that differs may have been there before.
        is_common = code.moves != "freely" and len(others) > copies.MOST_COPIES
        return None if found and not found.unchanged and is_common else found


def _spelled(dependency: Located) -> str:
    match dependency:
        case Code(extent="names"):
            return f"the list of definitions from {dependency.path}::{dependency.name} to {dependency.through}"
        case Code(name=name):
            return f"{dependency.path}::{name}" if name else dependency.path
        case Data(name=name) if name and not dependency.through:
            return f"{spell(dependency.path, dependency.lines)} ({name})"
    return spell(dependency.path, dependency.lines)


def is_same_record(old: str, new: str) -> bool:
    """Whether two addresses differ in no more than an edit of the value itself would explain."""
    return _named_part(old) == _named_part(new)


def _named_part(address: str) -> str:
    """Without a scalar's own label, and without the hashes of records that have no name."""
    return re.sub(r"~[0-9a-f]{8}|#\d+", "", re.sub(r"\[(?:[^\[\]]|\[[^\]]*\])*\]$", "[]", address))


def _among(others: Iterable[Source], dependency: Located) -> Whereabouts | None:
    newcomers = (source for source in others if source.path not in dependency.copies)
    found = [each for source in newcomers if (each := _look(source, dependency, strangers=True))]
    if unchanged := [each for each in found if each.unchanged]:
        return max(unchanged, key=lambda each: _likeness(dependency.path, each))
    return found[0] if len(found) == 1 else None


def _likeness(path: str, found: Whereabouts) -> float:
    return difflib.SequenceMatcher(None, path, found.source.path if found.source else "").ratio()


def _is_namesake(source: Source, dependency: Located) -> bool:
    return posixpath.basename(source.path) == posixpath.basename(dependency.path)


def _look(source: Source, dependency: Located, *, strangers: bool = False) -> Whereabouts | None:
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
            return Whereabouts(today == dependency.digest, source, lines, digest=today)
        case Text(lines=None):
            unchanged = dependency.text in (source.text_digest, source.former and source.former.text_digest)
            return Whereabouts(unchanged, source) if unchanged or related else None
    found = fingerprints.passages(source, dependency.first, dependency.size, dependency.text, dependency.place)
    # With one copy fewer or more, there is no telling whether the one that was read is among them.
    return Whereabouts(len(found) == dependency.count, source, (found[0][0], found[0][-1])) if found else None


def _look_for_code(source: Source, code: Code, *, related: bool) -> Whereabouts | None:
    whole_stranger = not code.name and not related
    if whole_stranger and not code.lines[1] / 3 <= len(source.lines) <= code.lines[1] * 3 + 50:
        return None  # Not worth parsing.
    if not (outline := source.outline) or not (unit := outline.by_name.get(code.name)):
        return None
    through = outline.by_name.get(code.through) if code.through else None
    hashed = hashes if code.moves == "freely" else hashes_with_twins
    syntax, text = hashed(outline, unit, code.extent, code.view, through)
    unchanged = syntax == code.syntax or text == code.text
    return (
        Whereabouts(unchanged, source, span(unit, through), digest=syntax) if unchanged or not whole_stranger else None
    )
