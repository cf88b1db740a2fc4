"""Running items ahead of pytest, which asks for them one at a time."""

from collections.abc import Iterator
from concurrent.futures import Future

import pytest

from pytest_investigate.core.result import ItemResult
from pytest_investigate.plugin.distributed import assigned_items
from pytest_investigate.plugin.nodes import ItemNode
from pytest_investigate.session.schedule import Schedule

#: Items in hand for each thread, so that one slow claim does not leave the others idle.
_DEPTH = 4


class WorkAhead:
    """Nothing starts before the first claim runs, and only claims that will run are started."""

    def __init__(self, config: pytest.Config, schedule: Schedule) -> None:
        self._config = config
        self._schedule = schedule
        may_stop = config.getoption("maxfail") or config.getoption("stepwise", False)
        self._window = schedule.jobs if may_stop else schedule.jobs * _DEPTH
        self._started: dict[ItemNode, Future[ItemResult]] = {}
        self._seen: set[pytest.Item] = set()
        self._rest: Iterator[pytest.Item] | None = None

    def result_of(self, node: ItemNode) -> ItemResult:
        if node not in self._started:
            if node.item.is_quick():
                return self._schedule.run(node.item)
            self._start(node)
        self._work_ahead(node.session)
        return self._started.pop(node).result()

    def _start(self, node: ItemNode) -> None:
        self._seen.add(node)
        self._started[node] = self._schedule.start(node.item)

    def _work_ahead(self, session: pytest.Session) -> None:
        if hasattr(self._config, "workerinput"):
            self._rest = assigned_items(session)
        self._rest = self._rest or iter(session.items)
        while len(self._started) < self._window and (node := next(self._rest, None)):
            if isinstance(node, ItemNode) and node not in self._seen:
                self._seen.add(node)
                if not (node.left_out or _may_be_skipped(node) or node.item.is_quick()):
                    self._start(node)


def _may_be_skipped(item: pytest.Item) -> bool:
    return any(
        mark.name in ("skip", "skipif") or (mark.name == "xfail" and not mark.kwargs.get("run", True))
        for mark in item.iter_markers()
    )
