"""The files that a verifier may see, each read once a run."""

import hashlib
import os
import posixpath
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, TypeVar, cast

from pytest_investigate.core.errors import Refused
from pytest_investigate.core.paths import is_secret
from pytest_investigate.core.probe import FIXTURE_SUFFIX
from pytest_investigate.core.text import decode, shorten
from pytest_investigate.repository.encodings import text_with_nul
from pytest_investigate.repository.folders import folder_source
from pytest_investigate.repository.git import Git
from pytest_investigate.repository.listing import list_files
from pytest_investigate.repository.source import TEXT_LIMIT, Source
from pytest_investigate.repository.syntax import sketch
from pytest_investigate.repository.syntax.languages import language_of

_LONGEST_PATH = 4096
Answer = TypeVar("Answer")
#: The words by which an index finds a file.
Words = Callable[[Source], Iterable[str]]


def all_words(source: Source) -> set[str]:
    return set(re.findall(r"\w+", source.text))


def defined_words(source: Source) -> set[str]:
    return sketch.defined_words(source.text, source.language.family) if source.language else set()


@dataclass(frozen=True)
class VerdictFilter:
    """Keeps earlier verdicts from the verifier."""

    #: Whether a path could hold any.
    applies: Callable[[str], bool]
    #: What is left of a file's text, or None.
    filter: Callable[[str, str], str | None]


class Repository:
    def __init__(
        self, root: Path, verdict_filter: VerdictFilter, environ: Mapping[str, str], listed: list[str] | None = None
    ) -> None:
        self.root = root.resolve()
        self.verdict_filter = verdict_filter
        self.environ = environ
        self.git = Git(self.root, environ)
        if listed is not None:
            self.listed = listed
        self._sources: dict[str, Source | None] = {}
        #: The lines that the verdict filter hid, by file.
        self._filtered: dict[str, list[str]] = {}
        self._admitted: set[str] = set()
        #: Where each folder really lies.
        self._folders: dict[str, str] = {}
        self._words: dict[tuple[str, Words], dict[str, list[str]]] = {}
        self._indexing = threading.Lock()
        self._answers: dict[Hashable, object] = {}

    @cached_property
    def listed(self) -> list[str]:
        return list_files(self.root, self.environ)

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
        paths = defaultdict(list)
        for path in self.listed:
            paths[posixpath.basename(path)].append(path)
        return dict(paths)

    @cached_property
    def by_ending(self) -> Mapping[str, list[str]]:
        """By their folder's name and their own."""
        paths = defaultdict(list)
        for path in self.listed:
            paths["/".join(path.split("/")[-2:])].append(path)
        return dict(paths)

    @cached_property
    def by_folder(self) -> Mapping[str, list[str]]:
        names = defaultdict(list)
        for path in self.listed:
            folder, _, name = path.rpartition("/")
            names[folder].append(name)
        return dict(names)

    def once(self, compute: Callable[..., Answer], *arguments: Hashable) -> Answer:
        """``compute(self, *arguments)``, remembered for as long as this tree is."""
        key = compute, arguments
        if key not in self._answers:
            self._answers[key] = compute(self, *arguments)
        return cast(Answer, self._answers[key])

    def filtered(self) -> Mapping[str, list[str]]:
        """Every file that holds verdicts, with the lines that do."""
        return {path: self._filtered[path] for path in self.listed if self._is_filtered(path)}

    def _is_filtered(self, path: str) -> bool:
        if self.verdict_filter.applies(path):
            self.source(path)
        return path in self._filtered

    def with_text(self, path: str, text: str) -> "Repository":
        """The same tree with one file edited. Nothing is written, and no other file is read or parsed again."""
        return _Edited(self, Source(path, decode(text.encode("utf-8", "backslashreplace"))))

    def admit(self, path: str) -> None:
        """Make a file readable although git ignores it."""
        if path not in self._listed and path not in self._admitted and os.path.isfile(self.root / path):
            self._admitted.update((path, self._real(path)))
            self._sources.pop(path, None)

    def relative(self, path: str | os.PathLike[str]) -> str:
        name = posixpath.normpath(os.fspath(path).replace("\\", "/"))
        if len(name) > _LONGEST_PATH:
            raise Refused(f"{shorten(name, 60)} has {len(name):,} characters, too many for a path")
        if "\0" in name:
            raise Refused("a path cannot hold a NUL character")
        if os.path.isabs(name):
            name = Path(os.path.relpath(os.path.realpath(name), self.root)).as_posix()
        if name.split("/")[0] == "..":
            raise Refused(f"{path} is outside the root")
        return name

    def source(self, path: str) -> Source | None:
        if path.endswith("/") and path not in self._sources:
            self._sources.setdefault(path, folder_source(path, self.files))
        if path not in self._sources:
            self._sources.setdefault(path, self._load(path) if self._is_readable(path) else None)
        return self._sources[path]

    def why_unreadable(self, path: str) -> str:
        if is_secret(path):
            return f"{path} may hold secrets, and is never read"
        if not os.path.exists(self.root / path):
            return f"{path} does not exist"
        if self._real(path).startswith("../"):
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
        return self._words[key].get(word, [])

    @cached_property
    def _by_family(self) -> Mapping[str, list[str]]:
        paths = defaultdict(list)
        for path in self.listed:
            if language := language_of(path):
                paths[language.family].append(path)
        return dict(paths)

    @cached_property
    def main_suffixes(self) -> list[str]:
        """One for each of the two languages that have the most files."""
        largest = sorted(self._by_family.values(), key=len, reverse=True)[:2]
        return [posixpath.splitext(paths[0])[1] for paths in largest]

    def _index(self, family: str, among: Words) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for source in self._indexed(family):
            for word in among(source):
                paths[word].append(source.path)
        return paths

    def _indexed(self, family: str) -> Iterator[Source]:
        return (source for path in self._by_family.get(family, ()) if (source := self.source(path)) and source.language)

    def _real(self, path: str) -> str:
        folder, _, name = path.rpartition("/")
        if name in ("", ".", "..") or os.path.islink(f"{self.root}/{path}"):
            return self._resolved(path)
        if folder not in self._folders:
            self._folders[folder] = f"{self._resolved(folder)}/".removeprefix("./")
        return self._folders[folder] + name

    def _resolved(self, path: str) -> str:
        return Path(os.path.relpath(os.path.realpath(self.root / path), self.root)).as_posix()

    def _is_readable(self, path: str) -> bool:
        if is_secret(path) or path.startswith(".git/"):
            return False
        real = self._real(path)
        if real.startswith(("../", ".git/")) or is_secret(real):
            return False
        return real in self._listed or real in self._admitted

    def _open(self, path: str) -> IO[bytes]:
        return open(f"{self.root}/{path}", "rb")

    def _load(self, path: str) -> Source | None:
        try:
            with self._open(path) as stream:
                data = stream.read(TEXT_LIMIT + 1)
                notice = _opaque(path, data, stream) if len(data) > TEXT_LIMIT or b"\0" in data else None
        except OSError:
            return None
        text = decode(data) if notice is None else text_with_nul(data) if len(data) <= TEXT_LIMIT else None
        if text is None:
            return notice
        real = self._real(path)
        shown = self.verdict_filter.filter(real, text) if self.verdict_filter.applies(real) else text
        if shown != text:
            kept = set((shown or "").split("\n"))
            self._filtered[path] = [line for line in text.split("\n") if line not in kept]
        return None if shown is None else Source(path, shown, former=notice)


def _opaque(path: str, head: bytes, rest: IO[bytes]) -> Source:
    hasher = hashlib.sha256(head)
    while block := rest.read(1 << 20):
        hasher.update(block)
    kind = "binary or not UTF-8" if b"\0" in head else "too large to show"
    return Source(path, f"[cut: {kind}; {rest.tell():,} bytes, sha256 {hasher.hexdigest()[:16]}]\n", opaque=True)


class _Edited(Repository):
    def __init__(self, base: Repository, edited: Source) -> None:
        super().__init__(base.root, base.verdict_filter, base.environ, base.listed)
        self.files, self.by_name = base.files, base.by_name
        self._base = base
        self._edited = edited

    def source(self, path: str) -> Source | None:
        return self._edited if path == self._edited.path else self._base.source(path)

    def containing(self, word: str, like: str, among: Words = all_words) -> list[str]:
        return sorted({*self._base.containing(word, like, among), self._edited.path})
