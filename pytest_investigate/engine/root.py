"""One root's settings, and the parts that a run builds from them."""

import os
import shutil
import tempfile
import threading
from abc import ABC, abstractmethod
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_investigate.core.errors import Fault, FormatError, UsageError
from pytest_investigate.core.passage import Reading
from pytest_investigate.core.paths import is_document, relative_name
from pytest_investigate.core.record import Record
from pytest_investigate.core.settings import SETTINGS_FILE, Options, Settings, load_settings
from pytest_investigate.core.text import cut, decode, digest, redact
from pytest_investigate.engine.cache import Cache
from pytest_investigate.engine.lock import Lock, parse_lock
from pytest_investigate.models.budget import Budget
from pytest_investigate.models.loop import Models
from pytest_investigate.models.seats import Seats
from pytest_investigate.sources.documents import document_of, read_document_file
from pytest_investigate.sources.recognition import verdict_filter
from pytest_investigate.tree.git import merge_base, write_out
from pytest_investigate.tree.tree import Tree

if TYPE_CHECKING:
    from pytest_investigate.probes.prober import Prober

#: Even with every character escaped, a note this long leaves its row readable.
_NOTE_LIMIT = 4000
_WHAT_IS_CHECKED = ("paths", "exclude", "documents", "references", "waive", "fail_on")


class Checkout(ABC):
    """A tree, and a way to run commands in it."""

    tree: Tree

    def __init__(self) -> None:
        self._prober: Prober | None = None
        self._starting = threading.Lock()

    @property
    def prober(self) -> "Prober":
        with self._starting:
            self._prober = self._prober or self._new_prober()
            return self._prober

    @abstractmethod
    def _new_prober(self) -> "Prober": ...

    def lock(self, path: str) -> Lock:
        """An empty one if there is none. Raises a FormatError."""
        data = self.tree.data(path)
        return parse_lock(decode(data), path) if data is not None else Lock()


class MergeBase(Checkout):
    """A root as it was where the present work began."""

    def __init__(self, today: Checkout, commit: str) -> None:
        super().__init__()
        self.tree = today.tree.at(commit)
        self.commit = commit
        self._today = today
        self._folders: list[str] = []

    def name_of(self, path: str) -> str:
        """The path that a file of today had then."""
        return self._earlier_names.get(path) or path

    def _new_prober(self) -> "Prober":
        """The tree is written out only if something has to run in it."""
        try:
            self._folders.append(tempfile.mkdtemp(prefix="investigate-"))
            folder = Path(self._folders[-1], self.tree.root.name or "root")
            folder.mkdir()
            write_out(self.tree.git, self.commit, folder)
        except OSError as error:
            raise Fault(f"the tree of {self.commit[:10]} could not be written out: {error}") from None
        return self._today.prober.at(folder)

    def close(self) -> None:
        for folder in self._folders:
            shutil.rmtree(folder, ignore_errors=True)

    @cached_property
    def _earlier_names(self) -> dict[str, str]:
        from pytest_investigate.suspects.diff import changed_files  # Many runs need no earlier name.

        today = self._today.tree
        return changed_files(self.tree, self.commit, today, staged=today.storage.is_index)[0]


class Root(Checkout):
    def __init__(self, path: Path, options: Options) -> None:
        super().__init__()
        self.path = path
        self.options = options
        self.look_again()
        self.settings = self._settings()
        self.cache = Cache(path, lambda name: self.tree.has(name))
        self.seats = Seats(self.settings, self.settings.tier or options.default_tier, options.environ, path)
        self.models = Models(self.seats, _budget(path, self.settings.max_requests, options))

    def _settings(self) -> Settings:
        """What is committed decides what is checked. Where the source may go is for the file as it is now."""
        settings = load_settings(self.path, self.options.flags)
        if not self.options.staged or self._disk.git.ignores(SETTINGS_FILE):
            return settings
        staged = load_settings(self.path, self.options.flags, self.tree.text(SETTINGS_FILE))
        return settings.model_copy(update={name: getattr(staged, name) for name in _WHAT_IS_CHECKED})

    def look_again(self) -> None:
        """Forget what was read, after the run itself has written files."""
        if self._prober:
            self._prober.close()
        self._prober = None
        self._disk = disk = Tree(self.path, verdict_filter(lambda: self.tree), self.options.environ)
        if self.options.staged and disk.git.why_unusable:
            raise UsageError(f"nothing is staged, because {disk.git.why_unusable}")
        self.tree = disk.at(None) if self.options.staged else disk

    def _new_prober(self) -> "Prober":
        from pytest_investigate.probes.prober import Prober

        return Prober(self._disk, self.settings.probes, self.seats.secrets, self.tree)

    @cached_property
    def base(self) -> MergeBase | None:
        """With ``--since``, or in a review."""
        git, ref = self.tree.git, self.options.since
        try:
            if ref is None and self.options.review:
                ref = self._default_base()
            is_first_commit = ref == "HEAD" and git.folders and not git.output("rev-parse", "--verify", "-q", "HEAD")
            if ref is None:
                return None
            if is_first_commit:
                return MergeBase(self, git.fields("hash-object", "-t", "tree", os.devnull)[0])
            return MergeBase(self, merge_base(git, ref))
        except UsageError as error:
            flag = self.options.frontend.flag("review" if self.options.since is None else "since")
            raise UsageError(f"{flag}: {error}") from None

    def _default_base(self) -> str:
        git, environ = self.tree.git, self.options.environ
        if target := environ.get("GITHUB_BASE_REF") or environ.get("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"):
            is_local = not git.fields("rev-parse", "--verify", "-q", f"origin/{target}")
            return target if is_local and git.fields("branch", "--list", target) else f"origin/{target}"
        current = git.fields("symbolic-ref", "-q", "--short", "HEAD")
        for ref in ("origin/HEAD", "main", "master", "origin/main", "origin/master"):
            if current == [ref]:
                return "HEAD"
            if names := git.fields("rev-parse", "--verify", "-q", "--abbrev-ref", ref):
                return "HEAD" if current == [names[0].removeprefix("origin/")] else names[0]
        if git.why_unusable:
            return "HEAD"
        since = self.options.frontend.flag("since")
        raise UsageError(f"there is no main or master to compare with. Fetch the base branch, or name it: {since}=REF")

    @property
    def moved(self) -> Lock:
        """The entries of the passages that have left their document. A copy may mean something else, and is read."""
        return self.tree.once(_moved_passages)

    @property
    def files_digest(self) -> str:
        """A hash of the files whose change runs a witness: all but the documents."""
        return self.tree.once(_files_digest, False)

    @property
    def documents_digest(self) -> str:
        return self.tree.once(_files_digest, True)

    def clean(self, text: str, limit: int = _NOTE_LIMIT) -> str:
        """Fit to be stored and shown: bounded, with no key and no half character."""
        return cut(redact(text, self.seats.secrets), limit).encode("utf-8", "backslashreplace").decode()

    def is_in_a_submodule(self, top: Path) -> bool:
        """Whether it lies in another git repository below ``top``."""
        return any((each / ".git").exists() for each in (self.path, *self.path.parents) if top in each.parents)

    def relative(self, path: Path) -> str:
        return relative_name(path, self.path)

    def close(self) -> None:
        self.models.close()
        if self._prober:
            self._prober.close()
        if base := self.__dict__.get("base"):
            base.close()


def _moved_passages(tree: Tree) -> Lock:
    verdicts: dict[str, Record] = {}
    readings: dict[str, Reading] = {}
    for name in tree.listed:
        with suppress(FormatError):
            if document := document_of(name):
                lock = parse_lock(decode(tree.data(name) or b""), name)
                present = {passage.key for passage in read_document_file(tree, document).passages}
                if gone := {key: reading for key, reading in lock.readings.items() if key not in present}:
                    readings.update(gone)
                    verdicts.update(lock.verdicts)
    return Lock(verdicts, readings)


def _files_digest(tree: Tree, of_documents: bool) -> str:
    sources = (tree.source(path) for path in tree.files if is_document(path) == of_documents)
    return digest(
        *(f"{each.path} {each.blob}" + "*" * tree.storage.is_executable(each.path) for each in sources if each)
    )[:8]


def _budget(root: Path, limit: int | None, options: Options) -> Budget:
    if options.ledger:
        return Budget(limit, Path(options.ledger, digest(str(root))))
    index, count = options.share
    if limit is None:
        return Budget(None)
    return Budget(len(range(index, limit, count)) if index < count else 0)
