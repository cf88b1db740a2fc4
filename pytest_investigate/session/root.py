"""One root's settings, and the parts that a run builds from them."""

import os
from pathlib import Path

from pytest_investigate.core.config import load_settings
from pytest_investigate.core.errors import UsageError
from pytest_investigate.core.options import Options
from pytest_investigate.core.text import digest
from pytest_investigate.footprint.recorder import Recorder
from pytest_investigate.footprint.tracking import Tracker
from pytest_investigate.models.budget import Budget
from pytest_investigate.models.loop import Models
from pytest_investigate.models.seats import Seats
from pytest_investigate.probes.prober import Prober
from pytest_investigate.probes.witnesses import WitnessRunner
from pytest_investigate.repository.commits import merge_base
from pytest_investigate.repository.search import Searcher
from pytest_investigate.repository.tree import Repository
from pytest_investigate.session.moved import MovedPassages
from pytest_investigate.sources.recognition import verdict_filter
from pytest_investigate.store.cache import Cache
from pytest_investigate.verify.merge_base import MergeBase
from pytest_investigate.verify.references import ReferenceJudge
from pytest_investigate.verify.witnesses import Witnesses


class Root:
    """Only a session holds one. Each step below is handed the parts that it needs."""

    def __init__(self, path: Path, options: Options) -> None:
        self.path = path
        self.settings = load_settings(path, options.flags)
        self.cache = Cache(path)
        self.seats = Seats(self.settings, self.settings.tier or options.default_tier, options.environ, path)
        self.models = Models(self.seats, _budget(path, self.settings.max_requests, options))
        self._options = options
        self._look()

    def look_again(self) -> None:
        """Forget what was read, after the run itself has written files."""
        self.prober.close()
        self._look()

    def _look(self) -> None:
        settings, options, secrets = self.settings, self._options, self.seats.secrets
        self.repository: Repository = Repository(
            self.path, verdict_filter(self.path, lambda: self.repository.listed), options.environ
        )
        self.searcher = Searcher(self.repository)
        self.prober = Prober(self.repository, settings.probes, secrets)
        self.tracker = Tracker(self.repository, self.searcher)
        self.witnesses = Witnesses(settings.witnesses, WitnessRunner(self.prober), self.repository, secrets)
        self.moved = MovedPassages(self.repository)
        self.base = None if options.since is None else self._merge_base(options.since)
        self.references = ReferenceJudge(
            self.repository, self.base, settings.fail_on, settings.waive, strict=options.strict
        )

    def _merge_base(self, ref: str) -> MergeBase:
        try:
            return MergeBase(self.repository, self.prober, merge_base(self.repository.git, ref))
        except UsageError as error:
            raise UsageError(f"{self._options.face.flag('since')}: {error}") from None

    def new_recorder(self, *, without_documents: bool = False) -> Recorder:
        return Recorder(self.repository, self.searcher, self.prober, without_documents=without_documents)

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.path)).as_posix()

    def close(self) -> None:
        self.models.close()
        self.prober.close()
        if self.base:
            self.base.close()


def _budget(root: Path, limit: int | None, options: Options) -> Budget:
    if options.ledger:
        return Budget(limit, Path(options.ledger, digest(str(root))))
    index, count = options.share
    if limit is None:
        return Budget(None)
    return Budget(len(range(index, limit, count)) if index < count else 0)
