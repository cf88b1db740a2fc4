"""Leading pytest to the claim files, wherever they are, and to nothing else that it would not collect."""

from collections.abc import Generator
from fnmatch import fnmatch
from pathlib import Path

import pytest

from pytest_investigate.plugin.discovery import ENTERED, arguments
from pytest_investigate.plugin.nodes import ClaimFileNode, ClaimItem
from pytest_investigate.plugin.run import Run
from pytest_investigate.plugin.schedule import Schedule


def _is_passed_over(folder: Path) -> bool:
    return any(fnmatch(folder.name, pattern) for pattern in ENTERED)


class Collection:
    def __init__(self, run: Run, found: list[Path]) -> None:
        self._run = run
        self._files = set(found)
        self._schedule = Schedule(run)
        run.config.add_cleanup(self._schedule.close)
        #: Folders that pytest enters only for the claim files below them.
        self._detours: set[Path] = set()
        starts = set(arguments(run.config))
        above = {folder for start in starts for folder in start.parents}
        added: dict[Path, None] = {}
        for path in found:
            way = [*reversed(path.parents), path]
            if reached := [index for index, step in enumerate(way) if step in starts]:
                rest = way[reached[-1] + 1 : -1]
                hidden = next((index for index, step in enumerate(rest) if _is_passed_over(step)), len(rest))
                self._detours.update(rest[hidden:])
            else:
                # A folder and not its files, since pytest lists a folder anew for each file argument.
                way = [step for step in way if step not in above and step != run.config.rootpath]
                way = [step for step in way if step.is_relative_to(run.config.rootpath)]
                # pytest takes brackets in an argument for a test's parameters.
                added[way[0] if "[" not in way[0].name else way[0].parent] = None
                self._detours.update(way[:-1])
        run.config.args.extend(map(str, added))

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        if collection_path in self._detours:
            return False
        return True if collection_path.parent in self._detours and collection_path not in self._files else None

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        if file_path not in self._files:
            return None
        return ClaimFileNode.from_parent(parent, path=file_path, run=self._run, schedule=self._schedule)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.skipped and isinstance(item, ClaimItem) and isinstance(report.longrepr, tuple):
            # Point at the claim, not at the line of ours that raised the skip.
            report.longrepr = (str(item.reportinfo()[0]), item.claim.line, report.longrepr[2])
        return report
