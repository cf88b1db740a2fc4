"""What every kind of claim file gives the run. Nothing outside its own folder asks which kind a file is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import BaseModel

from pytest_investigate.core.claim import Claim, Tally
from pytest_investigate.core.errors import Problem
from pytest_investigate.core.finding import Attribution, Finding
from pytest_investigate.core.footprint import Dependency
from pytest_investigate.core.passage import Section
from pytest_investigate.core.record import Record
from pytest_investigate.tree.display import Display
from pytest_investigate.tree.tree import Tree

if TYPE_CHECKING:
    from pytest_investigate.tree.places import Excerpt


@dataclass(frozen=True)
class Publication:
    """What an update has to write into a claim file."""

    #: The verdicts of this run.
    judged: Mapping[Claim, Record]
    #: The whole lock, as it will be and as it was.
    records: Mapping[str, Record]
    had_lock: bool
    #: None leaves a summary as it is.
    tally: Tally | None
    relocate: bool = False
    #: The claims whose verdict is withdrawn.
    dropped: Collection[Claim] = ()


@dataclass(eq=False)
class ClaimFile(ABC):
    path: Path
    lock_path: Path
    claims: list[Claim] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    #: The text that the claims were read from, by path, so that a later edit is noticed.
    texts: Mapping[Path, str] = field(default_factory=dict)
    #: The models that wrote its claims, the latest last, and the run in which that one did.
    investigators: list[Attribution] = field(default_factory=list)
    run_id: str = ""
    warnings: list[str] = field(default_factory=list)
    #: Its path from the root, once it is known which root that is.
    relative: str = ""
    #: The parts that hold more claims, once a model has read them.
    sections: list[Section] = field(default_factory=list)

    #: More fields that a model gives with its verdict, each named as in a Finding.
    verdict_fields: ClassVar[type[BaseModel] | None] = None
    #: Whether a verdict that stands in the file, with no lock, can be dated by git.
    has_baseline: ClassVar[bool] = False
    #: Whether a script may keep its verdicts.
    takes_witnesses: ClassVar[bool] = True
    #: Whether its claims are statements. No document is evidence for those, and a citation is only a hint.
    is_document: ClassVar[bool] = False

    @property
    def folder(self) -> str:
        return self.relative.rpartition("/")[0]

    @property
    def instructions(self) -> str:
        """What the verifier is told besides, for every claim of this kind."""
        return ""

    @property
    def inputs(self) -> Iterable[str]:
        """The names of the files in its folder that it is read from."""
        return [self.path.name]

    def counterpart(self, claim: Claim, earlier: ClaimFile) -> Claim | None:
        """The claim in an earlier version of the file that says, cites and expects the same."""
        return earlier._by_meaning.get(_meaning(claim))

    @cached_property
    def _by_meaning(self) -> dict[Hashable, Claim]:
        return {_meaning(claim): claim for claim in self.claims}

    def without_conflicts(self, ancestor: Callable[[], str]) -> str | None:
        """Its text with a merge's conflicts resolved, if that takes no judgement. ``ancestor`` may give nothing."""
        return None

    @abstractmethod
    def read_at(self, path: Path) -> Self:
        """A file of this kind: this one as it is now, or a copy of an earlier version."""

    @abstractmethod
    def brief(self, claim: Claim, tree: Tree, display: Display) -> Iterable[str]:
        """What follows the claim in the verifier's first message."""

    def rests_on(self, claim: Claim, tree: Tree, finding: Finding | None) -> Iterable[Excerpt | Dependency]:
        """What a verdict rests on besides its citation: from the start, or with a ``finding``, through that."""
        return ()

    def changes(self, claim: Claim, record: Record, tree: Tree) -> Iterable[str]:
        """How that has changed. Asked only of a claim that has a ``context``."""
        return ()

    def check(self, claim: Claim, finding: Finding, *, by_model: bool) -> None:  # noqa: B027
        """Raises Refused for a finding that does not fit the claim."""

    def remarks(self, claim: Claim, record: Record) -> Iterable[str]:
        """Warnings about a verdict. Each follows the claim's node id."""
        return ()

    @abstractmethod
    def published(self, publication: Publication) -> dict[Path, str]:
        """The new text of each of ``texts``."""

    @abstractmethod
    def authored(self) -> Any:
        """Equal for two readings that differ only where an update writes."""

    def shows(self, claim: Claim, record: Record) -> bool:
        """Whether the file says of a claim what an update would have written."""
        return record.verdict is claim.recorded


def _meaning(claim: Claim) -> Hashable:
    return claim.text, claim.level, claim.citation, claim.context, claim.expectation
