"""What differs between two trees, as far as that can make a document false."""

import difflib
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from pytest_investigate.core.paths import is_document, is_test
from pytest_investigate.core.text import cut, digest
from pytest_investigate.syntax.hashing import scan
from pytest_investigate.syntax.outline import Outline
from pytest_investigate.syntax.source import Source
from pytest_investigate.tree.tree import Tree

_CONTEXT = 5
#: In lines and in characters. A longer hunk is several, so that each fits a request.
_LONGEST_HUNK, _LARGEST_HUNK = 200, 20_000
#: In characters, for one line.
_LONGEST_CONTEXT, _LONGEST_CHANGE = 400, 4000
#: difflib's time grows with the square of its input, so it gets so many lines at once.
_WINDOW = 100
_NOTHING = Source("", "")
_LOCK_FILE = re.compile(
    r"(?:\.lock(?:b|file)?|[-.]lock\.(?:json|ya?ml|hcl)"
    r"|(?:^|/)(?:go\.(?:work\.)?sum|npm-shrinkwrap\.json|pylock\.(?:.*\.)?toml|Package\.resolved))$"
)
#: In ``jobs.test.steps[name=Run v1.2]``, that is ``jobs.test.steps``.
_PARENT = re.compile(r"(.+)(?:\.[^.\[\]]+|\[[^\[]*\])")
_GENERATED_PATH = re.compile(r"\.(?:min\.\w+|map|snap|svg)$|(?:^|/)(?:vendor|third[-_]party)/")
_GENERATED_HEADER = re.compile(r"(?i)@generated|generated\b.*\bdo not (?:edit|modify)|auto-?generated (?:by|file|from)")
#: A string, with what it holds; or else a word or a sign.
_TOKEN = re.compile(r"""(["'])([^"'\n]*)\1|(\w+|\S)""")
_TRAILING_COMMA = re.compile(r",(?=\s*[)\]}])")
#: Files in which a line's indentation says which block it belongs to.
_INDENTED = re.compile(
    r"(?i)(?:\.(?:ya?ml|pyx|bzl|star|nim|fsx?|gd|elm|coffee|pug|haml|slim|sass|mk)|(?:make|just)file)\b"
)


class DiffRow(NamedTuple):
    #: "+", "-" or " ".
    sign: str
    #: In today's file. For a removed line, the one that follows it there.
    number: int
    text: str
    #: Whether it is added or removed, and is neither blank nor only a comment.
    is_code: bool = False

    @property
    def shown(self) -> str:
        return self.sign + cut(self.text, _LONGEST_CONTEXT if self.sign == " " else _LONGEST_CHANGE)


@dataclass(frozen=True)
class Hunk:
    """One with no rows says only that a file was added, renamed or deleted."""

    #: Empty for a file that is gone, as ``old_path`` is for a new one.
    path: str
    old_path: str
    rows: tuple[DiffRow, ...] = ()
    #: The definitions that hold its changed lines.
    names: tuple[str, ...] = ()

    @cached_property
    def changed(self) -> list[DiffRow]:
        return [row for row in self.rows if row.sign != " "]

    def side(self, sign: str, *, comments: bool = True) -> list[str]:
        """The lines that it removes ("-") or adds ("+"), and the file's path if that changes."""
        paths = [self.old_path if sign == "-" else self.path] if self.path != self.old_path else []
        return [*paths, *(row.text for row in self.changed if row.sign == sign and (comments or row.is_code))]

    @cached_property
    def id(self) -> str:
        """The same wherever its lines move."""
        return digest(self.path, self.old_path, *(row.sign + row.text for row in self.changed))[:10]

    @cached_property
    def text(self) -> str:
        if not (self.path and self.old_path):
            title = f"{self.path} (new)" if self.path else f"{self.old_path} (deleted)"
        else:
            title = self.path + (f" (was {self.old_path})" if self.path != self.old_path else "")
        place = f":{self.rows[0].number}" if self.rows and self.path else ""
        inside = f" in {', '.join(self.names[:3])}" if self.names else ""
        return "\n".join([f"@@ {title}{place}{inside}", *(row.shown for row in self.rows)])


@dataclass
class Diff:
    base: Tree
    tree: Tree
    #: Each file that differs, with the path that it had; that is empty for a new one.
    files: dict[str, str]
    #: The files that are gone.
    deleted: Sequence[str] = ()
    #: The new files that git does not track.
    untracked: Collection[str] = ()
    #: Those of code, settings and manifests.
    hunks: list[Hunk] = field(default_factory=list)
    #: The files that are in no hunk: generated, binary, ignored, or untracked and not code, as a stray key is.
    left_out: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        for path, old_path in [*self.files.items(), *(("", each) for each in self.deleted)]:
            if not all(is_document(it) or is_test(it) or _LOCK_FILE.search(it) for it in (path, old_path) if it):
                self.hunks += self._hunks(path, old_path)

    def _hunks(self, path: str, old_path: str) -> Iterator[Hunk]:
        old, new = (tree.source(name) if name else None for tree, name in ((self.base, old_path), (self.tree, path)))
        if not (either := new or old) or old is new:
            return
        is_stray = (path in self.untracked and not (old or either.language)) or (not new and self._is_ignored(old_path))
        if is_stray or either.opaque or either.is_minified or _is_generated(either) or (old and old.opaque):
            self.left_out.append(either.path)
            return
        is_same = old and new and _is_same_code(old, new)
        hunks = [] if is_same else list(_grouped(list(_rows(old or _NOTHING, new or _NOTHING))))
        yield from (Hunk(path, old_path, tuple(each), _names(new, each)) for each in hunks)
        if path != old_path and not hunks:
            yield Hunk(path, old_path)

    def _is_ignored(self, path: str) -> bool:
        """To stop tracking a file of secrets must not send it."""
        return self.tree.ignores(path) or ((self.tree.root / path).exists() and self.tree.git.ignores(path))


def diff_since(base: Tree, commit: str, tree: Tree, *, staged: bool = False) -> Diff:
    """From a commit to the working tree, untracked files included, or to the index."""
    return Diff(base, tree, *changed_files(base, commit, tree, staged=staged))


def changed_files(base: Tree, commit: str, tree: Tree, *, staged: bool) -> tuple[dict[str, str], list[str], set[str]]:
    """The ``files``, ``deleted`` and ``untracked`` of a Diff."""
    git = tree.git.staged if staged else tree.git
    options = ("--relative", "--find-renames", "--name-status", "-z", *(["--cached"] if staged else []))
    fields = iter(git.fields("diff", *options, commit, "--", separator="\0"))
    files = {path: "" for path in tree.listed if not base.has(path)}
    untracked = set(files)
    for status in fields:
        old = next(fields)
        if tree.has(new := next(fields) if status[0] in "RC" else old):
            files[new] = old if base.has(old) else ""
            untracked.discard(new)
    deleted = {path for path in base.listed if not tree.has(path)} - set(files.values())
    files |= _moves(base, sorted(deleted), tree, [path for path, old in files.items() if not old])
    foreign = tuple(f"{each}/" for each in tree.submodules | base.submodules)
    deleted = {path for path in deleted - set(files.values()) if not path.startswith(foreign)}
    files = {path: old for path, old in sorted(files.items()) if not path.startswith(foreign)}
    return files, sorted(deleted), untracked


def _moves(base: Tree, deleted: Sequence[str], tree: Tree, added: Sequence[str]) -> dict[str, str]:
    """The old path of each new file that shares most of its lines with a deleted one. Git sees only tracked moves."""

    def lines(source: Source | None) -> set[str]:
        return set(filter(None, map(str.strip, source.lines))) if source else set()

    old = {path: lines(base.source(path)) for path in deleted if added}
    homes = {line: path for path in old for line in old[path]}
    moves = {}
    for path in added if old else ():
        new = lines(tree.source(path))
        for home, _ in Counter(homes[line] for line in new if homes.get(line) in old).most_common(1):
            if len(old[home] & new) > max(len(old[home]), len(new)) / 2:
                moves[path] = home
                del old[home]
    return moves


def _is_generated(source: Source) -> bool:
    return bool(_GENERATED_PATH.search(source.path) or _GENERATED_HEADER.search("\n".join(source.lines[:5])[:1000]))


def _rows(old: Source, new: Source) -> Iterator[DiffRow]:
    """The whole of both files, as a unified diff has them."""
    for (a, b), (next_a, next_b) in pairwise([(-1, -1), *_common(old.lines, new.lines)]):
        gone, added = range(a + 2, next_a + 1), range(b + 2, next_b + 1)
        if gone or added:
            old_code, new_code = set(old.code_lines(gone)), set(new.code_lines(added))
            yield from (DiffRow("-", added.start, old.lines[n - 1], n in old_code) for n in gone)
            yield from (DiffRow("+", n, new.lines[n - 1], n in new_code) for n in added)
        if next_b < len(new.lines):
            yield DiffRow(" ", next_b + 1, new.lines[next_b])


def _common(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The indexes of each line that stays, and last the two lengths."""
    a = b = 0
    for end_a, end_b in [*_anchors(old, new), (len(old), len(new))]:
        while a < end_a and b < end_b:
            if old[a] == new[b]:
                yield a, b
                a, b = a + 1, b + 1
                continue
            before, after = old[a : min(end_a, a + _WINDOW)], new[b : min(end_b, b + _WINDOW)]
            blocks = difflib.SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
            same = [(a + each.a + n, b + each.b + n) for each in blocks for n in range(each.size)]
            yield from same
            a, b = (same[-1][0] + 1, same[-1][1] + 1) if same else (a + _WINDOW, b + _WINDOW)
        yield end_a, end_b
        a, b = end_a + 1, end_b + 1


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The longest run of lines that occur once on each side, in order. Between them difflib has little to do."""
    counts = Counter(old), Counter(new)
    places = {line: index for index, line in enumerate(new)}
    pairs = [(index, places[line]) for index, line in enumerate(old) if counts[0][line] == counts[1][line] == 1]
    ends: list[tuple[int, int]] = []
    previous = {}
    for pair in pairs:
        length = bisect_left(ends, pair[1], key=lambda each: each[1])
        previous[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    run = ends[-1:]
    while run and (before := previous[run[-1]]):
        run.append(before)
    return run[::-1]


def _grouped(rows: Sequence[DiffRow]) -> Iterator[Sequence[DiffRow]]:
    sizes = [0, *accumulate(len(row.shown) for row in rows)]

    def fits(start: int, stop: int) -> bool:
        return stop - start < _LONGEST_HUNK and sizes[stop] - sizes[start] < _LARGEST_HUNK

    spans: list[list[int]] = []
    for index in (index for index, row in enumerate(rows) if row.sign != " " and row.text.strip()):
        if spans and index - _CONTEXT <= spans[-1][1] and fits(spans[-1][0], index):
            spans[-1][1] = index + _CONTEXT + 1
        else:
            if spans:
                spans[-1][1] = min(spans[-1][1], index)
            spans.append([max(index - _CONTEXT, spans[-1][1] if spans else 0), index + _CONTEXT + 1])
    return (rows[start:stop] for start, stop in spans)


def _names(source: Source | None, rows: Sequence[DiffRow]) -> tuple[str, ...]:
    numbers = dict.fromkeys(row.number for row in rows if row.sign != " ")
    if source and source.outline:
        names = [unit.name for n in numbers for unit, _ in source.outline.units_at((n, n)) if unit.binds]
    else:
        addresses = (source.data.address_at(n) for n in numbers if source and source.data)
        names = [found[1] for each in addresses if (found := _PARENT.fullmatch(each))]
    return tuple(filter(None, dict.fromkeys(names)))


def _is_same_code(old: Source, new: Source) -> bool:
    """Whether only formatting differs. With a grammar, comments and the order of imports count as formatting too."""
    if old.data and new.data:
        return _values(old) == _values(new)
    if not ((before := old.outline) and (after := new.outline)):
        return _tokens(old) == _tokens(new) and _nesting(old) == _nesting(new)
    # Walking the syntax is slow, so the words are compared first.
    return _words(old, before) == _words(new, after) and _syntax(before) == _syntax(after)


def _values(source: Source) -> str:
    ends = source.data and source.data.ends((1, len(source.lines)))
    return source.data.digest(*ends) if source.data and ends else ""


def _tokens(source: Source) -> list[tuple[bool, str]]:
    found = _TOKEN.findall(_TRAILING_COMMA.sub("", source.text))
    return [(bool(quote), string or other) for quote, string, other in found]


def _nesting(source: Source) -> list[int]:
    """How deep each line is, whatever the width of a level."""
    lines = [line for line in source.lines if line.strip()] if _INDENTED.search(source.path) else []
    widths = [len(line) - len(line.lstrip()) for line in lines]
    return list(map(sorted(set(widths)).index, widths))


def _words(source: Source, outline: Outline) -> Counter[str]:
    code = map(outline.without_comment, range(1, len(source.lines) + 1), source.lines)
    return Counter(re.findall(r"\w+", "\n".join(code).lower()))


def _syntax(outline: Outline) -> object:
    imports = {each for bindings in outline.imports.values() for each, _ in bindings}
    units = [(unit, scan(outline, unit).text) for unit in outline.top.descendants if not unit.is_import]
    statements = [(unit.parent and unit.parent.name, unit.access, tokens) for unit, tokens in units if tokens]
    return outline.directives, imports, statements
