"""The verifier that asks a model."""

from dataclasses import replace
from functools import cache
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, WithJsonSchema, create_model

from pytest_investigate.core.errors import Refused
from pytest_investigate.core.finding import Finding
from pytest_investigate.core.prompts import prompt
from pytest_investigate.core.verdict import Verdict
from pytest_investigate.models.loop import Models, Task, Tool
from pytest_investigate.models.seats import Seat
from pytest_investigate.repository.display import Display
from pytest_investigate.verify.briefing import brief
from pytest_investigate.verify.request import Answer, Request
from pytest_investigate.verify.tools import Toolbox

_TURNS = 12
_VERDICTS = [verdict.value for verdict in Verdict if verdict is not Verdict.NOT_CHECKED]


def _known_verdict(value: Any) -> Verdict:
    """Strict modes may still change the letter case of an enum."""
    verdict = Verdict.parse(value) if isinstance(value, str) else None
    if verdict is None or verdict is Verdict.NOT_CHECKED:
        raise ValueError(f"unknown verdict {value!r}; use one of: {', '.join(_VERDICTS)}")
    return verdict


class Submission(BaseModel):
    """Give your verdict on the claim. This ends the work."""

    verdict: Annotated[Verdict, BeforeValidator(_known_verdict), WithJsonSchema({"type": "string", "enum": _VERDICTS})]
    note: str
    quotes: list[str] = Field([], description="Exact passages of the evidence.")


@cache
def _submission(more: type[BaseModel] | None) -> type[Submission]:
    if more is None:
        return Submission
    return create_model("Submission", __base__=(more, Submission), __doc__=Submission.__doc__)  # type: ignore[arg-type]


class ModelVerifier:
    def __init__(self, models: Models, seat: Seat) -> None:
        self._models = models
        self._seat = seat

    def __call__(self, request: Request) -> Answer:
        def make_task() -> Task[Finding]:
            display = Display()
            arguments = _submission(request.file.verdict_fields)
            submit = Tool("submit_verdict", arguments, lambda submission: _accepted(submission, request, display))
            system = prompt(__package__, "prompts/verifier") + request.file.instructions
            return Task(system, brief(request, display), Toolbox(request.recorder, display).tools, submit, _TURNS)

        return Answer(*self._models.perform(self._seat, make_task))


def _accepted(submission: Submission, request: Request, display: Display) -> Finding:
    quotes = display.checked_quotes(submission.quotes)
    if not quotes and submission.verdict is not Verdict.UNVERIFIABLE:
        raise Refused(f"{submission.verdict} needs at least one quote from the evidence")
    if not submission.note.strip():
        raise Refused("the note is empty; give the deciding fact")
    finding = replace(Finding(**dict(submission)), quotes=quotes, note=submission.note.strip())
    request.file.check(request.claim, finding, by_model=True)
    return finding
