"""One claim's way to a verdict: reuse, then hooks and the model, then the built-in checks."""

from dataclasses import replace
from datetime import UTC, datetime

import pluggy

from pytest_investigate.core.citation import self_check
from pytest_investigate.core.claim import Claim
from pytest_investigate.core.errors import Fault, ProbesUnavailable, Refused
from pytest_investigate.core.finding import Attribution, Finding, same_vendor_warning
from pytest_investigate.core.footprint import Absent
from pytest_investigate.core.record import Record
from pytest_investigate.core.result import Origin, Result
from pytest_investigate.core.text import cut, redact, shorten
from pytest_investigate.core.verdict import Verdict, is_weaker
from pytest_investigate.footprint.recorder import Recorder
from pytest_investigate.verify import builtin, experiments, freshness, gate, hooks
from pytest_investigate.verify.baseline import Baseline
from pytest_investigate.verify.evidence import Evidence, locate, probes_of, relocated, try_probe
from pytest_investigate.verify.project import Dossier
from pytest_investigate.verify.source_context import SourceContext

#: Even with every character escaped, a note this long leaves its row readable.
_NOTE_LIMIT = 4000
_QUOTES_KEPT = 8


class Judge:
    """Decides the claims of one file. Any number of threads may share it."""

    def __init__(self, dossier: Dossier, hook: pluggy.HookCaller) -> None:
        self.dossier = dossier
        self._hook = hook
        self._project = dossier.project
        self._options = dossier.project.options
        self._baseline = Baseline(dossier)

    def is_quick(self, claim: Claim) -> bool:
        """Whether :meth:`decide` would take less time than handing the claim to a thread."""
        record = self.dossier.lock.get(claim.key)
        return (
            record is not None
            and not (record.builtin or self._options.refresh or self._options.relocate)
            and freshness.is_untouched(self.dossier, claim, record)
        )

    def pass_over(self, claim: Claim, why: str) -> Result:
        """The result of a claim that nobody is asked about."""
        dossier = self.dossier
        result = Result(
            id=f"{dossier.name}::{claim.name}",
            key=claim.key,
            file=dossier.name,
            location=dossier.beside(claim.beside) if claim.beside else dossier.name,
            line=claim.line,
            claim=claim.text,
            level=claim.level,
            citation=claim.citation,
            note=why,
            reason=Verdict.NOT_CHECKED.value,
            waiver=self._project.settings.waive.get(f"{dossier.path}::{claim.name}", ""),
        )
        if inquiry := claim.inquiry:
            result.role = inquiry.hypothesis.role
            result.investigation = (
                inquiry.investigation.id,
                inquiry.investigation.name,
                inquiry.investigation.status,
            )
        return result

    def decide(self, claim: Claim) -> Result:
        result = self.pass_over(claim, "")
        try:
            self._decide(claim, result)
        except ProbesUnavailable as obstacle:
            self._leave_unchecked(claim, result, str(obstacle))
            result.wants_verifier = result.verdict is Verdict.NOT_CHECKED
            result.warnings += (str(obstacle)[0].upper() + str(obstacle)[1:],)
        except (Fault, Refused) as fault:
            result.fault, result.note = True, self._clean(str(fault), _NOTE_LIMIT)
        result.outcome, result.reason = gate.decide(claim, result, self._project.settings.fail_on)
        return result

    def _decide(self, claim: Claim, result: Result) -> None:
        if claim.inquiry and claim.inquiry.investigation.status == "retired":
            result.note = "The investigation is retired."
            return
        locked = self.dossier.lock.get(claim.key)
        overruled = claim.recorded is Verdict.REFUTED and locked and locked.verdict is not Verdict.REFUTED
        if overruled and not self._options.refresh:
            self._leave_unchecked(claim, result, "")
            return
        self_checking = self_check(claim.text, claim.level) is not None
        earlier, fresh = (None, False) if self_checking else self._recall(claim, result, locked)
        if earlier and fresh and not self._options.refresh:
            self._conclude(claim, result, earlier, "reused")
            return

        evidence = locate(self.dossier, claim, earlier)
        if earlier and not earlier.at and (written := locate(self.dossier, claim, None)).broken:
            evidence = written  # Only a lock can vouch for a citation that no longer resolves.
        if evidence.broken:
            result.broken = True
            self._leave_unchecked(claim, result, f"Broken citation: {'; '.join(evidence.broken)}.")
            return
        if claim.inquiry and claim.inquiry.awaits_evidence:
            result.stale = False
            self._leave_unchecked(claim, result, "No experiment or finished query bears on this claim yet.")
            return

        evidence.probe_runs = [try_probe(self.dossier, probe) for probe in probes_of(claim)]
        declined = None if self_checking else self._verify(claim, result, evidence)
        if result.record:
            return
        finding = builtin.check(evidence.probe_runs, self_checking=self_checking)
        # A probe that reproduces does not answer whoever refuted the claim's wording.
        if finding and (self_checking or finding.verdict is Verdict.REFUTED or not self._stands_refuted(claim, result)):
            self._conclude(claim, result, self._record(claim, finding), "builtin")
            result.publishable = self_checking or not (result.stale or (locked and not locked.builtin))
            return
        why = "No verifier was asked: the run is offline." if self._options.offline else "No verifier judged it."
        self._leave_unchecked(claim, result, declined or why)
        result.wants_verifier = result.verdict is Verdict.NOT_CHECKED

    def _recall(self, claim: Claim, result: Result, locked: Record | None) -> tuple[Record | None, bool]:
        """The stored verdict that counts, and whether it still holds."""
        cached = self._project.cache.get(self.dossier.file.lock_path, claim.key)
        if locked and not (cached or locked.builtin) and freshness.is_untouched(self.dossier, claim, locked):
            return locked, True
        stored = [each for each in (locked, *cached) if each and not each.builtin]
        stored.sort(key=lambda record: record.at, reverse=True)
        changes: dict[int, list[str]] = {}
        for index, record in enumerate(stored):
            try:
                changes[index] = freshness.changes(self.dossier, claim, record)
            except Fault as fault:
                # A verifier can do without a probe that its predecessor chose. A cited one will fail again.
                if isinstance(fault, ProbesUnavailable):
                    raise
                changes[index] = [str(fault)]
            if not changes[index]:
                if locked and not locked.builtin and record.verdict is not locked.verdict:
                    result.changes = self._explained(claim, locked)
                return record, True
        if stored:
            index = stored.index(locked) if locked in stored else 0
            result.stale, result.changes = True, tuple(self._clean(each, 2000) for each in changes[index])
            return stored[index], False
        if locked or claim.inquiry or claim.recorded is Verdict.NOT_CHECKED:
            return None, False
        if recorded := self._baseline.record(claim):
            result.changes = self._explained(claim, recorded)
            result.stale = bool(result.changes)
        return recorded, False

    def _explained(self, claim: Claim, record: Record) -> tuple[str, ...]:
        try:
            return tuple(self._clean(each, 2000) for each in freshness.changes(self.dossier, claim, record))
        except Fault:
            return ()

    def _verify(self, claim: Claim, result: Result, evidence: Evidence) -> str | None:
        """Conclude with a hook's or the model's finding. Returns the note of one that declines."""
        if self._options.offline or not (self.dossier.seat or hooks.user_hooks(self._hook)):
            return None
        recorder = self._open_case(claim, evidence)
        finding = hooks.ask(self._hook, claim, hooks.Case(self.dossier, evidence, recorder))
        if finding is None or finding.verdict is Verdict.NOT_CHECKED:
            return self._clean(finding.note, _NOTE_LIMIT) if finding else None
        if not isinstance(finding, hooks.ModelFinding):
            hooks.own_code(self.dossier, self._hook, recorder)
        if claim.inquiry and (log := claim.inquiry.log):
            for name in {*finding.supporting, *finding.counter} - set(claim.inquiry.bearing):
                experiments.rest_on(self.dossier, log[name], recorder)
        record = replace(self._record(claim, finding), anchors=evidence.anchors, footprint=recorder.footprint(claim))
        try:
            if self._options.keep_cache:
                self._project.cache.put(self.dossier.file.lock_path, claim.key, record)
        except OSError as error:
            result.warnings += (f"New verdicts could not be cached: {error.strerror}.",)
        self._conclude(claim, result, record, "verified")
        return None

    def _open_case(self, claim: Claim, evidence: Evidence) -> Recorder:
        """Start the footprint with what every verdict on this claim rests on."""
        recorder = self._project.recorder()
        evidence.context = SourceContext(claim, evidence.excerpts, recorder)
        for run in evidence.probe_runs:
            recorder.note(run.dependency)
        if claim.inquiry and (log := claim.inquiry.log):
            for name in claim.inquiry.bearing:
                experiments.rest_on(self.dossier, log[name], recorder)
        return recorder

    def _record(self, claim: Claim, finding: Finding) -> Record:
        named = Attribution(
            shorten(self._clean(finding.provider, 200), 200), shorten(self._clean(finding.model, 200), 200)
        )
        return Record(
            claim=claim.text,
            level=claim.level,
            citation=claim.citation,
            context=claim.inquiry.fingerprint() if claim.inquiry else "",
            verdict=finding.verdict,
            note=self._clean(finding.note, _NOTE_LIMIT),
            quotes=tuple(self._clean(quote, 1000) for quote in finding.quotes[:_QUOTES_KEPT]),
            confidence=None if finding.confidence is None else float(finding.confidence),
            supporting=tuple(dict.fromkeys(finding.supporting)),
            counter=tuple(dict.fromkeys(finding.counter)),
            undermines=finding.undermines,
            by=finding.by if isinstance(finding, hooks.ModelFinding) else named,
            run_id=self._options.run_id,
            at=datetime.now(UTC).isoformat(timespec="milliseconds"),
        )

    def _conclude(self, claim: Claim, result: Result, record: Record, origin: Origin) -> None:
        if self._options.relocate and not record.builtin:
            record = relocated(self.dossier, claim, record)
        result.verdict, result.note, result.origin = record.verdict, record.note, origin
        result.record, result.publishable = record, True
        locked = self.dossier.lock.get(claim.key)
        comparable = locked and locked.builtin == record.builtin and not self._options.update
        if locked and comparable and is_weaker(record.verdict, locked.verdict):
            result.regressed_from = locked.verdict
        if warning := same_vendor_warning(self.dossier.file.investigators, record.by):
            result.warnings += (warning,)
        if claim.inquiry and (missing := [each.path for each in record.footprint if isinstance(each, Absent)]):
            result.warnings += (f"{result.id} was judged without {', '.join(missing)}, which could not be read.",)
        if result.role == "alternative_explanation" and record.verdict is Verdict.CONFIRMED:
            result.warnings += (f"{result.id}: a rival explanation is supported: {shorten(claim.text, 200)}",)

    def _stands_refuted(self, claim: Claim, result: Result) -> bool:
        """Whether the file says REFUTED, and that is not merely our own outdated finding."""
        locked = self.dossier.lock.get(claim.key)
        outdated = locked and locked.verdict is Verdict.REFUTED and (locked.builtin or result.stale)
        return claim.recorded is Verdict.REFUTED and not outdated

    def _leave_unchecked(self, claim: Claim, result: Result, why: str) -> None:
        locked = self.dossier.lock.get(claim.key)
        said = f": {claim.recorded_note}" if claim.recorded_note else "."
        if self._stands_refuted(claim, result):
            result.verdict, result.origin = Verdict.REFUTED, "recorded"
            over = f", over the lock's {locked.verdict}" if locked and locked.verdict is not Verdict.REFUTED else ""
            result.note = f"{why if result.broken else ''} Recorded as REFUTED in the file{over}{said}".strip()
        elif claim.recorded is Verdict.NOT_CHECKED:
            result.note = why
        elif locked and locked.verdict is claim.recorded:
            result.note = f"{why} It was {claim.recorded}{said}"
        else:
            result.origin = "recorded"
            result.note = f"{why} Recorded as {claim.recorded} in the file, with no lock entry behind it{said}"
        if result.origin == "recorded" and not (locked or claim.inquiry) and (reason := self._baseline.unknown):
            result.warnings += (f"{self.dossier.name}: staleness is unknown for recorded verdicts, as {reason}.",)

    def _clean(self, text: str, limit: int) -> str:
        return cut(redact(text, self._project.seats.secrets), limit).encode("utf-8", "backslashreplace").decode()
