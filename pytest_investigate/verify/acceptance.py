"""A person's word that a stale verdict still holds."""

from collections.abc import Iterator
from dataclasses import replace

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.errors import Refused
from pytest_investigate.core.finding import Finding
from pytest_investigate.core.footprint import Dependency, Logged, Ran
from pytest_investigate.core.record import Acceptance, Record
from pytest_investigate.core.result import Result
from pytest_investigate.core.text import shorten
from pytest_investigate.footprint.tracking import Tracker
from pytest_investigate.verify.changes import is_reworded
from pytest_investigate.verify.gate import Judgement, why_not_acceptable
from pytest_investigate.verify.judge import Judge
from pytest_investigate.verify.recall import Recall, State
from pytest_investigate.verify.request import Request


def accepted(judge: Judge, tracker: Tracker, claim: Claim, acceptance: Acceptance) -> Result:
    """``judge`` has no verifiers. Raises Refused, or a Fault if a probe cannot run."""
    recall, judgement = judge.judge(claim)
    if why := why_not_acceptable(claim, recall, judgement):
        raise Refused(why)
    if recall.state is not State.STALE:
        if judgement.record is None:
            raise Refused("It has no verdict to keep.")
        return judge.gate.decide(claim, recall, judgement)
    assert recall.record
    if not _is_about(claim, recall.record):
        dropped = Judgement(note="Its verdict is dropped, and no verifier has seen these words.", publishable=True)
        by_its_probe = replace(judgement, publishable=True)
        return judge.gate.decide(claim, Recall(), by_its_probe if judgement.origin == "builtin" else dropped)
    request = judge.request(claim, judge.citations.locate(claim, recall.record))
    _require_the_probes(request, recall.record)
    request.begin()
    for dependency in _renewed(request, tracker, recall.record):
        request.recorder.note(dependency)
    record = recall.record
    finding = Finding(record.verdict, supporting=record.supporting, counter=record.counter)
    record = replace(
        record,
        citation=claim.citation,
        accepted=acceptance,
        mixed=False,
        anchors=request.evidence.anchors,
        footprint=request.footprint(finding),
    )
    kept = Judgement(verdict=record.verdict, note=record.note, origin="reused", record=record, publishable=True)
    return judge.gate.decide(claim, Recall(State.FRESH, record, recall.changes), kept)


def _is_about(claim: Claim, record: Record) -> bool:
    """Whether a verifier judged this very claim. A record that git supplied has no date, and no verifier."""
    return (
        bool(record.at)
        and not is_reworded(claim, record)
        and (record.level, record.context) == (claim.level, claim.context)
    )


def _require_the_probes(request: Request, record: Record) -> None:
    """A claim that is known to be false may cite one that never reproduced."""
    failed_then = {each.command for each in record.footprint if isinstance(each, Ran) and each.reproduced is False}
    for run in request.probe_runs:
        if run.reproduced is False and run.probe.command not in failed_then:
            raise Refused(f"The probe `{shorten(run.probe.command, 120)}` does not reproduce.")


def _renewed(request: Request, tracker: Tracker, record: Record) -> Iterator[Dependency]:
    """What the verifier looked at besides the citation, as it is today."""
    for each in record.footprint:
        if isinstance(each, Ran):
            if not each.cited:
                yield replace(each, digest=request.recorder.prober.run(each.command).digest)
        elif not isinstance(each, Logged):
            yield from tracker.renewed(request.claim, each)
