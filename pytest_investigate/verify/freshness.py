"""Whether a stored verdict still holds, and if not, why."""

from collections.abc import Iterator

from pytest_investigate.core.citation import parse_citation
from pytest_investigate.core.claim import Claim
from pytest_investigate.core.errors import Refused
from pytest_investigate.core.footprint import (
    Absent,
    Code,
    Dependency,
    Logged,
    Ran,
    Text,
)
from pytest_investigate.core.record import Record
from pytest_investigate.core.text import shorten, squeeze
from pytest_investigate.repository.places import Excerpt
from pytest_investigate.verify import experiments
from pytest_investigate.verify.evidence import locate, probes_of, try_probe
from pytest_investigate.verify.project import Dossier


def is_untouched(dossier: Dossier, claim: Claim, record: Record) -> bool:
    """The usual case, settled by file hashes alone: nothing is parsed, searched or run."""
    untouched = dossier.project.tracker.is_untouched
    return (
        (record.claim, record.level, record.citation) == (claim.text, claim.level, claim.citation)
        and claim.inquiry is None
        and all(untouched(each) for each in record.footprint)
    )


def changes(dossier: Dossier, claim: Claim, record: Record) -> list[str]:
    """Empty while the verdict holds. Raises a Fault if only a probe could tell, and it cannot be run."""
    if is_untouched(dossier, claim, record):
        return []
    found = [*_of_the_claim(dossier, claim, record), *_new_data(dossier, claim, record)]
    # Probes last, and only if they can still matter.
    for dependency in sorted(record.footprint, key=lambda each: isinstance(each, Ran)):
        if found and isinstance(dependency, Ran):
            break
        try:
            found += filter(None, [_of_dependency(dossier, claim, dependency)])
        except Refused as refusal:
            found.append(str(refusal))
    return list(dict.fromkeys(found))


def _of_the_claim(dossier: Dossier, claim: Claim, record: Record) -> Iterator[str]:
    if squeeze(record.claim) != squeeze(claim.text) or ("`" in claim.text and record.claim != claim.text):
        yield f"the claim was reworded; it was: {shorten(record.claim, 300)}"
    if record.level != claim.level:
        yield f"the level was {record.level}"
    elif record.citation != claim.citation and not _cites_the_same(dossier, claim, record):
        yield f"the citation was edited; it was: {shorten(record.citation, 300)}"
    if inquiry := claim.inquiry:
        if record.context != inquiry.fingerprint():
            yield "a query of the claim finished or changed, or its role, phenomenon or goal did"
        seen = {each.id for each in record.footprint if isinstance(each, Logged)}
        yield from (f"experiment {name} is new evidence" for name in inquiry.bearing if name not in seen)


def _new_data(dossier: Dossier, claim: Claim, record: Record) -> Iterator[str]:
    seen = {each.path for each in record.footprint if isinstance(each, Code | Text | Absent)}
    log = (claim.inquiry and claim.inquiry.log) or {}
    for name in [each.id for each in record.footprint if isinstance(each, Logged) and each.id in log]:
        paths = experiments.files_of(dossier, log[name])
        yield from (f"experiment {name} now involves {path}" for path in paths if path not in seen)


def _cites_the_same(dossier: Dossier, claim: Claim, record: Record) -> bool:
    """True when somebody only brought the paths and line numbers up to date."""
    old, new = (parse_citation(cell, claim.level) for cell in (record.citation, claim.citation))
    if old.probes != new.probes or len(old.places) != len(new.places) or not old.places:
        return False
    before = Claim(claim.id, claim.text, claim.level, record.citation)
    followed, written = locate(dossier, before, record), locate(dossier, claim, record)

    def extent(excerpt: Excerpt | None) -> object:
        return excerpt and (excerpt.source, excerpt.lines)

    pairs = zip(old.places, new.places, strict=True)
    return not written.broken and all(
        extent(followed.excerpts.get(a)) == extent(written.excerpts.get(b)) for a, b in pairs
    )


def _of_dependency(dossier: Dossier, claim: Claim, dependency: Dependency) -> str | None:
    match dependency:
        case Logged(id=name):
            experiment = (claim.inquiry.log or {}).get(name) if claim.inquiry else None
            if experiment is None:
                return f"experiment {name} is gone"
            return None if experiments.logged(experiment) == dependency else f"experiment {name} changed"
        case Ran():
            return _of_probe(dossier, claim, dependency)
    return dossier.project.tracker.change(dependency)


def _of_probe(dossier: Dossier, claim: Claim, ran: Ran) -> str | None:
    probe_runs = [try_probe(dossier, probe) for probe in probes_of(claim) if ran.cited and probe.command == ran.command]
    output = probe_runs[0].output if probe_runs else dossier.project.prober.run(ran.command)
    still_reproduces = ran.reproduced and probe_runs and all(run.reproduced for run in probe_runs)
    # The same output can have another meaning, if its fixture was edited.
    same_meaning = not probe_runs or any(run.reproduced == ran.reproduced for run in probe_runs)
    if still_reproduces or (output.digest == ran.digest and same_meaning):
        return None
    return f"the probe `{shorten(ran.command, 120)}` now prints: {shorten(output, 200) or 'nothing'}"
