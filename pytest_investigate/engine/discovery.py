"""Finding the claim files, documents and items of a run."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum, auto
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_investigate.core.errors import UsageError
from pytest_investigate.core.paths import Patterns, is_document, is_test
from pytest_investigate.core.result import RunError
from pytest_investigate.core.settings import SETTINGS_FILE
from pytest_investigate.documents.selection import passed_over
from pytest_investigate.engine.items import Item
from pytest_investigate.engine.publish import repair
from pytest_investigate.engine.root import Root
from pytest_investigate.engine.session import Session
from pytest_investigate.sources import recognition
from pytest_investigate.sources.documents import document_of
from pytest_investigate.sources.recognition import is_twin
from pytest_investigate.tree.storage import list_files

if TYPE_CHECKING:
    from pytest_investigate.engine.files import OpenFile


class Depth(IntEnum):
    """How far a document is checked."""

    NONE = 0
    REFERENCES = auto()
    STATEMENTS = auto()


class DocumentChoice:
    """Paths are from the root. ``by_default`` says whether references are checked if no setting says which."""

    def __init__(self, root: Root, *, by_default: bool) -> None:
        self._root = root
        entries = [each.partition("::") for each in root.settings.documents]
        self._listed = [_from_the_root(path) for path, _, _ in entries]
        self._is_whole = self._patterns([_from_the_root(path) for path, _, section in entries if not section])
        self._sections = [(self._patterns([_from_the_root(path)]), name) for path, _, name in entries if name]
        references = root.settings.references
        self._references = references if references is not None else ["*"] if by_default else []
        self._is_listed = self._patterns(self._listed)
        self._has_references = self._patterns(self._references)

    def depth(self, path: str, argument: str) -> Depth:
        """``argument`` is the folder that the user named."""
        if self._is_listed.match(path) and self._is_current(path, [argument, *self._listed]):
            return Depth.STATEMENTS
        if self._has_references.match(path) and self._is_current(path, [argument, *self._references]):
            return Depth.REFERENCES
        return Depth.NONE

    def why_passed_over(self, path: str) -> str | None:
        """The file or folder that is the cause, if a pattern matches a document that is then left alone."""
        return self._passed_over.get(path) if self._is_listed.match(path) or self._has_references.match(path) else None

    def sections(self, path: str) -> list[str] | None:
        """Those that are listed; None if the whole document is."""
        return None if self._is_whole.match(path) else [name for each, name in self._sections if each.match(path)]

    def idle_entries(self) -> Iterator[str]:
        """Those of ``documents`` that name no document."""
        for written, pattern in zip(self._root.settings.documents, self._listed, strict=True):
            if not (written.startswith("!") or any(map(self._patterns([pattern]).match, self._documents))):
                yield written

    def _is_current(self, path: str, patterns: Iterable[str]) -> bool:
        cause = self._passed_over.get(path)
        return cause is None or any(_names(pattern, cause) for pattern in patterns)

    def _patterns(self, written: Sequence[str]) -> Patterns:
        return Patterns(written, self._root.path / SETTINGS_FILE)

    @cached_property
    def _documents(self) -> list[str]:
        return list(filter(is_document, self._root.tree.listed))

    @cached_property
    def _passed_over(self) -> dict[str, str]:
        return passed_over(self._documents)


def _from_the_root(written: str) -> str:
    negation = "!" if written.startswith("!") else ""
    path = written.removeprefix("!").removeprefix("./").removeprefix("/")
    return f"{negation}/{path if path not in ('', '.') else '**'}"


def _names(pattern: str, path: str) -> bool:
    """Whether a pattern spells out a file or folder, and does not merely match it."""
    literal = "/".join(
        takewhile(lambda part: not re.search(r"[*?]", part), pattern.removeprefix("./").strip("/").split("/"))
    )
    return f"{literal}/".startswith(f"{path}/") or f"/{path}".endswith("/" + pattern.removeprefix("**/").rstrip("/"))


#: Folders that pytest never enters by default, and that hold nobody's own claims.
_FOREIGN = re.compile(r".*\.egg|_darcs|CVS|node_modules|venv|\{arch}")


def discover(session: Session, given: Sequence[Path], is_ignored: Callable[[Path], bool] | None = None) -> list[Path]:
    """Opens the files to check in and among ``given``. ``is_ignored`` is the user's own choice of what to leave out."""
    #: None for a claim file that is no ordinary document.
    found: dict[Path, Depth | None] = {}
    session.scope = given
    for start in given:
        for path, depth in _within(session, start, is_ignored):
            found[path] = depth and max(depth, found.get(path) or depth)
    # Two names for one set of claims would be paid for, and counted, twice.
    for twin in [path for path in found if recognition.is_twin(path, found)]:
        if found.pop(twin) is Depth.STATEMENTS:
            found[twin.resolve()] = Depth.STATEMENTS
    options = session.options
    has_news = session.leftovers or session.report.errors or (session.orphans and options.locked)
    # Source files have docstrings to review, but `pytest tests` would review nothing.
    has_source = options.review and not all(is_test(session.name_of(it) + "/" * it.is_dir()) for it in given)
    if not (found or has_news or has_source or options.staged):
        raise UsageError(_nothing_found(session, given))
    locks: dict[Path, Path] = {}
    for path, depth in found.items():
        if depth:
            session.add_references(path)
        if depth is not Depth.REFERENCES:
            opened = _open(session, path, is_document=depth is Depth.STATEMENTS)
            if (other := locks.setdefault(opened.file.lock_path, path)) != path:
                raise UsageError(f"{session.name_of(other)} and {opened.name} would share one lock; rename one")
    for root in session.roots.values():
        _ = root.base  # A base that is unknown is a usage error, so it is looked for before anything runs.
    return list(found)


def _open(session: Session, path: Path, *, is_document: bool) -> OpenFile:
    opened = session.open(path, is_document=is_document)
    root = opened.root
    if opened.file.problems and session.options.update and repair(opened.file, root.tree.git):
        session.report.written.append(opened.name)
        opened = session.open(path)
    if is_document and path not in session.scope:
        opened.only = DocumentChoice(root, by_default=False).sections(opened.file.relative) or None
        names = {each.name for each in opened.file.sections}
        for name in () if opened.file.problems else set(opened.only or ()) - names:
            message = f"`documents` lists {opened.file.relative}::{name}, and there is no such section with text"
            session.report.errors.append(RunError(message))
    return opened


def _within(
    session: Session, start: Path, is_ignored: Callable[[Path], bool] | None
) -> Iterator[tuple[Path, Depth | None]]:
    if os.path.isdir(start):
        session.root(start)  # Its settings are checked even if it has no claim file.
        yield from _Search(session, start, is_ignored).files()
    elif os.path.isfile(start) and recognition.is_claim_file(start, session.root(start.parent).tree, named=True):
        yield start, None
    elif os.path.isfile(start) and is_document(start.name):
        # A review of a document reads what the change bears on, and not all of it.
        yield start, Depth.REFERENCES if session.options.review else Depth.STATEMENTS
    elif session.options.review:
        session.root(start.parent)


def _nothing_found(session: Session, given: Sequence[Path]) -> str:
    where = ", ".join(map(str, given))
    found = [f"no claim file was found in {where}, and no document to check.", *session.report.warnings]
    if session.options.review:
        return " ".join([*found, "Paths limit a review, so name your documents too, or give no path."])
    if session.options.references:
        return " ".join([*found, "A document is Markdown or reStructuredText.", recognition.WHAT_IS_ONE])
    flag = session.options.frontend.flag("references")
    return " ".join([*found, f"To check the references in your documents, add {flag}.", recognition.WHAT_IS_ONE])


class _Search:
    """The files below one folder."""

    def __init__(self, session: Session, start: Path, is_ignored: Callable[[Path], bool] | None) -> None:
        self._session = session
        self._start = start
        self._top = session.root_of(start)
        self._is_ignored = is_ignored
        self._is_left_out = cache(self._leaves_out)
        self._submodule: Callable[[Path], Path | None] = cache(self._find_submodule)
        self._roots: Callable[[Path], list[tuple[Path, str]]] = cache(self._find_roots)
        self._patterns = cache(self._read_patterns)
        self._choice = cache(self._read_choice)
        self._start_from = cache(lambda root: root.relative(start))
        tree, prefix = session.root(start).tree, f"{start.relative_to(self._top).as_posix()}/".removeprefix("./")
        self._names = [name.removeprefix(prefix) for name in tree.listed if name.startswith(prefix)]
        if prefix and not (self._names or session.options.staged):  # The user named a folder that git ignores.
            self._names = list_files(start, session.options.environ)

    def files(self) -> Iterator[tuple[Path, Depth | None]]:
        self._note_lone_locks()
        self._choice(self._top)
        for name in self._names:
            if recognition.may_be_claim_file(name) or is_document(name):
                yield from self._file(self._start / name)

    def _file(self, path: Path) -> Iterator[tuple[Path, Depth | None]]:
        folder = path.parent
        if submodule := self._submodule(folder):
            if is_document(path.name):
                self._session.report.passed_over[self._session.name_of(path)] = self._session.name_of(submodule)
            return
        if self._is_excluded(path):
            return
        is_wanted = self._is_wanted(path)
        root = self._session.root(folder)
        name, depth = root.relative(path), Depth.NONE
        if is_document(name):
            choice = self._choice(root.path)
            depth = choice.depth(name, self._start_from(root))
            if not depth and (cause := choice.why_passed_over(name)):
                self._session.report.passed_over[self._session.name_of(path)] = cause
        if (is_wanted or depth) and recognition.is_claim_file(path, root.tree):
            if is_wanted and (path.exists() or self._session.options.staged):
                yield path, None
            elif is_wanted:
                self._session.report.warnings.append(
                    f"{self._session.name_of(path)} is not checked out, so not checked."
                )
        elif depth and not recognition.is_signed(root.tree.text(name)):
            yield path, depth

    def _find_submodule(self, folder: Path) -> Path | None:
        """Another repository, whose files are not ours unless the user names it."""
        if folder == self._start:
            return None
        return self._submodule(folder.parent) or (folder if (folder / ".git").exists() else None)

    def _note_lone_locks(self) -> None:
        for path in (self._start / name for name in recognition.lone_locks(self._names)):
            if self._is_ours(path) and self._is_wanted(path) and recognition.is_generated(path):
                self._session.orphans.append(path)
        names = set(self._names)
        for name in self._names:
            document = document_of(name)
            is_gone = document and document not in names and not os.path.lexists(self._start / document)
            if document and is_gone and self._is_ours(self._start / document):
                self._session.leftovers.append(self._start / name)

    def _is_ours(self, path: Path) -> bool:
        return not (self._submodule(path.parent) or self._is_excluded(path))

    def _read_choice(self, path: Path) -> DocumentChoice:
        root, report = self._session.root(path), self._session.report
        choice = DocumentChoice(root, by_default=self._session.options.references)
        for entry in choice.idle_entries():
            report.errors.append(RunError(f"`documents` lists {entry}, and there is no such document"))
        return choice

    def _leaves_out(self, path: Path) -> bool:
        if path == self._start:
            return False
        if _FOREIGN.fullmatch(path.name) or (self._is_ignored and self._is_ignored(path)):
            return True
        return self._is_left_out(path.parent)

    def _read_patterns(self, root: Path) -> tuple[Patterns, Patterns]:
        settings = self._session.root(root).settings
        return Patterns(settings.paths or ["*"], root / SETTINGS_FILE), Patterns(settings.exclude, root / SETTINGS_FILE)

    def _names_in_roots(self, path: Path) -> Iterator[tuple[Path, str]]:
        """Outer roots first, so that an excluded folder's own settings are never read."""
        for root, prefix in self._roots(path.parent):
            yield root, prefix + path.name

    def _find_roots(self, folder: Path) -> list[tuple[Path, str]]:
        outer = [] if folder == self._top else self._roots(folder.parent)
        is_root = folder == self._top or self._session.root_of(folder) == folder
        return [(root, f"{prefix}{folder.name}/") for root, prefix in outer] + ([(folder, "")] if is_root else [])

    def _is_excluded(self, path: Path) -> bool:
        return self._is_left_out(path) or any(
            self._patterns(root)[1].match(name) for root, name in self._names_in_roots(path)
        )

    def _is_wanted(self, path: Path) -> bool:
        """Whether ``paths`` lets it be a claim file."""
        return all(self._patterns(root)[0].match(name) for root, name in self._names_in_roots(path))


def select(session: Session, targets: Sequence[str]) -> list[Item]:
    parsed = [_parse(session, target) for target in targets] or [(session.top, "")]
    found = {path: session.items(path) for path in discover(session, [path for path, _ in parsed])}
    chosen: set[Item] = set()
    for start, name in parsed:
        prefix = os.path.join(start, "")
        within = [item for path, items in found.items() if f"{path}{os.sep}".startswith(prefix) for item in items]
        named = [item for item in within if not name or is_within(item.name, name) or is_within(name, item.name)]
        if name and not named:
            known = ", ".join(item.name for item in within[:10]) or "no items"
            raise UsageError(f"{session.name_of(start)}::{name} is not there; that file has: {known}")
        if not (named or session.options.review) and start.is_file() and not is_twin(start, found):
            raise UsageError(f"{session.name_of(start)} is neither a claim file nor a document")
        chosen.update(named)
    return [*(item for items in found.values() for item in items if item in chosen), *session.reviews]


def is_within(name: str, outer: str) -> bool:
    return f"{name}::".startswith(f"{outer}::")


def _parse(session: Session, target: str) -> tuple[Path, str]:
    """Reports name files from the top, so a node id that was copied from one works in a subfolder too."""
    written, _, name = (target, "", "") if os.path.exists(session.here / target) else target.partition("::")
    for base in (session.here, session.top) if name else (session.here,):
        if os.path.exists(path := Path(os.path.abspath(base / written))):
            return path, name
    raise UsageError(f"{written} does not exist")
