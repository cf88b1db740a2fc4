"""Staleness from git, for a verdict that stands in a file and in no lock."""

import re
import threading
from contextlib import suppress
from functools import cache, cached_property

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.errors import Refused
from pytest_investigate.core.finding import Attribution
from pytest_investigate.core.record import Record
from pytest_investigate.core.text import decode
from pytest_investigate.footprint import fingerprints
from pytest_investigate.repository.places import resolve
from pytest_investigate.repository.snapshot import Snapshot
from pytest_investigate.repository.tree import Repository
from pytest_investigate.repository.versions import Version, Versions
from pytest_investigate.sources.base import ClaimFile
from pytest_investigate.sources.tables.source import load_evidence
from pytest_investigate.verify.evidence import Evidence

_Words = tuple[str, ...]


def _words(claim: Claim) -> _Words:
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
        return git.why_unusable or ("" if git.has_history else "the clone is shallow")

    @cached_property
    def _commits(self) -> dict[_Words, str]:
        """Like blame: each row is passed back to an earlier version that has it, for as long as there is one."""
        versions = Versions(self._repository.git, self._file.relative)
        wanted = {_words(claim) for claim in self._file.claims}

        @cache
        def rows_of(version: Version) -> set[_Words]:
            then = load_evidence(self._file.path, decode(versions.content(version)))
            return wanted.intersection(map(_words, then.claims))

        commits: dict[_Words, str] = {}
        pending: list[tuple[Version | None, set[_Words]]] = [(None, set(wanted))]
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
        found = (
            each for excerpt in evidence.excerpts.values() for each in fingerprints.of_excerpt(then, claim, excerpt)
        )
        cited = {excerpt.source.path for excerpt in evidence.excerpts.values()}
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
            footprint=tuple(sorted(fingerprints.settled(claim, found, cited), key=repr)),
        )
