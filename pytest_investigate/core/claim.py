"""A claim, whichever kind of file holds it."""

from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Literal

from pytest_investigate.core.citation import Citation, parse_citation, self_check
from pytest_investigate.core.links import Definitions, inline_links
from pytest_investigate.core.probe import Probe
from pytest_investigate.core.verdict import Level, Verdict


@dataclass(frozen=True, slots=True)
class Expectation:
    """What a claim's file expects of it. By default, that it is judged and found true."""

    #: Why it is not judged at all.
    retired: str = ""
    #: Why it cannot be judged yet.
    waiting: str = ""
    #: Why a refutation is no failure.
    may_be_refuted: str = ""
    #: Why a confirmation is one.
    must_be_refuted: str = ""
    #: Whether a weaker verdict than the lock's is no failure.
    may_weaken: bool = False
    #: What it means if the verifier says that this undermines the main claim.
    undermining: Literal["nothing", "news", "known"] = "nothing"


@dataclass(frozen=True, slots=True)
class Group:
    """Claims that are reported together, as those of one investigation are."""

    id: str
    name: str
    status: str


@dataclass(frozen=True, eq=False)
class Claim:
    """One statement to verify. Hooks may rely on ``id``, ``text``, ``level`` and ``citation``."""

    #: ``"3"`` in an evidence table, ``"I1-claim1"`` in an investigation, a hash in a document.
    id: str
    text: str
    level: Level
    citation: str
    _: KW_ONLY
    #: The part of the node id that follows the file.
    name: str = ""
    line: int = 1
    #: The file that holds ``line``, if it is not the claim file itself but one beside it.
    beside: str = ""
    #: What the file says today, whether or not a lock backs it.
    recorded: Verdict = Verdict.NOT_CHECKED
    recorded_note: str = ""
    expectation: Expectation = Expectation()
    group: Group | None = None
    role: str = ""
    #: A hash of whatever else in its file decides what the claim means.
    context: str = ""
    #: The author's guidance on how to reach the evidence.
    access: str = ""
    #: The words of a document that the claim was drawn from.
    words: str = ""
    #: The link definitions of its file. ``citation`` has them written out, but that of a format 1 lock does not.
    definitions: Definitions = field(default_factory=dict, repr=False)

    @property
    def key(self) -> str:
        """The claim's name in the lock."""
        return f"{self.group.id}::{self.id}" if self.group else self.id

    @cached_property
    def cited(self) -> Citation:
        """Parsed on first use: most claims are reused without it."""
        return parse_citation(inline_links(self.citation, self.definitions), self.level)

    @cached_property
    def self_check(self) -> Probe | None:
        """The probe that the claim consists of, if it says nothing else."""
        return self_check(self.text, self.level)

    @property
    def probes(self) -> list[Probe]:
        own = [self.self_check] if self.self_check else []
        return list(dict.fromkeys([*own, *self.cited.probes]))
