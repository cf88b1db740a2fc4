"""Verifying claims ahead of pytest, which asks for them one at a time."""

from collections.abc import Iterator
from concurrent.futures import Future
from functools import partial

import pytest

from pytest_investigate.core.result import Result
from pytest_investigate.plugin.distributed import assigned_items
from pytest_investigate.plugin.nodes import ClaimItem
from pytest_investigate.plugin.run import Run
from pytest_investigate.verify.pool import Pool

#: Claims in hand for each thread, so that one slow claim does not leave the others idle.
_DEPTH = 4


class Schedule:
    """Nothing starts before the first claim runs, and only claims that will run are started."""

    def __init__(self, run: Run) -> None:
        self._config = run.config
        jobs = max(project.settings.jobs for project in run.projects.values())
        self._pool = Pool(jobs)
        may_stop = run.config.getoption("maxfail") or run.config.getoption("stepwise", False)
        self._window = jobs if may_stop else jobs * _DEPTH
        self._started: dict[ClaimItem, Future[Result]] = {}
        self._seen: set[pytest.Item] = set()
        self._rest: Iterator[pytest.Item] | None = None

    def result_of(self, item: ClaimItem) -> Result:
        judge = item.file.judge
        if item not in self._started:
            if judge.is_quick(item.claim):
                return judge.decide(item.claim)
            self._start(item)
        self._work_ahead(item.session)
        return self._started.pop(item).result()

    def close(self) -> None:
        self._pool.close()

    def _start(self, item: ClaimItem) -> None:
        self._seen.add(item)
        self._started[item] = self._pool.submit(partial(item.file.judge.decide, item.claim))

    def _work_ahead(self, session: pytest.Session) -> None:
        if hasattr(self._config, "workerinput"):
            self._rest = assigned_items(session)
        self._rest = self._rest or iter(session.items)
        while len(self._started) < self._window and (item := next(self._rest, None)):
            if isinstance(item, ClaimItem) and item not in self._seen:
                self._seen.add(item)
                if not _may_be_skipped(item) and not item.file.judge.is_quick(item.claim):
                    self._start(item)


def _may_be_skipped(item: pytest.Item) -> bool:
    return any(
        mark.name in ("skip", "skipif") or (mark.name == "xfail" and not mark.kwargs.get("run", True))
        for mark in item.iter_markers()
    )
