"""Claims, and the files that hold them."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path

from pytest_investigate.core.errors import Problem
from pytest_investigate.core.finding import Attribution
from pytest_investigate.core.investigation import Inquiry
from pytest_investigate.core.verdict import Level, Verdict


@dataclass(frozen=True, slots=True, eq=False)
class Claim:
    """One statement to verify. Hooks may rely on ``id``, ``text``, ``level`` and ``citation``."""

    #: ``"3"`` in an evidence table, ``"I1-claim1"`` in an investigation.
    id: str
    text: str
    level: Level
    citation: str
    _: KW_ONLY
    line: int = 1
    #: The file that holds ``line``, if it is not the claim file itself but one beside it.
    beside: str = ""
    struck: bool = False
    #: What the file says today, whether or not a lock backs it.
    recorded: Verdict = Verdict.NOT_CHECKED
    recorded_note: str = ""
    inquiry: Inquiry | None = None
    #: The author's guidance on how to reach the evidence.
    access: str = ""

    @property
    def key(self) -> str:
        """The claim's name in the lock."""
        return f"{self.inquiry.investigation.id}::{self.id}" if self.inquiry else self.id

    @property
    def name(self) -> str:
        """The part of the node id that follows the file."""
        return self.key if self.inquiry else f"claim-{self.id}"


@dataclass(eq=False)
class ClaimFile:
    path: Path
    lock_path: Path
    claims: list[Claim] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    #: The text that the claims were read from, by path, so that a later edit is noticed.
    sources: Mapping[Path, str] = field(default_factory=dict)
    #: The models that wrote its claims, the latest last, and the run in which that one did.
    investigators: list[Attribution] = field(default_factory=list)
    run_id: str = ""
    warnings: list[str] = field(default_factory=list)
