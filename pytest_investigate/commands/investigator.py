"""The second step of ``ask``: a model gathers evidence, and code checks every citation that it offers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field

from pytest_investigate.commands.common import say
from pytest_investigate.core.claim import Level
from pytest_investigate.core.errors import Fault, Refused
from pytest_investigate.core.files import prompt
from pytest_investigate.core.finding import Attribution
from pytest_investigate.core.probe import Output, Probe, reproduces
from pytest_investigate.core.text import shorten, squeeze
from pytest_investigate.documents.citations import parse_citation, self_check
from pytest_investigate.documents.inline import code_spans
from pytest_investigate.engine.root import Root
from pytest_investigate.engine.tools import Toolbox, listing
from pytest_investigate.footprint.recorder import Recorder
from pytest_investigate.models.seats import Seat
from pytest_investigate.models.task import Task, Tool
from pytest_investigate.probes.failures import denial
from pytest_investigate.tree.display import Display, block
from pytest_investigate.tree.places import resolve

_TURNS = 40


@dataclass(frozen=True)
class Brief:
    """A question that is fit to be asked."""

    question: str
    out: Path
    context: dict[str, str]
    access: str
    fixtures: Path | None
    investigator: Seat
    verifier: Seat


def _level(value: Any) -> Any:
    return (Level.parse(value) if isinstance(value, str) else None) or value


class OfferedClaim(BaseModel):
    claim: Annotated[str, Field(pattern=r"\S", max_length=2000)]
    level: Annotated[Level, BeforeValidator(_level)]
    citation: Annotated[str, Field(max_length=5000)]
    load_bearing: bool


class Offer(BaseModel):
    """Give your answer and the claims that it rests on. This ends the work."""

    answer: Annotated[str, Field(pattern=r"\S")]
    claims: Annotated[list[OfferedClaim], Field(min_length=1, max_length=200)]
    not_checked: Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)] = []


@dataclass(frozen=True)
class CheckedClaim:
    """A claim whose places resolve and whose probes were run."""

    text: str
    level: Level
    load_bearing: bool
    places: list[str]
    probes: list[tuple[Probe, Output]]


@dataclass(frozen=True)
class Conclusion:
    text: str
    claims: list[CheckedClaim]
    not_checked: list[str]


def investigate(root: Root, brief: Brief) -> tuple[Conclusion, Attribution]:
    parts = [block("context", text, name) for name, text in brief.context.items()]
    if brief.access:
        parts.append(block("guidance", brief.access, "on how to reach the evidence"))
    parts += [block("files", listing(root.tree.files)), block("question", brief.question)]

    def make_task() -> Task[Conclusion]:
        recorder = Recorder(root.tree, root.prober)
        toolbox = Toolbox(recorder, Display())
        submit = Tool("submit_claims", Offer, lambda offer: _accepted(recorder, offer, toolbox.ran))
        system = prompt(__package__, "prompts/investigator")
        return Task(system, "\n\n".join(parts), _narrated(toolbox.tools), submit, _TURNS)

    return root.models.perform(brief.investigator, make_task)


def _narrated(tools: Sequence[Tool[str]]) -> list[Tool[str]]:
    """The same tools, each saying what it is asked to do."""

    def run(tool: Tool[str], arguments: Any) -> str:
        say(f"      {tool.name} {shorten(' '.join(str(value) for _, value in arguments if value), 90)}")
        return tool.run(arguments)

    return [replace(tool, run=partial(run, tool)) for tool in tools]


def _accepted(recorder: Recorder, offer: Offer, ran: dict[str, Output]) -> Conclusion:
    claims, objections = [], []
    for number, offered in enumerate(offer.claims, 1):
        try:
            claims.append(_checked(recorder, offered, ran))
        except (Refused, Fault) as objection:
            objections.append(f"claim {number}: {objection}")
    if objections:
        raise Refused("; ".join(objections) + ". Correct these, and submit all the claims again")
    return Conclusion(offer.answer.strip(), claims, [each for each in offer.not_checked if each.strip()])


def _checked(recorder: Recorder, offered: OfferedClaim, ran: dict[str, Output]) -> CheckedClaim:
    citation = parse_citation(offered.citation, Level.RUNTIME_TESTED)
    probes = [probe for probe in citation.probes if offered.level is Level.RUNTIME_TESTED or not probe.is_test]
    if probes and offered.level is not Level.RUNTIME_TESTED:
        raise Refused("it cites a probe, so its level must be runtime-tested")
    places = list(citation.places)
    if offered.level is Level.RUNTIME_TESTED and not probes:  # A command alone: its output is filled in.
        probes = [Probe(span.text) for span in code_spans(offered.citation) if span.text in ran]
        places = [place for place in places if place.lines]
        if not probes:
            raise Refused("a runtime-tested claim cites a probe that you ran, as `command` → `output`")
    cited = []
    for place in places:
        if excerpt := resolve(recorder.tree, place, ""):
            cited.append(f"{excerpt.source.path}::{place.symbol}" if place.symbol else str(excerpt))
    if not cited and not probes:
        raise Refused(f"the citation {shorten(offered.citation, 80)!r} names no file of the repository")
    if own := self_check(offered.claim, offered.level):
        _output(recorder, own, ran)
    text = offered.claim.strip() if "`" in offered.claim else squeeze(offered.claim)
    probe_runs = [(probe, _output(recorder, probe, ran)) for probe in probes]
    return CheckedClaim(text, offered.level, offered.load_bearing, list(dict.fromkeys(cited)), probe_runs)


def _output(recorder: Recorder, probe: Probe, ran: dict[str, Output]) -> Output:
    name = f"the probe `{shorten(probe.command, 120)}`"
    if probe.is_test:  # Its timings vary, so the probe tool cannot have run it.
        if (output := recorder.prober.run_test(probe.command)).exit_code:
            raise Refused(f"{name} fails")
        return output
    if probe.command not in ran:
        raise Refused(f"{name} was never run; run exactly that command with the probe tool first")
    output = ran[probe.command]
    if output.denied:
        raise Refused(f"{name} {denial(output.denied)}")
    if probe.expected is not None and not reproduces(probe.command, probe.expected, output):
        raise Refused(f"{name} did not print that; it printed {shorten(output, 200)!r}")
    return output
