"""Whether a stored verdict still holds, and if not, why."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.errors import Fault, ProbesUnavailable, Refused
from pytest_investigate.core.record import Record
from pytest_investigate.core.result import Keeper
from pytest_investigate.core.verdict import Verdict
from pytest_investigate.verify.baseline import Baseline
from pytest_investigate.verify.changes import Changes, is_reworded
from pytest_investigate.verify.evidence import Citations
from pytest_investigate.verify.witnesses import Witnesses, may_excuse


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


@dataclass(frozen=True, kw_only=True)
class Recaller:
    lock: Mapping[str, Record]
    #: The verdicts on a claim that are stored elsewhere than in the lock.
    others: Callable[[Claim], Sequence[Record]]
    changes: Changes
    citations: Citations
    baseline: Baseline
    witnesses: Witnesses

    def is_quick(self, claim: Claim) -> bool:
        locked = self.lock.get(claim.key)
        if locked is None or locked.builtin or locked.accepted or (locked.witness and self.witnesses.mode == "always"):
            return False
        return self.changes.is_untouched(claim, locked)

    def recall(self, claim: Claim) -> Recall:
        """Built-in findings are never recalled: they cost nothing to reach again."""
        locked = self.lock.get(claim.key)
        others = [each for each in self.others(claim) if not is_reworded(claim, each)]
        stored = [each for each in (locked, *others) if each and not each.builtin]
        if not stored:
            return Recall() if locked or claim.recorded is Verdict.NOT_CHECKED else self._from_git(claim)
        stored.sort(key=lambda record: record.at, reverse=True)
        stale = []
        for record in stored:
            if not (changes := self._changes_of(claim, record)):
                overturned = locked and not locked.builtin and record.verdict is not locked.verdict
                return self._fresh(claim, record, self._explained(claim, locked) if locked and overturned else ())
            stale.append(Recall(State.STALE, record, changes))
        chosen = next((each for each in stale if each.record is locked), stale[0])
        # A witness cannot keep a verdict that a later verifier disagreed with.
        return (
            self._witnessed(claim, chosen) if chosen.record and chosen.record.verdict is stored[0].verdict else chosen
        )

    def _fresh(self, claim: Claim, record: Record, changes: tuple[str, ...]) -> Recall:
        fresh = Recall(State.FRESH, record, changes)
        if not (record.witness and self.witnesses.mode == "always"):
            return fresh
        run = self.witnesses.run(record.witness)
        if run.status == "failed":
            return Recall(State.STALE, record, (f"its witness fails:\n{run.output}",), witness_failed=True)
        return replace(fresh, warning=f"A witness cannot run: {run.output}") if run.status == "cannot run" else fresh

    def _witnessed(self, claim: Claim, stale: Recall) -> Recall:
        record = stale.record
        if not (record and record.witness) or self.witnesses.mode == "never" or is_reworded(claim, record):
            return stale
        run = self.witnesses.run(record.witness)
        if run.status == "failed":
            return replace(stale, changes=(*stale.changes, f"its witness fails:\n{run.output}"), witness_failed=True)
        if run.status == "cannot run":
            return replace(stale, changes=(*stale.changes, f"its witness cannot run: {run.output}"))
        return replace(stale, state=State.KEPT) if self._is_excused(claim, record) else stale

    def _is_excused(self, claim: Claim, record: Record) -> bool:
        if any(self.changes.of_the_claim(claim, record)) or self.citations.locate(claim, record).broken:
            return False
        try:
            changed = [*self.changes.of_the_files(record), *self.changes.of_the_probes(claim, record)]
        except (Fault, Refused):
            return False
        return all(may_excuse(record, each) for each in changed)

    def _changes_of(self, claim: Claim, record: Record) -> tuple[str, ...]:
        try:
            return tuple(self.changes.all(claim, record))
        except ProbesUnavailable:
            raise
        except Fault as fault:  # A verifier can do without its predecessor's probe. A cited one will fail again.
            return (str(fault),)

    def _from_git(self, claim: Claim) -> Recall:
        if not (record := self.baseline.record(claim)):
            return Recall()
        changes = self._explained(claim, record)
        return Recall(State.STALE if changes else State.NONE, record, changes)

    def _explained(self, claim: Claim, record: Record) -> tuple[str, ...]:
        try:
            return tuple(self.changes.all(claim, record))
        except Fault:
            return ()
