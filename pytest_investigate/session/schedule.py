"""Running items side by side."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future, as_completed
from functools import partial

from pytest_investigate.core.result import ItemResult
from pytest_investigate.session.items import Item
from pytest_investigate.session.pool import Pool


class Schedule:
    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self._pool = Pool(jobs)

    def run(self, item: Item) -> ItemResult:
        """In this thread."""
        return item.run(self._pool)

    def start(self, item: Item) -> Future[ItemResult]:
        return self._pool.submit(partial(item.run, self._pool))

    def run_all(self, items: Iterable[Item]) -> Iterator[ItemResult]:
        """Each result as it arrives."""
        quick, started = [], []
        for item in items:
            if item.is_quick():
                quick.append(item)
            else:
                started.append(self.start(item))
        yield from map(self.run, quick)
        yield from (future.result() for future in as_completed(started))

    def close(self) -> None:
        self._pool.close()
