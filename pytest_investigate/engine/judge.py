"""The one operation: judging a group of claims against a tree.

Each claim is recalled, and else put to the hooks. The statements that are left share one conversation with the
passages that are to be read. What is still left goes to a model alone, and then to the built-in checks.
"""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import pluggy

from pytest_investigate.core.claim import Claim, Verdict, is_weaker
from pytest_investigate.core.errors import Fault, ProbesUnavailable, Refused
from pytest_investigate.core.finding import BUILTIN, Attribution, Finding, same_vendor_warning
from pytest_investigate.core.footprint import Located, Ran
from pytest_investigate.core.record import Acceptance, Recall, Record, State, is_reworded
from pytest_investigate.core.result import Obstacle, Origin, Result
from pytest_investigate.core.text import shorten
from pytest_investigate.documents.citations import is_self_checking, probes_of
from pytest_investigate.engine.citations import Evidence
from pytest_investigate.engine.conversation import Conversation
from pytest_investigate.engine.files import OpenFile
from pytest_investigate.engine.gate import Gate, Judgement, is_overruled, stands_refuted, unchecked, why_not_acceptable
from pytest_investigate.engine.pool import Pool
from pytest_investigate.engine.recall import is_untouched, recall, why_undatable
from pytest_investigate.engine.since import is_inherited
from pytest_investigate.engine.verifiers import (
    Answer,
    Request,
    ask_hook,
    ask_model,
    check_probes,
    confirmed_correction,
    hook_file,
    second_opinion,
)
from pytest_investigate.engine.witnesses import admit, status_of_witness

_QUOTES_KEPT = 8


@dataclass(eq=False)
class Case:
    """One claim on its way. It is open until it has a judgement."""

    claim: Claim
    recall: Recall = field(default_factory=Recall)
    request: Request | None = None
    answer: Answer | None = None
    is_hooks_answer: bool = False
    judgement: Judgement | None = None


class Judge:
    """Decides the claims of one file. Any number of threads may share it.

    ``hook`` is ``pytest_investigate_verify`` as that file sees it.
    """

    def __init__(self, opened: OpenFile, hook: pluggy.HookCaller) -> None:
        self.opened = opened
        self._hook = hook
        self._options = opened.root.options
        self._gate = Gate(opened.name, opened.file.relative, opened.root.settings)

    def is_quick(self, claim: Claim) -> bool:
        """Whether deciding it would take less time than handing it to a thread."""
        options = self._options
        if options.refresh or options.relocate or options.corrections or not is_untouched(self.opened, claim):
            return False
        return not self._can_be_completed(self.opened.lock.verdicts[claim.key])

    def decide(self, claims: Sequence[Claim], pool: Pool, conversation: Conversation | None = None) -> list[Result]:
        """Of ``claims``, and of the statements that ``conversation`` draws from its passages."""
        cases = pool.share([partial(self._opened, claim) for claim in claims])
        if conversation:
            cases += self._converse(conversation, cases)
        return pool.share([partial(self._closed, case) for case in cases])

    def decide_alone(self, claim: Claim) -> Result:
        return self._closed(self._opened(claim))

    def pass_over(self, claim: Claim, why: str, obstacle: Obstacle | None = None) -> Result:
        """The result of a claim that nobody is asked about."""
        case = Case(claim, judgement=Judgement(note=self.opened.root.clean(why), obstacle=obstacle))
        assert case.judgement
        if obstacle is not Obstacle.UNREAD:
            return self._gate.decide(claim, case.recall, case.judgement)
        if not self.is_inherited(case) if self.opened.root.base else self.opened.lock.readings:
            case.recall = Recall(changes=("the passage is new or edited",))
        return self._closed(case)

    def is_inherited(self, case: Case) -> bool:
        return is_inherited(self.opened, case.claim, case.recall, case.judgement.record if case.judgement else None)

    def _opened(self, claim: Claim) -> Case:
        case = Case(claim)
        with self._catching_faults(case):
            case.judgement = self._without_a_verifier(case)
            if not case.judgement:
                self._ask_hooks(case)
        return case

    def _without_a_verifier(self, case: Case) -> Judgement | None:
        """None if it takes a verifier. The case then has its request."""
        claim, opened = case.claim, self.opened
        if claim.expectation.retired:
            return Judgement(note=claim.expectation.retired)
        if is_overruled(claim, opened.lock.verdicts.get(claim.key)) and not self._options.refresh:
            return self._unchecked(case, "")
        if not is_self_checking(claim):
            case.recall = recall(opened, claim)
        if claim.expectation.waiting and case.recall.state is State.STALE:
            case.recall = Recall()
        if case.recall.holds and not self._is_due(case.recall):
            return self._reused(case)
        if claim.expectation.waiting:
            return self._unchecked(case, claim.expectation.waiting)
        evidence = self._evidence(claim, case.recall.record)
        if evidence.broken:
            why = f"Broken citation: {'; '.join(dict.fromkeys(evidence.broken.values()))}."
            return self._unchecked(case, why, Obstacle.BROKEN)
        if case.recall.state is State.STALE and self.is_inherited(case):
            return replace(self._unchecked(case, "It was stale before this work began."), inherited=True)
        case.request = self._request(claim, evidence)
        return None

    def _is_due(self, found: Recall) -> bool:
        """A witness or a person holds the gate open only until an update has a verifier."""
        options, record = self._options, found.record
        if options.corrections and self.opened.seat and record and record.verdict is Verdict.REFUTED:
            return not record.correction
        has_verifier = self.opened.seat or (self._hook.get_hookimpls() and not options.offline)
        return options.refresh or bool(found.kept_by and options.update and has_verifier)

    def _evidence(self, claim: Claim, earlier: Record | None) -> Evidence:
        # Only a lock can vouch for a citation that no longer resolves, and a record from git has no date.
        if earlier and not earlier.at and (as_written := self.opened.citations.locate(claim, None)).broken:
            return as_written
        return self.opened.citations.locate(claim, earlier)

    def _request(self, claim: Claim, evidence: Evidence) -> Request:
        probe_runs = [self.opened.citations.run(probe) for probe in probes_of(claim)]
        request = Request(self.opened, claim, self.opened.new_recorder(), evidence, probe_runs)
        request.begin()
        return request

    def _may_ask(self, case: Case) -> bool:
        return not (self._options.offline or is_self_checking(case.claim) or self._absent_hook(case.recall))

    def _absent_hook(self, found: Recall) -> str | None:
        """Outside pytest, the conftest whose hook gave a verdict. That is left for pytest to renew."""
        if self._options.frontend.is_pytest or not (path := hook_file(found.record)):
            return None
        loaded = (Path(inspect.getfile(inspect.unwrap(each.function))) for each in self._hook.get_hookimpls())
        return None if path in map(self.opened.root.relative, loaded) else path

    def _ask_hooks(self, case: Case) -> None:
        assert case.request
        if self._hook.get_hookimpls() and self._may_ask(case) and (answer := ask_hook(self._hook, case.request)):
            case.answer, case.is_hooks_answer = answer, True

    def _converse(self, conversation: Conversation, cases: Sequence[Case]) -> list[Case]:
        """Answers the open cases that it can, and returns those of the new statements."""
        waiting = [each for each in cases if not (each.judgement or each.answer) and self._may_ask(each)]
        if not (self.opened.seat and (waiting or conversation.is_due)):
            return []
        try:
            found = conversation.run(self.opened.seat, {each.claim: each.recall.record for each in waiting})
        except Fault as fault:
            for each in waiting:
                each.judgement = Judgement(note=self.opened.root.clean(str(fault)), obstacle=Obstacle.FAULT)
            return []
        known, new = {each.claim.key: each for each in cases}, []
        for claim, answered in found:
            case = known.get(claim.key)
            if case and answered and case in waiting:
                case.request, case.answer = answered
            elif not case or (answered and _overturns(answered[1], case)):
                if not case:
                    new.append(case := Case(claim))
                case.recall, case.judgement = Recall(), None
                case.request, case.answer = answered or (self._request(claim, Evidence()), None)
                with self._catching_faults(case):
                    self._ask_hooks(case)
        return new

    def _closed(self, case: Case) -> Result:
        if not case.judgement:
            with self._catching_faults(case):
                case.judgement = self._judged(case)
        claim, judgement, options = case.claim, case.judgement, self._options
        assert judgement
        result = self._gate.decide(claim, case.recall, judgement)
        if not self.opened.root.base or judgement.inherited or result.fault:
            return result
        is_unpublished = judgement.publishable and judgement.record != self.opened.lock.verdicts.get(claim.key)
        is_in_doubt = result.outcome == "failed" or (options.locked and is_unpublished and result.origin == "builtin")
        with self._catching_faults(case):
            if is_in_doubt and self.is_inherited(case):
                publishable = judgement.publishable and not options.locked
                case.judgement = replace(judgement, inherited=True, publishable=publishable)
        assert case.judgement
        return self._gate.decide(claim, case.recall, case.judgement)

    def _judged(self, case: Case) -> Judgement:
        request, answer, seat = case.request, case.answer, self.opened.seat
        assert request
        if seat and not case.is_hooks_answer and self._may_ask(case):
            answer = self._checked_again(request, answer or ask_model(seat, request))
        if answer and answer.finding.verdict is not Verdict.NOT_CHECKED:
            record = self._record(request, answer)
            judgement = self._concluded(case.claim, record, "verified")
            warnings = (*self.opened.keep(case.claim.key, record), *judgement.warnings)
            return replace(judgement, warnings=warnings, witness_problem=answer.admission.problem)
        if case.recall.holds and not self._options.refresh:
            return self._reused(case)
        return self._built_in(case) or self._declined(case, answer)

    def _checked_again(self, request: Request, answer: Answer) -> Answer:
        """With a second opinion where the settings want one, and with its correction only if that is confirmed."""
        verdict, second = answer.finding.verdict, self.opened.second_seat
        wants_all = self.opened.root.settings.second_opinion == "all" and verdict is not Verdict.UNVERIFIABLE
        if second and (verdict is Verdict.REFUTED or wants_all):
            answer = second_opinion(second, request, answer)
        return replace(answer, correction=confirmed_correction(request, answer))

    def _built_in(self, case: Case) -> Judgement | None:
        claim, request, locked = case.claim, case.request, self.opened.lock.verdicts.get(case.claim.key)
        assert request
        if not (finding := check_probes(request.probe_runs, self_checking=is_self_checking(claim))):
            return None
        record = self._record(request, Answer(finding, Attribution(finding.provider, finding.model)))
        judgement = self._concluded(claim, record, "builtin")
        if is_self_checking(claim):
            return judgement
        # A probe that reproduces does not answer whoever refuted the claim's wording.
        if finding.verdict is not Verdict.REFUTED and stands_refuted(claim, locked, case.recall):
            return None
        replaces_a_verifiers = case.recall.state is State.STALE or (locked and not locked.builtin)
        return replace(judgement, publishable=not replaces_a_verifiers)

    def _declined(self, case: Case, answer: Answer | None) -> Judgement:
        if absent := self._absent_hook(case.recall):
            why = f"A hook in {absent} gave its verdict, and only pytest runs that hook."
            return self._unchecked(case, why, Obstacle.NEEDS_PYTEST)
        why = "No verifier was asked: the run is offline." if self._options.offline else "No verifier judged it."
        if answer and answer.finding.note:
            why = self.opened.root.clean(answer.finding.note)
        return self._unchecked(case, why, Obstacle.NO_VERIFIER)

    def _can_be_completed(self, record: Record) -> bool:
        return self._options.update and bool(record.shallow or record.untried_witness)

    def _reused(self, case: Case) -> Judgement:
        """An update completes a fresh verdict with what needs no model: today's footprint, and an untried witness."""
        record, problem = case.recall.record, ""
        assert record
        if case.recall.state is State.FRESH and self._can_be_completed(record):
            if record.shallow:
                record = self._renewed(case.claim, record)
            if record.untried_witness and self.opened.root.settings.witnesses != "never":
                admission = admit(self.opened.root, record.untried_witness, record.footprint)
                record = replace(record, witness=admission.witness, untried_witness=admission.untried)
                problem = admission.problem
        judgement = self._concluded(case.claim, record, "reused")
        warnings = (*judgement.warnings, *filter(None, [case.recall.warning]))
        return replace(judgement, warnings=warnings, witness_problem=problem) if warnings or problem else judgement

    def _renewed(self, claim: Claim, record: Record) -> Record:
        """The same verdict, resting on what it did, as that is today."""
        request = self._request(claim, self.opened.citations.locate(claim, record))
        failed_then = {each.command for each in record.footprint if isinstance(each, Ran) and each.reproduced is False}
        for run in request.probe_runs:  # A claim that is known to be false may cite one that never reproduced.
            if run.reproduced is False and run.probe.command not in failed_then:
                raise Refused(f"The probe `{shorten(run.probe.command, 120)}` does not reproduce.")
        request.recorder.adopt(claim, record.footprint)
        for each in record.footprint:
            if isinstance(each, Ran) and not each.cited:
                request.recorder.note(replace(each, digest=self.opened.root.prober.run(each.command).digest))
        footprint = request.footprint(Finding(record.verdict, supporting=record.supporting, counter=record.counter))
        anchors = request.evidence.anchors
        return replace(
            record, citation=claim.citation, mixed=False, shallow=False, anchors=anchors, footprint=footprint
        )

    def accept(self, claim: Claim, acceptance: Acceptance) -> Result | None:
        """Keep a stale verdict on a person's word, in an offline run. None if it is not stale. Raises Refused."""
        case = self._opened(claim)
        self._closed(case)
        found, judgement = case.recall, case.judgement
        assert judgement
        if found.state is not State.STALE:
            return None
        if why := why_not_acceptable(claim, found, judgement):
            raise Refused(why)
        record = found.record
        assert record
        # A record that git supplied has no date, and no verifier.
        if (
            not record.at
            or is_reworded(claim, record)
            or (record.level, record.context) != (claim.level, claim.context)
        ):
            remaining = judgement if judgement.origin == "builtin" else Judgement(note="")
            return self._gate.decide(claim, Recall(), replace(remaining, publishable=True))
        renewed = self._renewed(claim, record)
        if _rests_on_files(record) and not _rests_on_files(renewed):
            raise Refused("The files that it rested on are gone, so no later change would make it stale again.")
        witness = record.witness and replace(record.witness, files=self.opened.root.files_digest)
        record = replace(renewed, accepted=acceptance, witness=witness)
        if status_of_witness(self.opened.root, record) == "failed":  # One that was never admitted has not run yet.
            raise Refused("Its witness fails.")
        kept = Judgement(verdict=record.verdict, note=record.note, origin="reused", record=record, publishable=True)
        return self._gate.decide(claim, Recall(State.FRESH, record, found.changes), kept)

    def _record(self, request: Request, answer: Answer) -> Record:
        claim, finding, clean = request.claim, answer.finding, self.opened.root.clean
        provider, model = (shorten(clean(name), 200) for name in (answer.by.provider, answer.by.model))
        record = Record(
            claim=claim.text,
            level=claim.level,
            citation=claim.citation,
            context=claim.context,
            verdict=finding.verdict,
            note=clean(finding.note),
            quotes=tuple(clean(quote, 1000) for quote in finding.quotes[:_QUOTES_KEPT]),
            correction=answer.correction,
            confidence=None if finding.confidence is None else float(finding.confidence),
            supporting=tuple(dict.fromkeys(finding.supporting)),
            counter=tuple(dict.fromkeys(finding.counter)),
            undermines=finding.undermines,
            by=replace(answer.by, provider=provider, model=model),
            seconded_by=answer.seconded_by,
            witness=answer.admission.witness,
            untried_witness=answer.admission.untried,
            run_id=self._options.run_id,
            at=now(),
        )
        if provider == BUILTIN:
            return record
        anchors = request.evidence.anchors if claim.citation else ()
        return replace(record, anchors=anchors, footprint=request.footprint(finding, answer.declarations))

    def _concluded(self, claim: Claim, record: Record, origin: Origin) -> Judgement:
        opened = self.opened
        if self._options.relocate and not record.builtin:
            record = opened.citations.relocated(claim, record)
        locked = opened.lock.verdicts.get(claim.key)
        comparable = locked and locked.builtin == record.builtin and not self._options.update
        regressed = locked and comparable and is_weaker(record.verdict, locked.verdict)
        warnings = [f"{opened.name}::{claim.name}{remark}" for remark in opened.file.remarks(claim, record)]
        if warning := same_vendor_warning(opened.file.investigators, record.by):
            warnings.insert(0, warning)
        return Judgement(
            verdict=record.verdict,
            note=record.note,
            origin=origin,
            record=record,
            publishable=True,
            regressed_from=locked.verdict if locked and regressed else None,
            warnings=tuple(warnings),
        )

    def _unchecked(self, case: Case, why: str, obstacle: Obstacle | None = None) -> Judgement:
        opened = self.opened
        locked = opened.lock.verdicts.get(case.claim.key)
        judgement = unchecked(case.claim, locked, case.recall, why, obstacle)
        is_undated = judgement.origin == "recorded" and not locked and opened.file.has_baseline
        if is_undated and (cause := why_undatable(opened.root.tree)):
            return replace(
                judgement, warnings=(f"{opened.name}: staleness is unknown for recorded verdicts, as {cause}.",)
            )
        return judgement

    @contextmanager
    def _catching_faults(self, case: Case) -> Iterator[None]:
        try:
            yield
        except ProbesUnavailable as error:
            why = str(error)
            judgement = self._unchecked(case, why, Obstacle.NO_VERIFIER)
            case.judgement = replace(judgement, warnings=(*judgement.warnings, why[0].upper() + why[1:]))
        except (Fault, Refused) as fault:
            case.judgement = Judgement(note=self.opened.root.clean(str(fault)), obstacle=Obstacle.FAULT)


def _overturns(answer: Answer, case: Case) -> bool:
    """A new part of a diff can refute a statement and leave alone all that its stored verdict rests on."""
    stored = case.judgement.verdict if case.judgement and case.judgement.origin == "reused" else None
    return answer.finding.verdict is Verdict.REFUTED and stored not in (None, Verdict.REFUTED)


def _rests_on_files(record: Record) -> bool:
    return any(isinstance(each, Located) for each in record.footprint)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
