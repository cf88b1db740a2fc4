"""What a claim's citation points at today."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.errors import Refused
from pytest_investigate.core.footprint import Anchor
from pytest_investigate.core.paths import is_document
from pytest_investigate.core.probe import Probe
from pytest_investigate.core.record import Record
from pytest_investigate.documents.citations import Place, citation_of, probes_of, rewrite
from pytest_investigate.engine.root import Checkout
from pytest_investigate.footprint import fingerprints
from pytest_investigate.footprint.tracking import Tracker
from pytest_investigate.probes.cited import ProbeRun, run_cited, run_cited_test
from pytest_investigate.tree.places import Excerpt, find_file, resolve


@dataclass
class Evidence:
    excerpts: dict[Place, Excerpt] = field(default_factory=dict)
    #: What does not resolve, as it is cited, and why.
    broken: dict[str, str] = field(default_factory=dict)
    #: The places whose code could not be found again, so that other code may stand there now.
    lost: list[Place] = field(default_factory=list)

    @property
    def anchors(self) -> tuple[Anchor, ...]:
        found = (fingerprints.anchor(str(place), excerpt) for place, excerpt in self.excerpts.items())
        return tuple(dict.fromkeys(found))


def _as_judged(claim: Claim, record: Record) -> Claim:
    """The claim with the citation that it had then."""
    if (record.citation, record.level) == (claim.citation, claim.level):
        return claim
    return replace(claim, citation=record.citation, level=record.level)


def _anchored(claim: Claim, earlier: Record | None) -> Iterator[tuple[Place, Anchor | None]]:
    """A place keeps its anchor for as long as it is written the same, at the same position in the cell."""
    before = citation_of(_as_judged(claim, earlier)).places if earlier else ()
    anchors = {anchor.cited: anchor for anchor in earlier.anchors} if earlier else {}
    for index, place in enumerate(citation_of(claim).places):
        same = index < len(before) and str(before[index]) == str(place)
        yield place, anchors.get(str(place)) if same else None


class Citations:
    """Follows the citations of a claim file that lies in ``folder``."""

    def __init__(self, checkout: Checkout, folder: str) -> None:
        self._checkout = checkout
        self._tree = checkout.tree
        self._tracker = checkout.tree.once(Tracker)
        self._folder = folder

    def locate(self, claim: Claim, earlier: Record | None) -> Evidence:
        """The cited places, followed from where ``earlier`` saw them. No probe is run."""
        evidence = Evidence()
        for place, anchor in _anchored(claim, earlier):
            excerpt = self._tracker.follow(anchor, place, earlier.footprint) if anchor and earlier else None
            if anchor and not excerpt:
                evidence.lost.append(place)
            try:
                excerpt = excerpt or resolve(self._tree, place, self._folder)
            except Refused as refusal:
                evidence.broken[str(place)] = str(refusal)
            if excerpt:
                evidence.excerpts[place] = excerpt
        for probe in probes_of(claim):
            try:
                self._expected(probe)
            except Refused as refusal:
                evidence.broken[str(probe.fixture)] = f"the fixture {refusal}"
        return evidence

    def run(self, probe: Probe) -> ProbeRun:
        if not probe.is_test:
            return run_cited(self._checkout.prober, probe, self._expected(probe))
        path, colons, name = probe.command.partition("::")
        source = find_file(self._tree, Place(path), self._folder)
        return run_cited_test(self._checkout.prober, probe, source.path + colons + name)

    def _expected(self, probe: Probe) -> str | None:
        if not probe.fixture:
            return probe.expected
        return find_file(self._tree, Place(unquote(probe.fixture), linked=True), self._folder).text

    def cites_the_same(self, claim: Claim, record: Record) -> bool:
        """True when somebody only brought the paths and line numbers up to date."""
        before = _as_judged(claim, record)
        old, new = citation_of(before), citation_of(claim)
        if old.probes != new.probes or len(old.places) != len(new.places) or not old.places:
            return False
        followed, written = self.locate(before, record), self.locate(claim, record)
        pairs = zip(old.places, new.places, strict=True)
        return not written.broken and all(followed.excerpts.get(a) == written.excerpts.get(b) for a, b in pairs)

    def relocated(self, claim: Claim, record: Record) -> Record:
        """``record`` with its citation rewritten to where the code is now; itself if nothing moved."""
        excerpts = self.locate(claim, record).excerpts
        moves = {
            place: (self._new_path(place, excerpt), excerpt.lines if place.lines else None)
            for place, excerpt in excerpts.items()
        }
        moved = replace(claim, citation=rewrite(claim.citation, moves))
        if len(citation_of(moved).places) != len(
            citation_of(claim).places
        ):  # The new path would not be read back from this cell.
            moved = claim
        if moved.citation == record.citation == claim.citation:
            return record
        pairs = zip(citation_of(claim).places, citation_of(moved).places, strict=True)
        evidence = Evidence({new: excerpts[old] for old, new in pairs if old in excerpts})
        footprint = tuple(map(self._tracker.moved, record.footprint))
        return replace(record, citation=moved.citation, anchors=evidence.anchors, footprint=footprint)

    def _new_path(self, place: Place, excerpt: Excerpt) -> str | None:
        try:
            if find_file(self._tree, place, self._folder) is excerpt.source:
                return None
        except Refused:
            pass
        if place.linked and self._folder:
            return "../" * len(self._folder.split("/")) + excerpt.source.path
        return excerpt.source.path


class Hints(Citations):
    """Nobody could correct one, so it is never broken and never rewritten. One that leads to prose is passed over."""

    def locate(self, claim: Claim, earlier: Record | None) -> Evidence:
        found = super().locate(claim, earlier).excerpts
        return Evidence({place: excerpt for place, excerpt in found.items() if not is_document(excerpt.source.path)})

    def relocated(self, claim: Claim, record: Record) -> Record:
        return record
