"""Turning an answer into the verdict that is stored."""

from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime

from pytest_investigate.core.finding import BUILTIN
from pytest_investigate.core.record import Record
from pytest_investigate.core.text import cut, redact, shorten
from pytest_investigate.verify.request import Answer, Request

#: Even with every character escaped, a note this long leaves its row readable.
_NOTE_LIMIT = 4000
_QUOTES_KEPT = 8


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class RecordMaker:
    def __init__(self, run_id: str, secrets: Collection[str]) -> None:
        self._run_id = run_id
        self._secrets = secrets

    def clean(self, text: str, limit: int = _NOTE_LIMIT) -> str:
        """Fit to be stored and shown: bounded, with no key and no half character."""
        return cut(redact(text, self._secrets), limit).encode("utf-8", "backslashreplace").decode()

    def make(self, request: Request, answer: Answer) -> Record:
        claim, finding = request.claim, answer.finding
        provider, model = (shorten(self.clean(name), 200) for name in (answer.by.provider, answer.by.model))
        record = Record(
            claim=claim.text,
            level=claim.level,
            citation=claim.citation,
            context=claim.context,
            verdict=finding.verdict,
            note=self.clean(finding.note),
            quotes=tuple(self.clean(quote, 1000) for quote in finding.quotes[:_QUOTES_KEPT]),
            confidence=None if finding.confidence is None else float(finding.confidence),
            supporting=tuple(dict.fromkeys(finding.supporting)),
            counter=tuple(dict.fromkeys(finding.counter)),
            undermines=finding.undermines,
            by=replace(answer.by, provider=provider, model=model),
            seconded_by=answer.seconded_by,
            witness=answer.witness,
            run_id=self._run_id,
            at=now(),
        )
        if provider == BUILTIN:
            return record
        return replace(record, anchors=request.evidence.anchors, footprint=request.footprint(finding))
