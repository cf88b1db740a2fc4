"""Comparing with where the present work began, to tell what was already wrong there."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.errors import InvestigateError
from pytest_investigate.core.footprint import Logged, Ran
from pytest_investigate.core.record import Recall, Record, State
from pytest_investigate.documents.citations import probes_of
from pytest_investigate.engine.citations import Citations, Evidence
from pytest_investigate.engine.files import OpenFile
from pytest_investigate.engine.lock import Lock
from pytest_investigate.engine.root import MergeBase
from pytest_investigate.engine.witnesses import witness_of
from pytest_investigate.footprint.tracking import Tracker
from pytest_investigate.probes.cited import ProbeRun
from pytest_investigate.probes.witnesses import WitnessRunner
from pytest_investigate.sources.base import ClaimFile
from pytest_investigate.tree.tree import Tree


def is_inherited(opened: OpenFile, claim: Claim, recall: Recall, reached: Record | None = None) -> bool:
    """Whether the claim had the same words then, and all that its verdicts rest on is as it was. In doubt, no.

    ``reached`` is the verdict of this run, if it has one.
    """
    if not (base := opened.root.base):
        return False
    try:
        file, lock = base.tree.once(_file_then, opened, base)
        if not (file and (earlier := opened.file.counterpart(claim, file))):
            return False
        before, locked = lock.verdicts.get(earlier.key), opened.lock.verdicts.get(claim.key)
        if _was_read(claim, lock) or (locked != before and _is_worse(locked, before, recall)):
            return False
        if claim.recorded is not earlier.recorded and not (locked and locked.verdict is claim.recorded):
            return False
        records = [each for each in dict.fromkeys((before, recall.record, reached)) if each]
        then = opened.citations_in(base, file.folder)
        return (
            all(_rests_on_the_same(opened, base, record) for record in records)
            and all(_same_context(opened, claim, base, file, earlier, record) for record in records)
            and _cites_the_same(opened.citations, then, claim, recall.record)
            and _probes_print_the_same(opened, base, then, claim, records)
            and not (recall.witness_failed and _witness_could_pass(base, recall.record))
        )
    except InvestigateError:
        return False


def _file_then(tree: Tree, opened: OpenFile, base: MergeBase) -> tuple[ClaimFile | None, Lock]:
    with tempfile.TemporaryDirectory(prefix="investigate-") as scratch:
        for name in opened.file.inputs:
            if (data := tree.data(base.name_of(f"{opened.file.folder}/{name}".removeprefix("/")))) is not None:
                Path(scratch, name).write_bytes(data)
        file = opened.file.read_at(Path(scratch, opened.file.path.name))
    if file.problems:
        return None, Lock()
    file.relative = base.name_of(opened.file.relative)
    return file, base.lock(base.name_of(tree.relative(opened.file.lock_path))).aligned(file.claims)


def _was_read(claim: Claim, lock: Lock) -> bool:
    """Whether it stands for an unread passage that had a reading then."""
    return claim.key in lock.readings


def _is_worse(locked: Record | None, before: Record | None, recall: Recall) -> bool:
    """Whether the work itself took a verdict out of the lock, or put in one that does not stand by itself."""
    return locked is None or locked.accepted is not None or (before is not None and recall.state is State.STALE)


def _rests_on_the_same(opened: OpenFile, base: MergeBase, record: Record) -> bool:
    on_files = (each for each in record.footprint if not isinstance(each, Ran | Logged))
    return all(opened.tracker.state(each) == base.tree.once(Tracker).state(each) for each in on_files)


def _same_context(
    opened: OpenFile, claim: Claim, base: MergeBase, file: ClaimFile, earlier: Claim, record: Record
) -> bool:
    if not claim.context:
        return True
    return list(opened.file.changes(claim, record, opened.root.tree)) == list(file.changes(earlier, record, base.tree))


def _cites_the_same(citations: Citations, earlier: Citations, claim: Claim, record: Record | None) -> bool:
    now, then = citations.locate(claim, record), earlier.locate(claim, record)
    return now.broken.keys() <= then.broken.keys() and (record is not None or _texts(now) == _texts(then))


def _texts(evidence: Evidence) -> list[list[str]]:
    return [each.source.slice(each.lines) if each.lines else each.source.lines for each in evidence.excerpts.values()]


def _probes_print_the_same(
    opened: OpenFile, base: MergeBase, then: Citations, claim: Claim, records: Sequence[Record]
) -> bool:
    own = {each.command for record in records for each in record.footprint if isinstance(each, Ran) and not each.cited}
    cited = [] if opened.citations.locate(claim, None).broken else probes_of(claim)
    return all(_agree(opened.citations.run(probe), then.run(probe)) for probe in cited) and all(
        opened.root.prober.run(command).digest == base.prober.run(command).digest for command in own
    )


def _agree(now: ProbeRun, then: ProbeRun) -> bool:
    """A failing test prints times and paths."""
    if now.reproduced != then.reproduced or now.expected != then.expected:
        return False
    return bool(now.reproduced) or now.probe.is_test or now.output.digest == then.output.digest


def _witness_could_pass(base: MergeBase, record: Record | None) -> bool:
    """It runs code that no footprint holds, so this work may have broken it all the same."""
    witness = record and witness_of(record)
    return not witness or WitnessRunner(base.prober).run(witness).status != "failed"
