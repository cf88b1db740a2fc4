"""What a claim's citation points at today."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

from pytest_investigate.core.citation import parse_citation, self_check
from pytest_investigate.core.claim import Claim
from pytest_investigate.core.errors import Fault, Refused
from pytest_investigate.core.footprint import Anchor, Code, Dependency, Ran, Text
from pytest_investigate.core.place import Place, rewrite
from pytest_investigate.core.probe import Output, Probe, reproduces
from pytest_investigate.core.record import Record
from pytest_investigate.core.text import shorten
from pytest_investigate.footprint import fingerprints
from pytest_investigate.repository.definitions import Definition
from pytest_investigate.repository.places import Excerpt, find_file, resolve
from pytest_investigate.verify.project import Dossier

_MISSING_INPUT = re.compile(r"(?m)^[\w-]+: .*: No such file or directory.*")


@dataclass(frozen=True)
class ProbeRun:
    """A cited probe, run today."""

    probe: Probe
    expected: str | None
    output: Output
    #: None when the recorded output is prose.
    reproduced: bool | None

    @property
    def dependency(self) -> Ran:
        return Ran(command=self.probe.command, digest=self.output.digest, cited=True, reproduced=self.reproduced)


@dataclass
class Evidence:
    excerpts: dict[Place, Excerpt] = field(default_factory=dict)
    broken: list[str] = field(default_factory=list)
    #: The places whose code could not be found again, so that other code may stand there now.
    lost: list[Place] = field(default_factory=list)
    probe_runs: list[ProbeRun] = field(default_factory=list)
    #: What the cited lines name, in order. Only a verifier needs these.
    definitions: dict[Definition, None] = field(default_factory=dict)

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
        output = prober.run_test(source.path + colons + name)
        return ProbeRun(probe, None, output, output.exit_code == 0)
    expected = _expected(dossier, probe)
    output = prober.run(probe.command, cited=True)
    reproduced = None if expected is None else reproduces(probe.command, expected, output)
    # `grep -r x gone | wc -l` prints 0 as well.
    if reproduced and (missing := _MISSING_INPUT.search(output)) and "No such file" not in (expected or ""):
        raise Fault(f"the probe `{shorten(probe.command, 100)}` could not read its input: {missing[0]}")
    return ProbeRun(probe, expected, output, reproduced)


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
    footprint = tuple(_refreshed(dossier, dependency) for dependency in record.footprint)
    return replace(record, citation=citation, anchors=moved.anchors, footprint=footprint)


def _refreshed(dossier: Dossier, dependency: Dependency) -> Dependency:
    if not isinstance(dependency, Code | Text):
        return dependency
    found = dossier.project.tracker.find(dependency)
    if not (found.unchanged and found.source):
        return dependency
    moved = replace(dependency, path=found.source.path, blob=found.source.blob)
    return replace(moved, lines=found.lines) if found.lines and dependency.lines else moved
