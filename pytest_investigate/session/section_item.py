"""A section of a document as one test: its passages are read, and then their statements are judged."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.errors import Fault
from pytest_investigate.core.record import Reading
from pytest_investigate.core.result import ItemResult, Obstacle, Outcome, Reason, Result
from pytest_investigate.core.verdict import Verdict
from pytest_investigate.session.items import Item
from pytest_investigate.session.pool import Pool
from pytest_investigate.session.stored import Stored
from pytest_investigate.sources.sections import Passage, Section
from pytest_investigate.verify.judge import Judge
from pytest_investigate.verify.reader import Reader, batches


class SectionItem(Item):
    def __init__(self, file: str, section: Section, judge: Judge, stored: Stored, reader: Reader | None) -> None:
        super().__init__(file, section.name, section.line)
        self.section = section
        self._judge = judge
        self._stored = stored
        self._reader = reader

    @cached_property
    def claims(self) -> list[Claim]:
        return self.section.claims(self._known)

    @cached_property
    def unread(self) -> list[Passage]:
        return [passage for passage in self.section.passages if passage.key not in self._known]

    @cached_property
    def _known(self) -> dict[str, Reading]:
        return {} if self._reader and self._judge.options.refresh else self._stored.readings(self.section)

    def is_quick(self) -> bool:
        return not (self.unread and self._reader) and all(map(self._judge.is_quick, self.claims))

    def run(self, pool: Pool) -> ItemResult:
        if self.is_quick():
            return self._of([*map(self._judge.decide, self.claims), *self._left_unread(self.unread)], self._known)
        readings, results = dict(self._known), []
        for batch in batches(self.unread):
            results += self._read(batch, readings)
        results += pool.share([partial(self._judge.decide, claim) for claim in self.section.claims(readings)])
        return self._of(results, readings)

    def not_run(self, why: str, obstacle: Obstacle | None) -> ItemResult:
        claims = [*self.claims, *map(self.section.stand_in, self.unread)]
        return self._of([self._judge.pass_over(claim, why, obstacle) for claim in claims], {})

    def _read(self, passages: Sequence[Passage], readings: dict[str, Reading]) -> list[Result]:
        """Adds to ``readings``, or returns what the passages count as."""
        if self._reader is None:
            return self._left_unread(passages)
        try:
            new = self._reader.read(self.section, passages)
        except Fault as fault:
            why = f"The passage could not be read: {fault}"
            return [self._judge.pass_over(self.section.stand_in(each), why, Obstacle.FAULT) for each in passages]
        readings.update(new)
        with suppress(OSError):  # The verdicts that follow bring a warning.
            for key, reading in new.items():
                self._stored.keep_reading(key, reading)
        return []

    def _left_unread(self, passages: Sequence[Passage]) -> list[Result]:
        why = "No model has read this passage."
        return [self._judge.pass_over(self.section.stand_in(each), why, Obstacle.UNREAD) for each in passages]

    def _of(self, results: Sequence[Result], readings: Mapping[str, Reading]) -> ItemResult:
        ordered = tuple(sorted(results, key=lambda result: result.line))
        return ItemResult(self.id, self.file, _outcome(results), ordered, readings=dict(readings))


def _outcome(results: Sequence[Result]) -> Outcome:
    if any(result.outcome == "failed" for result in results):
        return "failed"
    if any(result.outcome == "xfailed" and result.reason is not Reason.PARTIAL for result in results):
        return "xfailed"
    verdicts = {result.verdict for result in results}
    return "passed" if Verdict.CONFIRMED in verdicts and Verdict.NOT_CHECKED not in verdicts else "skipped"
