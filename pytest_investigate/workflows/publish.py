"""Writing verdicts back: into the claim file, its generated section and its lock."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pytest_investigate.core.claim import Claim, ClaimFile
from pytest_investigate.core.errors import FormatError, InvestigateError, Problem
from pytest_investigate.core.files import mutex, replace_files
from pytest_investigate.core.footprint import placeless
from pytest_investigate.core.investigation import STATUS_OF
from pytest_investigate.core.reading import newline_of
from pytest_investigate.core.record import Record
from pytest_investigate.core.result import Result
from pytest_investigate.core.verdict import Tally, Verdict
from pytest_investigate.sources.investigations import notebook as investigations
from pytest_investigate.sources.recognition import read_claim_file, same_but_for_verdicts
from pytest_investigate.sources.tables import summary as section
from pytest_investigate.sources.tables import writer
from pytest_investigate.store.lock import read_lock, render_lock
from pytest_investigate.verify.project import Dossier


def publish(dossier: Dossier, results: Iterable[Result], *, dry_run: bool = False) -> list[Path]:
    """Returns the files that changed, or would. Raises an InvestigateError instead of losing anything."""
    path = dossier.file.path
    if dossier.file.problems:
        raise InvestigateError(f"{dossier.name} has format errors, so it is not written")
    try:
        with mutex(dossier.file.lock_path):
            texts = _plan(dossier, {result.key: result for result in results})
            if not dry_run:
                replace_files(texts)
    except OSError as error:
        raise InvestigateError(f"{path.name} could not be written ({error.strerror}); no file was damaged") from None
    return list(texts)


def _plan(dossier: Dossier, results: dict[str, Result]) -> dict[Path, str]:
    # Both are read again, since another update may have finished in the meantime.
    file, old = read_claim_file(dossier.file.path), read_lock(dossier.file.lock_path)
    if file.sources != dossier.file.sources and not _only_published_since(dossier.file, file, old):
        raise InvestigateError(f"{dossier.name} was edited during the run, so it is not written; run the update again")
    records = {claim.key: old[claim.key] for claim in file.claims if claim.key in old}
    judged: dict[Claim, Record] = {}
    verdicts = []
    for claim in file.claims:
        result, locked = results.get(claim.key), old.get(claim.key)
        if result and (result.claim, result.citation) != (claim.text, claim.citation):
            raise InvestigateError(f"{dossier.name} differs from the copy that was verified, so it is not written")
        if result and locked and locked != dossier.lock.get(claim.key):
            result = result if result.record and result.record.at > locked.at else None
        if result and result.record and result.publishable:
            same = locked and _teaches_nothing(locked, result.record)
            records[claim.key] = judged[claim] = locked if locked and same else result.record
        elif locked and locked.builtin and (locked.claim, locked.level) != (claim.text, claim.level):
            del records[claim.key]  # It was found of other words, and such findings never go stale.
        verdicts.append(result.verdict if result else _standing_verdict(claim, locked))

    if file.path.name in investigations.NAMES:
        texts = investigations.read_notebook(file.path).edited(_statuses(judged))
    else:
        text = file.sources[file.path]
        # With nothing to say, an existing summary keeps its attribution and a plain file stays plain.
        if records or old or any(map(section.CONFLICT.match, text.split("\n"))):
            summary = section.render(records.values(), file, Tally.of(verdicts))
            text = writer.with_verdicts(text, judged, summary, relocate=dossier.project.options.relocate)
        texts = {file.path: text}
    texts = {path: text for path, text in texts.items() if text != file.sources[path]}
    if records != old:
        before = file.lock_path.read_bytes()[:200].decode("latin-1") if file.lock_path.exists() else ""
        texts[file.lock_path] = render_lock(records, newline_of(before))
    return texts


def _only_published_since(before: ClaimFile, now: ClaimFile, lock: Mapping[str, Record]) -> bool:
    if now.problems or not same_but_for_verdicts(before, now):
        return False
    for old, new in zip(before.claims, now.claims, strict=True):
        record = lock.get(new.key)
        backed = record and record.verdict is new.recorded and (new.inquiry or record.note == new.recorded_note)
        if (old.recorded, old.recorded_note) != (new.recorded, new.recorded_note) and not backed:
            return False
    return True


def _standing_verdict(claim: Claim, locked: Record | None) -> Verdict:
    """What a claim that was not part of this run counts as."""
    return claim.recorded if _is_backed(claim, locked) or claim.recorded is Verdict.REFUTED else Verdict.NOT_CHECKED


def _is_backed(claim: Claim, locked: Record | None) -> bool:
    return locked is not None and (locked.verdict, locked.claim) == (claim.recorded, claim.text)


def _teaches_nothing(locked: Record, new: Record) -> bool:
    if new.at == locked.at:
        return new == locked
    if new.builtin:  # A failing probe may print something else every time.
        new = replace(new, note=locked.note, quotes=locked.quotes) if new.verdict is Verdict.REFUTED else new
    return _essence(new) == _essence(locked)


def _essence(record: Record) -> Record:
    """A record without when it was made, and without where its code happened to stand."""
    footprint = tuple(sorted(map(placeless, record.footprint), key=repr))
    return replace(record, at="", run_id="", anchors=(), footprint=footprint)


def _statuses(judged: Mapping[Claim, Record]) -> investigations.Edits:
    edits: dict[str, dict[tuple[str, ...], Any]] = {}
    for claim, record in judged.items():
        assert claim.inquiry
        values: dict[str, Any] = {"status": STATUS_OF[record.verdict]}
        # What a verifier does not mention, it has not withdrawn.
        if record.confidence is not None:
            values["confidence"] = record.confidence
        written = claim.inquiry.hypothesis
        for key, given, opposed in (
            ("supporting_evidence", record.supporting, record.counter),
            ("counter_evidence", record.counter, record.supporting),
        ):
            if given or set(getattr(written, key)) & set(opposed):
                values[key] = list(given) or [name for name in getattr(written, key) if name not in opposed]
        own = edits.setdefault(claim.inquiry.investigation.id, {})
        own.update({("claims", claim.id, key): value for key, value in values.items()})
    return edits


def finalize(path: Path, since: int = 1) -> tuple[Tally, bool]:
    """Validate and count an evidence file, and rewrite its generated section. True if that changed it.

    The verdicts of the claims from number ``since`` on must have attribution.
    """
    with mutex(path.with_suffix(".lock.json")):
        file = read_claim_file(path)
        lock = read_lock(file.lock_path)
        unbacked = [
            Problem(
                path.name,
                claim.line,
                f"claim {claim.id} is {claim.recorded} with no runtime attribution: {file.lock_path.name} has no "
                "such verdict for these words. Run pytest --investigate-update, or set it to NOT CHECKED",
            )
            for claim in file.claims
            if claim.recorded is not Verdict.NOT_CHECKED
            and int(claim.id) >= since
            and not _is_backed(claim, lock.get(claim.key))
        ]
        if file.problems or unbacked:
            raise FormatError(*file.problems, *unbacked)
        tally = Tally.of(_standing_verdict(claim, lock.get(claim.key)) for claim in file.claims)
        summary = section.render([lock[claim.key] for claim in file.claims if claim.key in lock], file, tally)
        text = writer.with_verdicts(file.sources[path], {}, summary)
        if changed := text != file.sources[path]:
            replace_files({path: text})
    return tally, changed
