"""The verifier that asks a model. It enters through the same hook as anybody else's."""

from functools import cache
from importlib.resources import files
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, WithJsonSchema

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.errors import Refused
from pytest_investigate.core.finding import Finding
from pytest_investigate.core.hookspecs import hookimpl
from pytest_investigate.core.verdict import Verdict
from pytest_investigate.models.loop import Task, Tool
from pytest_investigate.repository.display import Display
from pytest_investigate.verify.briefing import brief
from pytest_investigate.verify.hooks import Case, ModelFinding, check_experiment_ids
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


class Adjudication(Submission):
    """Give your verdict on the claim. This ends the work."""

    confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    supporting: list[str] = Field([], description="Experiment ids.")
    counter: list[str] = Field([], description="Experiment ids.")
    undermines: bool | None = None


@cache
def _prompt(*names: str) -> str:
    return "".join((files(__package__) / "prompts" / f"{name}.md").read_text("utf-8") for name in names)


class ModelVerifier:
    @hookimpl(trylast=True)
    def pytest_investigate_verify(self, claim: Claim, workspace: Case) -> Finding | None:
        dossier, evidence, recorder = Case.unpack(workspace)
        if dossier.seat is None:
            return None

        def make_task() -> Task[Submission]:
            display = Display()
            submit = Tool(
                "submit_verdict",
                Adjudication if claim.inquiry else Submission,
                lambda submission: _accepted(submission, claim, display),
            )
            system = _prompt("verifier", "adjudicator") if claim.inquiry else _prompt("verifier")
            opening = brief(dossier, claim, evidence, display)
            return Task(system, opening, Toolbox(recorder, display).tools, submit, _TURNS)

        submission, by = dossier.project.models.perform(dossier.seat, make_task)
        return ModelFinding(**dict(submission), provider=by.provider, model=by.model, by=by)


def _accepted(submission: Submission, claim: Claim, display: Display) -> Submission:
    quotes = display.checked_quotes(submission.quotes)
    if not quotes and submission.verdict is not Verdict.UNVERIFIABLE:
        raise Refused(f"{submission.verdict} needs at least one quote from the evidence")
    if not submission.note.strip():
        raise Refused("the note is empty; give the deciding fact")
    if isinstance(submission, Adjudication) and claim.inquiry:
        check_experiment_ids(claim, [*submission.supporting, *submission.counter])
        if claim.inquiry.hypothesis.role == "artifact_check" and submission.undermines is None:
            raise Refused("say in `undermines` whether this casts doubt on the main claim")
    return submission.model_copy(update={"quotes": quotes, "note": submission.note.strip()})
