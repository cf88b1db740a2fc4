"""Those who judge one claim: the built-in checks, a hook, a model, and a second opinion."""

import inspect
import traceback
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import cache, cached_property
from typing import Annotated, Any

import pluggy
from pydantic import BaseModel, Field, WithJsonSchema, create_model

from pytest_investigate.core.claim import Claim, Level, Verdict
from pytest_investigate.core.errors import Fault, InvestigateError, Refused
from pytest_investigate.core.files import prompt
from pytest_investigate.core.finding import BUILTIN, Attribution, Finding, Witness
from pytest_investigate.core.footprint import Code, Dependency, Located
from pytest_investigate.core.passage import Passage, rewrapped
from pytest_investigate.core.paths import is_document
from pytest_investigate.core.record import Record
from pytest_investigate.core.text import shorten, squeeze
from pytest_investigate.documents.reading import read_document
from pytest_investigate.engine.briefing import SourceContext
from pytest_investigate.engine.citations import Evidence
from pytest_investigate.engine.files import OpenFile
from pytest_investigate.engine.tools import Toolbox
from pytest_investigate.engine.witnesses import LANGUAGES, Admission, admit
from pytest_investigate.footprint.fingerprints import is_prose
from pytest_investigate.footprint.recorder import Recorder, Workspace
from pytest_investigate.models.seats import Seat
from pytest_investigate.models.task import Improvable, Task, Tool
from pytest_investigate.probes.cited import ProbeRun
from pytest_investigate.syntax.hashing import hashes
from pytest_investigate.syntax.source import Source
from pytest_investigate.tree.display import Display, block
from pytest_investigate.tree.places import Excerpt
from pytest_investigate.tree.tree import Tree

TURNS = 12
_HOOK = "pytest_investigate_verify"
_VERDICTS = [verdict.value for verdict in Verdict if verdict is not Verdict.NOT_CHECKED]


@dataclass(eq=False)
class Request:
    opened: OpenFile
    claim: Claim
    recorder: Recorder
    evidence: Evidence = field(default_factory=Evidence)
    probe_runs: Sequence[ProbeRun] = ()

    @cached_property
    def context(self) -> SourceContext:
        """Not gathered for the built-in checks, which leave no footprint."""
        return SourceContext(self.claim, self.evidence.excerpts, self.recorder)

    @property
    def wants_a_witness(self) -> bool:
        return self.opened.root.settings.witnesses != "never" and self.opened.file.takes_witnesses

    def begin(self) -> None:
        """Start the footprint with what every verdict on this claim rests on."""
        self._rest_on(self.evidence.excerpts.values())
        self._rest_on(run.dependency for run in self.probe_runs)
        self._rest_on(self.opened.file.rests_on(self.claim, self.recorder.tree, None))

    def footprint(self, finding: Finding, declarations: Sequence[Excerpt] = ()) -> tuple[Dependency, ...]:
        self.recorder.relied_on(finding)
        self._rest_on(self.opened.file.rests_on(self.claim, self.recorder.tree, finding))
        return self.recorder.footprint(self.claim, declarations)

    def admit(self, finding: Finding, declarations: Sequence[Excerpt]) -> Admission:
        cited = self.evidence.excerpts.values()
        # A witness keeps a documented claim only while its cited words stay, so it must cite some.
        is_keepable = self.claim.level is not Level.DOCUMENTED or (
            cited and all(each.lines and is_prose(each.source, each.lines) for each in cited)
        )
        is_of_use = finding.verdict is not Verdict.UNVERIFIABLE and is_keepable
        if not (finding.witness and is_of_use and self.wants_a_witness):
            return Admission()
        return admit(self.opened.root, finding.witness, self.footprint(finding, declarations))

    def _rest_on(self, found: Iterable[Excerpt | Dependency]) -> None:
        for each in found:
            if isinstance(each, Excerpt):
                self.recorder.saw(each)
            else:
                self.recorder.note(each)


@dataclass(frozen=True)
class Answer:
    """A finding that code has checked. One that is NOT CHECKED declines the claim for every hook and model."""

    finding: Finding
    by: Attribution = field(default_factory=lambda: Attribution("", ""))
    admission: Admission = field(default_factory=Admission)
    #: The quoted lines, if the verdict rests on declarations alone.
    declarations: tuple[Excerpt, ...] = ()
    seconded_by: Attribution | None = None
    #: Words to put in the place of a refuted statement's.
    correction: str = ""


def check_probes(probe_runs: Sequence[ProbeRun], *, self_checking: bool) -> Finding | None:
    if failed := next((run for run in probe_runs if run.reproduced is False), None):
        printed = shorten(failed.output, 200)
        if failed.probe.is_test:
            note = f"The test fails: {printed}"
        else:
            expected = shorten(failed.expected or "", 200)
            note = f"The probe does not reproduce: it prints {_quoted(printed)}, not {_quoted(expected)}."
        return _builtin_finding(Verdict.REFUTED, note, failed.output[:1000].strip())
    if not any(run.reproduced for run in probe_runs):
        return None
    if self_checking:
        return _builtin_finding(Verdict.CONFIRMED, "The probe reproduces, and the claim says nothing else.")
    return _builtin_finding(Verdict.CONFIRMED_IN_PART, "The probe reproduces. Nobody judged the claim's wording.")


def _quoted(output: str) -> str:
    return f'"{output}"' if output else "nothing"


def _builtin_finding(verdict: Verdict, note: str, quote: str = "") -> Finding:
    return Finding(verdict, note, provider=BUILTIN, model="probe", quotes=[quote] if quote else [])


def ask_hook(hook: pluggy.HookCaller, request: Request) -> Answer | None:
    """None if every implementation passes the claim on. Raises a Fault for whatever is not a sound answer."""
    try:
        returned = hook(claim=request.claim, workspace=Workspace(request.recorder))
    except (Fault, KeyboardInterrupt):
        raise
    except InvestigateError as error:
        raise Fault(f"{_HOOK} failed: {error}") from None
    except BaseException as error:  # pytest.skip() and sys.exit() too: neither is a verdict.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{frame.filename.rpartition('/')[2]}:{frame.lineno}"
        raise Fault(f"{_HOOK} raised {type(error).__name__} at {where}: {error}") from None
    if returned is None:
        return None
    try:
        finding = _checked(returned)
        request.opened.file.check(request.claim, finding, by_model=False)
        declarations = tuple(_declared_by_a_hook(request, finding)) if finding.declared else ()
    except Refused as refusal:
        raise Fault(f"the finding of {_HOOK} was refused: {refusal}") from None
    for each in hook.get_hookimpls():  # A hook's verdict rests on the hook too.
        if code := getattr(inspect.unwrap(each.function), "__code__", None):
            request.recorder.saw_function(code.co_filename, code.co_firstlineno)
    by = Attribution(finding.provider, finding.model)
    return Answer(finding, by, request.admit(finding, declarations), declarations)


def _declared_by_a_hook(request: Request, finding: Finding) -> Iterator[Excerpt]:
    display = Display()
    paths = {each.path for each in request.footprint(finding) if isinstance(each, Located)}
    for source in filter(None, map(request.recorder.tree.source, paths)):
        display.rows(source.path, enumerate(source.lines, 1))
    for quote in finding.quotes:
        if not (excerpts := quoted(request.recorder.tree, display, [quote])):
            raise Refused(f"it is `declared`, and no file that was cited or read has {shorten(quote, 120)!r}")
        yield from [each for each in excerpts if request.recorder.has_seen(each)] or excerpts


def hook_file(record: Record | None) -> str | None:
    """The file of the repository whose hook gave a verdict, if one did."""
    footprint = record.footprint if record else ()
    return next((each.path for each in footprint if isinstance(each, Code) and each.name.endswith(_HOOK)), None)


def _checked(finding: object) -> Finding:
    if not isinstance(finding, Finding):
        raise Refused(f"return a Finding or None, not {shorten(repr(finding), 80)}")
    verdict = Verdict.parse(finding.verdict) if isinstance(finding.verdict, str) else None
    if verdict is None:
        raise Refused(f"unknown verdict {finding.verdict!r}; use one of: {', '.join(Verdict)}")
    if not all(isinstance(name, str) and name.strip() for name in (finding.provider, finding.model)):
        raise Refused("it has no attribution; give `provider` and `model`")
    if finding.provider == BUILTIN:
        raise Refused(f"the provider `{BUILTIN}` is reserved for the built-in checks")
    if not isinstance(finding.note, str) or not isinstance(finding.undermines, bool | None):
        raise Refused("`note` must be a string, and `undermines` True, False or None")
    for name in ("quotes", "supporting", "counter"):
        values = getattr(finding, name)
        if (
            isinstance(values, str)
            or not isinstance(values, Sequence)
            or not all(isinstance(each, str) for each in values)
        ):
            raise Refused(f"`{name}` must be a list of strings")
    witness = finding.witness
    if witness is not None and not (
        isinstance(witness, Witness) and all(isinstance(each, str) for each in astuple(witness))
    ):
        raise Refused("`witness` must be a Witness of five strings")
    confidence = finding.confidence
    if confidence is not None and not (isinstance(confidence, int | float) and 0 <= confidence <= 1):
        raise Refused(f"`confidence` must be from 0 to 1, not {confidence!r}")
    return replace(finding, verdict=verdict)


class _Witness(BaseModel):
    language: Annotated[str, WithJsonSchema({"type": "string", "enum": list(LANGUAGES)})] = ""
    script: str = ""
    path: str = ""
    old: str = ""
    new: str = ""


class Witnessed(BaseModel):
    """Anything passes here, so that a bad witness cannot cost the verdict."""

    witness: _Witness | None = None


class Submission(BaseModel):
    """Give your verdict on the claim. This ends the work."""

    verdict: Annotated[str, WithJsonSchema({"type": "string", "enum": _VERDICTS})]
    note: str
    quotes: list[str] = Field([], description="Exact passages of the evidence.")
    declared: bool | None = False


@cache
def extended(base: type[BaseModel], *more: type[BaseModel] | None) -> type[BaseModel]:
    return create_model(base.__name__, __base__=(*filter(None, more), base), __doc__=base.__doc__)


def instructions(*names: str) -> str:
    return "\n".join(prompt(__package__, f"prompts/{name}") for name in names if name)


def ask_model(seat: Seat, request: Request, *, with_witness: bool = True) -> Answer:
    """In a fresh context."""
    file, with_witness = request.opened.file, with_witness and request.wants_a_witness
    kind = "statement" if file.is_document else "claim"
    system = instructions("judging", kind, "verdict", "witness" if with_witness else "") + file.instructions
    arguments = extended(Submission, file.verdict_fields, Witnessed if with_witness else None)

    def new_task() -> Task[Answer]:
        display = Display()

        def submitted(given: Submission) -> Answer:
            finding = checked_finding(dict(given), display, without_documents=file.is_document)
            file.check(request.claim, finding, by_model=True)
            answer = answer_of(request, finding, display)
            if answer.admission.is_correctable:
                advice = "Your verdict is recorded. Submit it once more, with a corrected witness or with none."
                raise Improvable(f"{answer.admission.problem}\n{advice}", answer)
            return answer

        submit = Tool("submit_verdict", arguments, submitted)
        return Task(system, _first_message(request, display), Toolbox(request.recorder, display).tools, submit, TURNS)

    answer, by = request.opened.root.models.perform(seat, new_task)
    return replace(answer, by=by)


def checked_finding(fields: dict[str, Any], display: Display, *, without_documents: bool) -> Finding:
    """Of the fields that a model submitted. Raises Refused with what it should correct."""
    verdict = Verdict.parse(fields["verdict"])  # Strict modes may still change the letter case of an enum.
    if verdict is None or verdict is Verdict.NOT_CHECKED:
        raise Refused(f"verdict: unknown verdict {fields['verdict']!r}; use one of: {', '.join(_VERDICTS)}")
    quotes = display.checked_quotes(fields["quotes"], without_documents=without_documents)
    if not quotes and verdict is not Verdict.UNVERIFIABLE:
        raise Refused(f"{verdict} needs at least one quote from the evidence")
    if not (note := fields["note"].strip()):
        raise Refused("the note is empty; give the deciding fact")
    given = fields.get("witness")
    witness = Witness(**dict(given)) if given and given.script.strip() else None
    fields.update(verdict=verdict, quotes=quotes, note=note, witness=witness)
    return Finding(**fields)


def answer_of(request: Request, finding: Finding, display: Display) -> Answer:
    """A verdict rests on declarations alone only if every quote is in one."""
    is_declared = finding.declared and all(map(display.places, finding.quotes))
    declarations = tuple(quoted(request.recorder.tree, display, finding.quotes)) if is_declared else ()
    return Answer(finding, admission=request.admit(finding, declarations), declarations=declarations)


def quoted(tree: Tree, display: Display, quotes: Sequence[str]) -> list[Excerpt]:
    places = dict.fromkeys(place for quote in quotes for place in display.places(quote))
    found = ((tree.source(path), lines) for path, lines in places)
    # A line that a diff removed from the end of a file is placed after its last.
    return [Excerpt(it, (min(a, len(it.lines)), min(b, len(it.lines)))) for it, (a, b) in found if it and it.lines]


def second_opinion(seat: Seat, request: Request, first: Answer) -> Answer:
    """From a verifier that has not seen the first one's verdict. The result rests on what either saw."""
    verdict = first.finding.verdict
    try:
        second = ask_model(seat, request, with_witness=False)
    except Fault as fault:
        raise type(fault)(f"the second opinion on a {verdict} verdict failed: {fault}") from None
    request.recorder.relied_on(second.finding)
    if second.finding.verdict is verdict:
        declarations = first.declarations + second.declarations if first.declarations and second.declarations else ()
        return replace(first, seconded_by=second.by, declarations=declarations)
    notes = (f"{each.by} says {each.finding.verdict}: {each.finding.note}" for each in (first, second))
    finding = replace(
        first.finding,
        verdict=Verdict.UNVERIFIABLE,
        note="Two verifiers disagree. " + " ".join(notes),
        quotes=list(dict.fromkeys([*first.finding.quotes, *second.finding.quotes])),
        confidence=None,
    )
    return Answer(finding, first.by, seconded_by=second.by)


def confirmed_correction(request: Request, answer: Answer) -> str:
    """A refuted statement's correction, if a verifier that sees neither the old words nor the verdict confirms it."""
    opened, claim, passage = request.opened, request.claim, request.claim.passage
    correction = opened.root.clean(answer.correction.strip())
    is_wanted = answer.finding.verdict is Verdict.REFUTED and squeeze(correction) not in ("", squeeze(claim.words))
    if not (is_wanted and passage and opened.seat and claim.words in passage.text):
        return ""
    edited = replace(passage, text=passage.text.replace(claim.words, rewrapped(claim.words, correction), 1))
    if not _changes_only_words(opened.root.tree, passage, edited):
        return ""
    recorder = opened.new_recorder()
    corrected = replace(claim, text=squeeze(correction), words=correction, passage=edited)
    try:
        verdict = ask_model(opened.seat, Request(opened, corrected, recorder, request.evidence), with_witness=False)
    except Fault:
        if opened.root.options.corrections:
            raise
        return ""  # The refutation stands, and fails the run, without one.
    return correction if verdict.finding.verdict is Verdict.CONFIRMED else ""


def _changes_only_words(tree: Tree, old: Passage, new: Passage) -> bool:
    """New words must not end a docstring and go on as code, nor begin a section or hide what follows."""

    def structure(text: str) -> object:
        if is_document(old.path):
            sections = read_document(old.path, text).sections
            return [(each.title, sum(it.is_code for it in each.passages)) for each in sections]
        outline = Source(old.path, text).outline
        return outline and hashes(outline, outline.top, "whole", "code+types")[0]

    text = tree.text(old.path) or old.text
    adds_markup = any(new.text.count(mark) > old.text.count(mark) for mark in ("investigate:", "<!--", "\n\n"))
    is_plain = all(char in "\n\t" or char.isprintable() or char in old.text for char in new.text)
    return is_plain and not adds_markup and structure(text) == structure(text.replace(old.text, new.text))


def _first_message(request: Request, display: Display) -> str:
    """It holds enough that most claims take one request."""
    claim = request.claim
    parts = [block("claim", claim.text), *request.opened.file.brief(claim, request.recorder.tree, display)]
    if claim.access:
        parts.append(block("guidance", claim.access, "from the author, on how to reach the evidence"))
    parts += [
        f"The code that stood at {place} was changed or removed. What is there now may be unrelated to the claim."
        for place in request.evidence.lost
    ]
    parts += request.context.blocks(display, [run.output for run in request.probe_runs])
    parts += [_probe_run(run, display) for run in request.probe_runs]
    return "\n\n".join(parts)


def _probe_run(run: ProbeRun, display: Display) -> str:
    finding = {True: "It reproduces", False: "It does NOT reproduce", None: "Compare it yourself with"}
    expected = f" the recorded output: {shorten(run.expected, 500)}" if run.expected else " what the citation records."
    output = block("output", display.output(run.probe.command, run.output))
    return f"The cited probe, run just now: {run.probe.command}\n{output}\n{finding[run.reproduced]}{expected}"
