"""What became of one claim, of one reference, of one item, and of the run as a whole."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum, auto
from pathlib import Path
from typing import Literal

from pytest_investigate.core.claim import Group, Tally, Verdict
from pytest_investigate.core.finding import Attribution, Usage
from pytest_investigate.core.flags import COMMAND, Frontend
from pytest_investigate.core.passage import Reading
from pytest_investigate.core.record import Keeper, Record

ReferenceKind = Literal["link", "anchor", "import", "path", "flag", "script", "symbol", "env"]
Outcome = Literal["passed", "failed", "xfailed", "skipped"]
Origin = Literal["verified", "reused", "builtin", "recorded", "none"]
SuspectKind = Literal["edited", "docstring", "related"]


@dataclass(frozen=True, slots=True, kw_only=True)
class BrokenReference:
    #: The document that holds the words, from the root.
    file: str
    line: int
    #: The name as the document spells it on that line.
    text: str
    kind: ReferenceKind
    #: What is wrong, as one plain sentence without the commit or the suggestion.
    message: str
    #: The full id of the commit that removed it, and that commit's subject. None if uncommitted or unknown.
    removed_in: str | None = None
    removed_by: str = ""
    #: What to write in the place of ``text``.
    suggestion: str | None = None
    #: Whether the suggestion is the same thing under a new name and resolves, so that it may be applied unseen.
    proven: bool = False
    #: Each line and column, counted from 0, at which a proven suggestion takes the place of ``text``.
    places: tuple[tuple[int, int], ...] = ()
    #: Why it may be sound after all, as one plain sentence.
    doubt: str = ""

    @property
    def is_certain(self) -> bool:
        return not self.doubt and self.kind not in ("symbol", "env")


class Obstacle(StrEnum):
    """What kept a claim from being judged."""

    FAULT = auto()
    BROKEN = auto()
    NO_VERIFIER = auto()
    #: Its verdict is a conftest's, and this run has no conftests.
    NEEDS_PYTEST = auto()
    #: It stands for a passage of a document that no model has read.
    UNREAD = auto()
    #: Something else than the user's selection kept it from running.
    LEFT_OUT = auto()


class Reason(StrEnum):
    """Why a claim has its outcome."""

    FAULT = auto()
    RETIRED = auto()
    WAIVED = auto()
    INHERITED = auto()
    #: A reference that may well be meant as it stands.
    DOUBTFUL = auto()
    BROKEN = auto()
    CONTRADICTED = auto()
    STALE = auto()
    ACCEPTED = auto()
    TRUE_AFTER_ALL = auto()
    UNDERMINES = auto()
    KNOWN_TO_UNDERMINE = auto()
    KNOWN_FALSE = auto()
    REGRESSED = auto()
    CONFIRMED = auto()
    PARTIAL = auto()
    REFUTED = auto()
    UNVERIFIABLE = auto()
    UNCHECKED = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    """The decision on one claim. Only the gate builds one.

    Hooks may rely on the attributes that share a name with a field of the JSON report.
    """

    id: str
    #: The claim's name in its lock.
    key: str
    #: The claim file, and the file and line that hold the claim, from the top of the run.
    file: str
    location: str
    line: int
    claim: str
    level: str
    citation: str
    #: For a document's statement, the words that it was drawn from.
    words: str
    role: str
    group: Group | None

    verdict: Verdict
    note: str
    origin: Origin
    kept_by: Keeper | None
    obstacle: Obstacle | None
    stale: bool
    #: Whether it is stale and its witness fails.
    contradicted: bool
    changes: tuple[str, ...]
    #: Whether ``--since`` found that it was no better before the present work.
    inherited: bool
    #: False if it is stale in a way that ``investigate accept`` would refuse.
    is_acceptable: bool
    warnings: tuple[str, ...]
    #: Why it stands without the witness that its verifier handed in.
    witness_problem: str
    #: The verdict in its stored form, and whether an update may write it. To publish None drops the old one.
    record: Record | None
    publishable: bool

    outcome: Outcome
    reason: Reason
    #: What goes with the reason: the waiver, the verdict that it regressed from, why it is known to be false.
    detail: str

    @property
    def broken(self) -> bool:
        return self.obstacle is Obstacle.BROKEN

    @property
    def fault(self) -> bool:
        return self.obstacle is Obstacle.FAULT

    @property
    def by(self) -> Attribution | None:
        return self.record.by if self.record else None

    @property
    def provider(self) -> str | None:
        return self.by.provider if self.by else None

    @property
    def model(self) -> str | None:
        return self.by.model if self.by else None

    @property
    def suggestion(self) -> str | None:
        """Confirmed words to put in the place of ``words``."""
        return (self.record and self.record.correction) or None

    @property
    def quotes(self) -> tuple[str, ...]:
        return self.record.quotes if self.record else ()


@dataclass(frozen=True, slots=True)
class ReferenceResult:
    #: The document, from the top of the run.
    file: str
    reference: BrokenReference
    outcome: Outcome
    #: Why it does not fail, if it does not.
    excuse: str = ""


@dataclass(frozen=True, slots=True)
class ReferenceCounts:
    checked: int
    #: Links to pages or anchors that only a build of the site could decide.
    undecided: int


@dataclass(frozen=True, slots=True)
class Suspect:
    """A passage or docstring that a change may have made false."""

    #: From the top of the run.
    file: str
    line: int
    end_line: int
    kind: SuspectKind
    #: The names and values that tie it to the diff.
    because: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Coverage:
    """What a review looked at."""

    #: The commit that it compared with, and how many files differ from that.
    base: str
    changed_files: int
    #: How many passages the documents have, and how many passages and docstrings a model read.
    passages: int
    read: int
    #: Whether there was a verifier.
    is_judged: bool
    suspects: tuple[Suspect, ...]


@dataclass(frozen=True, slots=True)
class RunError:
    """Something that fails the run and is not one claim's doing."""

    message: str
    file: str = ""
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}" if self.file else self.message


@dataclass(frozen=True, slots=True)
class ItemResult:
    """What one test came to: a claim, a section of a document, its references, or a file's format."""

    id: str
    file: str
    outcome: Outcome
    results: tuple[Result, ...] = ()
    references: tuple[ReferenceResult, ...] = ()
    errors: tuple[RunError, ...] = ()
    warnings: tuple[str, ...] = ()
    #: What is known of each passage of a section that has been read.
    readings: dict[str, Reading] = field(default_factory=dict)
    counts: ReferenceCounts | None = None
    coverage: Coverage | None = None


@dataclass
class RunReport:
    run_id: str
    items: list[ItemResult] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    errors: list[RunError] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    #: The documents that were left alone as history, translations or other people's, each with the cause.
    passed_over: dict[str, str] = field(default_factory=dict)
    #: The files that were written and removed, and what the user should do next.
    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    #: The folder that files are named from, and how the user began the run.
    top: Path = Path()
    frontend: Frontend = COMMAND

    @property
    def failed(self) -> bool:
        """The one exit rule."""
        return bool(self.errors) or any(item.outcome == "failed" for item in self.items)

    @property
    def results(self) -> list[Result]:
        return [result for item in self.items for result in item.results]

    @property
    def references(self) -> list[ReferenceResult]:
        return [reference for item in self.items for reference in item.references]

    @property
    def documents(self) -> int:
        """How many had their references checked."""
        return sum(item.counts is not None for item in self.items)

    @property
    def reference_counts(self) -> ReferenceCounts:
        counts = [item.counts for item in self.items if item.counts]
        return ReferenceCounts(sum(each.checked for each in counts), sum(each.undecided for each in counts))

    @property
    def reviews(self) -> list[Coverage]:
        return [item.coverage for item in self.items if item.coverage]

    @property
    def suspects(self) -> list[Suspect]:
        return [suspect for review in self.reviews for suspect in review.suspects]

    @property
    def tally(self) -> Tally:
        return Tally.of(result.verdict for result in self.results)

    def by_file(self) -> dict[str, list[Result]]:
        files: dict[str, list[Result]] = {}
        for result in self.results:
            files.setdefault(result.file, []).append(result)
        return files

    def all_warnings(self) -> list[str]:
        of_items = (warning for item in self.items for warning in item.warnings)
        of_claims = (warning for result in self.results for warning in result.warnings)
        return list(dict.fromkeys([*self.warnings, *of_items, *of_claims, *self._dropped_witnesses()]))

    def _dropped_witnesses(self) -> Iterator[str]:
        """One line for each cause, since a missing dependency is the cause for all."""
        by_cause: dict[str, list[str]] = {}
        for result in self.results:
            if result.witness_problem:
                by_cause.setdefault(result.witness_problem, []).append(result.id)
        has_any = any(each.record and each.record.witness for each in self.results if each.origin == "verified")
        for cause, ids in by_cause.items():
            names = ", ".join(ids[:10]) + (f" and {len(ids) - 10:,} more" if len(ids) > 10 else "")
            which = "Every witness was rejected. " if len(by_cause) == 1 and not has_any else ""
            stand = "stands without its" if len(ids) == 1 else "stand without their"
            yield f"{which}{names} {stand} witness: {cause}"
