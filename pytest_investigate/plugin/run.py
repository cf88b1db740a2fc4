"""A run under pytest, from its flags to its end, at which every item that was asked for has a result."""

import gc
import os
import shutil
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pytest

from pytest_investigate.core.errors import UsageError
from pytest_investigate.core.flags import PYTEST
from pytest_investigate.core.memory import fewer_collections, spare_last_collection
from pytest_investigate.core.result import ItemResult, Obstacle, RunReport
from pytest_investigate.core.settings import options_of
from pytest_investigate.core.text import printable, shorten
from pytest_investigate.engine.advice import forecast
from pytest_investigate.engine.discovery import discover
from pytest_investigate.engine.finish import conclude, deliver
from pytest_investigate.engine.items import Item
from pytest_investigate.engine.session import Session
from pytest_investigate.plugin.collection import Collection, ItemNode, arguments, node_name
from pytest_investigate.plugin.distributed import Controller, Worker
from pytest_investigate.plugin.junit import Properties
from pytest_investigate.report import github, terminal
from pytest_investigate.report.files import base_of


class Outcomes:
    """Hands each item's result to ``deliver``, with the report that it came with."""

    def __init__(self, deliver: Callable[[ItemResult, pytest.TestReport], None], *, strict: bool) -> None:
        self._deliver = deliver
        self._strict = strict

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if not isinstance(item, ItemNode) or report.when == "teardown" or (report.when == "setup" and report.passed):
            return report
        if report.skipped and isinstance(report.longrepr, tuple):
            # Point at the claim, not at the line of ours that raised the skip.
            report.longrepr = (item.reportinfo()[0], item.item.line, report.longrepr[2])
        self._deliver(self._result(item, report, call), report)
        item.result = None
        return report

    def _result(self, node: ItemNode, report: pytest.TestReport, call: pytest.CallInfo[None]) -> ItemResult:
        if node.result:
            is_marked_xfail = node.result.outcome == "failed" and report.skipped
            return replace(node.result, outcome="xfailed") if is_marked_xfail and not self._strict else node.result
        cause = shorten(str(call.excinfo.value), 300) if call.excinfo else ""
        if report.failed:
            return node.item.not_run(f"pytest cut it off: {cause}", Obstacle.FAULT)
        return node.item.not_run(f"A conftest or a plugin skipped it: {cause or 'no reason given'}", Obstacle.LEFT_OUT)


class Accounting:
    def __init__(self, config: pytest.Config, session: Session, found: Sequence[Path]) -> None:
        self._config = config
        self._session = session
        self._found = found
        #: The items that are to run, by pytest's id for them.
        self._expected: dict[str, Item] = {}
        self._report: RunReport | None = None
        self._interrupted = False
        #: Whether pytest ends with full collections, to hear from what its tests left behind.
        self._collects = config.pluginmanager.has_plugin("unraisableexception")
        if self._collects:
            config.add_cleanup(gc.unfreeze)  # Cleanups run last first, so this one comes after those.

    @pytest.hookimpl(trylast=True)
    def pytest_sessionstart(self) -> None:
        """Even with -q, the user learns where their source is about to go."""
        self._say([self._session.heading()])

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._expected = {node.nodeid: node.item for node in session.items if isinstance(node, ItemNode)}
        self._say(forecast(self._expected.values()))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        if len(session.items) != len(self._expected):  # A test may depend on the collector.
            return (yield)
        spare_last_collection()
        with fewer_collections():
            result = yield
        if self._collects:
            gc.freeze()
        return result

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        """The controller collects nothing itself."""
        if not self._expected:
            items = {
                f"{node_name(item.file)}::{item.name}": item
                for path in self._found
                for item in self._session.items(path)
            }
            items |= {item.id: item for item in self._session.reviews}
            self._expected = {each: items[each] for each in ids if each in items}
            self._say(forecast(self._expected.values()))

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
        conclude(self._session, interrupted=self._interrupted)
        self._report = deliver(self._session, publishes=not self._interrupted)
        if self._report.failed and session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        report = self._report
        if report is None or not (report.items or report.errors):
            return
        if github.is_running(self._session.options.environ):
            for line in github.annotations(report, base_of(report.top, self._session.options.environ)):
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


def start(config: pytest.Config, given: Mapping[str, Any]) -> None:
    worker = getattr(config, "workerinput", None)
    try:
        options = options_of(given, PYTEST)
        if worker:
            options = replace(options, reports=(), **worker["investigate"])
        session = Session(options, config.rootpath, config.invocation_params.dir, config.hook)
        config.add_cleanup(session.close)
        named = config.args_source is pytest.Config.ArgsSource.ARGS
        found = discover(session, arguments(config) if named else [config.rootpath], _ignored_by_the_user(config))
        _ = session.reviews
    except UsageError as error:
        raise pytest.UsageError(printable(str(error))) from None
    strict = any("unchecked" in root.settings.fail_on for root in session.roots.values())
    plugins: list[object] = [Collection(config, session, found), Properties(config, session)]
    if worker:
        sender = Worker(config, session)
        plugins += [sender, Outcomes(sender.deliver, strict=strict)]
    else:
        outcomes = Outcomes(lambda result, _: session.add(result), strict=strict)
        plugins += [outcomes, Accounting(config, session, found), Controller(config, session)]
    for plugin in plugins:
        config.pluginmanager.register(plugin, f"investigate-{type(plugin).__name__.lower()}")


def _ignored_by_the_user(config: pytest.Config) -> Callable[[Path], bool]:
    here = config.invocation_params.dir
    paths = {Path(os.path.abspath(here / each)) for each in config.getoption("ignore") or ()}
    globs = [os.path.abspath(here / each) for each in config.getoption("ignore_glob") or ()]
    return lambda path: path in paths or any(fnmatch(str(path), each) for each in globs)
