"""What was paid for under another document's name."""

from contextlib import suppress
from functools import cached_property

from pytest_investigate.core.errors import FormatError
from pytest_investigate.core.record import Reading, Record
from pytest_investigate.repository.tree import Repository
from pytest_investigate.sources.documents.source import document_of, read_document_file
from pytest_investigate.store.lock import Lock, read_lock


class MovedPassages:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    @cached_property
    def lock(self) -> Lock:
        """The entries of the passages that have left their document. A copy may mean something else, and is read."""
        root = self._repository.root
        verdicts: dict[str, Record] = {}
        readings: dict[str, Reading] = {}
        for name in self._repository.listed:
            with suppress(FormatError):
                if name.endswith(".lock.json") and (document := document_of(name)):
                    lock, present = read_lock(root / name), read_document_file(root / document, root).keys
                    if gone := {key: reading for key, reading in lock.readings.items() if key not in present}:
                        readings.update(gone)
                        verdicts.update(lock.verdicts)
        return Lock(verdicts, readings)
