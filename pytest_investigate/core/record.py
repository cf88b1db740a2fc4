"""A stored verdict, and what it is worth today.

The fields of a record are the lock format: a change to one is a change to ``docs/lock-format.md``.
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

from pytest_investigate.core.claim import Claim, Level, Verdict
from pytest_investigate.core.finding import BUILTIN, Attribution, Witness, WitnessLanguage
from pytest_investigate.core.footprint import Anchor, Dependency
from pytest_investigate.core.text import squeeze

Keeper = Literal["witness", "person"]


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredWitness:
    """An admitted witness. Its edit is not kept: edits rot, and serve at admission only."""

    language: WitnessLanguage
    #: Line by line, so that a lock shows it readably.
    script: tuple[str, ...]
    #: The searches whose matches its edit changed, so that it would notice a counterexample.
    notices: tuple[str, ...] = ()
    #: A hash of the files that it could read when it was admitted.
    files: str = ""


@dataclass(frozen=True, slots=True)
class Acceptance:
    """A person's word that a verdict still holds after a change."""

    who: str
    at: str
    why: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """A stored verdict: one block of a lock, or one entry of the cache."""

    claim: str
    level: Level = Level.SOURCE_VERIFIED
    citation: str = ""
    #: For an investigation's claim, a hash of its phenomenon, goal, role and finished queries.
    context: str = ""
    verdict: Verdict
    note: str
    quotes: tuple[str, ...] = ()
    #: For a refuted statement, words that a fresh verifier confirmed in the place of the document's.
    correction: str = ""
    confidence: float | None = None
    supporting: tuple[str, ...] = ()
    counter: tuple[str, ...] = ()
    undermines: bool | None = None
    by: Attribution
    #: Who gave the second opinion.
    seconded_by: Attribution | None = None
    run_id: str
    #: UTC in ISO 8601, so that later sorts as greater.
    at: str
    accepted: Acceptance | None = None
    witness: StoredWitness | None = None
    #: One that could not be tried for want of an environment. It keeps nothing until an update admits it.
    untried_witness: Witness | None = None
    #: Whether the footprint is the smaller one of an earlier lock format, which an update deepens.
    shallow: bool = False
    #: Whether a merge put it together from the lines of two verdicts, so that nobody reached it.
    mixed: bool = False
    anchors: tuple[Anchor, ...] = ()
    footprint: tuple[Dependency, ...] = ()

    @property
    def builtin(self) -> bool:
        return self.by.provider == BUILTIN


class State(Enum):
    NONE = auto()
    FRESH = auto()
    #: Its footprint has changed, and its witness passes.
    KEPT = auto()
    STALE = auto()


@dataclass(frozen=True, slots=True)
class Recall:
    """What is stored about a claim, and what it is worth today."""

    state: State = State.NONE
    #: The verdict that counts. Even one that does not hold tells where the cited code was.
    record: Record | None = None
    changes: tuple[str, ...] = ()
    witness_failed: bool = False
    #: Why its witness could not run, if that left it fresh.
    warning: str = ""

    @property
    def holds(self) -> bool:
        return self.state in (State.FRESH, State.KEPT)

    @property
    def kept_by(self) -> Keeper | None:
        if self.state is State.KEPT:
            return "witness"
        return "person" if self.holds and self.record and self.record.accepted else None


def is_reworded(claim: Claim, record: Record) -> bool:
    """White space counts only where there is code."""
    return record.claim != claim.text if "`" in claim.text else squeeze(record.claim) != squeeze(claim.text)
