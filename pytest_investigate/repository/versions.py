"""The committed versions of one file as a graph, through merges and renames."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pytest_investigate.repository.git import Git


class Version(NamedTuple):
    commit: str
    #: The file's path then, from the top of the repository.
    path: str


class Versions:
    def __init__(self, git: Git, path: str) -> None:
        self._git = git
        self._top = Git(git.folders[0], git.environ)
        self._path = Path(os.path.relpath((git.folder / path).resolve(), git.folders[0])).as_posix()
        self._parents: dict[Version, list[Version]] = {}
        self._renamed: dict[Version, list[Version]] = {}

    def latest(self) -> list[Version]:
        """The version in HEAD and, while a merge is under way, the one that it brings."""
        return [version for head in ("HEAD", "MERGE_HEAD") for version in self._load(head, self._path)]

    def before(self, version: Version) -> Iterator[Version]:
        """The versions that this one was made from. Those under another name come last: they cost more to find."""
        yield from self._parents[version]
        if version not in self._renamed:
            self._renamed[version] = list(self._under_other_names(version))
        yield from self._renamed[version]

    def content(self, version: Version) -> bytes:
        return self._git.content(f"{version.commit}:{version.path}") or b""

    def _load(self, commit: str, path: str) -> list[Version]:
        """The last version up to ``commit``, if there is one. Git skips the commits that left the file alone."""
        lines = self._top.fields("rev-list", "--parents", "--topo-order", commit, "--", path)
        graph = [[Version(each, path) for each in line.split()] for line in lines]
        self._parents.update((version, parents) for version, *parents in graph)
        return graph[0][:1] if graph else []

    def _under_other_names(self, version: Version) -> Iterator[Version]:
        for parent in self._top.fields("rev-parse", f"{version.commit}^@"):
            if self._git.content(f"{parent}:{version.path}") is not None:
                continue
            compared = (parent, version.commit, "--", version.path)
            match self._top.fields("diff", "--follow", "--name-status", "-z", *compared, separator="\0"):
                case [_, old, _]:
                    yield from self._load(parent, old)
