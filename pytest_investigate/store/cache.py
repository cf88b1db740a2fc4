"""Verdicts that were paid for and not yet published."""

import json
from functools import cached_property
from pathlib import Path

from pytest_investigate.core.files import replace_files
from pytest_investigate.core.paths import CACHE_FOLDER
from pytest_investigate.core.record import Record
from pytest_investigate.core.text import digest
from pytest_investigate.store.lock import FORMAT, dump_record, load_records

#: Verdicts kept for one claim, so that switching between branches costs nothing.
_DEPTH = 4


class Cache:
    """One file a claim, so that a kill can lose at most the verdict being written."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.folder = root / CACHE_FOLDER

    @cached_property
    def _names(self) -> set[str]:
        return {path.name for path in self.folder.glob("*.json")}

    def _name(self, lock_path: Path, key: str) -> str:
        return digest(str(lock_path).removeprefix(str(self._root)), key) + ".json"

    def get(self, lock_path: Path, key: str) -> list[Record]:
        """Oldest first. Anything unreadable is a miss."""
        if not self._names or (name := self._name(lock_path, key)) not in self._names:
            return []
        try:
            content = json.loads((self.folder / name).read_bytes())
            return list(load_records(content["verdicts"]).values()) if content["format"] == FORMAT else []
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            return []

    def put(self, lock_path: Path, key: str, record: Record) -> None:
        name = self._name(lock_path, key)
        self._names.add(name)
        if record in (kept := self.get(lock_path, key)):
            return
        verdicts = {str(index): dump_record(each) for index, each in enumerate([*kept, record][-_DEPTH:])}
        if not (ignore := self.folder / ".gitignore").exists():
            replace_files({ignore: "*\n"}, durable=False)
        replace_files({self.folder / name: json.dumps({"format": FORMAT, "verdicts": verdicts})}, durable=False)
