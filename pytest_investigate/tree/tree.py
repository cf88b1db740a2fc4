"""The files of a repository, today, in the index or at a commit, each read once a run."""

import hashlib
import os
import posixpath
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any, TypeVar

from pathspec import GitIgnoreSpec

from pytest_investigate.core.errors import Refused
from pytest_investigate.core.paths import FOREIGN_FOLDERS, ancestors, is_secret, is_within, join
from pytest_investigate.core.probe import FIXTURE_SUFFIX
from pytest_investigate.core.text import decode, shorten
from pytest_investigate.syntax.languages import language_of
from pytest_investigate.syntax.source import TEXT_LIMIT, Source
from pytest_investigate.tree.git import Git
from pytest_investigate.tree.storage import Disk, GitObjects, Memory, Storage, ignore_rules

_LONGEST_PATH = 4096
_UNKNOWN: Any = object()
Value = TypeVar("Value")
#: The words by which an index finds a file.
Words = Callable[[Source], Iterable[str]]


def all_words(source: Source) -> set[str]:
    return set(re.findall(r"\w+", source.text))


def defined_words(source: Source) -> set[str]:
    return source.defined


@dataclass(frozen=True)
class VerdictFilter:
    """Keeps earlier verdicts from the verifier."""

    #: Whether a path could hold any.
    applies: Callable[[str], bool]
    #: What is left of a file's text, or None.
    filter: Callable[[str, str], str | None]


NO_FILTER = VerdictFilter(lambda path: False, lambda path, text: text)


class Tree:
    """The working tree, unless ``storage`` says otherwise."""

    def __init__(
        self,
        root: Path,
        verdict_filter: VerdictFilter = NO_FILTER,
        environ: Mapping[str, str] = os.environ,
        storage: Storage | None = None,
        origin: "Tree | None" = None,
    ) -> None:
        self.root = root.resolve()
        self.verdict_filter = verdict_filter
        self.environ = environ
        self.git: Git = origin.git if origin else Git(self.root, environ)
        self.storage = storage or Disk(self.git)
        #: The tree that this is a version of. A file that is the same in both is parsed and indexed once.
        self._origin = origin
        self._sources: dict[str, Source | None] = {}
        #: The lines that the verdict filter hid, by file.
        self._filtered: dict[str, list[str]] = {}
        self._admitted: set[str] = set()
        self._words: dict[tuple[str, Words], dict[str, list[str]]] = {}
        self._indexing = threading.Lock()
        self._answers: dict[Hashable, Any] = {}

    @classmethod
    def in_memory(cls, files: Mapping[str, str | bytes]) -> "Tree":
        """One with no folder and no history."""
        return cls(Path(os.devnull), storage=Memory(files))

    def at(self, commit: str | None) -> "Tree":
        """The same root at a commit, or with None as the index has it."""
        return self._version(GitObjects(self.git, commit, self.storage))

    def with_text(self, path: str, text: str) -> "Tree":
        """The same tree with one file edited. Nothing is written."""
        edited = self._version(Memory({path: text}, self.storage))
        edited._sources = {name: source for name, source in list(self._sources.items()) if name != path}
        edited._admitted, edited.files = self._admitted, self.files
        return edited

    def _version(self, storage: Storage) -> "Tree":
        return Tree(self.root, self.verdict_filter, self.environ, storage, self)

    @cached_property
    def has_git(self) -> bool:
        """A root that an enclosing repository ignores is no part of it."""
        return bool(self.git.folders) and (self.git.folders[0] == self.root or not self.git.ignores("."))

    @cached_property
    def prefix(self) -> str:
        """The root's path from the top of its git repository."""
        return join(self.root.relative_to(self.git.folders[0]).as_posix()) if self.has_git else ""

    def whole(self) -> "Tree":
        """The same state of the whole git repository. Its paths begin at the top, so a link can leave the root."""
        if not self.prefix:
            return self
        git = self.git.at(self.git.folders[0])
        whole = Tree(git.folder, NO_FILTER, self.environ, self.storage.widened(git, self.prefix))
        whole.git = git
        return whole

    @property
    def submodules(self) -> frozenset[str]:
        """The folders that are other repositories. The files of those that are checked out are listed."""
        return self.storage.submodules

    @property
    def listed(self) -> list[str]:
        return self.storage.paths

    def has(self, path: str) -> bool:
        return path in self._listed

    def real(self, path: str) -> str:
        """The path with its symbolic links followed."""
        return join(self.storage.real(path))

    def exists(self, path: str) -> bool:
        """Whether it is a file or a folder, or may be one where we cannot look: outside, or in an absent submodule."""
        if self.has(path) or self.has(path := self.real(path)) or path in self.folders or not is_within(path, ""):
            return True
        return any(is_within(path, folder) for folder in self.submodules if folder not in self.folders)

    def is_folder(self, path: str) -> bool:
        return bool(path) and join(path) in self.folders and not path.startswith("/")

    def has_ending(self, path: str) -> bool:
        """Whether the path of some file or folder ends so."""
        ending = "/".join(path.split("/")[-2:])
        files = (self.by_ending if "/" in path else self.by_name).get(ending, ())
        folders = self._folders_by_name.get(posixpath.basename(path), ())
        return any(f"/{each}".endswith(f"/{path}") for paths in (files, folders) for each in paths)

    def ignores(self, path: str) -> bool:
        """Whether the tree's own .gitignore files leave out a file or folder of that name."""
        for folder in ancestors(path):
            if rules := self.once(_ignore_rules, folder):
                inner = path.removeprefix(folder).lstrip("/")
                answers = {rules.check_file(name).include for name in (inner, f"{inner}/")} - {None}
                if answers:
                    return True in answers
        return not FOREIGN_FOLDERS.isdisjoint(path.split("/"))

    def data(self, path: str, limit: int = -1) -> bytes | None:
        """A listed file's bytes, verdicts and all. Never for a model to see."""
        if not self._is_readable(path):
            return None
        try:
            with self.storage.open(path) as stream:
                return _read(stream, limit)
        except OSError:
            return None

    def text(self, path: str) -> str:
        """:meth:`data`, decoded and remembered. Empty if there is none."""
        return self.once(_text, path)

    def named(self, *names: str) -> list[str]:
        return [path for name in names for path in self.by_name.get(name, ())]

    @cached_property
    def folders(self) -> frozenset[str]:
        """All that hold a listed file. The root is the empty path."""
        return frozenset({"", *self.by_folder, *(folder for each in self.by_folder for folder in ancestors(each))})

    @cached_property
    def _folders_by_name(self) -> Mapping[str, list[str]]:
        return _grouped(self.folders, posixpath.basename)

    @cached_property
    def _listed(self) -> frozenset[str]:
        return frozenset(self.listed)

    @cached_property
    def files(self) -> list[str]:
        return [
            path
            for path in self.listed
            if self._is_readable(path)
            and not path.endswith(FIXTURE_SUFFIX)
            and (not self.verdict_filter.applies(path) or self.source(path))
        ]

    @cached_property
    def by_name(self) -> Mapping[str, list[str]]:
        return _grouped(self.listed, posixpath.basename)

    @cached_property
    def by_ending(self) -> Mapping[str, list[str]]:
        """By their folder's name and their own."""
        return _grouped(self.listed, lambda path: "/".join(path.split("/")[-2:]))

    @cached_property
    def by_folder(self) -> Mapping[str, list[str]]:
        names = defaultdict(list)
        for path in self.listed:
            folder, _, name = path.rpartition("/")
            names[folder].append(name)
        return dict(names)

    def once(self, compute: Callable[..., Value], *arguments: Hashable) -> Value:
        """``compute(self, *arguments)``, remembered for as long as this tree is."""
        key = compute, arguments
        answer: Value = self._answers.get(key, _UNKNOWN)
        if answer is _UNKNOWN:
            answer = self._answers.setdefault(key, compute(self, *arguments))  # Threads that meet get the first.
        return answer

    def filtered(self) -> Mapping[str, list[str]]:
        """Every file that holds verdicts, with the lines that do."""
        return {path: self._filtered[path] for path in self.listed if self._is_filtered(path)}

    def _is_filtered(self, path: str) -> bool:
        if self.verdict_filter.applies(path):
            self.source(path)
        return path in self._filtered

    def admit(self, path: str) -> None:
        """Make a file readable although git ignores it."""
        if path not in self._listed and path not in self._admitted and os.path.isfile(self.root / path):
            self._admitted.update((path, self.storage.real(path)))
            self._sources.pop(path, None)

    def relative(self, path: str | os.PathLike[str]) -> str:
        name = posixpath.normpath(os.fspath(path).replace("\\", "/"))
        check_path(name)
        if os.path.isabs(name):
            name = Path(os.path.relpath(os.path.realpath(name), self.root)).as_posix()
        if name.split("/")[0] == "..":
            raise Refused(f"{path} is outside the root")
        return name

    def source(self, path: str) -> Source | None:
        """A path that ends in a slash is a folder, as a list of its files. The root is ``./``."""
        if path.endswith("/") and path not in self._sources:
            listing = "".join(f"{file}\n" for file in self.files if file.startswith(path.removeprefix("./")))
            self._sources.setdefault(path, Source(path, listing) if listing else None)
        if path not in self._sources:
            self._sources.setdefault(path, self._load(path) if self._is_readable(path) else None)
        return self._sources[path]

    def why_unreadable(self, path: str) -> str:
        if is_secret(path):
            return f"{path} may hold secrets, and is never read"
        if not os.path.exists(self.root / path):
            return f"{path} does not exist"
        if self.storage.real(path).startswith("../"):
            return f"{path} links outside the root"
        if os.path.isdir(self.root / path):
            return f"{path} is a folder"
        if path in self._filtered:
            return f"{path} holds verdicts, which are no evidence"
        return f"{path} is ignored by git or cannot be read"

    def containing(self, word: str, like: str, among: Words = all_words) -> list[str]:
        """The files in the language of ``like`` that have an identifier. Each index is built once."""
        language = language_of(like)
        key = language.family if language else "", among
        with self._indexing:
            if key not in self._words:
                self._words[key] = self._index(*key)
        found = self._words[key].get(word, [])
        if not self._origin:
            return found
        return sorted({*found, *filter(self._is_shared, self._origin.containing(word, like, among))})

    def _is_shared(self, path: str) -> bool:
        return self._origin is not None and self.source(path) is self._origin.source(path)

    @cached_property
    def by_family(self) -> Mapping[str, list[str]]:
        """The files that have a grammar."""
        paths = defaultdict(list)
        for path in self.listed:
            if language := language_of(path):
                paths[language.family].append(path)
        return dict(paths)

    @cached_property
    def main_suffixes(self) -> list[str]:
        """One for each of the two languages that have the most files."""
        largest = sorted(self.by_family.values(), key=len, reverse=True)[:2]
        return [posixpath.splitext(paths[0])[1] for paths in largest]

    def _index(self, family: str, among: Words) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self.by_family.get(family, ()):
            if (source := self.source(path)) and source.language and not self._is_shared(path):
                for word in among(source):
                    paths[word].append(path)
        return paths

    def _is_readable(self, path: str) -> bool:
        if is_secret(path) or path.startswith(".git/"):
            return False
        real = self.storage.real(path)
        if real.startswith(("../", ".git/")) or is_secret(real):
            return False
        return real in self._listed or real in self._admitted

    def _load(self, path: str) -> Source | None:
        other = self._origin.source(path) if self._origin else None
        if other and self.storage.object_id(path).startswith(other.blob):
            return other
        try:
            with self.storage.open(path) as stream:
                data = _read(stream, TEXT_LIMIT + 1)
                if len(data) > TEXT_LIMIT or "\0" in (text := decode(data)):
                    notice = _opaque(path, data, stream)
                    return other if other and other.text == notice.text else notice
        except OSError:
            return None
        real = self.storage.real(path)
        shown = self.verdict_filter.filter(real, text) if self.verdict_filter.applies(real) else text
        if shown != text:
            kept = set((shown or "").split("\n"))
            self._filtered[path] = [line for line in text.split("\n") if line not in kept]
        if shown is None:
            return None
        return other if other and other.text == shown else Source(path, shown)


def check_path(path: str) -> None:
    """Raises Refused for what no file can be called."""
    if len(path) > _LONGEST_PATH:
        raise Refused(f"{shorten(path, 60)} has {len(path):,} characters, too many for a path")
    if "\0" in path:
        raise Refused("a path cannot hold a NUL character")


def _read(stream: IO[bytes], limit: int) -> bytes:
    """``read`` first allocates all that it is asked for, which takes longer than reading a usual file."""
    size = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    return stream.read(min(size, limit))


def _grouped(paths: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for path in paths:
        groups[key(path)].append(path)
    return dict(groups)


def _text(tree: Tree, path: str) -> str:
    return decode(tree.data(path, TEXT_LIMIT) or b"")


def _ignore_rules(tree: Tree, folder: str) -> GitIgnoreSpec | None:
    path = join(folder, ".gitignore")
    return ignore_rules(tree.text(path)) if tree.has(path) else None


def _opaque(path: str, head: bytes, rest: IO[bytes]) -> Source:
    hasher = hashlib.sha256(head)
    while block := rest.read(1 << 20):
        hasher.update(block)
    kind = "binary or not UTF-8" if b"\0" in head else "too large to show"
    return Source(path, f"[cut: {kind}; {rest.tell():,} bytes, sha256 {hasher.hexdigest()[:16]}]\n", opaque=True)
