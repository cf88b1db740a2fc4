"""The tests of a run. pytest wraps each in a node, and ``investigate check`` runs them as they are."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

from pytest_investigate.core.claim import Claim, Verdict
from pytest_investigate.core.result import ItemResult, Obstacle, Outcome, Reason, ReferenceCounts, Result, RunError
from pytest_investigate.core.text import plural
from pytest_investigate.engine.gate import Gate
from pytest_investigate.engine.pool import Pool
from pytest_investigate.engine.root import Root

if TYPE_CHECKING:
    from pytest_investigate.engine.files import OpenFile
    from pytest_investigate.engine.judge import Judge
    from pytest_investigate.references.checker import CheckedReferences

REFERENCES = "references"
_ERRORS_SHOWN = 200


class Forecast(NamedTuple):
    passages: int
    #: In characters: the passages, and the diff that they are read against.
    text: int
    diff: int = 0
    conversations: int = 0


class Item(ABC):
    #: The file whose claims it judges.
    opened: OpenFile | None = None

    def __init__(self, file: str, name: str, line: int = 1, beside: str = "") -> None:
        self.file = file
        #: What follows the file in the node id.
        self.name = name
        self.line = line
        #: The file that holds ``line``, if it is one beside the claim file.
        self.beside = beside
        self.id = f"{file}::{name}" if name else file

    @property
    def claims(self) -> Sequence[Claim]:
        """Those that are known before it runs."""
        return ()

    def forecast(self) -> Forecast | None:
        """What it is about to put before a model, if that is more than a claim."""
        return None

    def is_quick(self) -> bool:
        """Whether running it takes less time than handing it to a thread."""
        return True

    def joins(self, group: Sequence[Item]) -> bool:
        """Whether it costs less to run it together with the items just before it."""
        return False

    def run_group(self, group: Sequence[Self], pool: Pool) -> list[ItemResult]:
        """``group`` is this item, and those that joined it."""
        return [self.run(pool)]

    @abstractmethod
    def run(self, pool: Pool) -> ItemResult:
        """Whatever may wait for a model goes through ``pool``, which bounds how much does so at once."""

    @abstractmethod
    def not_run(self, why: str, obstacle: Obstacle | None) -> ItemResult:
        """What it counts as if the run was asked for it and never ran it."""


def groups(items: Iterable[Item]) -> Iterator[list[Item]]:
    group: list[Item] = []
    for item in items:
        if group and not item.joins(group):
            yield group
            group = []
        group.append(item)
    if group:
        yield group


class ClaimItem(Item):
    def __init__(self, judge: Judge, claim: Claim) -> None:
        super().__init__(judge.opened.name, claim.name, claim.line, claim.beside)
        self.claim = claim
        self._judge = judge

    @property
    def claims(self) -> Sequence[Claim]:
        return [self.claim]

    def is_quick(self) -> bool:
        return self._judge.is_quick(self.claim)

    def run(self, pool: Pool) -> ItemResult:
        return self._of(*self._judge.decide([self.claim], pool))

    def not_run(self, why: str, obstacle: Obstacle | None) -> ItemResult:
        return self._of(self._judge.pass_over(self.claim, why, obstacle))

    def _of(self, result: Result) -> ItemResult:
        return ItemResult(result.id, self.file, result.outcome, (result,))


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


class References:
    """Those of one root's documents. All are added before the first is checked, so that history is walked once."""

    def __init__(self, root: Root) -> None:
        self.root = root
        self.paths: dict[str, None] = {}

    @cached_property
    def today(self) -> CheckedReferences:
        from pytest_investigate.references.checker import check_references  # Many runs check none.

        return check_references(self.root.tree, list(self.paths))

    def inherited(self, path: str) -> Counter[str]:
        """How often each text was a broken reference where the present work began, however its lines were wrapped."""
        found: Counter[str] = Counter()
        if self.today.broken.get(path) and (base := self.root.base):
            for each in self._then.broken.get(base.name_of(path), ()):
                found[each.text] += self._then.copies[each.file, each.line, each.text]
        return found

    @cached_property
    def _then(self) -> CheckedReferences:
        from pytest_investigate.references.checker import check_references

        base = self.root.base
        assert base
        return check_references(base.tree, [base.name_of(path) for path, found in self.today.broken.items() if found])


class ReferencesItem(Item):
    """``path`` is the document's, from its root."""

    def __init__(self, file: str, path: str, references: References) -> None:
        super().__init__(file, REFERENCES)
        self._path = path
        self._references = references
        references.paths[path] = None

    def run(self, pool: Pool) -> ItemResult:
        root, path, found = self._references.root, self._path, self._references.today
        if problems := found.problems.get(path):
            return self._unchecked(RunError(problems[0].message, self.file, problems[0].line), is_fault=False)
        gate, inherited = Gate(self.file, path, root.settings), self._references.inherited(path)
        results = []
        for broken in found.broken.get(path, ()):
            inherited[broken.text] -= found.copies[path, broken.line, broken.text]
            is_inherited = inherited[broken.text] >= 0
            results.append(gate.decide_reference(broken, inherited=is_inherited, strict=root.options.strict))
        outcomes = {each.outcome for each in results}
        outcome: Outcome = "failed" if "failed" in outcomes else "xfailed" if outcomes else "passed"
        counts = ReferenceCounts(found.counts.get(path, 0), found.undecided.get(path, 0))
        return ItemResult(self.id, self.file, outcome, references=tuple(results), warnings=found.notices, counts=counts)

    def not_run(self, why: str, obstacle: Obstacle | None) -> ItemResult:
        error = RunError(f"its references were not checked. {why}", self.file, 1)
        return self._unchecked(error, is_fault=obstacle is Obstacle.FAULT)

    def _unchecked(self, error: RunError, *, is_fault: bool) -> ItemResult:
        if is_fault or "unchecked" in self._references.root.settings.fail_on:
            return ItemResult(self.id, self.file, "failed", errors=(error,))
        return ItemResult(self.id, self.file, "skipped", warnings=(str(error),))


def outcome_of(results: Sequence[Result]) -> Outcome:
    """Of an item that has several statements."""
    if any(result.outcome == "failed" for result in results):
        return "failed"
    if any(result.outcome == "xfailed" and result.reason is not Reason.PARTIAL for result in results):
        return "xfailed"
    verdicts = {result.verdict for result in results}
    return "passed" if Verdict.CONFIRMED in verdicts and Verdict.NOT_CHECKED not in verdicts else "skipped"
