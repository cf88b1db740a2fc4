"""Finding the claim files and documents of a run."""

import os
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

from pytest_investigate.core.config import SETTINGS_FILE
from pytest_investigate.core.errors import UsageError
from pytest_investigate.core.patterns import Patterns
from pytest_investigate.core.result import RunError
from pytest_investigate.repository.documents.reading import is_document
from pytest_investigate.repository.listing import list_files
from pytest_investigate.session.documents import Depth, DocumentChoice
from pytest_investigate.session.session import Session
from pytest_investigate.sources import recognition
from pytest_investigate.sources.documents.source import document_of

#: Folders that pytest never enters by default, and that hold nobody's own claims.
_FOREIGN = ("*.egg", "_darcs", "CVS", "node_modules", "venv", "{arch}")


def discover(session: Session, given: Sequence[Path], is_ignored: Callable[[Path], bool] | None = None) -> list[Path]:
    """Opens the files to check in and among ``given``. ``is_ignored`` is the user's own choice of what to leave out."""
    #: None for a claim file that is no ordinary document.
    found: dict[Path, Depth | None] = {}
    for start in given:
        for path, depth in _within(session, start, is_ignored):
            found[path] = depth and max(depth, found.get(path) or depth)
    # Two names for one set of claims would be paid for, and counted, twice.
    for twin in [path for path in found if recognition.is_twin(path, found)]:
        if found.pop(twin) is Depth.STATEMENTS:
            found[twin.resolve()] = Depth.STATEMENTS
    if not (found or session.leftovers or (session.orphans and session.options.locked)):
        raise UsageError(_nothing_found(session, given))
    locks: dict[Path, Path] = {}
    for path, depth in found.items():
        if depth:
            session.add_references(path)
        if depth is not Depth.REFERENCES:
            opened = session.open(path, is_document=depth is Depth.STATEMENTS)
            if (other := locks.setdefault(opened.file.lock_path, path)) != path:
                raise UsageError(f"{session.name_of(other)} and {opened.name} would share one lock; rename one")
    return list(found)


def _within(
    session: Session, start: Path, is_ignored: Callable[[Path], bool] | None
) -> Iterator[tuple[Path, Depth | None]]:
    if os.path.isdir(start):
        session.root(start)  # Its settings are checked even if it has no claim file.
        yield from _Search(session, start, is_ignored).files()
    elif os.path.isfile(start) and recognition.is_claim_file(start, named=True):
        yield start, None
    elif os.path.isfile(start) and is_document(start.name):
        yield start, Depth.STATEMENTS


def _nothing_found(session: Session, given: Sequence[Path]) -> str:
    where = ", ".join(map(str, given))
    found = [f"no claim file was found in {where}, and no document to check.", *session.report.warnings]
    if session.options.references:
        return " ".join([*found, "A document is Markdown or reStructuredText.", recognition.WHAT_IS_ONE])
    flag = session.options.face.flag("references")
    return " ".join([*found, f"To check the references in your documents, add {flag}.", recognition.WHAT_IS_ONE])


class _Search:
    """The files below one folder."""

    def __init__(self, session: Session, start: Path, is_ignored: Callable[[Path], bool] | None) -> None:
        self._session = session
        self._start = start
        self._top = session.root_of(start)
        self._is_ignored = is_ignored
        self._is_left_out = cache(self._leaves_out)
        self._patterns = cache(self._read_patterns)
        self._choice = cache(self._read_choice)
        if start == self._top:
            self._names = session.root(start).repository.listed
        else:
            self._names = list_files(start, session.options.environ)

    def files(self) -> Iterator[tuple[Path, Depth | None]]:
        self._note_lone_locks()
        self._choice(self._top)
        for name in self._names:
            if recognition.may_be_claim_file(name) or is_document(name):
                yield from self._file(self._start / name)

    def _file(self, path: Path) -> Iterator[tuple[Path, Depth | None]]:
        if self._is_excluded(path):
            return
        is_wanted = self._is_wanted(path)
        root = self._session.root(path.parent)
        depth = Depth.NONE
        if is_document(path.name):
            depth = self._choice(root.path).depth(root.relative(path), root.relative(self._start))
        if (is_wanted or depth) and recognition.is_claim_file(path):
            if is_wanted:
                yield path, None
        elif depth and not recognition.is_generated(path):
            yield path, depth

    def _note_lone_locks(self) -> None:
        for path in (self._start / name for name in recognition.lone_locks(self._names)):
            if not self._is_excluded(path) and self._is_wanted(path) and recognition.is_generated(path):
                self._session.orphans.append(path)
        for name in self._names:
            document = document_of(name)
            if (
                document
                and not os.path.lexists(self._start / document)
                and not self._is_excluded(self._start / document)
            ):
                self._session.leftovers.append(self._start / name)

    def _read_choice(self, path: Path) -> DocumentChoice:
        root, report = self._session.root(path), self._session.report
        choice = DocumentChoice(root, by_default=self._session.options.references)
        for entry in choice.idle_entries():
            message = f"`documents` lists {entry}, and there is no such document"
            if "unchecked" in root.settings.fail_on:
                report.errors.append(RunError(message))
            else:
                report.warnings.append(f"{message}.")
        return choice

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

    def _is_excluded(self, path: Path) -> bool:
        return self._is_left_out(path) or any(
            self._patterns(root)[1].match(path.relative_to(root).as_posix()) for root in self._roots_of(path)
        )

    def _is_wanted(self, path: Path) -> bool:
        """Whether ``paths`` lets it be a claim file."""
        return all(self._patterns(root)[0].match(path.relative_to(root).as_posix()) for root in self._roots_of(path))
