"""One root's settings, and the parts that a run builds from them."""

from pathlib import Path

from pytest_investigate.core.config import load_settings
from pytest_investigate.core.options import Options
from pytest_investigate.core.text import digest
from pytest_investigate.footprint.recorder import Recorder
from pytest_investigate.footprint.tracking import Tracker
from pytest_investigate.models.budget import Budget
from pytest_investigate.models.loop import Models
from pytest_investigate.models.seats import Seats
from pytest_investigate.probes.prober import Prober
from pytest_investigate.repository.search import Searcher
from pytest_investigate.repository.tree import Repository, VerdictFilter
from pytest_investigate.sources.recognition import may_hold_verdicts, without_verdicts
from pytest_investigate.store.cache import Cache


class Root:
    """Only a session holds one. Each step below is handed the parts that it needs."""

    def __init__(self, path: Path, options: Options) -> None:
        self.path = path
        self.settings = load_settings(path, options.flags)
        self.cache = Cache(path)
        self.seats = Seats(self.settings, self.settings.tier or options.default_tier, options.environ)
        self.models = Models(self.seats, _budget(path, self.settings.max_requests, options))
        self._environ = options.environ
        self._look()

    def look_again(self) -> None:
        """Forget what was read, after the run itself has written files."""
        self.prober.close()
        self._look()

    def _look(self) -> None:
        self.repository = Repository(self.path, VerdictFilter(may_hold_verdicts, without_verdicts), self._environ)
        self.searcher = Searcher(self.repository)
        self.prober = Prober(self.repository, self.settings.probes, self.seats.secrets)
        self.tracker = Tracker(self.repository, self.searcher)

    def new_recorder(self) -> Recorder:
        return Recorder(self.repository, self.searcher, self.prober)

    def close(self) -> None:
        self.models.close()
        self.prober.close()


def _budget(root: Path, limit: int | None, options: Options) -> Budget:
    if options.ledger:
        return Budget(limit, Path(options.ledger, digest(str(root))))
    index, count = options.share
    if limit is None:
        return Budget(None)
    return Budget(len(range(index, limit, count)) if index < count else 0)
