"""Writing verdicts back: into the claim file and its lock."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_investigate.core.claim import Claim, Tally, Verdict
from pytest_investigate.core.errors import InvestigateError
from pytest_investigate.core.files import mutex, newline_of, replace_files
from pytest_investigate.core.footprint import Located, placeless
from pytest_investigate.core.passage import Reading
from pytest_investigate.core.record import Record
from pytest_investigate.core.result import ItemResult, Obstacle, Result
from pytest_investigate.core.text import decode
from pytest_investigate.engine.lock import Lock, render_lock
from pytest_investigate.sources.base import ClaimFile, Publication
from pytest_investigate.sources.documents import read_document_file
from pytest_investigate.tree.git import Git
from pytest_investigate.tree.tree import Tree

if TYPE_CHECKING:
    from pytest_investigate.engine.files import OpenFile

_CUT_SHORT = (Obstacle.FAULT, Obstacle.LEFT_OUT)


def publish(opened: OpenFile, items: Sequence[ItemResult]) -> list[Path]:
    """Returns the files that changed, or would. Raises an InvestigateError instead of losing anything."""
    if opened.file.problems:
        raise InvestigateError(f"{opened.name} has format errors, so it is not written")
    results = {each.key: each for item in items for each in item.results if each.obstacle is not Obstacle.LEFT_OUT}
    try:
        with mutex(opened.file.lock_path):
            written = opened.read_lock()  # Another update may have finished in the meantime.
            texts, lock = (_of_document if opened.file.is_document else _of_claims)(opened, written, items, results)
            if lock != written and not (opened.root.options.locked and _holds_no_news(opened, lock)):
                path = opened.file.lock_path
                before = path.read_bytes()[:200].decode("latin-1") if path.exists() else ""
                texts[path] = render_lock(replace(lock, homes=written.homes), newline_of(before))
            if opened.root.options.update:
                replace_files(texts)
    except OSError as error:
        name = opened.root.relative(Path(error.filename)) if error.filename else opened.name
        raise InvestigateError(f"{name} could not be written ({error.strerror}); no file was damaged") from None
    return list(texts)


def _of_claims(
    opened: OpenFile, written: Lock, items: Sequence[ItemResult], results: Mapping[str, Result]
) -> tuple[dict[Path, str], Lock]:
    file, options = opened.file.read_at(opened.file.path), opened.root.options
    old = written.aligned(file.claims).verdicts
    if file.texts != opened.file.texts and not _only_published_since(opened.file, file, old):
        raise InvestigateError(f"{opened.name} was edited during the run, so it is not written; run the update again")
    records = {claim.key: old[claim.key] for claim in file.claims if claim.key in old}
    judged: dict[Claim, Record] = {}
    dropped, verdicts = [], []
    for claim in file.claims:
        result, locked = results.get(claim.key), old.get(claim.key)
        if result and (result.claim, result.citation) != (claim.text, claim.citation):
            raise InvestigateError(f"{opened.name} differs from the copy that was verified, so it is not written")
        result = _unless_overtaken(opened, result, locked)
        if result and result.publishable and result.record:
            records[claim.key] = judged[claim] = _to_write(locked, result.record)
        elif result and result.publishable:
            records.pop(claim.key, None)
            dropped.append(claim)
        elif locked and locked.builtin and (locked.claim, locked.level) != (claim.text, claim.level):
            del records[claim.key]  # It was found of other words, and such findings never go stale.
        verdicts.append(result.verdict if result else standing_verdict(claim, locked))
    # The summary counts inherited claims too, and nobody has to bring it up to date for those.
    is_overlooked = options.locked and any(result.inherited for result in results.values())
    tally = None if is_overlooked else Tally.of(verdicts)
    texts = file.published(Publication(judged, records, bool(old), tally, options.relocate, dropped))
    return {path: text for path, text in texts.items() if text != file.texts[path]}, Lock(records)


def _of_document(
    opened: OpenFile, written: Lock, items: Sequence[ItemResult], results: Mapping[str, Result]
) -> tuple[dict[Path, str], Lock]:
    """Its entries go in the document's order, so that edits to different passages merge."""
    root = opened.root
    if (
        root.options.update
        and read_document_file(Tree(root.path), opened.file.relative).sections != opened.file.sections
    ):
        raise InvestigateError(f"{opened.name} was edited during the run, so it is not written; run the update again")
    reported = {key: reading for item in items for key, reading in item.readings.items()}
    known = {**written.readings, **reported}
    finished = {item.id for item in items if all(each.obstacle not in _CUT_SHORT for each in item.results)}
    readings: dict[str, Reading] = {}
    for section in opened.file.sections:
        for passage in section.passages:
            if passage.key in known and section.fits(passage, known[passage.key]):
                readings[passage.key] = known[passage.key]
            elif f"{opened.name}::{section.name}" not in finished:  # It may still have the failure of an earlier one.
                reported = known
    readings |= {key: reading for key, reading in reported.items() if key not in readings}
    earlier = [written, *opened.other_locks()]
    same_code = {placeless(each): each for record in written.verdicts.values() for each in record.footprint}
    records = {}
    for key in (statement.id for reading in readings.values() for statement in reading.statements):
        locked = next((lock.verdicts[key] for lock in earlier if key in lock.verdicts), None)
        result = _unless_overtaken(opened, results.get(key), written.verdicts.get(key))
        if result and result.publishable and result.record:
            new = _to_write(locked, result.record)
            if new is not locked:
                code = (same_code.get(placeless(it), it) if isinstance(it, Located) else it for it in new.footprint)
                new = replace(new, footprint=tuple(dict.fromkeys(code)))
            records[key] = new
        elif locked:
            records[key] = locked
    return {}, Lock(records, readings)


def _unless_overtaken(opened: OpenFile, result: Result | None, locked: Record | None) -> Result | None:
    """None if another update has since written a later verdict."""
    if result and locked and locked != opened.lock.verdicts.get(result.key):
        return result if result.record and result.record.at > locked.at else None
    return result


def _to_write(locked: Record | None, new: Record) -> Record:
    return locked if locked and same_verdict(locked, new) else new


def _holds_no_news(opened: OpenFile, lock: Lock) -> bool:
    """A document's lock is current enough if its entries are all committed, if only under the document's old name."""
    locks = (opened.lock, opened.root.moved)
    return opened.file.is_document and (
        all(any(it.verdicts.get(key) == record for it in locks) for key, record in lock.verdicts.items())
        and all(
            any(key in it.readings and it.readings[key].statements == reading.statements for it in locks)
            for key, reading in lock.readings.items()
        )
    )


def _only_published_since(before: ClaimFile, now: ClaimFile, lock: Mapping[str, Record]) -> bool:
    if now.problems or before.authored() != now.authored():
        return False
    for old, new in zip(before.claims, now.claims, strict=True):
        backed = new.key in lock and now.shows(new, lock[new.key])
        if (old.recorded, old.recorded_note) != (new.recorded, new.recorded_note) and not backed:
            return False
    return True


def standing_verdict(claim: Claim, locked: Record | None) -> Verdict:
    """What a claim that was not part of this run counts as."""
    return claim.recorded if is_backed(claim, locked) or claim.recorded is Verdict.REFUTED else Verdict.NOT_CHECKED


def is_backed(claim: Claim, locked: Record | None) -> bool:
    return locked is not None and (locked.verdict, locked.claim) == (claim.recorded, claim.text)


def same_verdict(locked: Record, new: Record) -> bool:
    if new.at == locked.at and not new.builtin:
        return new == locked or (new.anchors == locked.anchors and _comparable(new) == _comparable(locked))
    if new.builtin and new.verdict is Verdict.REFUTED:  # A failing probe may print something else every time.
        new = replace(new, note=locked.note, quotes=locked.quotes)
    return _comparable(new) == _comparable(locked)


def _comparable(record: Record) -> Record:
    """A record without when it was made, and without where its code happened to stand."""
    footprint = tuple(sorted(map(placeless, record.footprint), key=repr))
    return replace(record, at="", run_id="", anchors=(), footprint=footprint)


def repair(file: ClaimFile, git: Git) -> bool:
    """Resolves a merge conflict in a claim file, if code can. Returns whether the file was written."""
    name = Path(os.path.relpath(file.path, git.folder)).as_posix()
    with mutex(file.lock_path):
        if (text := file.without_conflicts(lambda: decode(git.content(f":1:./{name}") or b""))) is None:
            return False
        replace_files({file.path: text})
    return True
