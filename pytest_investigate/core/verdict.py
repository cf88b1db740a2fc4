"""Verdicts, levels and their count."""

from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache
from typing import Self

from pytest_investigate.core.text import bare


class _Label(StrEnum):
    @classmethod
    @lru_cache(maxsize=256)
    def parse(cls, label: str) -> Self | None:
        """The member that ``label`` spells, however it is decorated."""
        return next((member for member in cls if bare(member) == bare(label)), None)


class Verdict(_Label):
    """What a verifier found. Each value is the wording of the ``Verified`` column."""

    CONFIRMED = "CONFIRMED"
    CONFIRMED_IN_PART = "CONFIRMED in part"
    REFUTED = "REFUTED"
    UNVERIFIABLE = "UNVERIFIABLE"
    NOT_CHECKED = "NOT CHECKED"


class Level(_Label):
    """How the author of a claim came to know it."""

    DOCUMENTED = "documented"
    SOURCE_VERIFIED = "source-verified"
    RUNTIME_TESTED = "runtime-tested"


_WEAKEST_FIRST = (Verdict.REFUTED, Verdict.UNVERIFIABLE, Verdict.CONFIRMED_IN_PART, Verdict.CONFIRMED)


def is_weaker(verdict: Verdict, than: Verdict) -> bool:
    if Verdict.NOT_CHECKED in (verdict, than):
        return False
    return _WEAKEST_FIRST.index(verdict) < _WEAKEST_FIRST.index(than)


class Tally(dict[str, int]):
    """How many claims have each verdict, keyed by the verdict in lower case."""

    @classmethod
    def of(cls, verdicts: Iterable[Verdict]) -> Self:
        tally = cls((verdict.lower(), 0) for verdict in Verdict)
        for verdict in verdicts:
            tally[verdict.lower()] += 1
        return tally

    def __str__(self) -> str:
        return "Tally: " + "; ".join(f"{name}={count}" for name, count in self.items()) + "."
