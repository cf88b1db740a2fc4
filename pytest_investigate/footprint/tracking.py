"""What has become of a stored verdict's dependencies in today's tree."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from pytest_investigate.core.errors import Refused
from pytest_investigate.core.footprint import (
    Absent,
    Anchor,
    Code,
    Dependency,
    Exports,
    Listing,
    Located,
    Logged,
    Members,
    Ran,
    Search,
)
from pytest_investigate.core.text import digest
from pytest_investigate.documents.citations import Place
from pytest_investigate.footprint import older_formats, searches
from pytest_investigate.footprint.definitions import Target, is_definition
from pytest_investigate.footprint.locating import EarlierText, Location, Locator, name_of
from pytest_investigate.footprint.pins import Pin
from pytest_investigate.footprint.reach import FOLLOWING, Graph, Reached, TooFar, files_digest, files_of, wide_digest
from pytest_investigate.syntax.hashing import hashes
from pytest_investigate.syntax.source import Source
from pytest_investigate.tree.places import Excerpt
from pytest_investigate.tree.search import Searcher
from pytest_investigate.tree.tree import Tree

_LISTED = 4


class Tracker:
    """Get it with ``tree.once(Tracker)``."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._searcher = tree.once(Searcher)
        self._earlier = EarlierText(tree.git)
        self._locator = Locator(tree, self._earlier)

    def changes(self, footprint: Iterable[Dependency], *, explain: bool = True) -> dict[Dependency, str]:
        """Of the dependencies on the files. One to what they reach is given once, and only if no code has changed.

        To ``explain`` that one, the names are followed in the old tree too, which doubles the time.
        """
        on_files = [each for each in footprint if not isinstance(each, Ran | Logged)]
        found: dict[Dependency, str] = {}
        for each in on_files:
            try:
                found |= {each: change} if (change := self._own_change(each)) else {}
            except Refused as refusal:
                found[each] = str(refusal)
        if any(isinstance(each, Located) for each in found):
            return found
        reaches = ((each, change) for each in on_files if (change := self._change_of_reach(each, explain)))
        return found | dict(islice(reaches, 1))

    def _own_change(self, dependency: Dependency) -> str | None:
        """None while it holds. Raises Refused if that cannot be told."""
        if isinstance(dependency, Located):
            return None if self.find(dependency).unchanged else self._locator.describe(dependency)
        match dependency:
            case Exports():
                return older_formats.change_of_exports(self._tree, dependency)
            case Members():
                return older_formats.change_of_members(self._tree, dependency)
            case Absent(path=path):
                return f"{path} now exists" if self._tree.source(path) else None
            case Search():
                is_same = self.state(dependency) == dependency.digest
                return None if is_same else searches.describe(self._searcher, dependency)
            case Listing(glob=glob, count=count):
                now = len(self._searcher.files(glob, dependency.without_documents))
                is_same = self.state(dependency) == dependency.digest
                return None if is_same else f"other files match `{glob or '*'}`: {now} now, {count} before"
        raise TypeError(f"{dependency.kind} is no dependency on the files")

    def _reach(self, code: Code) -> str:
        """Today's hash of what it reaches."""
        source = self.find(code).source
        if not (code.reach and source and source.outline and code.name in source.outline.by_name):
            return code.reach
        if not code.wide:
            with suppress(TooFar):
                return self._tree.once(Graph).of_code(code, source)
            return self._tree.once(files_digest, source.outline.family)
        if self._tree.once(_changed_files, source.outline.family, code.files) == []:
            return code.reach
        return self._tree.once(wide_digest, source.outline.family)

    def _change_of_reach(self, code: Dependency, explain: bool) -> str | None:
        if not (isinstance(code, Code) and code.reach):
            return None
        with FOLLOWING:
            is_same = self.is_untouched(code) or self._reach(code) == code.reach
            return None if is_same else self._describe_reach(code, explain)

    def _describe_reach(self, code: Code, explain: bool) -> str:
        if code.wide:
            paths = self._tree.once(_changed_files, self._family(code), code.files)
            changed = _listed(paths) if paths else "one of them"
            return (
                f"{name_of(code)} may reach so much that it rests on every file in its language, and {changed} changed"
            )
        if code.extent == "part":
            return f"{name_of(code)} is used by other lines, or a value that it names changed"
        explanation = self._reached_changes(code) if explain else ""
        return explanation or f"code, data or a pinned version that {name_of(code)} reaches changed"

    def _family(self, code: Code) -> str:
        source = self.find(code).source
        return source.language.family if source and source.language else ""

    def _reached(self, code: Code) -> tuple[Reached, Reached]:
        """Then and now. Both are empty unless git has the tree that the verdict was given on."""
        source = self.find(code).source
        then = self._tree.once(_tree_with, self._family(code), code.files)
        if not (source and then and (old := then.source(code.path))):
            return {}, {}
        return then.once(Graph).reached(code, old), self._tree.once(Graph).reached(code, source)

    def _reached_changes(self, code: Code) -> str:
        before, now = self._reached(code)
        changed = [name for name in now if name in before and before[name][0] != now[name][0]]
        news = [f"{name} changed" for name in changed]
        news += [f"{name} is reached too" for name in now if name not in before]
        news += [f"{name} is no longer reached" for name in before if name not in now]
        diff = self._difference(before[changed[0]][1], now[changed[0]][1]) if changed else []
        return "\n".join([f"in what {name_of(code)} reaches, {_listed(news)}", *diff]) if news else ""

    def _difference(self, old: Target, new: Target) -> list[str]:
        if is_definition(old) and is_definition(new):
            return self._earlier.difference(old[0].blob, old[1].lines, new[0], new[1].lines)
        if isinstance(old, Source) and isinstance(new, Source):
            return self._earlier.difference(old.blob, None, new, None)
        return [f"-{old.versions}", f"+{new.versions}"] if isinstance(old, Pin) and isinstance(new, Pin) else []

    def state(self, dependency: Dependency) -> str:
        """What a dependency on the files is in this tree, to compare with another tree."""
        if isinstance(dependency, Search):
            return searches.digest_today(self._searcher, dependency)
        if isinstance(dependency, Listing):
            return digest(*self._searcher.files(dependency.glob, dependency.without_documents))
        if isinstance(dependency, Code) and not self.is_untouched(dependency):
            with FOLLOWING:
                reach = self._reach(dependency)
            return self._locator.state(dependency) + ("" if reach == dependency.reach else reach)
        if isinstance(dependency, Located):
            return self._locator.state(dependency)
        if isinstance(dependency, Absent):
            return source.text_digest if (source := self._tree.source(dependency.path)) else ""
        return self._own_change(dependency) or ""

    def moved(self, dependency: Dependency) -> Dependency:
        """The same dependency, in the file where its code is now."""
        if not isinstance(dependency, Located):
            return dependency
        found = self.find(dependency)
        if not (found.unchanged and found.source) or found.source.path == dependency.path:
            return dependency
        moved = replace(dependency, path=found.source.path, blob=found.source.blob)
        return replace(moved, lines=found.lines) if found.lines and dependency.lines else moved

    def is_untouched(self, dependency: Dependency) -> bool:
        """True only if it is shown to hold without parsing any code."""
        if isinstance(dependency, Search):
            with suppress(Refused):
                return searches.is_untouched(self._searcher, dependency)
        if not isinstance(dependency, Located) or not self._locator.is_untouched(dependency):
            return False
        if not isinstance(dependency, Code) or not dependency.reach:
            return True
        return dependency.files == self._tree.once(files_digest, self._family(dependency))

    def texts(self, dependency: Dependency) -> Iterator[tuple[str, str]]:
        """Its text then and now, and that of each changed thing that it reaches. Empty where git has none."""
        if isinstance(dependency, Located):
            yield self._own_texts(dependency)
        if isinstance(dependency, Code) and not dependency.wide and self._change_of_reach(dependency, explain=False):
            with FOLLOWING:
                before, now = self._reached(dependency)
            for name in before.keys() | now.keys():
                old, new = (_text_of(side[name][1]) if name in side else "" for side in (before, now))
                if old != new:
                    yield old, new

    def _own_texts(self, dependency: Located) -> tuple[str, str]:
        found, before = self.find(dependency), self._earlier.lines(dependency.blob) or []
        then = before[dependency.lines[0] - 1 : dependency.lines[1]] if dependency.lines else before
        if not found.source or (dependency.kind == "code" and not found.lines):
            return "\n".join(then), ""
        return "\n".join(then), "\n".join(found.source.slice(found.lines) if found.lines else found.source.lines)

    def find(self, dependency: Located) -> Location:
        return self._locator.find(dependency)

    def follow(self, anchor: Anchor, place: Place, footprint: Sequence[Dependency]) -> Excerpt | None:
        """Where a cited place is today; None if its code is gone."""
        return self._locator.follow(anchor, place, footprint)


def _tree_with(tree: Tree, family: str, files: str) -> Tree | None:
    """The commit at which a language's files had this hash: the last one, or the one that stored the hash."""
    if tree.git.why_unusable:
        return None
    storing = tree.git.fields("--no-literal-pathspecs", "log", "--format=%H", f"-S{files}", "--", "*.lock.json")[-1:]
    versions = (tree.once(Tree.at, commit) for commit in [*storing, "HEAD"])
    return next((each for each in versions if each.once(files_digest, family) == files), None)


def _changed_files(tree: Tree, family: str, files: str) -> list[str] | None:
    """Those whose syntax differs from when they had a hash, or that came or went. None if git cannot tell."""
    if not (then := tree.once(_tree_with, family, files)):
        return None
    old, new = ({*each.once(files_of, family)} for each in (then, tree))
    before, now = ({(each.path, _syntax(each)) for each in side} for side in (old - new, new - old))
    return sorted({path for path, _ in before ^ now})


def _text_of(target: Target) -> str:
    if is_definition(target):
        return "\n".join(target[0].slice(target[1].lines))
    return target.text if isinstance(target, Source) else target.versions if isinstance(target, Pin) else ""


def _syntax(source: Source) -> str:
    outline = source.plain_outline
    return hashes(outline, outline.top, "whole", "code+types")[0] if outline else source.text_digest


def _listed(items: list[str]) -> str:
    return ", ".join(items[:_LISTED]) + (f", and {len(items) - _LISTED} more" if items[_LISTED:] else "")
