"""pytest-xdist: workers verify, and the controller counts and writes.

Workers may be on other machines, so everything travels as plain data and nothing through the disk.
"""

import json
import tempfile
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from typing import Any

import pytest
from pydantic import TypeAdapter

from pytest_investigate.core.finding import Usage
from pytest_investigate.core.result import Result, RunError
from pytest_investigate.plugin.run import Run


@cache
def _parcels() -> TypeAdapter[tuple[list[Result], list[RunError]]]:
    return TypeAdapter(tuple[list[Result], list[RunError]])


def assigned_items(session: pytest.Session) -> Iterator[pytest.Item]:
    """The items that this worker has been given, and that no other will run.

    xdist has no public way to ask. Where its queue is not as expected, there is simply no work ahead.
    """
    indexes: list[object] = []
    for plugin in session.config.pluginmanager.get_plugins():
        if type(plugin).__name__ != "WorkerInteractor":
            continue
        worker: Any = plugin
        with suppress(AttributeError):
            indexes.append(worker.nextitem_index)
            if session.config.workerinput["investigate_dist"] != "worksteal":  # type: ignore[attr-defined]
                with worker.torun.lock() as queue:
                    indexes += queue
    return (session.items[index] for index in indexes if isinstance(index, int))


class Worker:
    def __init__(self, run: Run) -> None:
        self._run = run

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        run = self._run
        if run.results or run.errors:
            # Not pydantic's own JSON, which refuses the half characters that file names and users' JSON can hold.
            parcel = [[asdict(each) for each in items] for items in (run.results.values(), run.errors)]
            report.investigate = json.dumps(parcel)  # type: ignore[attr-defined]
            run.results, run.errors = {}, []
        return report

    def pytest_sessionfinish(self) -> None:
        self._run.close()
        output = self._run.config.workeroutput  # type: ignore[attr-defined]
        output["investigate"] = {"usage": asdict(self._run.usage()), "warnings": self._run.closures()}


class Controller:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._workers = 0
        self._ledger = ""

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self, specs: Sequence[Any]) -> None:
        """Workers on this machine can count their requests together."""
        if all(spec.popen and not spec.via for spec in specs):
            folder = tempfile.TemporaryDirectory(prefix="investigate-")
            self._run.config.add_cleanup(folder.cleanup)
            self._ledger = folder.name

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        count = node.workerinput["workercount"]
        # One that replaces a crashed worker gets no share: nobody knows what that one had spent.
        share = (min(self._workers, count), count)
        self._workers += 1
        node.workerinput.update(
            investigate_ledger=self._ledger,
            investigate_run_id=self._run.options.run_id,
            investigate_share=share,
            investigate_dist=self._run.config.getoption("dist"),
        )

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not (parcel := report.__dict__.pop("investigate", None)):
            return
        results, errors = _parcels().validate_python(json.loads(parcel))
        self._run.errors += errors
        for result in results:
            self._run.results[result.id] = result
            if result.origin == "verified" and result.record and (dossier := self._run.dossiers.get(result.file)):
                with suppress(OSError):  # The worker has warned, or has a disk of its own.
                    dossier.project.cache.put(dossier.file.lock_path, result.key, result.record)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if output := getattr(node, "workeroutput", {}).pop("investigate", None):
            self._run.remote_usage.add(Usage(**output["usage"]))
            self._run.remote_warnings += output["warnings"]
