"""What a claim that nobody judged counts as: a verdict in its file counts only against it."""

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.record import Record
from pytest_investigate.core.result import Obstacle
from pytest_investigate.core.verdict import Verdict
from pytest_investigate.verify.gate import Judgement
from pytest_investigate.verify.recall import Recall, State


def is_overruled(claim: Claim, locked: Record | None) -> bool:
    """Whether somebody typed REFUTED over the lock's verdict."""
    return claim.recorded is Verdict.REFUTED and locked is not None and locked.verdict is not Verdict.REFUTED


def stands_refuted(claim: Claim, locked: Record | None, recall: Recall) -> bool:
    """Whether the file says REFUTED, and that is not merely our own outdated finding."""
    outdated = locked and locked.verdict is Verdict.REFUTED and (locked.builtin or recall.state is State.STALE)
    return claim.recorded is Verdict.REFUTED and not outdated


def unchecked(claim: Claim, locked: Record | None, recall: Recall, why: str, obstacle: Obstacle | None) -> Judgement:
    said = f": {claim.recorded_note}" if claim.recorded_note else "."
    if stands_refuted(claim, locked, recall):
        over = f", over the lock's {locked.verdict}" if locked and is_overruled(claim, locked) else ""
        note = f"Recorded as REFUTED in the file{over}{said}"
        if obstacle is Obstacle.BROKEN:
            return Judgement(verdict=Verdict.REFUTED, note=f"{why} {note}", origin="recorded", obstacle=obstacle)
        return Judgement(verdict=Verdict.REFUTED, note=note, origin="recorded")
    if claim.recorded is Verdict.NOT_CHECKED:
        return Judgement(note=why, obstacle=obstacle)
    if locked and locked.verdict is claim.recorded:
        return Judgement(note=f"{why} It was {claim.recorded}{said}", obstacle=obstacle)
    note = f"{why} Recorded as {claim.recorded} in the file, with no lock entry behind it{said}"
    return Judgement(note=note, origin="recorded", obstacle=obstacle)
