"""Listing and searching the repository."""

import re
import time
from dataclasses import dataclass
from typing import NamedTuple

import regex
from pathspec import GitIgnoreSpec

from pytest_investigate.core.errors import Refused
from pytest_investigate.core.text import digest, squeeze
from pytest_investigate.repository.source import Source, is_document
from pytest_investigate.repository.tree import Repository

#: A search keeps this many matches. Files with more are hashed whole, so no change is missed.
MATCH_LIMIT = 10_000
_SECONDS = 20


class Match(NamedTuple):
    path: str
    line: int
    text: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.text}"


@dataclass(frozen=True)
class Matches:
    matches: list[Match]
    #: Whether there are more than these.
    cut: bool
    digest: str


class Searcher:
    """Answers each question once a run."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._listings: dict[str, list[str]] = {}
        self._searches: dict[tuple[str, str, bool], Matches] = {}

    def files(self, glob: str, without_documents: bool = False) -> list[str]:
        """The files that match a pattern in the style of ``.gitignore``, with ``{a,b}`` besides."""
        if glob not in self._listings:
            pattern = glob.strip().removeprefix(f"{self._repository.root}/").removeprefix("./")
            try:
                spec = GitIgnoreSpec.from_lines(_expand("*" if pattern in ("", ".") else pattern))
            except (ValueError, re.error) as error:
                raise Refused(f"invalid glob {glob!r}: {error}") from None
            self._listings[glob] = [path for path in self._repository.files if spec.match_file(path)]
        paths = self._listings[glob]
        return [path for path in paths if not is_document(path)] if without_documents else paths

    def search(self, pattern: str, glob: str, without_documents: bool = False) -> Matches:
        key = (pattern, glob, without_documents)
        if key not in self._searches:
            try:
                paths = self.files(glob, without_documents)
                self._searches[key] = self._search(regex.compile(pattern, regex.MULTILINE), paths)
            except regex.error as error:
                raise Refused(f"invalid regular expression {pattern!r}: {error}") from None
            except TimeoutError:
                raise Refused(f"the search for {pattern!r} took over {_SECONDS} s; simplify it") from None
        return self._searches[key]

    def _search(self, pattern: "regex.Pattern[str]", paths: list[str]) -> Matches:
        matches: list[Match] = []
        facts: list[str] = []
        cut = False
        budget = float(_SECONDS)
        for path in paths:
            source = self._repository.source(path)
            if source is None or source.opaque or not source.text:
                continue
            started = time.thread_time()
            numbers = _matching_lines(pattern, source, MATCH_LIMIT + 1 - len(matches), budget)
            budget -= time.thread_time() - started
            if len(matches) + len(numbers) > MATCH_LIMIT:
                cut = True
                numbers.pop()
                facts.append(f"{path} {source.text_digest}")
            else:
                facts += [_fact(pattern, source, number) for number in numbers]
                if numbers and re.search(r"\\[nsSWD]|\[\^|\(\?\w*s", pattern.pattern):  # It can span lines.
                    spans = (each[0].strip() for each in pattern.finditer(source.text, timeout=_SECONDS))
                    facts += [squeeze(text) for text in spans if "\n" in text]
            matches += [Match(path, number, source.lines[number - 1]) for number in numbers]
        return Matches(matches, cut, digest(*sorted(facts)))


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


def _fact(pattern: "regex.Pattern[str]", source: Source, number: int) -> str:
    """A match without its line number or its formatting, but with the function that it is in."""
    line = source.lines[number - 1]
    if not (outline := source.outline):
        return f"{source.path} {line.strip()}"
    code = outline.without_comment(number, line)
    if not pattern.search(code):  # In a comment, the words around the match do not count.
        code = " ".join(found[0] for found in pattern.finditer(line)) or line
    else:  # A call counts with all its arguments, however it is wrapped.
        for following in range(number + 1, min(number + 30, len(source.lines) + 1)):
            if code.count("(") + code.count("[") <= code.count(")") + code.count("]") or code.rstrip().endswith("{"):
                break
            code += " " + outline.without_comment(following, source.lines[following - 1])
    words = " ".join(re.findall(r"\w+|\S", re.sub(r",\s*(?=[)\]])|;\s*$", "", code).replace("'", '"')))
    units = outline.units_at((number, number))
    return f"{source.path} {units[0][0].name if units else ''} {words}"
