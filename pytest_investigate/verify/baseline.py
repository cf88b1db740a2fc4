"""Staleness from git, for a verdict that stands in a file and in no lock."""

import re
import threading
from contextlib import suppress
from functools import cached_property

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.errors import Refused
from pytest_investigate.core.finding import Attribution
from pytest_investigate.core.record import Record
from pytest_investigate.core.text import decode
from pytest_investigate.footprint import fingerprints
from pytest_investigate.repository.places import resolve
from pytest_investigate.repository.tree import Repository, Snapshot
from pytest_investigate.sources.base import ClaimFile
from pytest_investigate.sources.tables.source import load_evidence
from pytest_investigate.verify.evidence import Evidence


def _words(claim: Claim) -> tuple[str, ...]:
    """Without their formatting, so that adding backticks does not renew a verdict."""
    return tuple(re.sub(r"[\s`*]", "", words) for words in (claim.text, claim.level, claim.citation))


class Baseline:
    """What each row of one file cited at the commit that last changed its words."""

    def __init__(self, file: ClaimFile, repository: Repository) -> None:
        self._file = file
        self._repository = repository
        self._snapshots: dict[str, Snapshot] = {}
        self._lock = threading.Lock()

    @property
    def unknown(self) -> str:
        """Why git cannot tell, if it cannot."""
        git = self._repository.git
        if not git.folders:
            return "there is no git repository"
        return "" if git.has_history else "the clone is shallow"

    @cached_property
    def _commits(self) -> dict[tuple[str, ...], str]:
        git, file = self._repository.git, self._file
        commits: dict[tuple[str, ...], str] = {}
        open_rows = {_words(claim) for claim in file.claims}
        for commit, path in git.versions(self._file.relative):
            text = decode(git.content(f"{commit}:{path}") or b"")
            open_rows &= {_words(claim) for claim in load_evidence(file.path, text).claims}
            if not open_rows:
                break
            commits.update(dict.fromkeys(open_rows, commit))
        return commits

    def record(self, claim: Claim) -> Record | None:
        """The recorded verdict as if it had been locked then. None for words that are not committed."""
        with self._lock:
            if not self._file.has_baseline or self.unknown or not (commit := self._commits.get(_words(claim))):
                return None
            if commit not in self._snapshots:
                self._snapshots[commit] = Snapshot(self._repository, commit)
        then, evidence = self._snapshots[commit], Evidence()
        for place in claim.cited.places:
            with suppress(Refused):
                if excerpt := resolve(then, place, self._file.folder):
                    evidence.excerpts[place] = excerpt
        return Record(
            claim=claim.text,
            level=claim.level,
            citation=claim.citation,
            verdict=claim.recorded,
            note=claim.recorded_note,
            by=Attribution("", ""),
            run_id="",
            at="",
            anchors=evidence.anchors,
            footprint=tuple(
                each for excerpt in evidence.excerpts.values() for each in fingerprints.of_excerpt(then, claim, excerpt)
            ),
        )
