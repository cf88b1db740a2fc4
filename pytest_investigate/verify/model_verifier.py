"""The verifier that asks a model."""

from functools import cache
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, WithJsonSchema, create_model

from pytest_investigate.core.errors import Refused
from pytest_investigate.core.finding import Finding
from pytest_investigate.core.prompts import prompt
from pytest_investigate.core.record import StoredWitness
from pytest_investigate.core.verdict import Verdict
from pytest_investigate.core.witness import Witness
from pytest_investigate.models.loop import Improvable, Models, Task, Tool
from pytest_investigate.models.seats import Seat
from pytest_investigate.repository.display import Display
from pytest_investigate.verify.briefing import brief
from pytest_investigate.verify.request import Answer, Request
from pytest_investigate.verify.tools import Toolbox
from pytest_investigate.verify.witnesses import LANGUAGES, Witnesses

_TURNS = 12
_Submitted = tuple[Finding, StoredWitness | None]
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


class _Witness(BaseModel):
    """Anything passes here, so that a bad witness cannot cost the verdict."""

    language: Annotated[str, WithJsonSchema({"type": "string", "enum": list(LANGUAGES)})] = ""
    script: str = ""
    path: str = ""
    old: str = ""
    new: str = ""


class _Witnessed(BaseModel):
    witness: _Witness | None = None


@cache
def _submission(*more: type[BaseModel] | None) -> type[Submission]:
    bases = (*filter(None, more), Submission)
    return create_model("Submission", __base__=bases, __doc__=Submission.__doc__)  # type: ignore[arg-type]


class ModelVerifier:
    """With no ``witnesses`` it asks for none."""

    def __init__(self, models: Models, seat: Seat, witnesses: Witnesses | None = None) -> None:
        self._models = models
        self._seat = seat
        self._witnesses = witnesses

    def __call__(self, request: Request) -> Answer:
        (finding, witness), by = self._models.perform(self._seat, lambda: self.task(request))
        return Answer(finding, by, witness)

    def task(self, request: Request) -> Task[_Submitted]:
        display = Display()
        wants_a_witness = self._witnesses is not None and self._witnesses.are_wanted(request)
        system = prompt(__package__, "prompts/verifier")
        if wants_a_witness:
            system += "\n" + prompt(__package__, "prompts/witness")
        arguments = _submission(request.file.verdict_fields, _Witnessed if wants_a_witness else None)
        submit = Tool(
            "submit_verdict", arguments, lambda given: self._admitted(_finding(given, request, display), request)
        )
        tools = Toolbox(request.recorder, display).tools
        return Task(system + request.file.instructions, brief(request, display), tools, submit, _TURNS)

    def _admitted(self, finding: Finding, request: Request) -> _Submitted:
        try:
            return finding, self._witnesses.admit(request, finding) if self._witnesses else None
        except Refused as refusal:
            advice = "Your verdict is recorded. Submit it once more, with a corrected witness or with none."
            raise Improvable(f"{refusal}\n{advice}", (finding, None)) from None


def _finding(submission: Submission, request: Request, display: Display) -> Finding:
    quotes = display.checked_quotes(submission.quotes, without_documents=request.file.without_documents)
    if not quotes and submission.verdict is not Verdict.UNVERIFIABLE:
        raise Refused(f"{submission.verdict} needs at least one quote from the evidence")
    if not submission.note.strip():
        raise Refused("the note is empty; give the deciding fact")
    fields: dict[str, Any] = dict(submission) | {"quotes": quotes, "note": submission.note.strip()}
    witness = fields.pop("witness", None)
    finding = Finding(**fields, witness=Witness(**dict(witness)) if witness and witness.script.strip() else None)
    request.file.check(request.claim, finding, by_model=True)
    return finding
