"""The properties that ``--junitxml`` writes.

The schema of pytest's default family, ``xunit2``, has properties on a suite and none on a test case, and a
reader that validates refuses the whole file. So under that family they go on the suite.
"""

from collections.abc import Generator

import pytest

from pytest_investigate.core.claim import Verdict
from pytest_investigate.core.result import Obstacle, Result
from pytest_investigate.engine.session import Session
from pytest_investigate.plugin.collection import ItemNode

_NAMES = ("verdict", "note", "model")
_WORST_FIRST = (
    Verdict.REFUTED,
    Verdict.NOT_CHECKED,
    Verdict.UNVERIFIABLE,
    Verdict.CONFIRMED_IN_PART,
    Verdict.CONFIRMED,
)


class Properties:
    def __init__(self, config: pytest.Config, session: Session) -> None:
        self._config = config
        self._session = session
        self._on_the_suite = bool(config.getoption("xmlpath", None)) and config.getini("junit_family") == "xunit2"

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        if not isinstance(item, ItemNode):
            return (yield)
        if call.when == "call" and item.result and item.result.results:
            item.user_properties += _properties(_deciding(item.result.results))
        report = yield
        if self._on_the_suite and call.when == "teardown":  # pytest writes this report's; plugins read the others'.
            report.user_properties = [each for each in report.user_properties if each[0] not in _NAMES]
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        """pytest offers its writer only through a fixture, and our items have none."""
        writers = [each for each in self._config.pluginmanager.get_plugins() if type(each).__name__ == "LogXML"]
        if not (self._on_the_suite and writers):
            return
        for result in (result for item in self._session.sorted_items() for result in item.results):
            if result.obstacle is not Obstacle.UNREAD:
                for name, value in [("claim", result.id), *_properties(result)]:
                    writers[0].add_global_property(name, value)


def _deciding(results: tuple[Result, ...]) -> Result:
    """The claim that stands for an item with several: one that fails it, and the least confirmed."""
    failed = [result for result in results if result.outcome == "failed"]
    return min(failed or results, key=lambda result: _WORST_FIRST.index(result.verdict))


def _properties(result: Result) -> list[tuple[str, str]]:
    return list(zip(_NAMES, (result.verdict.value, result.note, result.model or ""), strict=True))
