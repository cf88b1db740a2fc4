"""Writing verdicts back: into the claim file and its lock."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.errors import InvestigateError
from pytest_investigate.core.files import mutex, replace_files
from pytest_investigate.core.footprint import placeless
from pytest_investigate.core.options import Options
from pytest_investigate.core.reading import newline_of
from pytest_investigate.core.record import Record
from pytest_investigate.core.result import ItemResult, Obstacle, Result
from pytest_investigate.core.verdict import Tally, Verdict
from pytest_investigate.session.files import OpenFile
from pytest_investigate.sources.base import ClaimFile, Publication
from pytest_investigate.store.lock import read_lock, render_lock


def publish(opened: OpenFile, items: Iterable[ItemResult], options: Options) -> list[Path]:
    """Returns the files that changed, or would. Raises an InvestigateError instead of losing anything."""
    if opened.file.problems:
        raise InvestigateError(f"{opened.name} has format errors, so it is not written")
    results = {
        result.key: result for item in items for result in item.results if result.obstacle is not Obstacle.LEFT_OUT
    }
    try:
        with mutex(opened.file.lock_path):
            texts = _plan(opened, results, options)
            if options.update:
                replace_files(texts)
    except OSError as error:
        message = f"{opened.file.path.name} could not be written ({error.strerror}); no file was damaged"
        raise InvestigateError(message) from None
    return list(texts)


def _plan(opened: OpenFile, results: Mapping[str, Result], options: Options) -> dict[Path, str]:
    # Both are read again, since another update may have finished in the meantime.
    file, old = opened.file.reread(), read_lock(opened.file.lock_path)
    if file.texts != opened.file.texts and not _only_published_since(opened.file, file, old):
        raise InvestigateError(f"{opened.name} was edited during the run, so it is not written; run the update again")
    records = {claim.key: old[claim.key] for claim in file.claims if claim.key in old}
    judged: dict[Claim, Record] = {}
    verdicts = []
    for claim in file.claims:
        result, locked = results.get(claim.key), old.get(claim.key)
        if result and (result.claim, result.citation) != (claim.text, claim.citation):
            raise InvestigateError(f"{opened.name} differs from the copy that was verified, so it is not written")
        if result and locked and locked != opened.lock.get(claim.key):
            result = result if result.record and result.record.at > locked.at else None
        if result and result.record and result.publishable:
            same = locked and _teaches_nothing(locked, result.record)
            records[claim.key] = judged[claim] = locked if locked and same else result.record
        elif locked and locked.builtin and (locked.claim, locked.level) != (claim.text, claim.level):
            del records[claim.key]  # It was found of other words, and such findings never go stale.
        verdicts.append(result.verdict if result else standing_verdict(claim, locked))

    texts = file.published(Publication(judged, records, bool(old), Tally.of(verdicts), options.relocate))
    texts = {path: text for path, text in texts.items() if text != file.texts[path]}
    if records != old:
        before = file.lock_path.read_bytes()[:200].decode("latin-1") if file.lock_path.exists() else ""
        texts[file.lock_path] = render_lock(records, newline_of(before))
    return texts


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


def _teaches_nothing(locked: Record, new: Record) -> bool:
    if new.at == locked.at:
        return new == locked
    if new.builtin and new.verdict is Verdict.REFUTED:  # A failing probe may print something else every time.
        new = replace(new, note=locked.note, quotes=locked.quotes)
    return _essence(new) == _essence(locked)


def _essence(record: Record) -> Record:
    """A record without when it was made, and without where its code happened to stand."""
    footprint = tuple(sorted(map(placeless, record.footprint), key=repr))
    return replace(record, at="", run_id="", anchors=(), footprint=footprint)
