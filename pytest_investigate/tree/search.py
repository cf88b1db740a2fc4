"""Listing and searching a tree, with an index that rules out most of the files that a pattern cannot match."""

import itertools
import re
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import regex
from pathspec import GitIgnoreSpec

from pytest_investigate.core.errors import Refused
from pytest_investigate.core.paths import is_document
from pytest_investigate.core.text import digest
from pytest_investigate.syntax.source import Source
from pytest_investigate.tree.tree import Tree

#: Lowers ASCII letters, and turns all but these, digits and the underscore into spaces.
_WORDS_ONLY = bytes(code if re.match(rb"\w", bytes([code])) else 32 for code in range(256)).lower()
_PIECE = re.compile(
    r"(?P<word>[A-Za-z0-9_](?![?*{]))|\\[bBAZsSdDwWnt\W]|\[\^?\]?(?:[^\\\[\]]|\\.)*\]|\{\d*,?\d*\}"
    r"|\(\?[ims]+\)|\((?:\?(?::|<?[=!]|P<\w+>)|(?![?*]))|[^\\\[({]",
    re.S,
)
#: A shorter run of letters is part of too many words.
_SHORTEST = 3
#: A search keeps this many matches. Files with more are hashed whole, so no change is missed.
MATCH_LIMIT = 10_000
SECONDS = 20
#: Indexing the files costs about as much as this many searches.
_BEFORE_INDEXING = 5


def required_words(pattern: str) -> list[str] | None:
    """Lower-case runs of letters, one of which is in every match. None where the pattern does not make that plain."""
    pieces = list(_PIECE.finditer(pattern))
    if sum(len(each[0]) for each in pieces) != len(pattern):
        return None  # It has syntax that is not known here.
    return _required(pieces)


def _required(pieces: list[re.Match[str]]) -> list[str] | None:
    """Of each alternative, the best of its runs and groups."""
    alternatives: list[list[list[str]]] = [[[""]]]
    depth = opening = 0
    for index, piece in enumerate(pieces):
        text, choices = piece[0], alternatives[-1]
        if text.startswith("(") and not text.endswith(")"):
            depth, opening = depth + 1, opening if depth else index
        elif text == ")":
            depth -= 1
            counts = (
                not depth
                and "!" not in pieces[opening][0]
                and not piece.string.startswith(("?", "*", "{"), piece.end())
            )
            choices += [(counts and _required(pieces[opening + 1 : index])) or [""], [""]]
        elif depth:
            continue
        elif text == "|":
            alternatives.append([[""]])
        elif piece["word"]:
            choices[-1][0] += text.lower()
        else:
            choices.append([""])
    best = [max(choices, key=lambda words: min(map(len, words))) for choices in alternatives]
    found = [word for words in best for word in words]
    return found if min(map(len, found)) >= _SHORTEST else None


class Sieve:
    """An index of the files that it has been shown."""

    def __init__(self) -> None:
        self._seen: set[Source] = set()
        self._sources: dict[bytes, list[Source]] = defaultdict(list)
        self._vocabulary = b""

    def add(self, sources: Iterable[Source]) -> None:
        known = len(self._sources)
        for source in sources:
            if source not in self._seen:
                self._seen.add(source)
                for word in set(source.text.encode().translate(_WORDS_ONLY).split()):
                    self._sources[word].append(source)
        if len(self._sources) > known:
            self._vocabulary = b" %b " % b" ".join(self._sources)

    def holding(self, parts: Iterable[str]) -> set[Source]:
        """The files that have a word with one of these in it."""
        found: set[Source] = set()
        text = self._vocabulary
        for part in map(str.encode, parts):
            end = 0
            while (start := text.find(part, end)) >= 0:
                end = text.index(b" ", start)
                found.update(self._sources[text[text.rindex(b" ", 0, start) + 1 : end]])
        return found


class Match(NamedTuple):
    path: str
    line: int
    text: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.text}"


@dataclass(eq=False)
class Matches:
    pattern: "regex.Pattern[str]"
    #: The files that are binary or huge, and so were not searched.
    unsearched: list[Source]
    #: The numbers of the matching lines.
    lines: dict[Source, list[int]] = field(default_factory=dict)
    #: The files that have more matches than were kept.
    cut: list[Source] = field(default_factory=list)
    #: Memory for the hash, which many claims share.
    digest: str = ""

    @property
    def matches(self) -> list[Match]:
        return [Match(source.path, n, source.lines[n - 1]) for source, numbers in self.lines.items() for n in numbers]


@dataclass(eq=False)
class _Scope:
    texts: list[Source]
    unsearched: list[Source]

    @cached_property
    def digest(self) -> str:
        """Hiding a document's verdicts leaves blank lines in it, which do not count."""
        files = [*self.texts, *self.unsearched]
        return digest(*(f"{each.path} {each.text_digest if is_document(each.path) else each.blob}" for each in files))


class Searcher:
    """Answers each question once for a tree. Get it with ``tree.once(Searcher)``."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._listings: dict[str, list[str]] = {}
        self._scopes: dict[tuple[str, bool], _Scope] = {}
        self._searches: dict[tuple[str, str, bool], Matches] = {}
        self._sieve = Sieve()
        self._sieved: set[_Scope] = set()
        self._begun = itertools.count()
        #: Claims begin together, and each would otherwise read and index the whole tree.
        self._preparing = threading.Lock()

    def files(self, glob: str, without_documents: bool = False) -> list[str]:
        """The files that match a pattern in the style of ``.gitignore``, with ``{a,b}`` besides."""
        if glob not in self._listings:
            self._listings[glob] = self._matching(glob)
        paths = self._listings[glob]
        return [path for path in paths if not is_document(path)] if without_documents else paths

    def _matching(self, glob: str) -> list[str]:
        paths = self.tree.files
        pattern = glob.strip().removeprefix(f"{self.tree.root}/").removeprefix("./")
        if pattern in ("", "."):
            return paths
        try:
            spec = GitIgnoreSpec.from_lines(_expand(pattern))
        except (ValueError, re.error) as error:
            raise Refused(f"invalid glob {glob!r}: {error}") from None
        literal = max(re.split(r"\[.*\]|\{.*\}|[*?/\\!\s]", pattern), key=len)  # Far quicker to look for.
        return [path for path in paths if literal in path and spec.match_file(path)]

    def search(self, pattern: str, glob: str, without_documents: bool = False) -> Matches:
        key = (pattern, glob, without_documents)
        if key not in self._searches:
            with self._preparing:
                scope = self._scope(glob, without_documents)
            try:
                found = Matches(regex.compile(pattern, regex.MULTILINE), scope.unsearched)
                _fill(found, self._candidates(pattern, scope))
            except regex.error as error:
                raise Refused(f"invalid regular expression {pattern!r}: {error}") from None
            except TimeoutError:
                raise too_slow(pattern) from None
            self._searches[key] = found
        return self._searches[key]

    def scope_digest(self, glob: str, without_documents: bool) -> str:
        """Of all the files that a search goes through."""
        with self._preparing:
            return self._scope(glob, without_documents).digest

    def _scope(self, glob: str, without_documents: bool) -> _Scope:
        key = (glob, without_documents)
        if key not in self._scopes:
            scope = _Scope([], [])
            for path in self.files(glob, without_documents):
                source = self.tree.source(path) or Source(path, "[cannot be read]", opaque=True)
                (scope.unsearched if source.opaque else scope.texts).append(source)
            self._scopes[key] = scope
        return self._scopes[key]

    def _candidates(self, pattern: str, scope: _Scope) -> list[Source]:
        if next(self._begun) < _BEFORE_INDEXING or not (words := required_words(pattern)):
            return scope.texts
        with self._preparing:
            if scope not in self._sieved:
                self._sieve.add(scope.texts)
                self._sieved.add(scope)
            possible = self._sieve.holding(words)
        return [source for source in scope.texts if source in possible]


def too_slow(pattern: str) -> Refused:
    return Refused(f"the search for {pattern!r} took over {SECONDS} s; simplify it")


def _fill(found: Matches, sources: list[Source]) -> None:
    room, deadline = MATCH_LIMIT, time.thread_time() + SECONDS
    for source in sources:
        if numbers := _matching_lines(found.pattern, source, room + 1, deadline - time.thread_time()):
            if len(numbers) > room:
                found.cut.append(source)
                numbers.pop()
            found.lines[source] = numbers
            room -= len(numbers)


def _expand(glob: str) -> list[str]:
    if not (braces := re.search(r"\{([^{}]*,[^{}]*)\}", glob)) or glob.count("{") > 4:
        return [glob]
    head, tail = glob[: braces.start()], glob[braces.end() :]
    return [each for choice in braces[1].split(",") for each in _expand(head + choice + tail)]


def _matching_lines(pattern: "regex.Pattern[str]", source: Source, limit: int, seconds: float) -> list[int]:
    numbers: list[int] = []
    text, position, number = source.text, 0, 1
    while len(numbers) < limit and position < len(text):
        found = pattern.search(text, position, timeout=max(seconds, 0.001), concurrent=len(text) > 100_000)
        if not found or found.start() == len(text):
            break
        number += text.count("\n", position, found.start())
        # Blank lines say nothing, and the verdict filter leaves them where verdicts were.
        if source.lines[number - 1].strip():
            numbers.append(number)
        position = text.find("\n", found.start()) + 1 or len(text)
        number += 1
    return numbers
