"""Where a tree's files are kept: on the disk, in git, or in memory."""

import io
import os
import posixpath
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from pathspec import GitIgnoreSpec

from pytest_investigate.core.paths import ENVIRONMENT_MARKS, FOREIGN_FOLDERS, ancestors, is_environment, join
from pytest_investigate.tree.git import EXECUTABLE, SUBMODULE, SYMLINK, Git

_MOST_LINKS = 10


class Storage(ABC):
    #: The commit whose files these are, if they are a commit's.
    commit: str | None = None
    is_index = False

    @property
    @abstractmethod
    def paths(self) -> list[str]:
        """Sorted POSIX paths from the root."""

    @abstractmethod
    def open(self, path: str) -> IO[bytes]:
        """Raises OSError if there is no such file."""

    @abstractmethod
    def widened(self, top: Git, prefix: str) -> "Storage":
        """The same state of the whole repository, in which this root is the folder ``prefix``."""

    @property
    def submodules(self) -> frozenset[str]:
        """The folders that are other repositories, checked out or not."""
        return frozenset()

    def real(self, path: str) -> str:
        """The path with its symbolic links followed."""
        return path

    def is_executable(self, path: str) -> bool:
        return False

    def object_id(self, path: str) -> str:
        """Git's id for a file's content, where that is known without reading it."""
        return ""


class Disk(Storage):
    """The working tree, without what git ignores. A file that a sparse checkout leaves out comes from the index."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._root = git.folder
        self._real = {"": "."}

    @cached_property
    def _entries(self) -> dict[str, str]:
        """What git says of each path: a letter for its state and, if it is tracked, its mode and object id."""
        command = ("ls-files", "-z", "-t", "--stage", "-co", "--exclude-standard")
        entries = self._git.fields(*command, separator="\0") if self._git.has_dot_git else ()
        split = (("?", entry[2:]) if entry[0] == "?" else entry.split("\t", 1) for entry in entries)
        return {path: about for about, path in split}

    @cached_property
    def _sparse(self) -> frozenset[str]:
        skipped = (path for path, about in self._entries.items() if about[0] == "S" and about[2:8] != SUBMODULE)
        return frozenset(path for path in skipped if not os.path.lexists(self._root / path))

    @cached_property
    def _own_submodules(self) -> list[str]:
        """Git lists an untracked repository with a slash at its end."""
        return [path.rstrip("/") for path, about in self._entries.items() if about[2:8] == SUBMODULE or path[-1] == "/"]

    @cached_property
    def _checked_out(self) -> dict[str, "Disk"]:
        folders = {name: self._root / name for name in self._own_submodules}
        return {
            name: Disk(Git(folder, self._git.environ))
            for name, folder in folders.items()
            if os.path.exists(folder / ".git") and not folder.is_symlink()
        }

    @cached_property
    def submodules(self) -> frozenset[str]:
        nested = (f"{name}/{inner}" for name, disk in self._checked_out.items() for inner in disk.submodules)
        return frozenset({*self._own_submodules, *nested})

    @cached_property
    def paths(self) -> list[str]:
        if not (names := self._entries):
            return sorted(_walk(self._root, "", []))
        environments = tuple(
            name.removesuffix(mark) for name in names for mark in ENVIRONMENT_MARKS if name.endswith("/" + mark)
        )
        files = [name for name in names if os.path.isfile(f"{self._root}/{name}") or name in self._sparse]
        files += (f"{name}/{inner}" for name, disk in self._checked_out.items() for inner in disk.paths)
        return sorted(
            name for name in files if not name.startswith(environments) and FOREIGN_FOLDERS.isdisjoint(name.split("/"))
        )

    def widened(self, top: Git, prefix: str) -> Storage:
        return Disk(top)

    def open(self, path: str) -> IO[bytes]:
        if path in self._sparse:
            return _stream(self._git.content(f":0:./{path}"), path)
        return open(f"{self._root}/{path}", "rb")

    def real(self, path: str) -> str:
        if path not in self._real:
            folder, _, name = path.rpartition("/")
            is_plain = name not in ("", ".", "..") and not os.path.islink(f"{self._root}/{path}")
            self._real[path] = f"{self.real(folder)}/{name}".removeprefix("./") if is_plain else self._resolved(path)
        return self._real[path]

    def is_executable(self, path: str) -> bool:
        if os.name == "nt" or path in self._sparse:
            return self._entries.get(path, "")[2:8] == EXECUTABLE
        return os.access(f"{self._root}/{path}", os.X_OK)

    def _resolved(self, path: str) -> str:
        return Path(os.path.relpath(os.path.realpath(self._root / path), self._root)).as_posix()


class GitObjects(Storage):
    """The files of a commit, or with None of the index. A submodule that is the same in ``today`` is read there."""

    def __init__(self, git: Git, commit: str | None, today: Storage) -> None:
        self._git = git if commit else git.staged
        self.commit = commit
        self.is_index = not commit
        self._today = today
        #: The mode and the object id of each path.
        self._objects: dict[str, tuple[str, str]] = {}
        command = ("ls-tree", "-r", "-z", commit) if commit else ("ls-files", "--stage", "-z")
        for entry in self._git.fields(*command, separator="\0"):
            about, _, path = entry.partition("\t")
            if FOREIGN_FOLDERS.isdisjoint(path.split("/")):
                self._objects[path] = (about[:6], max(about.split(), key=len))
        if not commit:  # `git add --intent-to-add` puts a file in the index that no commit will have.
            for path in self._git.fields(
                "diff", "--relative", "--name-only", "--no-renames", "--diff-filter=A", "-z", separator="\0"
            ):
                self._objects.pop(path, None)
        self._links = tuple(path for path, (mode, _) in self._objects.items() if mode == SYMLINK)

    @cached_property
    def paths(self) -> list[str]:
        files = self._objects.keys() - self.submodules
        return sorted({path for path in files if self.real(path) in files} | self._in_submodules)

    @cached_property
    def submodules(self) -> frozenset[str]:
        own = [path for path, (mode, _) in self._objects.items() if mode == SUBMODULE]
        nested = (path for path in self._today.submodules if path.startswith(tuple(f"{each}/" for each in own)))
        return frozenset({*own, *nested}) if own else frozenset()

    @cached_property
    def _in_submodules(self) -> frozenset[str]:
        diff = ("diff", "--quiet", *filter(None, [self.commit]), "--")
        same = tuple(
            f"{path}/" for path in self.submodules & self._objects.keys() if self._git.output(*diff, path) == b""
        )
        return frozenset(path for path in self._today.paths if path.startswith(same)) if same else frozenset()

    def widened(self, top: Git, prefix: str) -> Storage:
        return GitObjects(top, self.commit, self._today.widened(top, prefix))

    def open(self, path: str) -> IO[bytes]:
        if path in self._in_submodules:
            return self._today.open(path)
        return _stream(self._git.content(name) if (name := self.object_id(path)) else None, path)

    def real(self, path: str) -> str:
        for _ in range(_MOST_LINKS):
            parts = (path, *ancestors(path)) if path.startswith(self._links) else ()
            if not (link := next((each for each in parts if self._objects.get(each, ("",))[0] == SYMLINK), None)):
                return path
            target = os.fsdecode(self._git.content(self._objects[link][1]) or b"")
            if target.startswith("/"):
                return f"..{target}"
            path = join(posixpath.dirname(link), target, path.removeprefix(link))
        return ""

    def object_id(self, path: str) -> str:
        return self._objects.get(self.real(path), ("", ""))[1]

    def is_executable(self, path: str) -> bool:
        if path in self._in_submodules:
            return self._today.is_executable(path)
        return self._objects.get(self.real(path), ("", ""))[0] == EXECUTABLE


class Memory(Storage):
    """Files in memory, laid over those of ``below``."""

    def __init__(self, files: Mapping[str, str | bytes], below: Storage | None = None) -> None:
        self._files = files
        self._below = below
        if below:
            self.commit, self.is_index = below.commit, below.is_index

    @cached_property
    def paths(self) -> list[str]:
        return sorted({*self._files, *(self._below.paths if self._below else ())})

    @property
    def submodules(self) -> frozenset[str]:
        return self._below.submodules if self._below else frozenset()

    def widened(self, top: Git, prefix: str) -> Storage:
        files = {join(prefix, path): content for path, content in self._files.items()}
        return Memory(files, self._below and self._below.widened(top, prefix))

    def open(self, path: str) -> IO[bytes]:
        if self._below and path not in self._files:
            return self._below.open(path)
        content = self._files.get(path)
        return _stream(content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content, path)

    def real(self, path: str) -> str:
        return self._below.real(path) if self._below else path

    def is_executable(self, path: str) -> bool:
        return bool(self._below and self._below.is_executable(path))


def list_files(folder: Path, environ: Mapping[str, str]) -> list[str]:
    """Sorted POSIX paths below ``folder``, without what git ignores and without virtual environments."""
    return Disk(Git(folder, environ)).paths


def ignore_rules(text: str) -> GitIgnoreSpec:
    """Those of a .gitignore file. Like git, this passes over a malformed line."""
    patterns: list[Any] = []
    for line in text.splitlines():
        with suppress(ValueError, re.error):
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return GitIgnoreSpec(patterns)


def _stream(data: bytes | None, path: str) -> IO[bytes]:
    if data is None:
        raise FileNotFoundError(path)
    return io.BytesIO(data)


def _walk(folder: Path, prefix: str, rules: list[tuple[str, GitIgnoreSpec]]) -> Iterator[str]:
    try:
        entries = list(os.scandir(folder))
        if (ignore := folder / ".gitignore").is_file():
            rules = [(prefix, ignore_rules(ignore.read_text("utf-8-sig", "replace"))), *rules]
    except OSError:
        return
    for entry in entries:
        is_folder = entry.is_dir(follow_symlinks=False)
        name = f"{prefix}{entry.name}/" if is_folder else prefix + entry.name
        answers = (spec.check_file(name.removeprefix(base)).include for base, spec in rules)
        if entry.name in FOREIGN_FOLDERS or next((each for each in answers if each is not None), False):
            continue
        if is_folder and not is_environment(entry.path):
            yield from _walk(Path(entry.path), name, rules)
        elif os.path.isfile(entry.path):
            yield name
