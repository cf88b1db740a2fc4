"""A review: the suspects of a change are judged against its diff, and it fails for what that change made false."""

import heapq
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import pluggy
from pydantic import BaseModel, Field

from pytest_investigate.core.claim import Claim, Verdict
from pytest_investigate.core.errors import Refused
from pytest_investigate.core.finding import Finding
from pytest_investigate.core.footprint import Absent, Located
from pytest_investigate.core.passage import Passage, Reading, Statement, overlap
from pytest_investigate.core.paths import CACHE_FOLDER, Patterns, is_document
from pytest_investigate.core.record import Record
from pytest_investigate.core.result import Coverage, ItemResult, Obstacle, Result, RunError, Suspect
from pytest_investigate.core.settings import SETTINGS_FILE
from pytest_investigate.core.text import cut, digest, plural, shorten, squeeze
from pytest_investigate.engine.conversation import PASSAGE_LIMIT, Attempt, Conversation
from pytest_investigate.engine.files import OpenFile
from pytest_investigate.engine.items import Forecast, Item, outcome_of
from pytest_investigate.engine.judge import Case, Judge
from pytest_investigate.engine.pool import Pool
from pytest_investigate.engine.root import Root
from pytest_investigate.engine.sections import batches
from pytest_investigate.engine.verifiers import Request, ask_model, quoted
from pytest_investigate.models.task import Tool
from pytest_investigate.sources.documents import DocumentFile, statement_claim, unread_claim
from pytest_investigate.suspects.diff import Diff, Hunk, diff_since
from pytest_investigate.suspects.finder import Candidate, SuspectFinder, passages_of
from pytest_investigate.suspects.ranking import Term, terms, words
from pytest_investigate.tree.display import block

if TYPE_CHECKING:
    from pytest_investigate.engine.session import Session

NAME = "review"
#: In characters, for one conversation.
_DIFF_SIZE, _PASSAGES_SIZE = 24_000, 32_000
_FOUND_BY_A_SEARCH = 8


class _ReviewFile(DocumentFile):
    """It has no text and no lock of its own. Its statements are only ever cached."""

    takes_witnesses = False


@dataclass
class _Batch:
    """One conversation: some of the diff, and the passages to be read against it."""

    hunks: Sequence[Hunk]
    passages: list[Passage] = field(default_factory=list)


class ReviewItem(Item):
    def __init__(self, session: "Session", root: Root) -> None:
        folder = session.name_of(root.path)
        super().__init__(NAME if folder == "." else f"{folder}/{NAME}", "")
        self._session = session
        self._root = root
        file = _ReviewFile(root.path / NAME, root.path / CACHE_FOLDER / NAME)
        self.opened: OpenFile = OpenFile(root, file, self.file)

    @cached_property
    def diff(self) -> Diff:
        root = self._root
        assert root.base
        return diff_since(root.base.tree, root.base.commit, root.tree, staged=root.options.staged)

    @cached_property
    def finder(self) -> SuspectFinder:
        session, root = self._session, self._root
        excluded = Patterns(root.settings.exclude, root.path / SETTINGS_FILE)
        asked = (it for it in self.diff.files if any(map((root.path / it).is_relative_to, session.scope)))
        own = (path for path in asked if session.root_of((root.path / path).parent) == root.path)
        sources = [path for path in own if not (is_document(path) or excluded.match(path))]
        return SuspectFinder(self.diff, list(session.references[root].paths), sources)

    @cached_property
    def suspects(self) -> list[Candidate]:
        return self.finder.suspects(self._root.settings.review.suspects)

    @cached_property
    def edited(self) -> set[Passage]:
        return {each.passage for each in self.suspects if each.kind == "edited"}

    @cached_property
    def _too_long(self) -> list[Candidate]:
        """A review samples, so a passage that no model can read fails only the change that wrote it."""
        return [each for each in self.suspects if each.kind != "edited" and len(each.passage.text) > PASSAGE_LIMIT]

    def key(self, passage: Passage) -> str:
        """In the cache. An edited passage is read for all that it states, so that reading is another."""
        return digest(passage.path, passage.key, passage.context, str(passage in self.edited))

    @cached_property
    def _cached(self) -> dict[Passage, Reading]:
        """What an earlier review of this work found in each passage, suspect or not."""
        hunks, found = {each.id for each in self.diff.hunks}, {}
        for passage in () if self._root.options.refresh else self.finder.everything:
            readings = self._root.cache.readings(self.opened.file.lock_path, self.key(passage))
            if relevant := [each for each in readings if passage in self.edited or hunks.intersection(each.hunks)]:
                found[passage] = relevant[-1]
        return found

    @cached_property
    def _batches(self) -> list[_Batch]:
        """Each part of the diff, with the suspects that it bears on and that were not read against it before."""
        suspects = [each for each in self.suspects if not self._is_read_by_its_section(each.passage)]
        suspects = [each for each in suspects if each not in self._too_long]
        parts = [_Batch(hunks) for hunks in batches(self.diff.hunks, _DIFF_SIZE)]
        wanted = [terms(part.hunks) for part in parts]
        for candidate in (each for each in suspects if each.kind != "edited"):
            passage = candidate.passage
            seen = set(self._cached[passage].hunks) if passage in self._cached else set()
            scores = [self.finder.ranking.match(passage, each)[0] for each in wanted]
            for part, score in zip(parts, scores, strict=True):
                is_own = any(hunk.path == passage.path for hunk in part.hunks)
                unseen = [hunk for hunk in part.hunks if hunk.id not in seen]
                if unseen and (is_own or score >= max(scores) / 2) and (not seen or self._bears_on(unseen, candidate)):
                    part.passages.append(passage)
        found = []
        for part in parts:
            is_new = not all(self._root.cache.has_mark(NAME, each.id) for each in part.hunks)
            if part.passages or (self.finder.passages and (is_new or self._root.options.refresh)):
                found += [_Batch(part.hunks, each) for each in list(batches(part.passages, _PASSAGES_SIZE)) or [[]]]
        unread = [each.passage for each in suspects if each.kind == "edited" and each.passage not in self._cached]
        for index, passages in enumerate(batches(sorted(unread, key=lambda each: (each.path, each.line)))):
            if index == 0 and found:
                found[0].passages += passages
            else:
                found.append(
                    _Batch([it for it in self.diff.hunks if it.path in {each.path for each in passages}][:5], passages)
                )
        return found

    def _bears_on(self, hunks: Sequence[Hunk], candidate: Candidate) -> bool:
        """Whether these alone would have made it a suspect."""
        passage, wanted = candidate.passage, terms(hunks)
        return any(each.path == passage.path for each in hunks) or self.finder.ranking.match(passage, wanted)[0] > 0

    def _is_read_by_its_section(self, passage: Passage) -> bool:
        """In a document that `documents` lists, an unread passage is about to be read whole."""
        opened = self._session.files.get(self._session.name_of(self._root.path / passage.path))
        sections = [each for each in opened.listed_sections if passage in each.passages] if opened else []
        return bool(opened and sections and passage.key not in opened.readings(sections[0]))

    def forecast(self) -> Forecast | None:
        if not self._batches:
            return None
        passages = [passage for each in self._batches for passage in each.passages]
        diff = sum(len(hunk.text) for each in self._batches for hunk in each.hunks)
        return Forecast(len(set(passages)), sum(len(each.text) for each in passages), diff, len(self._batches))

    def is_quick(self) -> bool:
        return not self.opened.seat

    def run(self, pool: Pool) -> ItemResult:
        if not self.opened.seat:
            return self._result([], None)
        judge = _ReviewJudge(self, self._session.hooks.pytest_investigate_verify)
        conversations = [_ReviewConversation(self, each) for each in self._batches or [_Batch([])]]
        known = [_claim(passage, each) for passage, reading in self._cached.items() for each in reading.statements]
        claims = [known, *([] for _ in conversations[1:])]
        jobs = [partial(judge.decide, own, pool, each) for own, each in zip(claims, conversations, strict=True)]
        decided = sorted((each for own in pool.share(jobs) for each in own), key=_severity)
        results = {each.id: judge.with_its_changed_lines(each) for each in decided}
        # The cache has only a statement's latest verdict. Where that may be the milder, the passage is read again.
        in_doubt = {each.key for each in decided if each.verdict is not results[each.id].verdict}
        in_doubt |= {each.key for each in known} & {each.key for each in decided if each.fault}
        readings, errors = dict(self._cached), []
        unread = {passage for conversation in conversations for passage in conversation.unsettled(in_doubt)}
        for conversation in conversations:
            for passage, reading in conversation.readings.items():
                readings[passage] = _joined([*filter(None, [readings.get(passage)]), reading])
                if passage not in unread:
                    self.opened.keep(self.key(passage), readings[passage])
            for passage, why in conversation.faults.items():
                claim = replace(unread_claim(passage), name=f"{passage.path}::{passage.key}", beside=passage.path)
                results[claim.name] = judge.pass_over(claim, f"The passage could not be read: {why}", Obstacle.FAULT)
            if not (conversation.fault or conversation.unsettled(in_doubt)):
                for hunk in conversation.hunks:
                    self._root.cache.mark(NAME, hunk.id)
            elif conversation.fault and not conversation.faults:
                errors.append(
                    RunError(f"a part of the diff could not be reviewed: {self._root.clean(conversation.fault)}")
                )
        return self._result(list(results.values()), len(readings), errors)

    def not_run(self, why: str, obstacle: Obstacle | None) -> ItemResult:
        is_fault = obstacle is Obstacle.FAULT or "unchecked" in self._root.settings.fail_on
        return self._result([], None, [RunError(f"the review did not run. {why}")] if is_fault else [])

    def _result(self, results: Sequence[Result], read: int | None, errors: Sequence[RunError] = ()) -> ItemResult:
        """``read`` is None if there was no verifier."""
        session, root, diff = self._session, self._root, self.diff
        assert root.base
        suspects = tuple(
            Suspect(
                session.name_of(root.path / it.passage.path), it.passage.line, it.passage.end_line, it.kind, it.because
            )
            for it in self.suspects
        )
        coverage = Coverage(
            base=root.base.commit,
            changed_files=len(diff.files) + len(diff.deleted),
            passages=len({*self.finder.passages, *(each.passage for each in self.suspects)}),
            read=read or 0,
            is_judged=read is not None,
            suspects=suspects,
        )
        outcome = "failed" if errors else outcome_of(results)
        if outcome == "skipped" and not results and (read is not None or not suspects):
            outcome = "passed"
        ordered, warnings = tuple(sorted(results, key=lambda each: (each.location, each.line))), tuple(self._warnings())
        return ItemResult(
            self.id, self.file, outcome, ordered, errors=tuple(errors), warnings=warnings, coverage=coverage
        )

    def _warnings(self) -> Iterator[str]:
        if left_out := self.diff.left_out:
            count, names = plural(len(left_out), "file"), shorten(", ".join(left_out), 300)
            yield f"The review left out {count}, as generated, binary, ignored or untracked data: {names}"
        for each in self._too_long:
            yield f"The suspect at {each.passage.path}:{each.passage.line} is too long for a model to read."
        if not (self.finder.passages or any(map(self._root.path.is_relative_to, self._session.scope))):
            yield "The paths hold no document, so only docstrings were reviewed. For every document, give no path."


def _severity(result: Result) -> tuple[bool, bool]:
    """Each part of a diff may give a statement a verdict, and the worst counts."""
    return result.outcome == "failed", result.verdict is Verdict.REFUTED


def _joined(readings: Sequence[Reading]) -> Reading:
    statements = {each.id: each for reading in readings for each in reading.statements}
    hunks = dict.fromkeys(each for reading in readings for each in reading.hunks)
    return Reading(statements=tuple(statements.values()), hunks=tuple(hunks))


def _claim(passage: Passage, statement: Statement) -> Claim:
    """Two files can have the same statement, and it may be true in only one."""
    name = f"{passage.path}::{statement.id}"
    return replace(statement_claim(passage, statement), id=digest(name)[:12], name=name, beside=passage.path)


class SearchDocuments(BaseModel):
    """Find the passages of the documents that best match some words."""

    words: str = Field(description="Names, values and plain words, in any order.")


class _ReviewConversation(Conversation):
    def __init__(self, review: ReviewItem, batch: _Batch) -> None:
        super().__init__(review.opened, batch.passages)
        self.hunks = batch.hunks
        self._review = review

    @property
    def is_due(self) -> bool:
        return bool(self.passages or self.hunks)

    def claim(self, passage: Passage, statement: Statement) -> Claim:
        return _claim(passage, statement)

    def reading(self, passage: Passage, statements: Sequence[Statement]) -> Reading:
        return Reading(statements=tuple(statements), hunks=tuple(each.id for each in self.hunks))

    def keep(self, passage: Passage, reading: Reading) -> None:
        """Not before it is joined with the other readings of the passage."""

    def unsettled(self, keys: Collection[str]) -> list[Passage]:
        """The passages that it could not read, or that have a statement with one of these keys."""
        stated = ((passage, each) for passage, reading in self.readings.items() for each in reading.statements)
        return [*self.faults, *(passage for passage, each in stated if _claim(passage, each).key in keys)]

    def check(self, attempt: Attempt) -> None:
        """A model may refute words once though two passages have them. In the other they are then judged alone."""
        for request, answer in attempt.answers.values():
            words = request.claim.words
            is_new = request.claim not in self._again
            for passage in attempt.passages if is_new and answer.finding.verdict is Verdict.REFUTED else ():
                listed = attempt.statements.get(passage, {})
                if passage.find(words) and not any(overlap(each.quote, words) for each in listed.values()):
                    statement = passage.statement(words, squeeze(words))
                    attempt.statements[passage] = listed | {statement.id: statement}

    def prompts(self) -> list[str]:
        return [*super().prompts(), NAME]

    def homes(self, attempt: Attempt, quote: str) -> list[Passage]:
        """A model also meets words as context, and docstrings in the diff."""
        return super().homes(attempt, quote) or [each for each in self._review.finder.everything if each.find(quote)]

    def label(self, passage: Passage) -> str:
        return "edited" if passage in self._review.edited else ""

    def evidence(self, attempt: Attempt) -> Iterator[str]:
        if (self.passages and self._review.edited.issuperset(self.passages)) or not self.hunks:
            yield from super().evidence(attempt)
        for hunk in self.hunks:
            for signs in (" +", " -", " +-"):  # A quote may run through either side, or through the diff as it is.
                rows = [(max(row.number, 1), row.text) for row in hunk.rows if row.sign in signs]
                attempt.display.rows(hunk.path or hunk.old_path, rows)
            attempt.display.evidence(hunk.text.partition("\n")[0])
        if self.hunks:
            yield block("diff", "\n".join(each.text for each in self.hunks))

    def tools(self, attempt: Attempt) -> list[Tool[str]]:
        return [*super().tools(attempt), Tool("search_documents", SearchDocuments, partial(self._search, attempt))]

    def _search(self, attempt: Attempt, given: SearchDocuments) -> str:
        finder, wanted = self._review.finder, {word: Term(1, name) for word, name in words(given.words).items()}
        scores = {each: finder.ranking.match(each, wanted)[0] for each in finder.passages}
        best = heapq.nlargest(_FOUND_BY_A_SEARCH, filter(scores.get, scores), key=scores.__getitem__)
        shown = [
            block(
                "passage", shorten(it.text, 100) if it in attempt.passages else cut(it.text, 4000), _place(it, attempt)
            )
            for it in best
        ]
        attempt.passages += [each for each in best if each not in attempt.passages]
        return "\n\n".join(shown) or "No passage has these words."

    def request(self, attempt: Attempt, claim: Claim, finding: Finding) -> Request:
        tree = self.opened.root.tree
        excerpts = quoted(tree, attempt.display, finding.quotes)
        is_prose = [
            each.lines and not each.source.code_lines(range(each.lines[0], each.lines[1] + 1)) for each in excerpts
        ]
        is_removed = any(_changed_rows(self.hunks, quote, "-") for quote in finding.quotes)
        if excerpts and all(is_prose) and not is_removed and finding.verdict is not Verdict.UNVERIFIABLE:
            raise Refused("a docstring or comment is prose, and proves nothing; quote the code")
        request = super().request(attempt, claim, finding)
        for hunk in (each for each in self.hunks if not each.path):
            request.recorder.note(Absent(path=hunk.old_path))
        return request


def _place(passage: Passage, attempt: Attempt) -> str:
    return " > ".join([passage.path, *passage.headings]) + (", shown before" if passage in attempt.passages else "")


class _ReviewJudge(Judge):
    def __init__(self, review: ReviewItem, hook: pluggy.HookCaller) -> None:
        super().__init__(review.opened, hook)
        self._review = review

    def is_inherited(self, case: Case) -> bool:
        """Whether the change wrote neither the words nor a line that refutes them, and they were refuted before it."""
        claim, record = case.claim, case.judgement and case.judgement.record
        assert claim.passage
        earlier = self._earlier(claim.passage, claim.words)
        if not (record and earlier) or record.verdict is not Verdict.REFUTED or self._changed_lines(record):
            return False
        passage = next((each for each in earlier if each.context == claim.passage.context), None)
        # Under other headings, the same words made another claim.
        then = replace(claim, passage=passage or earlier[0], text=claim.text if passage else squeeze(claim.words))
        root, seat = self.opened.root, self.opened.seat
        assert root.base
        assert seat
        facts = (NAME, root.base.commit, claim.key)
        is_known = not root.options.refresh and any(root.cache.has_mark(*facts, each) for each in Verdict)
        if is_known:
            return root.cache.has_mark(*facts, Verdict.REFUTED)
        request = Request(self.opened, then, self.opened.new_recorder(root.base))
        verdict = ask_model(seat, request).finding.verdict
        root.cache.mark(*facts, verdict)
        return verdict is Verdict.REFUTED

    def _earlier(self, passage: Passage, words: str) -> list[Passage]:
        """The passages that had these words at the base. None did if the change wrote them, or a new copy of them."""
        review = self._review
        if original := review.finder.original(passage):
            return [original]
        then = [each for each in review.finder.earlier(passage.path) if each.find(words)]
        now = [each for each in passages_of(review.diff.tree, passage.path) if each.find(words)]
        return then if len(now) <= len(then) else []

    def with_its_changed_lines(self, result: Result) -> Result:
        lines = self._changed_lines(result.record) if result.record and result.verdict is Verdict.REFUTED else []
        return replace(result, stale=False, changes=tuple(lines))

    def _changed_lines(self, record: Record) -> list[str]:
        """Each added or removed line that a verdict quotes, with the lines that it replaced or that replaced it."""
        paths = {each.path for each in record.footprint if isinstance(each, Located | Absent)}
        found: dict[str, None] = {}
        for hunk in (each for each in self._review.diff.hunks if (each.path or each.old_path) in paths):
            for number in {n for quote in record.quotes for n in _changed_rows([hunk], quote, "+-")}:
                near = [row for row in hunk.changed if abs(row.number - number) <= 1][:8]
                lines = (row.sign + self.opened.root.clean(row.text)[:200] for row in near)
                found["\n".join([f"{hunk.path or hunk.old_path}:{number}", *lines])] = None
        return list(found)[:3]


def _changed_rows(hunks: Sequence[Hunk], quote: str, signs: str) -> list[int]:
    """Where a quote has a line that was added or removed, and not merely moved or indented."""
    quoted_lines = [words for line in quote.split("\n") if re.search(r"\w", words := squeeze(line))]
    found = []
    for hunk in hunks:
        sides = {sign: {squeeze(row.text) for row in hunk.rows if row.sign == sign} for sign in "+- "}
        own = [words for words in quoted_lines if words not in sides[" "]]  # `wait = 3` is a part of `max_wait = 30`.
        for row in (each for each in hunk.changed if each.sign in signs):
            line = squeeze(row.text)
            if not (line in sides["+"] and line in sides["-"]) and (
                line in quoted_lines or any(words in line for words in own)
            ):
                found.append(row.number)
    return found
