"""A claim file in a run: its seats, and all that has been paid for about it, wherever that is kept."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.errors import FormatError
from pytest_investigate.core.passage import Passage, Reading, Section
from pytest_investigate.core.record import Record
from pytest_investigate.engine.citations import Citations, Hints
from pytest_investigate.engine.lock import Lock, read_lock
from pytest_investigate.engine.root import Checkout, Root
from pytest_investigate.footprint.recorder import Recorder
from pytest_investigate.footprint.tracking import Tracker
from pytest_investigate.models.seats import Seat
from pytest_investigate.sources.base import ClaimFile
from pytest_investigate.sources.documents import lock_of, read_document_file


class OpenFile:
    def __init__(self, root: Root, file: ClaimFile, name: str) -> None:
        self.root = root
        self.file = file
        #: How reports name the file.
        self.name = name
        file.relative = root.relative(file.path)
        self.citations = self.citations_in(root, file.folder)
        #: The names of the sections that `documents` lists, if it does not list the whole file.
        self.only: Collection[str] | None = None
        self.lock = Lock()
        try:
            self.lock = self.read_lock().aligned(file.claims)
        except FormatError as error:  # Without the lock, every claim would be paid for again.
            lock = Path(os.path.relpath(file.lock_path, file.path.parent)).as_posix()
            file.problems += [replace(problem, file=lock) for problem in error.problems]
            file.claims, file.sections = [], []

    @property
    def listed_sections(self) -> list[Section]:
        return [each for each in self.file.sections if self.only is None or each.name in self.only]

    @property
    def tracker(self) -> Tracker:
        return self.root.tree.once(Tracker)

    def new_recorder(self, checkout: Checkout | None = None) -> Recorder:
        """For the root, unless ``checkout`` is another version of it."""
        checkout = checkout or self.root
        return Recorder(checkout.tree, checkout.prober, without_documents=self.file.is_document)

    def citations_in(self, checkout: Checkout, folder: str) -> Citations:
        return (Hints if self.file.is_document else Citations)(checkout, folder)

    def read_lock(self) -> Lock:
        """As it is now. A conflict is an error for any run but an update, which repairs it."""
        root, path = self.root, self.file.lock_path
        if root.options.staged or not path.exists():  # A sparse checkout may have left it out.
            return self._with_contexts(root.lock(root.relative(path)))
        return self._with_contexts(read_lock(path, root.tree.git if root.options.update else None))

    def _with_contexts(self, lock: Lock) -> Lock:
        """Format 2 did not record a passage's context. It is the one that it had when the lock was committed."""
        if all(reading.context for reading in lock.readings.values()):
            return lock
        tree = self.root.tree
        commits = tree.git.fields("log", "-1", "--format=%H", "--", self.root.relative(self.file.lock_path))
        then = read_document_file(tree.at(commits[0]), self.file.relative).sections if commits else []
        contexts = {each.key: each.context for section in (*self.file.sections, *then) for each in section.passages}
        readings = lock.readings.items()
        return replace(lock, readings={k: replace(v, context=v.context or contexts.get(k, "?")) for k, v in readings})

    @cached_property
    def seat(self) -> Seat | None:
        if self.root.options.offline:
            return None
        avoid = self.file.investigators[-1].maker if self.file.investigators else ""
        return self.root.seats.choose(self.root.settings.verifier, "verifier", self.root.options.run_id, avoid)

    @cached_property
    def second_seat(self) -> Seat | None:
        """Source never goes to another vendor than one that the user named."""
        settings = self.root.settings
        if not self.seat or settings.second_opinion in ("none", None if self.file.is_document else "documents"):
            return None
        named = settings.second_verifier or settings.verifier
        return self.root.seats.choose(named, "second_verifier", self.root.options.run_id, self.seat.vendor)

    def unlocked_verdicts(self, claim: Claim) -> list[Record]:
        """Those on a claim that are stored elsewhere than under its key in the lock."""
        found = self.root.cache.verdicts(self.file.lock_path, claim.key)
        found += [record for _, record in self.lock.rivals if record.claim == claim.text]
        if claim.key not in self.lock.verdicts:
            found += [lock.verdicts[claim.key] for lock in self.other_locks() if claim.key in lock.verdicts]
        return found

    def deleted_verdict(self, claim: Claim) -> Record | None:
        """The verifier's verdict that the same claim had where the present work began."""
        record = self._lock_at_the_base.verdicts.get(claim.key)
        is_same = record and (record.claim, record.level, record.context) == (claim.text, claim.level, claim.context)
        return record if record and is_same and not record.builtin else None

    def readings(self, section: Section) -> dict[str, Reading]:
        """Of the passages that have been read where they stand."""
        found = {}
        for passage in section.passages:
            if reading := next((each for each in self._readings(passage) if section.fits(passage, each)), None):
                found[passage.key] = reading
        return found

    def _readings(self, passage: Passage) -> Iterator[Reading]:
        if passage.key in self.lock.readings:
            yield self.lock.readings[passage.key]
        yield from reversed(self.root.cache.readings(self.file.lock_path, passage.key))
        for lock in self.other_locks():
            if reading := lock.readings.get(passage.key):
                yield replace(reading, context=reading.context or passage.context)

    def other_locks(self) -> list[Lock]:
        """Where else a document's passages may have been: in another document, or in a lock that was deleted."""
        return [self.root.moved, self._lock_at_the_base] if self.file.sections else []

    @cached_property
    def _lock_at_the_base(self) -> Lock:
        with suppress(FormatError):
            if base := self.root.base:
                if self.file.is_document:
                    return self._with_contexts(base.lock(lock_of(base.name_of(self.file.relative))))
                return base.lock(base.name_of(self.root.relative(self.file.lock_path))).aligned(self.file.claims)
        return Lock()

    def keep(self, key: str, new: Record | Reading) -> tuple[str, ...]:
        """Cache it until it is published. Returns a warning if that fails."""
        try:
            if self.root.options.keep_cache:
                self.root.cache.keep(self.file.lock_path, key, new)
        except OSError as error:
            return (f"New verdicts could not be cached: {error.strerror}.",)
        return ()
