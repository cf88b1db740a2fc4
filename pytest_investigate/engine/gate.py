"""From what is known of a claim or a reference to its result: the one place that builds one."""

import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pytest_investigate.core.claim import Claim, Verdict
from pytest_investigate.core.record import Recall, Record, State, is_reworded
from pytest_investigate.core.result import BrokenReference, Obstacle, Origin, Outcome, Reason, ReferenceResult, Result
from pytest_investigate.core.settings import FailOn, Settings

#: Each reason's names in ``fail_on``, and its outcome when none is listed. With no outcome, the next reason decides.
_TABLE: dict[Reason, tuple[tuple[FailOn, ...], Outcome | None]] = {
    Reason.FAULT: ((), "failed"),
    Reason.RETIRED: ((), "skipped"),
    Reason.WAIVED: ((), "xfailed"),
    Reason.DOUBTFUL: ((), "xfailed"),
    Reason.BROKEN: (("broken",), None),
    Reason.CONTRADICTED: (("contradicted", "stale"), None),
    Reason.STALE: (("stale",), None),
    Reason.ACCEPTED: (("accepted",), None),
    Reason.TRUE_AFTER_ALL: (("refuted",), "xfailed"),
    Reason.KNOWN_TO_UNDERMINE: ((), "xfailed"),
    Reason.UNDERMINES: (("refuted",), "xfailed"),
    Reason.KNOWN_FALSE: ((), "xfailed"),
    Reason.REGRESSED: (("regressed",), None),
    Reason.CONFIRMED: ((), "passed"),
    Reason.PARTIAL: (("partial",), "xfailed"),
    Reason.REFUTED: (("refuted",), "xfailed"),
    Reason.UNVERIFIABLE: (("unverifiable",), "skipped"),
    Reason.UNCHECKED: (("unchecked",), "skipped"),
}
_INHERITED = {
    Reason.BROKEN: "broken citation",
    Reason.CONTRADICTED: "contradicted",
    Reason.STALE: "stale",
    Reason.ACCEPTED: "accepted",
}
_EXCUSES = {Reason.DOUBTFUL: "not certain", Reason.INHERITED: "inherited", Reason.KNOWN_FALSE: "allowed by fail_on"}
_OF_VERDICT = {
    Verdict.CONFIRMED: Reason.CONFIRMED,
    Verdict.CONFIRMED_IN_PART: Reason.PARTIAL,
    Verdict.REFUTED: Reason.REFUTED,
    Verdict.UNVERIFIABLE: Reason.UNVERIFIABLE,
    Verdict.NOT_CHECKED: Reason.UNCHECKED,
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Judgement:
    """The verdict that a claim has in this run, or what kept it from one."""

    verdict: Verdict = Verdict.NOT_CHECKED
    note: str
    origin: Origin = "none"
    obstacle: Obstacle | None = None
    record: Record | None = None
    publishable: bool = False
    #: The verdict in the lock, if this one is weaker.
    regressed_from: Verdict | None = None
    #: Whether it was no better before the present work began.
    inherited: bool = False
    warnings: tuple[str, ...] = ()
    witness_problem: str = ""


class Gate:
    """``name`` is how reports name a file, and ``path`` is from the root, as waivers have it."""

    def __init__(self, name: str, path: str, settings: Settings) -> None:
        self.name = name
        self._path = path
        self._fail_on = frozenset(settings.fail_on)
        self._waive = settings.waive

    def decide_reference(self, broken: BrokenReference, *, inherited: bool, strict: bool) -> ReferenceResult:
        reasons = [*self._waiver("references"), *([] if broken.is_certain or strict else [(Reason.DOUBTFUL, "")])]
        outcome, reason, detail = self._outcome([*reasons, (Reason.BROKEN, ""), (Reason.KNOWN_FALSE, "")], inherited)
        excuse = f"waived: {detail}" if reason is Reason.WAIVED else _EXCUSES.get(reason, "")
        return ReferenceResult(self.name, broken, outcome, excuse)

    def decide(self, claim: Claim, recall: Recall, judgement: Judgement) -> Result:
        outcome, reason, detail = self._outcome(self._reasons(claim, recall, judgement), judgement.inherited)
        if reason is Reason.INHERITED:
            detail = detail or judgement.verdict.value
        return Result(
            id=f"{self.name}::{claim.name}",
            key=claim.key,
            file=self.name,
            location=beside(self.name, claim.beside) if claim.beside else self.name,
            line=claim.line,
            claim=claim.text,
            level=claim.level,
            citation=claim.citation,
            words=claim.words,
            role=claim.role,
            group=claim.group,
            verdict=judgement.verdict,
            note=judgement.note,
            origin=judgement.origin,
            kept_by=recall.kept_by if judgement.origin == "reused" else None,
            obstacle=judgement.obstacle,
            stale=recall.state is State.STALE,
            contradicted=recall.witness_failed,
            witness_problem=judgement.witness_problem,
            changes=recall.changes,
            inherited=judgement.inherited,
            is_acceptable=not why_not_acceptable(claim, recall, judgement),
            warnings=judgement.warnings,
            record=judgement.record,
            publishable=judgement.publishable,
            outcome=outcome,
            reason=reason,
            detail=detail,
        )

    def _outcome(self, reasons: Iterable[tuple[Reason, str]], inherited: bool) -> tuple[Outcome, Reason, str]:
        for reason, detail in reasons:
            names, otherwise = _TABLE[reason]
            if not self._fail_on.isdisjoint(names):
                return (
                    ("xfailed", Reason.INHERITED, _INHERITED.get(reason, ""))
                    if inherited
                    else ("failed", reason, detail)
                )
            if otherwise:
                return otherwise, reason, detail
        raise AssertionError("every verdict has an outcome")

    def _waiver(self, name: str) -> Iterator[tuple[Reason, str]]:
        """That of a claim, or of the section or investigation that holds it."""
        for each in (name, name.rpartition("::")[0]) if self._waive else ():
            if why := self._waive.get(f"{self._path}::{each}"):
                yield Reason.WAIVED, why

    def _reasons(self, claim: Claim, recall: Recall, judgement: Judgement) -> Iterator[tuple[Reason, str]]:
        """Those that apply, the weightiest first."""
        expected, verdict = claim.expectation, judgement.verdict
        if judgement.obstacle is Obstacle.FAULT:
            yield Reason.FAULT, ""
        if expected.retired:
            yield Reason.RETIRED, ""
        yield from self._waiver(claim.name)
        if judgement.obstacle is Obstacle.BROKEN:
            yield Reason.BROKEN, ""
        if recall.state is State.STALE and judgement.origin != "verified":
            yield Reason.CONTRADICTED if recall.witness_failed else Reason.STALE, ""
        if judgement.record and judgement.record.accepted:
            yield Reason.ACCEPTED, ""
        if verdict is Verdict.CONFIRMED and expected.must_be_refuted:
            yield Reason.TRUE_AFTER_ALL, expected.must_be_refuted
        if judgement.record and judgement.record.undermines and expected.undermining != "nothing":
            known = expected.undermining == "known" and claim.recorded is verdict
            yield Reason.KNOWN_TO_UNDERMINE if known else Reason.UNDERMINES, ""
        if verdict is Verdict.REFUTED and expected.may_be_refuted:
            yield Reason.KNOWN_FALSE, expected.may_be_refuted
        fails_anyway = not self._fail_on.isdisjoint(_TABLE[_OF_VERDICT[verdict]][0])
        if judgement.regressed_from and not (expected.may_weaken or fails_anyway):
            yield Reason.REGRESSED, judgement.regressed_from.value
        yield _OF_VERDICT[verdict], ""


def why_not_acceptable(claim: Claim, recall: Recall, judgement: Judgement) -> str:
    """What a person's word cannot overrule. ``judgement`` is what the claim comes to with no verifier."""
    if judgement.obstacle in (Obstacle.BROKEN, Obstacle.FAULT):
        return judgement.note
    if recall.witness_failed:
        return "Its witness fails."
    if judgement.origin == "builtin" and judgement.verdict is Verdict.REFUTED and not claim.expectation.may_be_refuted:
        return judgement.note
    if recall.record and is_reworded(claim, recall.record):
        return ""
    refuted = Verdict.REFUTED in (judgement.verdict, recall.record and recall.record.verdict)
    return "It is refuted." if refuted and not claim.expectation.may_be_refuted else ""


def beside(name: str, other: str) -> str:
    """How reports name a file whose path from the folder of ``name`` is ``other``."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), other))


def is_overruled(claim: Claim, locked: Record | None) -> bool:
    """Whether somebody typed REFUTED over the lock's verdict."""
    return claim.recorded is Verdict.REFUTED and locked is not None and locked.verdict is not Verdict.REFUTED


def stands_refuted(claim: Claim, locked: Record | None, recall: Recall) -> bool:
    """Whether the file says REFUTED, and that is not merely our own outdated finding."""
    outdated = locked and locked.verdict is Verdict.REFUTED and (locked.builtin or recall.state is State.STALE)
    return claim.recorded is Verdict.REFUTED and not outdated


def unchecked(claim: Claim, locked: Record | None, recall: Recall, why: str, obstacle: Obstacle | None) -> Judgement:
    said = f": {claim.recorded_note}" if claim.recorded_note else "."
    if stands_refuted(claim, locked, recall):
        over = f", over the lock's {locked.verdict}" if locked and is_overruled(claim, locked) else ""
        note = f"Recorded as REFUTED in the file{over}{said}"
        if obstacle is Obstacle.BROKEN:
            return Judgement(verdict=Verdict.REFUTED, note=f"{why} {note}", origin="recorded", obstacle=obstacle)
        return Judgement(verdict=Verdict.REFUTED, note=note, origin="recorded")
    if claim.recorded is Verdict.NOT_CHECKED:
        return Judgement(note=why, obstacle=obstacle)
    if locked and locked.verdict is claim.recorded:
        return Judgement(note=f"{why} It was {claim.recorded}{said}", obstacle=obstacle)
    note = f"{why} Recorded as {claim.recorded} in the file, with no lock entry behind it{said}"
    return Judgement(note=note, origin="recorded", obstacle=obstacle)
