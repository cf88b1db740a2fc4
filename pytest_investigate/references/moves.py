"""Which commit removed a file or a folder, and where it went."""

import posixpath
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from functools import cached_property

from pytest_investigate.references.history import UNCOMMITTED, Change, Commit, History, pathspecs
from pytest_investigate.references.tree import ancestors

_MOST_RENAMES = 5


class Moves:
    def __init__(self, history: History) -> None:
        self._history = history
        self._tree = history.tree
        self._removals: dict[str, Commit | None] = {}
        self._changes: dict[Commit, list[Change]] = {}

    def look_for(self, paths: Iterable[str]) -> None:
        """Find the removals of many absent paths in one walk."""
        wanted = {path for path in paths if path not in self._removals and _is_inside(path)}
        self._removals.update(dict.fromkeys(wanted))
        if not wanted or not self._history.is_usable:
            return
        head = self._history.head
        for name in self._history.existing([f"{head}:{path}" for path in wanted]):
            path = name.removeprefix(f"{head}:")
            self._removals[path] = UNCOMMITTED
            wanted.remove(path)
        if not wanted:
            return
        arguments = ("--no-renames", "--diff-filter=D", self._history.span, "--", *pathspecs(wanted))
        with closing(self._history.changes(*arguments)) as log:
            for commit, changes in log:
                removed = wanted & {path for change in changes for path in (change.path, *ancestors(change.path))}
                self._removals.update(dict.fromkeys(removed, commit))
                wanted -= removed
                if not wanted:
                    break

    def removal(self, path: str) -> Commit | None:
        """None if the repository never had it."""
        self.look_for([path])
        return self._removals.get(path)

    def new_name(self, path: str) -> str | None:
        """What git shows that it is called today."""
        for _ in range(_MOST_RENAMES):
            if not (commit := self.removal(path)) or not (renamed := self._renamed(path, commit)):
                return None
            if self._tree.has(renamed):
                return renamed
            path = renamed
        return None

    def _renamed(self, path: str, commit: Commit) -> str | None:
        if commit not in self._changes:
            self._changes[commit] = self._changes_of(commit)
        gone = [each for each in self._changes[commit] if f"{each.old_path}/".startswith(f"{path}/")]
        names: Counter[str] = Counter()
        for change in gone:
            new_path = change.path if change.status == "R" else self._untracked_copy(change, commit)
            inner = change.old_path.removeprefix(path)
            if new_path and new_path.endswith(inner):
                names[new_path.removesuffix(inner)] += 1
        # A file that was split into a package of its name has no one successor.
        return next(
            (
                name
                for name, count in names.most_common(1)
                if count > len(gone) / 2 and not name.startswith(posixpath.splitext(path)[0] + "/")
            ),
            None,
        )

    def _changes_of(self, commit: Commit) -> list[Change]:
        if commit.id is None:
            return self._history.uncommitted_changes()
        # A rename that git cannot work out costs a suggestion, and no finding.
        failure = self._history.failure
        found = [change for _, each in self._history.changes("-M", "-n1", commit.id, "--") for change in each]
        self._history.failure = failure
        return found

    def _untracked_copy(self, change: Change, commit: Commit) -> str | None:
        """Git does not see a move until it is staged."""
        if commit != UNCOMMITTED or change.status != "D" or not (old := self._history.git.content(change.old_blob)):
            return None
        copies = self._untracked.get(hash(old.replace(b"\r\n", b"\n")), [])
        return copies[0] if len(copies) == 1 else None

    @cached_property
    def _untracked(self) -> dict[int, list[str]]:
        paths: dict[int, list[str]] = {}
        for path in self._history.git.fields("ls-files", "-z", "--others", "--exclude-standard", separator="\0"):
            paths.setdefault(hash(self._tree.data(path).replace(b"\r\n", b"\n")), []).append(path)
        return paths


def _is_inside(path: str) -> bool:
    return path.isprintable() and path.split("/")[0] not in ("", "..")
