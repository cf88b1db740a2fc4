"""A repository as it was at a commit. Files that are the same today are neither fetched nor parsed again."""

import io
import posixpath
from collections.abc import Iterator
from functools import cached_property
from typing import IO

from pytest_investigate.core.paths import FOREIGN_FOLDERS
from pytest_investigate.repository.source import Source
from pytest_investigate.repository.tree import Repository, Words, all_words

_LINK, _SUBMODULE = "120000", "160000"
_MOST_LINKS = 10


class Snapshot(Repository):
    def __init__(self, today: Repository, commit: str) -> None:
        self._today = today
        self._commit = commit
        #: The mode and the object id of each path.
        self._objects: dict[str, tuple[str, str]] = {}
        for entry in today.git.fields("ls-tree", "-r", "-z", commit, separator="\0"):
            about, _, path = entry.partition("\t")
            if FOREIGN_FOLDERS.isdisjoint(path.split("/")):
                self._objects[path] = (about[:6], about.rpartition(" ")[2])
        super().__init__(today.root, today.verdict_filter, today.environ)
        self.git = today.git

    @cached_property
    def listed(self) -> list[str]:
        files = {path for path, (mode, _) in self._objects.items() if mode != _SUBMODULE}
        return sorted({path for path in files if self._real(path) in files} | self._in_submodules)

    @cached_property
    def _in_submodules(self) -> frozenset[str]:
        """The files of each submodule that is today as it was then."""
        paths = (path for path, (mode, _) in self._objects.items() if mode == _SUBMODULE)
        same = tuple(
            f"{path}/" for path in paths if self.git.output("diff", "--quiet", self._commit, "--", path) == b""
        )
        return frozenset(path for path in self._today.listed if path.startswith(same)) if same else frozenset()

    def containing(self, word: str, like: str, among: Words = all_words) -> list[str]:
        today = self._today.containing(word, like, among)
        same = (path for path in today if self.source(path) is self._today.source(path))
        return sorted({*same, *super().containing(word, like, among)})

    def _indexed(self, family: str) -> Iterator[Source]:
        return (each for each in super()._indexed(family) if each is not self._today.source(each.path))

    def _real(self, path: str) -> str:
        for _ in range(_MOST_LINKS):
            mode, name = self._objects.get(path, ("", ""))
            if mode != _LINK:
                return path
            target = (self.git.content(name) or b"").decode(errors="surrogateescape")
            path = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
        return ""

    def _load(self, path: str) -> Source | None:
        today = self._today.source(path)
        if path in self._in_submodules or (today and self._objects[self._real(path)][1].startswith(today.blob)):
            return today
        then = super()._load(path)
        return today if then and today and then.text == today.text else then  # As with CRLF.

    def _open(self, path: str) -> IO[bytes]:
        if (data := self.git.content(self._objects[self._real(path)][1])) is None:
            raise FileNotFoundError(path)
        return io.BytesIO(data)
