"""The tests of a run. pytest wraps each in a node, and ``investigate check`` runs them as they are."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.result import ItemResult, Obstacle, Result, RunError
from pytest_investigate.core.text import plural
from pytest_investigate.session.pool import Pool
from pytest_investigate.sources.sections import Passage
from pytest_investigate.verify.judge import Judge
from pytest_investigate.verify.references import ITEM, ReferenceJudge

_ERRORS_SHOWN = 200


class Item(ABC):
    def __init__(self, file: str, name: str, line: int = 1, beside: str = "") -> None:
        self.file = file
        #: What follows the file in the node id.
        self.name = name
        self.line = line
        #: The file that holds ``line``, if it is one beside the claim file.
        self.beside = beside

    @property
    def claims(self) -> Sequence[Claim]:
        """Those that are known before it runs."""
        return ()

    @property
    def unread(self) -> Sequence[Passage]:
        """What a model has to read before all of its claims are known."""
        return ()

    @property
    def id(self) -> str:
        return f"{self.file}::{self.name}"

    def is_quick(self) -> bool:
        """Whether running it takes less time than handing it to a thread."""
        return True

    @abstractmethod
    def run(self, pool: Pool) -> ItemResult:
        """Whatever may wait for a model goes through ``pool``, which bounds how much does so at once."""

    @abstractmethod
    def not_run(self, why: str, obstacle: Obstacle | None) -> ItemResult:
        """What it counts as if the run was asked for it and never ran it."""


class ClaimItem(Item):
    def __init__(self, file: str, claim: Claim, judge: Judge) -> None:
        super().__init__(file, claim.name, claim.line, claim.beside)
        self.claim = claim
        self._judge = judge

    @property
    def claims(self) -> Sequence[Claim]:
        return [self.claim]

    def is_quick(self) -> bool:
        return self._judge.is_quick(self.claim)

    def run(self, pool: Pool) -> ItemResult:
        return self._of(self._judge.decide(self.claim))

    def not_run(self, why: str, obstacle: Obstacle | None) -> ItemResult:
        return self._of(self._judge.pass_over(self.claim, why, obstacle))

    def _of(self, result: Result) -> ItemResult:
        return ItemResult(result.id, self.file, result.outcome, (result,))


class ReferencesItem(Item):
    """``path`` is the document's, from its root."""

    def __init__(self, file: str, path: str, judge: ReferenceJudge) -> None:
        super().__init__(file, ITEM)
        self._path = path
        self._judge = judge

    def run(self, pool: Pool) -> ItemResult:
        return self._judge.decide(self._path, self.file)

    def not_run(self, why: str, obstacle: Obstacle | None) -> ItemResult:
        return self._judge.not_run(self.file, why, is_fault=obstacle is Obstacle.FAULT)


class FormatItem(Item):
    def __init__(self, file: str, errors: Sequence[RunError]) -> None:
        super().__init__(file, "format")
        self._errors = tuple(errors[:_ERRORS_SHOWN])
        if more := len(errors) - len(self._errors):
            self._errors += (RunError(f"and {plural(more, 'more error')}", file, errors[_ERRORS_SHOWN].line),)

    def run(self, pool: Pool) -> ItemResult:
        return self.not_run("", None)

    def not_run(self, why: str, obstacle: Obstacle | None) -> ItemResult:
        """The errors are known either way, and they may hide claims."""
        return ItemResult(self.id, self.file, "failed", errors=self._errors)
