"""A stored verdict. Its fields are the lock format: a change here is a change to ``docs/lock-format.md``."""

from dataclasses import dataclass

from pytest_investigate.core.finding import BUILTIN, Attribution
from pytest_investigate.core.footprint import Anchor, Dependency
from pytest_investigate.core.verdict import Level, Verdict


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """A stored verdict: one block of a lock, or one entry of the cache."""

    claim: str
    level: Level
    citation: str
    #: For an investigation's claim, a hash of its phenomenon, goal, role and finished queries.
    context: str = ""
    verdict: Verdict
    note: str
    quotes: tuple[str, ...] = ()
    confidence: float | None = None
    supporting: tuple[str, ...] = ()
    counter: tuple[str, ...] = ()
    undermines: bool | None = None
    by: Attribution
    run_id: str
    #: UTC in ISO 8601, so that later sorts as greater.
    at: str
    anchors: tuple[Anchor, ...] = ()
    footprint: tuple[Dependency, ...] = ()

    @property
    def builtin(self) -> bool:
        return self.by.provider == BUILTIN
