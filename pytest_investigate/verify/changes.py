"""What has changed under a stored verdict."""

from collections.abc import Callable, Iterator

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.errors import Refused
from pytest_investigate.core.footprint import Dependency, Logged, Ran
from pytest_investigate.core.record import Record
from pytest_investigate.core.text import shorten, squeeze
from pytest_investigate.footprint.tracking import Tracker
from pytest_investigate.repository.tree import Repository
from pytest_investigate.sources.base import ClaimFile
from pytest_investigate.verify.evidence import Citations


class Changes:
    """What has changed under the stored verdicts of one file."""

    def __init__(self, file: ClaimFile, repository: Repository, tracker: Tracker, citations: Citations) -> None:
        self._file = file
        self._repository = repository
        self._tracker = tracker
        self._citations = citations

    def is_untouched(self, claim: Claim, record: Record) -> bool:
        """The usual case, settled by file hashes alone: nothing is parsed, searched or run."""
        return (
            (record.claim, record.level, record.citation) == (claim.text, claim.level, claim.citation)
            and not (claim.context or record.mixed)
            and all(map(self._tracker.is_untouched, record.footprint))
        )

    def all(self, claim: Claim, record: Record) -> list[str]:
        """Empty while the verdict holds. Raises a Fault if only a probe could tell, and it cannot be run."""
        if self.is_untouched(claim, record):
            return []
        found = [*self.of_the_claim(claim, record), *self.of_the_files(record).values()]
        return list(dict.fromkeys(found or self.of_the_probes(claim, record).values()))

    def of_the_claim(self, claim: Claim, record: Record) -> Iterator[str]:
        if is_reworded(claim, record):
            yield f"the claim was reworded; it was: {shorten(record.claim, 300)}"
        if record.level != claim.level:
            yield f"the level was {record.level}"
        elif record.citation != claim.citation and not self._citations.cites_the_same(claim, record):
            yield f"the citation was edited; it was: {shorten(record.citation, 300)}"
        if record.mixed:
            yield "a merge joined the lines of two verdicts in the lock"
        if claim.context:
            yield from self._file.changes(claim, record, self._repository)

    def of_the_files(self, record: Record) -> dict[Dependency, str]:
        on_files = [each for each in record.footprint if not isinstance(each, Ran | Logged)]
        return {each: change for each in on_files if (change := _or_refusal(self._tracker.change, each))}

    def of_the_probes(self, claim: Claim, record: Record) -> dict[Dependency, str]:
        probes = [each for each in record.footprint if isinstance(each, Ran)]
        return {each: change for each in probes if (change := _or_refusal(self._of_probe, claim, each))}

    def _of_probe(self, claim: Claim, ran: Ran) -> str | None:
        runs = [self._citations.run(probe) for probe in claim.probes if ran.cited and probe.command == ran.command]
        output = runs[0].output if runs else self._citations.prober.run(ran.command)
        if ran.reproduced and runs and all(run.reproduced for run in runs):
            return None
        # The same output can have another meaning, if its fixture was edited.
        same_meaning = not runs or any(run.reproduced == ran.reproduced for run in runs)
        if output.digest == ran.digest and same_meaning:
            return None
        return f"the probe `{shorten(ran.command, 120)}` now prints: {shorten(output, 200) or 'nothing'}"


def is_reworded(claim: Claim, record: Record) -> bool:
    """White space counts only where there is code."""
    return record.claim != claim.text if "`" in claim.text else squeeze(record.claim) != squeeze(claim.text)


def _or_refusal(ask: Callable[..., str | None], *arguments: object) -> str | None:
    try:
        return ask(*arguments)
    except Refused as refusal:
        return str(refusal)
