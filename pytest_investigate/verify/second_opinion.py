"""A second verifier, which has not seen the first one's verdict and has to agree with it."""

from dataclasses import replace

from pytest_investigate.core.errors import Fault
from pytest_investigate.core.settings import SecondOpinionOn
from pytest_investigate.core.verdict import Verdict
from pytest_investigate.verify.model_verifier import ModelVerifier
from pytest_investigate.verify.request import Answer, Request


class SecondOpinion:
    """Both read through one recorder, so the verdict rests on what either saw."""

    def __init__(self, first: ModelVerifier, second: ModelVerifier, on: SecondOpinionOn) -> None:
        self._first = first
        self._second = second
        self._on = on

    def __call__(self, request: Request) -> Answer:
        first = self._first(request)
        verdict = first.finding.verdict
        if verdict is Verdict.UNVERIFIABLE or (verdict is not Verdict.REFUTED and self._on != "all"):
            return first
        try:
            second = self._second(request)
        except Fault as fault:
            raise type(fault)(f"the second opinion on a {verdict} verdict failed: {fault}") from None
        request.recorder.relied_on(second.finding)
        if second.finding.verdict is verdict:
            return replace(first, seconded_by=second.by)
        notes = (f"{each.by} says {each.finding.verdict}: {each.finding.note}" for each in (first, second))
        finding = replace(
            first.finding,
            verdict=Verdict.UNVERIFIABLE,
            note="Two verifiers disagree. " + " ".join(notes),
            quotes=list(dict.fromkeys([*first.finding.quotes, *second.finding.quotes])),
            confidence=None,
        )
        return Answer(finding, first.by, seconded_by=second.by)
