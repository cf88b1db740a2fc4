"""Everything that a run keeps for one root, and for one claim file in it."""

import os
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pytest_investigate.core.claim import ClaimFile
from pytest_investigate.core.config import load_settings
from pytest_investigate.core.errors import FormatError, UsageError
from pytest_investigate.core.record import Record
from pytest_investigate.core.settings import Tier
from pytest_investigate.core.text import digest
from pytest_investigate.footprint.recorder import Recorder
from pytest_investigate.footprint.tracking import Tracker
from pytest_investigate.models.budget import Budget
from pytest_investigate.models.loop import Models
from pytest_investigate.models.seats import Seat, Seats
from pytest_investigate.probes.prober import Prober
from pytest_investigate.repository.search import Searcher
from pytest_investigate.repository.tree import Repository, VerdictFilter
from pytest_investigate.sources.recognition import may_hold_verdicts, read_claim_file, without_verdicts
from pytest_investigate.store.cache import Cache
from pytest_investigate.store.lock import read_lock


def choose_run_id(given: str | None) -> str:
    if given is not None and not re.fullmatch(r"[^\x00-\x1f\x7f]{1,100}", given.strip()):
        raise UsageError("a run id is one line of 1 to 100 characters")
    return given.strip() if given else secrets.token_hex(4)


@dataclass(frozen=True)
class Options:
    """What the command line says."""

    run_id: str
    #: Settings that override ``investigate.yaml``.
    flags: Mapping[str, Any] = field(default_factory=dict)
    default_tier: Tier = "std"
    offline: bool = False
    refresh: bool = False
    update: bool = False
    relocate: bool = False
    keep_cache: bool = True
    #: This process's number, and how many processes share ``max_requests``.
    share: tuple[int, int] = (0, 1)
    #: A folder in which those processes keep one count, if they can all reach it.
    ledger: str = ""
    #: Copied at the start, since tests patch the environment while claims are being verified.
    environ: Mapping[str, str] = field(default_factory=lambda: dict(os.environ), repr=False)


class Project:
    def __init__(self, root: Path, options: Options) -> None:
        self.root = root
        self.options = options
        self.settings = load_settings(root, options.flags)
        self.cache = Cache(root)
        self.seats = Seats(self.settings, self.settings.tier or options.default_tier, options.environ)
        index, count = options.share
        limit = self.settings.max_requests
        ledger = Path(options.ledger, digest(str(root))) if options.ledger else None
        if limit is not None and not ledger:
            limit = len(range(index, limit, count)) if index < count else 0
        self.models = Models(self.seats, Budget(limit, ledger))
        self.look_again()

    def look_again(self) -> None:
        """Forget what was read, after the run itself has written files."""
        verdict_filter = VerdictFilter(may_hold_verdicts, without_verdicts)
        self.repository = Repository(self.root, verdict_filter, self.options.environ)
        self.searcher = Searcher(self.repository)
        self.prober = Prober(self.repository, self.settings.probes, self.seats.secrets)
        self.tracker = Tracker(self.repository, self.searcher)

    def recorder(self) -> Recorder:
        return Recorder(self.repository, self.searcher, self.prober)

    def close(self) -> None:
        self.models.budget.stopped.set()
        self.prober.close()


class Dossier:
    """A claim file with its lock."""

    def __init__(self, project: Project, path: Path, name: str) -> None:
        self.project = project
        #: How reports name the file.
        self.name = name
        self.file: ClaimFile = read_claim_file(path)
        self.lock: dict[str, Record] = {}
        try:
            self.lock = read_lock(self.file.lock_path)
        except FormatError as error:
            # Without the lock, every claim would be paid for again.
            self.file.problems += error.problems
            self.file.claims = []
        #: The file's path and its folder's, from the root.
        self.path = Path(os.path.relpath(path, project.root)).as_posix()
        self.folder = self.path.rpartition("/")[0]

    def beside(self, name: str) -> str:
        """How reports name a file in the same folder."""
        return self.name[: self.name.rfind("/") + 1] + name

    @cached_property
    def seat(self) -> Seat | None:
        project, investigators = self.project, self.file.investigators
        if project.options.offline:
            return None
        avoid = investigators[-1].maker if investigators else ""
        return project.seats.choose(project.settings.verifier, "verifier", project.options.run_id, avoid)
