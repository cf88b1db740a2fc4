"""The start and the end of a run under pytest, at which every item that was asked for has a result."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pytest

from pytest_investigate.core.result import Obstacle, RunReport
from pytest_investigate.core.text import printable
from pytest_investigate.plugin.nodes import ItemNode
from pytest_investigate.report import github, terminal
from pytest_investigate.session.items import Item
from pytest_investigate.session.session import Session


class Accounting:
    def __init__(self, config: pytest.Config, session: Session, found: Sequence[Path]) -> None:
        self._config = config
        self._session = session
        self._found = found
        #: The items that are to run, by pytest's id for them.
        self._expected: dict[str, Item] = {}
        self._report: RunReport | None = None
        self._interrupted = False

    @pytest.hookimpl(trylast=True)
    def pytest_sessionstart(self) -> None:
        """Even with -q, the user learns where their source is about to go."""
        self._say([self._session.heading()])

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._expected = {node.nodeid: node.item for node in session.items if isinstance(node, ItemNode)}
        self._say(self._session.forecast(self._expected.values()))

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        """The controller collects nothing itself."""
        if not self._expected:
            items = {terminal.one_line(item.id): item for path in self._found for item in self._session.items(path)}
            self._expected = {each: items[each] for each in ids if each in items}
            self._say(self._session.forecast(self._expected.values()))

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str) -> None:
        if (item := self._expected.get(crashitem)) and not self._session.has_result(item.id):
            self._session.add(item.not_run("The xdist worker that ran it crashed.", Obstacle.FAULT))

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._interrupted = excinfo.type is KeyboardInterrupt  # Not its subclasses, which -x raises too.

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        option = self._config.option
        if option.collectonly:
            return
        stopped_for_a_failure = session.testsfailed and (option.maxfail or session.shouldstop)
        if not (self._interrupted or stopped_for_a_failure or option.setuponly):
            for item in self._expected.values():
                if not self._session.has_result(item.id):
                    self._session.add(item.not_run("pytest ended before it ran.", Obstacle.LEFT_OUT))
        self._report = self._session.finish(interrupted=self._interrupted)
        if self._report.failed and session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        report = self._report
        if report is None or not (report.items or report.errors):
            return
        if github.is_running(self._session.options.environ):
            for line in github.annotations(report, self._session.base()):
                terminalreporter.write_line(line)
        terminalreporter.section("claims")
        width = shutil.get_terminal_size().columns
        for line in terminal.summary(report, width, verbose=self._config.option.verbose > 0):
            terminalreporter.write_line(
                line,
                red=line.startswith("Error: "),
                yellow=line.startswith("Warning: "),
                bold=line.startswith("Tally: "),
            )

    def _say(self, lines: Iterable[str]) -> None:
        reporter = self._config.pluginmanager.get_plugin("terminalreporter")
        if reporter and not self._config.option.collectonly:
            for line in lines:
                reporter.write_line(printable(line))
            reporter.flush()
