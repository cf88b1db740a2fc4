"""Claims and broken references in one shape, with their exact places, for the formats that list them side by side."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from pytest_investigate.core.claim import Verdict
from pytest_investigate.core.errors import FormatError
from pytest_investigate.core.files import BOM, read_text
from pytest_investigate.core.passage import rewrapped
from pytest_investigate.core.result import ItemResult, Obstacle, Outcome, Reason, ReferenceResult, Result, RunReport
from pytest_investigate.core.text import plural, split_lines
from pytest_investigate.report import wording

#: The labels of the details that hold source or a diff, where line breaks and indentation matter.
VERBATIM = ("Quote", "Changed")
_RULE_OF = dict(zip(Verdict, ("confirmed", "partial", "refuted", "unverifiable", "unchecked"), strict=True))


class Entry(NamedTuple):
    #: The node id of its test.
    id: str
    #: Where it is written, from the top of the run.
    file: str
    line: int
    #: The document's own words there, if it is a statement or a reference.
    words: str
    headline: str
    details: tuple[tuple[str, str], ...]
    #: What to do, if it failed.
    remedy: str
    subject: Result | ReferenceResult

    @property
    def outcome(self) -> Outcome:
        return self.subject.outcome

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def failed(self) -> bool:
        return self.outcome == "failed"

    @property
    def rule(self) -> str:
        """Its kind, as programs know it."""
        result = self.subject
        if isinstance(result, ReferenceResult):
            return f"reference/{result.reference.kind}"
        flags = {
            "fault": result.fault,
            "broken": result.broken,
            "contradicted": result.contradicted and result.origin != "verified",
            "stale": result.stale and result.origin != "verified",
            "accepted": result.reason is Reason.ACCEPTED,
        }
        return next((name for name, raised in flags.items() if raised), _RULE_OF[result.verdict])

    @property
    def is_unread(self) -> bool:
        return isinstance(self.subject, Result) and self.subject.obstacle is Obstacle.UNREAD

    @property
    def paragraphs(self) -> list[tuple[str, str]]:
        return [*self.details, ("Next", self.remedy)] if self.remedy else list(self.details)

    @property
    def text(self) -> str:
        return "\n".join(f"{label}: {text}" for label, text in self.paragraphs)


def entries(report: RunReport) -> list[Entry]:
    found = []
    for item in report.items:
        for claim in item.results:
            headline, details = wording.headline(claim), tuple(wording.details(claim))
            remedy = wording.remedy(claim, report.frontend) if claim.outcome == "failed" else ""
            found.append(Entry(claim.id, claim.location, claim.line, claim.words, headline, details, remedy, claim))
        for result in item.references:
            headline, details = wording.reference_headline(result), tuple(wording.reference_details(result))
            remedy = wording.reference_remedy(result) if result.outcome == "failed" else ""
            broken = result.reference
            found.append(Entry(item.id, result.file, broken.line, broken.text, headline, details, remedy, result))
    return found


def outcomes(shown: Iterable[Entry | ItemResult]) -> str:
    counts = Counter(entry.outcome for entry in shown)
    return ", ".join(f"{counts[each]:,} {each}" for each in ("failed", "passed", "skipped", "xfailed") if counts[each])


def outcome_line(report: RunReport) -> str:
    """The first thing to say of a run."""
    errors = plural(len(report.errors), "error") if report.errors else ""
    return ", ".join(filter(None, [errors, outcomes(entries(report))])) or "nothing failed"


def from_checkout(base: str, file: str) -> str:
    """A file as code hosts name it."""
    return posixpath.normpath(posixpath.join(base, file))


class Point(NamedTuple):
    line: int
    #: What stands before it on its line.
    before: str

    @property
    def byte_column(self) -> int:
        return len(self.before.encode()) + 1

    @property
    def utf16_column(self) -> int:
        return len(self.before.removeprefix(BOM).encode("utf-16-le")) // 2 + 1


class Region(NamedTuple):
    start: Point
    end: Point


class Regions:
    """From a line and some words to columns, and to the edit that corrects them."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self._files: dict[str, list[str]] = {}

    def of(self, file: str, line: int, words: str) -> Region:
        """The words if they begin on that line, however they are wrapped, and otherwise the whole line."""
        line = max(line, 1)
        # Each word may have a line to itself, and an example has blank lines too.
        text = "\n".join(self._lines(file)[line - 1 : line + len(words.split()) + words.count("\n")])
        first = text.partition("\n")[0]
        found = re.search(r"\s[\s>]*?".join(map(re.escape, words.split())), text)
        if found and found[0] and found.start() < len(first):
            return _region(text, line, *found.span())
        return _region(text, line, 0, len(first))

    def correction(self, entry: Entry) -> tuple[Region, str] | None:
        """What to write where, if a verifier has confirmed it or git proves it. It is all that `fix` would write."""
        subject, old = entry.subject, entry.words
        places = () if isinstance(subject, Result) else subject.reference.places
        last = places[-1][0] if places else entry.line + old.count("\n")
        lines = self._lines(entry.file)[entry.line - 1 : last]
        text = "\n".join(lines)
        if isinstance(subject, Result):
            new = subject.suggestion and rewrapped(old, subject.suggestion)
            starts = [text.index(old)] if text.count(old) == 1 else []
        else:
            new = subject.reference.suggestion
            above = (sum(len(each) + 1 for each in lines[: line - entry.line]) for line, _ in places)
            starts = [(size or text.startswith(BOM)) + column for size, (_, column) in zip(above, places, strict=True)]
        if not (new and starts and all(text.startswith(old, start) for start in starts)):
            return None
        between = (text[start + len(old) : following] for start, following in pairwise(starts))
        return _region(text, entry.line, starts[0], starts[-1] + len(old)), new.join(["", *between, ""])

    def _lines(self, file: str) -> list[str]:
        if file not in self._files:
            try:
                text = read_text(self._top / file)
            except FormatError:  # Which may be the very thing that is reported.
                text = ""
            self._files[file] = [line.rstrip("\r\n") for line in split_lines(text)]
        return self._files[file]


def _region(text: str, line: int, start: int, end: int) -> Region:
    """``text`` begins on that line."""
    return Region(*(Point(line + text.count("\n", 0, at), text[:at].rpartition("\n")[2]) for at in (start, end)))
