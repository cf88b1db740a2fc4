"""Finding the claim files of a run."""

import os
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

from pytest_investigate.core.config import SETTINGS_FILE
from pytest_investigate.core.errors import UsageError
from pytest_investigate.core.patterns import Patterns
from pytest_investigate.repository.listing import list_files
from pytest_investigate.session.session import Session
from pytest_investigate.sources import recognition

#: Folders that pytest never enters by default, and that hold nobody's own claims.
_FOREIGN = ("*.egg", "_darcs", "CVS", "node_modules", "venv", "{arch}")


def discover(session: Session, given: Sequence[Path], is_ignored: Callable[[Path], bool] | None = None) -> list[Path]:
    """Opens the claim files in and among ``given``. ``is_ignored`` is the user's own choice of what to leave out."""
    found: dict[Path, None] = {}
    for start in given:
        if os.path.isdir(start):
            session.root(start)  # Its settings are checked even if it has no claim file.
            found.update(dict.fromkeys(_Search(session, start, is_ignored).claim_files()))
        elif os.path.isfile(start) and recognition.is_claim_file(start, named=True):
            found[start] = None
    # Two names for one set of claims would be paid for, and counted, twice.
    paths = [path for path in found if not recognition.is_twin(path, found)]
    if not paths and not (session.orphans and session.options.locked):
        raise UsageError(f"no claim file was found in {', '.join(map(str, given))}. {recognition.WHAT_IS_ONE}")
    locks: dict[Path, Path] = {}
    for path in paths:
        if (other := locks.setdefault(session.open(path).file.lock_path, path)) != path:
            raise UsageError(f"{session.name_of(other)} and {session.name_of(path)} would share one lock; rename one")
    return paths


class _Search:
    """The files below one folder."""

    def __init__(self, session: Session, start: Path, is_ignored: Callable[[Path], bool] | None) -> None:
        self._session = session
        self._start = start
        self._top = session.root_of(start)
        self._is_ignored = is_ignored
        self._is_left_out = cache(self._leaves_out)
        self._patterns = cache(self._read_patterns)
        if start == self._top:
            self._names = session.root(start).repository.listed
        else:
            self._names = list_files(start, session.options.environ)

    def claim_files(self) -> Iterator[Path]:
        for name in recognition.lone_locks(self._names):
            if self._is_selected(self._start / name) and recognition.is_generated(self._start / name):
                self._session.orphans.append(self._start / name)
        for name in filter(recognition.may_be_claim_file, self._names):
            if self._is_selected(path := self._start / name) and recognition.is_claim_file(path):
                yield path

    def _leaves_out(self, path: Path) -> bool:
        if path == self._start:
            return False
        if any(fnmatch(path.name, each) for each in _FOREIGN) or (self._is_ignored and self._is_ignored(path)):
            return True
        return self._is_left_out(path.parent)

    def _read_patterns(self, root: Path) -> tuple[Patterns, Patterns]:
        settings = self._session.root(root).settings
        return Patterns(settings.paths or ["*"], root / SETTINGS_FILE), Patterns(settings.exclude, root / SETTINGS_FILE)

    def _roots_of(self, path: Path) -> Iterator[Path]:
        """Outer ones first, so that an excluded folder's own settings are never read."""
        for folder in reversed(path.parents):
            if folder == self._top or (folder.is_relative_to(self._top) and self._session.root_of(folder) == folder):
                yield folder

    def _is_selected(self, path: Path) -> bool:
        if self._is_left_out(path):
            return False
        for root in self._roots_of(path):
            wanted, unwanted = self._patterns(root)
            name = path.relative_to(root).as_posix()
            if unwanted.match(name) or not wanted.match(name):
                return False
        return True
