"""Whether a stored verdict still holds, and if not, why."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

from pytest_investigate.core.claim import Claim, Level, Verdict
from pytest_investigate.core.errors import Fault, ProbesUnavailable, Refused
from pytest_investigate.core.finding import Attribution
from pytest_investigate.core.footprint import Dependency, Ran
from pytest_investigate.core.record import Recall, Record, State, is_reworded
from pytest_investigate.core.text import decode, shorten
from pytest_investigate.documents.citations import citation_of, probes_of
from pytest_investigate.engine.citations import Evidence
from pytest_investigate.engine.files import OpenFile
from pytest_investigate.engine.witnesses import may_excuse, run_witness, status_of_witness, witness_of
from pytest_investigate.footprint import fingerprints
from pytest_investigate.sources.base import ClaimFile
from pytest_investigate.sources.tables.source import load_evidence
from pytest_investigate.tree.git import Version, Versions
from pytest_investigate.tree.places import resolve
from pytest_investigate.tree.tree import Tree


def recall(opened: OpenFile, claim: Claim) -> Recall:
    """The latest stored verdict that holds, or else the lock's. Built-in findings cost nothing, and are not recalled.

    Raises ProbesUnavailable if only a probe could tell.
    """
    locked = opened.lock.verdicts.get(claim.key)
    others = [each for each in opened.unlocked_verdicts(claim) if not is_reworded(claim, each)]
    stored = [each for each in (locked, *others) if each and not each.builtin]
    if stored:
        return _best_of(opened, claim, stored)
    if (deleted := opened.deleted_verdict(claim)) and not (found := _best_of(opened, claim, [deleted])).holds:
        return found  # Deleting a verdict does not clear its failure.
    return Recall() if locked or claim.recorded is Verdict.NOT_CHECKED else _from_git(opened, claim)


def _best_of(opened: OpenFile, claim: Claim, stored: list[Record]) -> Recall:
    locked = opened.lock.verdicts.get(claim.key)
    stored.sort(key=lambda record: record.at, reverse=True)
    stale = []
    for record in stored:
        if not (changes := _changes(opened, claim, record)):
            if locked and not locked.builtin and record.verdict is not locked.verdict:
                with suppress(ProbesUnavailable):  # Say why the lock's verdict was overturned.
                    changes = _changes(opened, claim, locked)
            return _witnessed(opened, claim, Recall(State.FRESH, record, changes))
        stale.append(Recall(State.STALE, record, changes))
    chosen = next((each for each in stale if each.record is locked), stale[0])
    # A witness cannot keep a verdict that a later verifier disagreed with.
    is_latest = chosen.record and chosen.record.verdict is stored[0].verdict
    return _witnessed(opened, claim, chosen) if is_latest else chosen


def is_untouched(opened: OpenFile, claim: Claim) -> bool:
    """The usual case, settled by file hashes alone: the lock's verdict holds, and nothing has to be parsed or run."""
    locked = opened.lock.verdicts.get(claim.key)
    if locked is None or locked.builtin or locked.accepted or _must_run(opened, locked):
        return False
    return _is_untouched(opened, claim, locked)


def _is_untouched(opened: OpenFile, claim: Claim, record: Record) -> bool:
    return (
        (record.claim, record.level, record.citation) == (claim.text, claim.level, claim.citation)
        and not (claim.context or record.mixed)
        and all(map(opened.tracker.is_untouched, record.footprint))
    )


def _changes(opened: OpenFile, claim: Claim, record: Record) -> tuple[str, ...]:
    if _is_untouched(opened, claim, record):
        return ()
    try:
        found = [*_of_the_claim(opened, claim, record), *_of_the_files(opened, record).values()]
        found = found or list(_of_the_probes(opened, claim, record).values())
    except ProbesUnavailable:
        raise
    except Fault as fault:  # A verifier can do without its predecessor's probe. A cited one will fail again.
        found = [str(fault)]
    return tuple(opened.root.clean(change, 2000) for change in dict.fromkeys(found))


def _of_the_claim(opened: OpenFile, claim: Claim, record: Record) -> Iterator[str]:
    if is_reworded(claim, record):
        yield f"the claim was reworded; it was: {shorten(record.claim, 300)}"
    if record.level != claim.level:
        yield f"the level was {record.level}"
    elif record.citation != claim.citation and not opened.citations.cites_the_same(claim, record):
        yield f"the citation was edited; it was: {shorten(record.citation, 300)}"
    if record.mixed:
        yield "a merge joined the lines of two verdicts in the lock"
    if claim.context:
        yield from opened.file.changes(claim, record, opened.root.tree)


def _of_the_files(opened: OpenFile, record: Record) -> dict[Dependency, str]:
    is_kept = record.witness and status_of_witness(opened.root, record) == "passed"
    return opened.tracker.changes(record.footprint, explain=not is_kept)


def _of_the_probes(opened: OpenFile, claim: Claim, record: Record) -> dict[Dependency, str]:
    changes: dict[Dependency, str] = {}
    for ran in (each for each in record.footprint if isinstance(each, Ran)):
        try:
            runs = [
                opened.citations.run(each) for each in probes_of(claim) if ran.cited and each.command == ran.command
            ]
            output = runs[0].output if runs else opened.root.prober.run(ran.command)
        except Refused as refusal:
            changes[ran] = str(refusal)
            continue
        still_reproduces = ran.reproduced and runs and all(run.reproduced for run in runs)
        # The same output can have another meaning, if its fixture was edited.
        same_meaning = not runs or any(run.reproduced == ran.reproduced for run in runs)
        if not (still_reproduces or (output.digest == ran.digest and same_meaning)):
            changes[ran] = f"the probe `{shorten(ran.command, 120)}` now prints: {shorten(output, 200) or 'nothing'}"
    return changes


def _must_run(opened: OpenFile, record: Record) -> bool:
    """Whether the witness of a verdict with an unchanged footprint could still notice something."""
    mode, stored = opened.root.settings.witnesses, record.witness
    if mode == "never" or not witness_of(record):
        return False
    return mode == "always" or bool(record.accepted or (stored and stored.files != opened.root.files_digest))


def _witnessed(opened: OpenFile, claim: Claim, found: Recall) -> Recall:
    root, record = opened.root, found.record
    assert record
    if not (witness := witness_of(record)) or root.settings.witnesses == "never" or is_reworded(claim, record):
        return found
    if found.holds and not _must_run(opened, record):
        return found
    run = run_witness(root, witness)
    if run.status != "failed" and not record.witness:
        return found
    if run.status == "passed":
        return found if found.holds or not _is_excused(opened, claim, record) else replace(found, state=State.KEPT)
    output = root.clean(run.output, 2000)
    if run.status == "failed":
        return Recall(State.STALE, record, (*found.changes, f"its witness fails:\n{output}"), witness_failed=True)
    if found.holds and record.witness and record.witness.files in ("", root.files_digest):  # No file has changed.
        return replace(found, warning=f"A witness cannot run: {output}")
    changes = ("a file that its witness may read has changed",) if found.holds else found.changes
    return Recall(State.STALE, record, (*changes, f"its witness cannot run: {output}"))


def _is_excused(opened: OpenFile, claim: Claim, record: Record) -> bool:
    if any(_of_the_claim(opened, claim, record)) or (evidence := opened.citations.locate(claim, record)).broken:
        return False
    then, now = ([each.text for each in side.anchors] for side in (record, evidence))
    if claim.level is Level.DOCUMENTED and then != now:
        return False
    try:
        changed = [*_of_the_files(opened, record), *_of_the_probes(opened, claim, record)]
    except Fault:
        return False
    return all(may_excuse(record, each) for each in changed)


def why_undatable(tree: Tree) -> str:
    """Why git cannot tell when a row was written, if it cannot."""
    return tree.git.why_unusable or ("" if tree.git.has_history else "the clone is shallow")


def _from_git(opened: OpenFile, claim: Claim) -> Recall:
    """A verdict that stands in a file and in no lock, as if it had been locked when its row was last edited."""
    file, tree = opened.file, opened.root.tree
    if not file.has_baseline or why_undatable(tree) or not (commit := tree.once(_blame, file).get(_words(claim))):
        return Recall()
    then, evidence = tree.once(Tree.at, commit), Evidence()
    for place in citation_of(claim).places:
        with suppress(Refused):
            if excerpt := resolve(then, place, file.folder):
                evidence.excerpts[place] = excerpt
    excerpts = evidence.excerpts.values()
    found = (each for excerpt in excerpts for each in fingerprints.of_excerpt(then, claim, excerpt))
    footprint = fingerprints.with_move_rules(claim, found, {each.source.path for each in excerpts})
    record = Record(
        claim=claim.text,
        level=claim.level,
        citation=claim.citation,
        verdict=claim.recorded,
        note=claim.recorded_note,
        by=Attribution("", ""),
        run_id="",
        at="",
        anchors=evidence.anchors,
        footprint=tuple(sorted(footprint, key=repr)),
    )
    changes = _changes(opened, claim, record)
    return Recall(State.STALE if changes else State.NONE, record, changes)


def _words(claim: Claim) -> tuple[str, ...]:
    """Without their formatting, so that adding backticks does not renew a verdict."""
    return tuple(re.sub(r"[\s`*]", "", words) for words in (claim.text, claim.level, claim.citation))


def _blame(tree: Tree, file: ClaimFile) -> dict[tuple[str, ...], str]:
    """The commit that wrote each row: it is passed back to an earlier version for as long as there is one with it."""
    versions = Versions(tree.git, file.relative)
    wanted = {_words(claim) for claim in file.claims}

    @cache
    def rows_of(version: Version) -> set[tuple[str, ...]]:
        return wanted.intersection(map(_words, load_evidence(file.path, decode(versions.content(version))).claims))

    commits: dict[tuple[str, ...], str] = {}
    pending: list[tuple[Version | None, set[tuple[str, ...]]]] = [(None, set(wanted))]
    while pending:
        version, rows = pending.pop()
        for earlier in versions.before(version) if version else versions.latest():
            if inherited := rows & rows_of(earlier):
                pending.append((earlier, inherited))
                rows -= inherited
            if not rows:
                break
        if version:
            commits.update(dict.fromkeys(rows, version.commit))
    return commits
