"""What git says of the things that are missing: when a document named them, what removed them, and where they went."""

import itertools
import os
import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import cached_property
from typing import NamedTuple, TypeVar

from pytest_investigate.core.paths import ancestors, is_document
from pytest_investigate.core.text import decode
from pytest_investigate.references.names import Name, document
from pytest_investigate.tree.git import UNCOMMITTED, Change, Commit, GitError, Patch, pathspecs
from pytest_investigate.tree.tree import Tree

#: How many commits of the main line are searched.
HORIZON = 20_000
_NEED_HISTORY = "paths, flags, scripts, symbols and variables"
_LATELY = 50
_MOST_RENAMES = 5
#: In percent. Git pairs files at 50, which a licence header can reach alone.
_SAME_FILE = 65
#: How the id of an empty file begins, under SHA-1 and SHA-256. Git pairs any two of them.
_EMPTY_FILES = ("e69de29bb2d1d643", "473a0f4c3be8a936")
#: How many words on each side make a name's context. Words alone count, so rewrapping or restyling changes nothing.
_NEIGHBOURS = 2
_WINDOW = 200
_SPACES = bytes(byte if chr(byte).isalnum() or byte == ord("_") or byte > 127 else ord(" ") for byte in range(256))

Item = TypeVar("Item")


class Move(NamedTuple):
    """What became of a file or a folder."""

    commit: Commit
    new_path: str | None = None
    #: Whether what lies there is the same thing.
    is_same: bool = False


class FirstMention(NamedTuple):
    #: Larger for an older commit.
    age: int
    commit: str
    #: What the document was called then.
    file: str


class History:
    """That of a whole repository. Each question walks it once for all that is asked, and no further than it must."""

    def __init__(self, tree: Tree, root: str) -> None:
        self.tree = tree
        #: The folder whose documents are checked.
        self.root = root
        self._git = tree.git.staged if tree.storage.is_index else tree.git
        #: Git's complaint, if it could not read some part.
        self._failure = ""
        #: Whether some name is older than the part that is searched, or than a shallow clone.
        self._reached_horizon = self._reached_cut = False

    def limits(self) -> Iterator[str]:
        """What it could not answer so far, and how to mend that."""
        if not self.tree.has_git:
            cause = self._git.why_unusable or "git ignores this folder"
            yield f"Only links, anchors and imports were checked. The other references need history, and {cause}."
        elif self._is_partial:
            yield (
                f"This is a partial clone, so {_NEED_HISTORY} were not checked. "
                "Clone it without --filter to have them checked."
            )
        elif self._reached_cut:
            yield (
                f"This is a shallow clone, so {_NEED_HISTORY} that were removed before its first commit were not "
                "found. Run `git fetch --unshallow`, or set `fetch-depth: 0` for actions/checkout."
            )
        if self._reached_horizon:
            yield f"Names that were removed more than {HORIZON:,} commits ago were not looked for."
        if self._failure:
            yield (
                f"Git could not read all of the history ({self._failure}), so some {_NEED_HISTORY} were not "
                "checked. `git fsck` shows what is missing."
            )

    @cached_property
    def head(self) -> str:
        return "".join(self._git.fields("rev-parse", "-q", "--verify", f"{self.tree.storage.commit or 'HEAD'}^0"))

    @cached_property
    def _is_partial(self) -> bool:
        """Git would download a partial clone's old files one request at a time."""
        return bool(self._git.fields("config", "--get-regexp", r"^remote\..*\.partialclonefilter$"))

    @cached_property
    def _is_usable(self) -> bool:
        return self.tree.has_git and bool(self.head) and not self._is_partial

    @cached_property
    def _main_line(self) -> list[str]:
        """Newest first. If it is longer than the horizon, its last commit is only a bound."""
        return self._git.fields("rev-list", "--first-parent", f"-n{HORIZON + 1}", self.head, "--") or [self.head]

    def _range(self, start: int = 0, stop: int | None = None) -> str:
        """As git names those commits of the main line, counted from the newest and not past the horizon."""
        line, stop = self._main_line, min(stop or HORIZON, HORIZON)
        return f"{line[stop]}..{line[start]}" if stop < len(line) else line[start]

    def _ranges(self) -> list[str]:
        """The latest commits apart: most of what is missing went lately, and git reads a range to its end."""
        is_long = len(self._main_line) > 2 * _LATELY
        return [self._range(0, _LATELY), self._range(_LATELY)] if is_long else [self._range()]

    @cached_property
    def _document_log(self) -> Generator[tuple[Commit, list[Change]]]:
        """Merges count as one step, so that every commit on the way is a state that the main line really had."""
        suffixes = {".md", ".rst", *(posixpath.splitext(path)[1] for path in self.tree.listed if is_document(path))}
        documents = [f"*{suffix}" for suffix in suffixes]
        return self._read(self._git.changes("log", "--first-parent", "-m", "-M", self._range(), "--", *documents))

    def read_ahead(self) -> None:
        """Have git begin on what :meth:`first_mentions` needs. It waits once its pipe is full."""
        if self._is_usable:
            next(self._document_log, None)  # The first entry is for no commit.

    def close(self) -> None:
        if "_document_log" in vars(self):
            self._document_log.close()

    @property
    def _uncommitted(self) -> tuple[str, ...]:
        """The command that compares the tree with its last commit. Empty if the tree is a commit."""
        storage = self.tree.storage
        return () if storage.commit else ("diff-index", *(["--cached"] if storage.is_index else []), self.head)

    def _read(self, stream: Generator[Item]) -> Generator[Item]:
        try:
            yield from stream
        except GitError as error:
            self._failure = str(error)

    def text(self, name: str) -> str:
        """By its object id, or as ``COMMIT:PATH``."""
        return decode(self._git.content(name) or b"")

    def text_after(self, patch: Patch) -> str:
        return self.text(patch.new_blob) if patch.commit.id else self.tree.text(patch.path)

    def existing(self, names: Collection[str]) -> set[str]:
        """Those of the ``COMMIT:PATH`` names that are a file or a folder."""
        answers = self._read(self._git.records("cat-file", "--batch-check=found", separator=b"\n", stdin=names))
        with closing(answers):
            return {name for name, answer in zip(names, answers, strict=False) if answer == b"found"}

    def _patches(self, paths: Sequence[str], *commands: Sequence[str], stdin: Iterable[str] = ()) -> Generator[Patch]:
        """Those of the uncommitted work, and then those of each command."""
        for command in filter(None, [self._uncommitted if self._uncommitted_changes else (), *commands]):
            yield from self._read(self._git.patches(*command, "--", *paths, stdin=stdin))

    def patches_of(self, commits: Collection[Commit], paths: Sequence[str]) -> dict[Commit, list[Patch]]:
        ids = [commit.id for commit in commits if commit.id]
        found = defaultdict(list)
        for patch in self._patches(paths, ["log", "--no-walk", "--stdin"] if ids else [], stdin=ids) if commits else ():
            found[patch.commit].append(patch)
        return found

    def patches_back_to(self, commits: Sequence[str], is_wanted: Callable[[str], bool]) -> Iterator[Patch]:
        """What changed in the wanted files between each commit and the next, older one, as patches of the newer."""
        steps = [f"{newer} {older}" for newer, older in itertools.pairwise(commits)]
        command = ("diff-tree", "--stdin", "-r")
        listed = self._git.records(*command, "--name-only", "--no-commit-id", "-z", separator=b"\0", stdin=steps)
        changed = {*map(os.fsdecode, self._read(listed)), *(each.old_path for each in self._uncommitted_changes)}
        # Git tries every pattern on every entry of a changed folder, so few patterns make it several times faster.
        wanted = set(filter(is_wanted, changed))
        suffixes = {posixpath.splitext(path)[1] for path in wanted}
        holding = {folder for path in wanted for folder in ancestors(path)}
        others = Counter(
            next((folder for folder in reversed(ancestors(path)) if folder not in holding), path)
            for path in changed - wanted
            if posixpath.splitext(path)[1] in suffixes
        )
        excluded = [f":(exclude,literal){path}" for path, _ in others.most_common(5)]
        patches = self._patches([f"*{suffix}" for suffix in suffixes] + excluded, command, stdin=steps)
        return (patch for patch in (patches if wanted else ()) if patch.path in wanted)

    def removals(
        self, wanted: Mapping[Item, Collection[str]], removes: Callable[[Patch, set[Item]], Iterable[Item]]
    ) -> dict[Item, Patch]:
        """The last patch that took each item out of one of its files. ``removes`` tells which of them a patch did."""
        found: dict[Item, Patch] = {}
        by_file = defaultdict(set)
        for item, files in wanted.items():
            for file in files:
                by_file[file].add(item)
        if by_file and self._is_usable:
            with closing(self._patches(pathspecs(by_file), *(["log", each] for each in self._ranges()))) as patches:
                for patch in patches:
                    if pending := by_file.get(patch.path, set()).difference(found):
                        found.update(dict.fromkeys(removes(patch, pending), patch))
                    if len(found) == len(wanted):
                        break
        return found

    def moves(self, paths: Iterable[str]) -> dict[str, Move]:
        """For those of the absent paths that the repository once had."""
        current = {path: path for path in paths if path.isprintable() and path.split("/")[0] not in ("", "..")}
        moves: dict[str, Move] = {}
        doubted = set()
        for _ in range(_MOST_RENAMES):
            deleted = self._last_commits(set(current.values()), "D")
            renames = self._renames(set(deleted.values()))
            arrived, steps, current = {}, current, {}
            for first, path in steps.items():
                if commit := deleted.get(path):
                    moves.setdefault(first, Move(commit))
                    if step := renames[commit].get(path):
                        doubted.update([] if step.is_same else [first])
                        if self.tree.exists(new := step.new_path or ""):
                            arrived[first] = step
                        else:
                            current[first] = new
            # Another file may have taken the new name since.
            added = self._last_commits({step.new_path or "" for step in arrived.values()} - self.tree.folders, "A")
            for first, step in arrived.items():
                is_same = first not in doubted and added.get(step.new_path or "", step.commit) == step.commit
                moves[first] = Move(moves[first].commit, step.new_path, is_same)
        return moves

    def _last_commits(self, paths: set[str], status: str) -> dict[str, Commit]:
        """The last that added (A) or deleted (D) each path, or a file below it."""
        found: dict[str, Commit] = {}
        if not paths or not self._is_usable:
            return found
        options = ("--no-renames", f"--diff-filter={status}")
        logs = (self._git.changes("log", *options, each, "--", *pathspecs(paths)) for each in self._ranges())
        log = (entry for each in logs for entry in self._read(each))
        with closing(log):
            for commit, changes in itertools.chain([(UNCOMMITTED, self._uncommitted_changes)], log):
                own = (each for each in changes if each.status in (status, "R"))
                names = (each.path if status == "A" else each.old_path for each in own)
                for path in paths.intersection(part for name in names for part in (name, *ancestors(name))):
                    found.setdefault(path, commit)
                if len(found) == len(paths):
                    break
        return found

    @cached_property
    def _uncommitted_changes(self) -> list[Change]:
        """Git does not see a move until it is staged, so an untracked copy of a deleted file counts as one."""
        if not self._uncommitted:
            return []
        changes = [each for _, own in self._read(self._git.changes(*self._uncommitted, "-M", "--")) for each in own]
        copies = defaultdict(list)
        for path in self._untracked if any(each.status == "D" for each in changes) else ():
            copies[hash((self.tree.data(path, 10_000_000) or b"").replace(b"\r", b""))].append(path)
        for index, each in enumerate(changes):
            old = self._git.content(each.old_blob) if each.status == "D" else None
            if old and len(same := copies[hash(old.replace(b"\r", b""))]) == 1:
                changes[index] = each._replace(status="R", path=same[0], similarity=100)
        return changes

    @cached_property
    def _untracked(self) -> list[str]:
        is_disk = self._uncommitted and not self.tree.storage.is_index
        return self._git.fields("ls-files", "-z", "--others", "--exclude-standard", separator="\0") if is_disk else []

    def _renames(self, commits: set[Commit]) -> Mapping[Commit, dict[str, Move]]:
        """Where each commit moved files and folders."""
        found: dict[Commit, dict[str, Move]] = defaultdict(dict)
        if UNCOMMITTED in commits:
            found[UNCOMMITTED] = _moves_in(UNCOMMITTED, self._uncommitted_changes)
        if ids := [commit.id for commit in commits if commit.id]:
            with suppress(GitError):  # A rename that git cannot work out costs a suggestion, and no finding.
                log = self._git.changes("log", "-M", "--no-walk", "--stdin", "--", stdin=ids)
                found.update((commit, _moves_in(commit, changes)) for commit, changes in log if commit.id)
        return found

    def first_mentions(self, names: Sequence[Name]) -> dict[Name, FirstMention]:
        """When each document first used a name among today's words. One that is not committed yet has no entry."""
        if not names or not self._is_usable:
            return {}
        renamed = {each.path: each.old_path for each in self._uncommitted_changes if each.status == "R"}
        edited = {*self._untracked, *(each.path for each in self._uncommitted_changes)}
        by_file = defaultdict(list)
        for name in names:
            by_file[name.file].append(name)
        waiting: dict[str, dict[Name, bytes]] = defaultdict(dict)
        for file, own in by_file.items():
            path = renamed.get(real := self.tree.real(file), real)
            lines = document(self.tree, file).lines
            contexts = {name: _context(name, lines) for name in own}
            if real in edited or not self.tree.has(real):
                contexts = self._found_in(f"{self.head}:{path}", contexts)
            if contexts:
                waiting[path].update(contexts)
        found: dict[Name, FirstMention] = {}
        age = 0
        while waiting and (entry := next(self._document_log, None)):
            age += 1
            for change, contexts in [(each, waiting.pop(each.path)) for each in entry[1] if each.path in waiting]:
                older = self._found_in(change.old_blob, contexts) if change.status != "A" else {}
                mention = FirstMention(age, entry[0].id or "", change.path)
                found.update((name, mention) for name in contexts if name not in older)
                if older:
                    waiting[change.old_path].update(older)
        oldest = self._main_line[-1]
        self._reached_cut = not self._git.has_history and any(mention.commit == oldest for mention in found.values())
        if waiting and len(self._main_line) > HORIZON:
            self._reached_horizon = True
            for path, contexts in waiting.items():
                found.update(dict.fromkeys(contexts, FirstMention(age + 1, oldest, path)))
        return found

    def _found_in(self, version: str, contexts: dict[Name, bytes]) -> dict[Name, bytes]:
        words = _words(self._git.content(version) or b"")
        return {name: context for name, context in contexts.items() if context in words}


def _moves_in(commit: Commit, changes: list[Change]) -> dict[str, Move]:
    """A folder went where most of its files did."""
    gone: Counter[str] = Counter()
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    similarity = {}
    for change in (each for each in changes if each.status in "DR"):
        similarity[change.old_path] = 0 if change.old_blob.startswith(_EMPTY_FILES) else change.similarity
        for old in (change.old_path, *ancestors(change.old_path)):
            gone[old] += 1
            if change.status == "R" and change.path.endswith(inner := change.old_path.removeprefix(old)):
                votes[old][change.path.removesuffix(inner)] += 1
    moves = {}
    for old, names in votes.items():
        [(new, count)] = names.most_common(1)
        # A file that was split into a package of its name has no one successor.
        is_split = new.startswith(posixpath.splitext(old)[0] + "/") and similarity.get(old, 0) < 95
        if count > gone[old] / 2 and not is_split:
            moves[old] = Move(commit, new, similarity.get(old, 100) >= _SAME_FILE)
    return moves


def _words(data: bytes) -> bytes:
    return b" " + b" ".join(data.removeprefix(b"\xef\xbb\xbf").translate(_SPACES).split()) + b" "


def _split(text: str) -> list[bytes]:
    return text.encode().translate(_SPACES).split()


def _context(name: Name, lines: list[str]) -> bytes:
    block, number = name.snippet.block, name.snippet.line
    line = lines[number - 1]
    reach = 0 if block.kind == "code" else 3
    first, last = max(block.start, number - reach), min(block.end, number + reach)
    column = name.snippet.column + name.column
    end = column + len(name.text)
    before = _split(" ".join([*lines[first - 1 : number - 1], line[max(0, column - _WINDOW) : column]]))
    after = _split(" ".join([line[end : end + _WINDOW], *lines[number:last]]))
    # A list's numbers change when an item is added above.
    before = before[1:] if before and before[0].isdigit() else before
    return _words(b" ".join([*before[-_NEIGHBOURS:], name.text.encode(), *after[:_NEIGHBOURS]]))
