"""A section of a document as one test: its passages are read, and their statements judged."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Protocol, TypeVar

from pytest_investigate.core.claim import Claim, Verdict
from pytest_investigate.core.errors import Fault
from pytest_investigate.core.passage import Passage, Reading, Section, Statement, overlap
from pytest_investigate.core.record import Record, State
from pytest_investigate.core.result import ItemResult, Obstacle, Result
from pytest_investigate.core.text import identifiers
from pytest_investigate.engine.conversation import Conversation
from pytest_investigate.engine.files import OpenFile
from pytest_investigate.engine.items import Forecast, Item, outcome_of
from pytest_investigate.engine.judge import Judge
from pytest_investigate.engine.pool import Pool
from pytest_investigate.engine.recall import recall
from pytest_investigate.sources.documents import statement_claim, unread_claim

#: In characters. The reply, with a verdict for about every hundred of them, has to fit a seat's ``max_tokens``.
CONVERSATION_SIZE = 4_000
_UNCORRECTED = "the passage was edited, and still has these words or a value that the code no longer has"
_TOKEN = re.compile(r"\d+(?:\.\d+)*|\w+")


class SectionItem(Item):
    def __init__(self, judge: Judge, section: Section, edits: "EditedPassages") -> None:
        super().__init__(judge.opened.name, section.name, section.line)
        self.section = section
        self._judge = judge
        self.opened = self._opened = judge.opened
        self._edits = edits

    @cached_property
    def _stored(self) -> dict[str, Reading]:
        return self._opened.readings(self.section)

    @cached_property
    def unread(self) -> list[Passage]:
        """What a model has to read before all of the section's statements are known."""
        is_refreshed = self._opened.seat and self._opened.root.options.refresh
        return [passage for passage in self.section.passages if is_refreshed or passage.key not in self._stored]

    @cached_property
    def _claims(self) -> dict[Passage, list[Claim]]:
        """The same statement in two passages counts once."""
        seen: set[str] = set()
        claims = {}
        for passage in (each for each in self.section.passages if each not in self.unread):
            statements = [each for each in self._stored[passage.key].statements if each.id not in seen]
            seen.update(each.id for each in statements)
            claims[passage] = [statement_claim(passage, each) for each in statements]
        return claims

    @cached_property
    def _unresolved(self) -> list[tuple[Claim, str, Reading]]:
        return [] if self._opened.seat else [each for passage in self.unread for each in self._edits.failures(passage)]

    @property
    def claims(self) -> list[Claim]:
        return [*(claim for each in self._claims.values() for claim in each), *(each[0] for each in self._unresolved)]

    @cached_property
    def _work(self) -> list[Passage]:
        """The passages that may have to go before a model."""
        slow = {passage for passage, claims in self._claims.items() if not all(map(self._judge.is_quick, claims))}
        return [each for each in self.section.passages if each in slow or (self._opened.seat and each in self.unread)]

    def forecast(self) -> Forecast | None:
        return Forecast(len(self.unread), sum(len(each.text) for each in self.unread)) if self.unread else None

    def is_quick(self) -> bool:
        return not (self._work or (self.unread and self._edits.orphans))

    def joins(self, group: Sequence[Item]) -> bool:
        sections = [each for each in (*group, self) if isinstance(each, SectionItem) and each.file == self.file]
        size = sum(len(passage.text) for each in sections for passage in each._work)
        return len(sections) > len(group) and size <= CONVERSATION_SIZE

    def run(self, pool: Pool) -> ItemResult:
        return self.run_group([self], pool)[0]

    def run_group(self, group: Sequence["SectionItem"], pool: Pool) -> list[ItemResult]:
        claims = {passage: own for item in group for passage, own in item._claims.items()}
        stored = {key: reading for item in group for key, reading in item._stored.items()}
        work = [passage for item in group for passage in item._work]
        results = [self._judge.decide_alone(each) for key, own in claims.items() if key not in work for each in own]
        read: dict[Passage, Reading] = {}
        jobs = [partial(self._decide, batch, claims, stored, pool) for batch in batches(work)]
        for decided, readings in pool.share(jobs):
            results += decided
            read |= readings
        return [item._result(results, read) for item in group]

    def _decide(
        self, batch: Sequence[Passage], claims: dict[Passage, list[Claim]], stored: dict[str, Reading], pool: Pool
    ) -> tuple[list[Result], dict[Passage, Reading]]:
        conversation = Conversation(self._opened, [passage for passage in batch if passage not in claims])
        results = self._judge.decide(
            [each for passage in batch for each in claims.get(passage, ())], pool, conversation
        )
        for passage, why in conversation.faults.items():
            why = f"The passage could not be read: {why}"
            results.append(self._judge.pass_over(unread_claim(passage), why, Obstacle.FAULT))
        # A statement that a second reading overlooked is still in the document.
        readings, overlooked = dict(conversation.readings), []
        for passage, new in conversation.readings.items():
            old = stored[passage.key].statements if passage.key in stored else ()
            if left := [each for each in old if not any(overlap(each.quote, it.quote) for it in new.statements)]:
                readings[passage] = conversation.reading(passage, [*new.statements, *left])
                self._opened.keep(passage.key, readings[passage])
                overlooked += [statement_claim(passage, each) for each in left]
        return [*results, *self._judge.decide(overlooked, pool, Conversation(self._opened, []))], readings

    def _result(self, decided: Iterable[Result], read: dict[Passage, Reading]) -> ItemResult:
        results = {each.id: each for each in decided if each.id.startswith(f"{self.id}::")}
        readings = {passage.key: self._stored[passage.key] for passage in self._claims}
        readings |= {passage.key: read[passage] for passage in self.unread if passage in read}
        for claim, key, reading in self._unresolved:
            result = self._judge.decide_alone(claim)
            results[claim.key], readings[key] = replace(result, changes=(*result.changes, _UNCORRECTED)), reading
        for passage in () if self._opened.seat else self.unread:
            why = "No model has read this passage."
            results[passage.key] = self._judge.pass_over(unread_claim(passage), why, Obstacle.UNREAD)
        return self._of(results.values(), readings)

    def not_run(self, why: str, obstacle: Obstacle | None) -> ItemResult:
        claims = [*(claim for each in self._claims.values() for claim in each), *map(unread_claim, self.unread)]
        return self._of([self._judge.pass_over(claim, why, obstacle) for claim in claims], {})

    def _of(self, results: Iterable[Result], readings: dict[str, Reading]) -> ItemResult:
        ordered = tuple(sorted(results, key=lambda result: result.line))
        return ItemResult(self.id, self.file, outcome_of(ordered), ordered, readings=readings)


class _HasText(Protocol):
    @property
    def text(self) -> str: ...


_Item = TypeVar("_Item", bound=_HasText)


def batches(items: Iterable[_Item], limit: int = CONVERSATION_SIZE) -> Iterator[list[_Item]]:
    """The passages, or the hunks, of each conversation."""
    batch: list[_Item] = []
    size = 0
    for item in items:
        if batch and size + len(item.text) > limit:
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += len(item.text)
    if batch:
        yield batch


class EditedPassages:
    """Only a correction clears a failure: these are the failures that a document's unread passages still have."""

    def __init__(self, opened: OpenFile) -> None:
        self._opened = opened

    @cached_property
    def _read(self) -> dict[str, Reading]:
        return {
            key: each for section in self._opened.file.sections for key, each in self._opened.readings(section).items()
        }

    @cached_property
    def orphans(self) -> dict[str, Reading]:
        """The readings of passages that are no longer there as they were."""
        locks = reversed([self._opened.lock, *self._opened.other_locks()])
        return {k: v for lock in locks for k, v in lock.readings.items() if v.statements and k not in self._read}

    @cached_property
    def _successors(self) -> dict[Passage, list[tuple[Statement, str]]]:
        """Each orphaned statement, under the unread passage that is most like it."""
        unread = [
            each for section in self._opened.file.sections for each in section.passages if each.key not in self._read
        ]
        words = {passage: set(_TOKEN.findall(passage.text)) for passage in unread}
        current = {statement.id for reading in self._read.values() for statement in reading.statements}
        found: dict[Passage, list[tuple[Statement, str]]] = {}
        for key, reading in self.orphans.items():
            for statement in (each for each in reading.statements if each.id not in current):
                own = set(_TOKEN.findall(statement.quote))
                likeness = {
                    each: (bool(each.find(statement.quote)), (each.context == reading.context) / 2 + share)
                    for each in unread
                    if (share := len(own & words[each]) / max(len(own), 1))
                }
                if likeness and likeness[best := max(likeness, key=likeness.__getitem__)] >= (False, 0.5):
                    found.setdefault(best, []).append((statement, key))
        return found

    def failures(self, passage: Passage) -> Iterator[tuple[Claim, str, Reading]]:
        """Each with the key and the reading that it comes from."""
        for statement, key in self._successors.get(passage, ()) if self.orphans else ():
            claim = statement_claim(passage, statement)
            try:
                found = recall(self._opened, claim)
            except Fault:
                continue
            if not found.record or (found.state is not State.STALE and found.record.verdict is not Verdict.REFUTED):
                continue
            if passage.find(statement.quote) or self._repeats_what_is_gone(passage, statement, found.record):
                yield claim, key, self.orphans[key]

    def _repeats_what_is_gone(self, passage: Passage, statement: Statement, record: Record) -> bool:
        """Whether it still has a name or literal of the statement that was in the footprint, and no longer is."""
        texts = [pair for each in record.footprint for pair in self._opened.tracker.texts(each)]
        then, now = "\n".join([*record.quotes, *(each[0] for each in texts)]), "\n".join(each[1] for each in texts)
        gone = set(_TOKEN.findall(then)) - set(_TOKEN.findall(now))
        strings = {word for literal in re.findall(r"""["']([\w./-]+)["']""", then) for word in _TOKEN.findall(literal)}
        kept = gone & set(_TOKEN.findall(passage.text)) & set(_TOKEN.findall(f"{statement.quote} {statement.claim}"))
        return any(word[0].isdigit() or word in strings or word in identifiers(passage.text) for word in kept)
