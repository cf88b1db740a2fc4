"""Reading what became of an item from pytest's reports, in the process that ran it."""

from collections.abc import Callable, Generator
from dataclasses import replace

import pytest

from pytest_investigate.core.result import ItemResult, Obstacle
from pytest_investigate.core.text import shorten
from pytest_investigate.plugin.nodes import ItemNode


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
