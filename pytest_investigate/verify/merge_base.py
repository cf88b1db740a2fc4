"""A root as it was where the present work began."""

import shutil
import tempfile
import threading
from functools import cached_property
from pathlib import Path

from pytest_investigate.core.errors import Fault
from pytest_investigate.footprint.tracking import Tracker
from pytest_investigate.probes.prober import Prober
from pytest_investigate.repository.commits import earlier_names, write_out
from pytest_investigate.repository.search import Searcher
from pytest_investigate.repository.snapshot import Snapshot
from pytest_investigate.repository.tree import Repository


class MergeBase:
    def __init__(self, today: Repository, prober: Prober, commit: str) -> None:
        self.commit = commit
        self.repository = Snapshot(today, commit)
        self.tracker = Tracker(self.repository, Searcher(self.repository))
        self._git = today.git
        self._todays_prober = prober
        self._prober: Prober | None = None
        self._folders: list[str] = []
        self._writing = threading.Lock()

    def name_of(self, path: str) -> str:
        """The path that a file of today had then."""
        return self._earlier_names.get(path, path)

    def content(self, path: str) -> bytes | None:
        """Of a file of today, with its verdicts, which ``repository`` hides."""
        return self._git.content(f"{self.commit}:./{self.name_of(path)}")

    def prober(self) -> Prober:
        """The tree is written out only if something has to run in it."""
        with self._writing:
            if self._prober is None:
                try:
                    self._folders.append(tempfile.mkdtemp(prefix="investigate-"))
                    folder = Path(self._folders[-1], self.repository.root.name or "root")
                    folder.mkdir()
                    write_out(self._git, self.commit, folder)
                except OSError as error:
                    raise Fault(f"the tree of {self.commit[:10]} could not be written out: {error}") from None
                self._prober = self._todays_prober.at(folder)
            return self._prober

    def close(self) -> None:
        for folder in self._folders:
            shutil.rmtree(folder, ignore_errors=True)

    @cached_property
    def _earlier_names(self) -> dict[str, str]:
        return earlier_names(self._git, self.commit)
