"""One conversation in which a model lists the statements of some passages, and judges them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel, Field, ValidationError, create_model, field_validator, model_validator
from pydantic_core import PydanticUseDefault

from pytest_investigate.core.claim import Claim, Verdict, is_universal
from pytest_investigate.core.errors import Fault, Refused
from pytest_investigate.core.finding import Finding
from pytest_investigate.core.footprint import Absent, Listing, Located, Ran, Search
from pytest_investigate.core.passage import Passage, Reading, Statement, find_words, overlap
from pytest_investigate.core.record import Record
from pytest_investigate.core.text import shorten, squeeze
from pytest_investigate.documents.citations import Place
from pytest_investigate.engine.briefing import named_code
from pytest_investigate.engine.files import OpenFile
from pytest_investigate.engine.tools import Toolbox
from pytest_investigate.engine.verifiers import (
    TURNS,
    Answer,
    Request,
    Submission,
    Witnessed,
    answer_of,
    checked_finding,
    extended,
    instructions,
    quoted,
)
from pytest_investigate.footprint.recorder import Recorder
from pytest_investigate.models.seats import Seat
from pytest_investigate.models.task import Improvable, Task, Tool
from pytest_investigate.sources.documents import list_context, statement_claim
from pytest_investigate.tree.display import Display, block
from pytest_investigate.tree.places import Excerpt

#: In characters. A passage is never split, since half an example means something else.
PASSAGE_LIMIT = 30_000
_CLAIM_LIMIT = 2_000
_NEGATION = re.compile(r"(?i)\b(?:not|cannot|without|unsupported)\b|n't\b")


class _Quoted(BaseModel):
    quote: str = Field("", description="The document's exact words.")
    claim: str = ""


class _Judged(Submission, _Quoted):
    """Anything passes here, so that one bad statement cannot cost the others."""

    verdict: str = Field("", json_schema_extra=Submission.model_json_schema()["properties"]["verdict"])
    note: str = ""
    correction: str | None = ""

    @model_validator(mode="before")
    @classmethod
    def _as_object(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"quote": str(value)}

    @field_validator("*", mode="wrap")
    @classmethod
    def _or_default(cls, value: Any, validate: Callable[[Any], Any]) -> Any:
        try:
            return validate(value)
        except ValidationError:
            raise PydanticUseDefault from None


def _arguments(statement: type[BaseModel]) -> type[BaseModel]:
    described = "List the statements with your verdicts. This ends the work."
    return create_model("Statements", __doc__=described, statements=(list[statement], ...))  # type: ignore[valid-type]


_PLAIN, _WITH_WITNESSES = _arguments(_Judged), _arguments(extended(_Judged, Witnessed))


@dataclass(eq=False)
class Attempt:
    """What one model was shown and has submitted. A fallback seat begins again with a new one."""

    recorder: Recorder
    #: The passages that it may draw statements from.
    passages: list[Passage]
    display: Display = field(default_factory=Display)
    statements: dict[Passage, dict[str, Statement]] = field(default_factory=dict)
    answers: dict[str, tuple[Request, Answer]] = field(default_factory=dict)
    #: The passages that it seems to have misquoted, each with the complaint.
    misquoted: dict[Passage, str] = field(default_factory=dict)
    #: The claims of its last submission that were sent back, and the quote and claim of each that was not.
    sent_back: list[str] = field(default_factory=list)
    taken: set[tuple[str, str]] = field(default_factory=set)


class Conversation:
    """After :meth:`run`, each passage is in ``readings`` or in ``faults``."""

    def __init__(self, opened: OpenFile, passages: Sequence[Passage]) -> None:
        self.opened = opened
        self.passages = [each for each in passages if len(each.text) <= PASSAGE_LIMIT]
        self.readings: dict[Passage, Reading] = {}
        self.faults = {each: _too_long(each) for each in passages if len(each.text) > PASSAGE_LIMIT}
        #: Why there was no submission at all.
        self.fault = ""
        self._again: dict[Claim, Record | None] = {}

    @property
    def is_due(self) -> bool:
        return bool(self.passages)

    def run(self, seat: Seat, again: dict[Claim, Record | None]) -> list[tuple[Claim, tuple[Request, Answer] | None]]:
        """``again`` are known statements to judge anew, with their old verdicts. They come back with the new ones.

        A statement that got no sound verdict comes with None. Raises a Fault if there was no submission at all.
        """
        self._again = again
        try:
            attempt, by = self.opened.root.models.perform(seat, self._new_task)
            self.check(attempt)
        except Fault as fault:
            self.fault = str(fault)
            self.faults |= dict.fromkeys(self.passages, str(fault))
            raise
        claims = list(again)
        for passage in dict.fromkeys([*self.passages, *attempt.statements, *attempt.misquoted]):
            statements = list(attempt.statements.get(passage, {}).values())
            claims += [self.claim(passage, each) for each in statements]
            if passage in attempt.misquoted:
                self.faults[passage] = attempt.misquoted[passage]
            else:
                self.readings[passage] = self.reading(passage, statements)
                self.keep(passage, self.readings[passage])
        answers = {key: (request, replace(answer, by=by)) for key, (request, answer) in attempt.answers.items()}
        return [(claim, answers.get(key)) for key, claim in {each.key: each for each in reversed(claims)}.items()]

    def claim(self, passage: Passage, statement: Statement) -> Claim:
        return statement_claim(passage, statement)

    def reading(self, passage: Passage, statements: Sequence[Statement]) -> Reading:
        section = next(each for each in self.opened.file.sections if passage in each.passages)
        return section.reading(passage, statements)

    def keep(self, passage: Passage, reading: Reading) -> None:
        self.opened.keep(passage.key, reading)

    def check(self, attempt: Attempt) -> None:
        """Raises a Fault for a reading that would drop verdicts in silence."""
        sections = (each for each in self.opened.file.sections if not set(each.passages).isdisjoint(self.passages))
        known = {key: reading for section in sections for key, reading in self.opened.readings(section).items()}
        count = sum(len(known[each.key].statements) for each in self.passages if each.key in known)
        if count and not attempt.statements:
            raise Fault(f"the model found no statement in unchanged passages that have {count:,}; those verdicts stay")

    def prompts(self) -> list[str]:
        return ["judging", "statement", "reader"]

    def tools(self, attempt: Attempt) -> list[Tool[str]]:
        return Toolbox(attempt.recorder, attempt.display).tools

    def homes(self, attempt: Attempt, quote: str) -> list[Passage]:
        """The passages that a statement with this quote may belong to."""
        return [passage for passage in attempt.passages if passage.find(quote)]

    def label(self, passage: Passage) -> str:
        return ""

    def evidence(self, attempt: Attempt) -> Iterator[str]:
        root = self.opened.root
        words = [*self.passages, *(claim.passage for claim in self._again if claim.passage)]
        text = "\n".join(dict.fromkeys(part for each in words for part in (*each.headings[-2:], each.lead, each.text)))
        return named_code(root.tree, text, self._known_code(), attempt.display)

    def _known_code(self) -> Iterator[Excerpt]:
        footprints = (record.footprint for record in self._again.values() if record)
        for dependency in dict.fromkeys(each for footprint in footprints for each in footprint):
            if isinstance(dependency, Located) and (found := self.opened.tracker.find(dependency)).source:
                yield Excerpt(found.source, found.lines)

    def _new_task(self) -> Task[Attempt]:
        root = self.opened.root
        attempt = Attempt(self.opened.new_recorder(), list(self.passages))
        with_witnesses = root.settings.witnesses != "never" and self.opened.file.takes_witnesses
        system = instructions(*self.prompts(), "witness" if with_witnesses else "")
        opening = "\n\n".join([*self._words(), *self.evidence(attempt)])
        arguments = _WITH_WITNESSES if with_witnesses else _PLAIN
        submit = Tool("submit_statements", arguments, lambda given: self._submitted(attempt, given.statements))
        return Task(system, opening, self.tools(attempt), submit, TURNS)

    def _words(self) -> Iterator[str]:
        shown: dict[Passage, str] = dict.fromkeys(self._context(), "context") | dict.fromkeys(self.passages, "passage")
        place = lead = ""
        lists = set()
        for passage in sorted(shown, key=lambda each: (each.path, each.line)):
            if (here := " > ".join([passage.path, *passage.headings])) != place:
                yield block("headings", place := here)
            if passage.lead not in ("", lead):
                yield block("context", passage.lead)
            yield block(shown[passage], passage.text, self.label(passage))
            if (which := (passage.path, passage.section, passage.lead)) not in lists:
                rest = list(list_context(self.opened.root.tree, passage, shown))
                lists.update([which] if rest else [])
                yield from rest
            lead = passage.lead or passage.text
        if self._again:
            listed = "\n\n".join(f"quote: {claim.words}\nclaim: {claim.text}" for claim in self._again)
            yield block("statements", listed, "to judge again; submit each with this very quote and claim")

    def _context(self) -> Iterator[Passage]:
        """The passages of the statements that are judged again, and the one before each, which "it" may refer to."""
        own = {*self.passages, *(claim.passage for claim in self._again if claim.passage)}
        yield from own
        for section in self.opened.file.sections:
            pairs = zip(section.passages, section.passages[1:], strict=False)
            yield from (before for before, passage in pairs if passage in own and len(before.text) < _CLAIM_LIMIT)

    def _submitted(self, attempt: Attempt, statements: Sequence[_Judged]) -> Attempt:
        complaints = []
        mended = [it for it in statements if it.claim in attempt.sent_back or (it.quote, it.claim) not in attempt.taken]
        if len(mended) >= len(attempt.sent_back):  # One that is merely left out would go unchecked.
            attempt.misquoted.clear()
            self._drop_replaced(attempt, {it.quote.strip() for it in mended})
        attempt.sent_back = []
        for given in statements:
            try:
                self._take(attempt, given)
                attempt.taken.add((given.quote, given.claim))
            except Refused as refusal:
                complaints.append(f"- {shorten(given.quote, 120)!r}: {refusal}")
                attempt.sent_back.append(given.claim)
        if complaints:
            advice = "The other statements are recorded. Correct these, and submit only these again:"
            raise Improvable("\n".join([advice, *complaints]), attempt)
        return attempt

    def _drop_replaced(self, attempt: Attempt, quotes: set[str]) -> None:
        """A statement that was sent back may return with its claim reworded, and is still one."""
        for passage, listed in attempt.statements.items():
            for each in list(listed.values()):
                if each.quote in quotes and self.claim(passage, each).key not in attempt.answers:
                    del listed[each.id]

    def _take(self, attempt: Attempt, given: _Judged) -> None:
        text = self.opened.root.clean(squeeze(given.claim))
        known = [each for each in self._again if squeeze(each.text) == text and overlap(each.words, given.quote)]
        for claim in known or self._drawn(attempt, given.quote.strip(), text):
            fields: dict[str, Any] = {k: v for k, v in given if k not in ("quote", "claim", "correction")}
            finding = checked_finding(fields, attempt.display, without_documents=True)
            earlier = attempt.answers.get(claim.key)
            if earlier and earlier[1].finding.verdict is Verdict.REFUTED and finding.verdict is not Verdict.REFUTED:
                continue  # It contradicts itself, and a refutation is the one that gets a second opinion.
            request = self.request(attempt, claim, finding)
            answer = answer_of(request, finding, attempt.display)
            is_whole = squeeze(claim.words) == squeeze(given.quote) or not known
            attempt.answers[claim.key] = request, replace(answer, correction=(is_whole and given.correction) or "")
            if answer.admission.is_correctable:
                raise Refused(
                    f"its verdict is recorded, but {answer.admission.problem}. Mend the witness, or give none"
                )

    def _drawn(self, attempt: Attempt, quote: str, text: str) -> list[Claim]:
        """The claim of a new statement; none if its words are only context."""
        homes = self.homes(attempt, quote)
        around = (part for each in self._context() for part in (each.text, each.lead, *each.headings))
        if not homes and (not attempt.passages or any(find_words(quote, part) for part in around)):
            return []
        words = set(re.findall(r"\w+", f"{quote} {text}"))

        def fit(passage: Passage) -> tuple[int, bool]:
            is_quoted = any(each.quote == quote for each in attempt.statements.get(passage, {}).values())
            return len(
                words.intersection(re.findall(r"\w+", " ".join([*passage.headings, passage.text])))
            ), not is_quoted

        passage = max(homes or attempt.passages, key=fit)
        if not (homes and 0 < len(text) <= _CLAIM_LIMIT):
            why = "the claim must be one sentence" if homes else "it is not in any one passage; copy it exactly"
            attempt.misquoted[passage] = f"the quote {shorten(quote, 120)!r} was refused: {why}"
            raise Refused(why)
        statement = passage.statement(quote, text)
        attempt.statements.setdefault(passage, {})[statement.id] = statement
        return [self.claim(passage, statement)]

    def request(self, attempt: Attempt, claim: Claim, finding: Finding) -> Request:
        """A statement's own footprint: what it quotes and, if it speaks of what is not there, the searches."""
        root, display = self.opened.root, attempt.display
        request = Request(self.opened, claim, self.opened.new_recorder())
        for excerpt in quoted(root.tree, display, finding.quotes):
            request.evidence.excerpts[Place(excerpt.source.path, excerpt.lines)] = excerpt
        commands = {command for quote in finding.quotes for command in display.commands(quote)}
        rests_on_absence = (
            finding.verdict is not Verdict.CONFIRMED
            or is_universal(claim.text)
            or _NEGATION.search(claim.text)
            or not all(display.places(quote) or display.commands(quote) for quote in finding.quotes)
        )
        for each in attempt.recorder.noted:
            is_quoted = isinstance(each, Ran) and each.command in commands
            if is_quoted or (rests_on_absence and isinstance(each, Search | Listing | Absent | Ran)):
                request.recorder.note(each)
        request.begin()
        return request


def _too_long(passage: Passage) -> str:
    return (
        f"the passage at {passage.path}:{passage.line} has {len(passage.text):,} characters, and one may "
        f"have {PASSAGE_LIMIT:,}; split it, or put an `investigate:ignore` comment above it"
    )
