"""What a claim's citation points at today."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

from pytest_investigate.core.citation import parse_citation, self_check
from pytest_investigate.core.claim import Claim
from pytest_investigate.core.errors import Refused
from pytest_investigate.core.footprint import Anchor
from pytest_investigate.core.place import Place, rewrite
from pytest_investigate.core.probe import Probe
from pytest_investigate.core.record import Record
from pytest_investigate.footprint import fingerprints
from pytest_investigate.probes.cited import ProbeRun, run_cited, run_cited_test
from pytest_investigate.repository.places import Excerpt, find_file, resolve
from pytest_investigate.verify.project import Dossier
from pytest_investigate.verify.source_context import SourceContext


@dataclass
class Evidence:
    excerpts: dict[Place, Excerpt] = field(default_factory=dict)
    broken: list[str] = field(default_factory=list)
    #: The places whose code could not be found again, so that other code may stand there now.
    lost: list[Place] = field(default_factory=list)
    probe_runs: list[ProbeRun] = field(default_factory=list)
    context: SourceContext | None = None

    @property
    def anchors(self) -> tuple[Anchor, ...]:
        return tuple(
            dict.fromkeys(fingerprints.anchor(str(place), excerpt) for place, excerpt in self.excerpts.items())
        )


def probes_of(claim: Claim) -> list[Probe]:
    own = self_check(claim.text, claim.level)
    return list(dict.fromkeys([*filter(None, [own]), *parse_citation(claim.citation, claim.level).probes]))


def _expected(dossier: Dossier, probe: Probe) -> str | None:
    if not probe.fixture:
        return probe.expected
    return find_file(dossier.project.repository, Place(unquote(probe.fixture), linked=True), dossier.folder).text


def try_probe(dossier: Dossier, probe: Probe) -> ProbeRun:
    prober = dossier.project.prober
    if probe.is_test:
        path, colons, name = probe.command.partition("::")
        source = find_file(dossier.project.repository, Place(path), dossier.folder)
        return run_cited_test(prober, probe, source.path + colons + name)
    return run_cited(prober, probe, _expected(dossier, probe))


def _anchored(claim: Claim, earlier: Record | None) -> Iterator[tuple[Place, Anchor | None]]:
    """A place keeps its anchor for as long as it is written the same, at the same position in the cell."""
    places = parse_citation(claim.citation, claim.level).places
    before = parse_citation(earlier.citation, earlier.level).places if earlier else ()
    anchors = {anchor.cited: anchor for anchor in earlier.anchors} if earlier else {}
    for index, place in enumerate(places):
        same = index < len(before) and str(before[index]) == str(place)
        yield place, anchors.get(str(place)) if same else None


def locate(dossier: Dossier, claim: Claim, earlier: Record | None) -> Evidence:
    """The cited places, followed from where ``earlier`` saw them. No probe is run."""
    project, evidence = dossier.project, Evidence()
    for place, anchor in _anchored(claim, earlier):
        excerpt = project.tracker.follow(anchor, place, earlier.footprint) if anchor and earlier else None
        if anchor and not excerpt:
            evidence.lost.append(place)
        try:
            excerpt = excerpt or resolve(project.repository, place, dossier.folder)
        except Refused as refusal:
            evidence.broken.append(str(refusal))
        if excerpt:
            evidence.excerpts[place] = excerpt
    for probe in probes_of(claim):
        try:
            _expected(dossier, probe)
        except Refused as refusal:
            evidence.broken.append(f"the fixture {refusal}")
    evidence.broken = list(dict.fromkeys(evidence.broken))
    return evidence


def relocated(dossier: Dossier, claim: Claim, record: Record) -> Record:
    """``record`` with its citation rewritten to where the code is now; itself if nothing moved."""
    excerpts = locate(dossier, claim, record).excerpts
    moves = {}
    for place, excerpt in excerpts.items():
        try:
            same_file = find_file(dossier.project.repository, place, dossier.folder) is excerpt.source
        except Refused:
            same_file = False
        path = "../" * len(dossier.path.split("/")[:-1]) * place.linked + excerpt.source.path
        moves[place] = (None if same_file else path, excerpt.lines if place.lines else None)
    citation = rewrite(claim.citation, moves)
    before, after = (parse_citation(cell, claim.level).places for cell in (claim.citation, citation))
    if len(before) != len(after):  # The new path would not be read back from this cell.
        citation, after = claim.citation, before
    if citation == record.citation == claim.citation:
        return record
    moved = Evidence({new: excerpts[old] for old, new in zip(before, after, strict=True) if old in excerpts})
    footprint = tuple(dossier.project.tracker.moved(dependency) for dependency in record.footprint)
    return replace(record, citation=citation, anchors=moved.anchors, footprint=footprint)
