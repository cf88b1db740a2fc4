"""Leading pytest to the claim files, wherever they are, and running their items ahead of it."""

import inspect
import os
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future
from fnmatch import fnmatch
from itertools import groupby
from pathlib import Path
from typing import Any

import pytest

from pytest_investigate.core.flags import PYTEST
from pytest_investigate.core.result import ItemResult, Obstacle
from pytest_investigate.engine.items import Item, groups
from pytest_investigate.engine.session import Session
from pytest_investigate.plugin.distributed import assigned_items
from pytest_investigate.report import terminal

#: Items in hand for each thread, so that one slow claim does not leave the others idle.
_DEPTH = 4


def node_name(file: str) -> str:
    """pytest prints a name as it is, and splits it at ``::``."""
    return terminal.one_line(file).replace("::", "%3A%3A")


class ClaimFailed(Exception):
    """Its message is the whole report."""


class ItemNode(pytest.Item):
    def __init__(self, *, item: Item, start: "Callable[[ItemNode], ItemResult]", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.item = item
        #: Why it is only counted, if it is.
        self.left_out = ""
        self.result: ItemResult | None = None
        self._start = start

    def runtest(self) -> None:
        self.result = result = (
            self.item.not_run(self.left_out, Obstacle.LEFT_OUT) if self.left_out else self._start(self)
        )
        if result.outcome == "failed":
            raise ClaimFailed(
                terminal.failure(result, self.item.opened.root.options.frontend if self.item.opened else PYTEST)
            )
        if result.outcome == "xfailed":
            pytest.xfail(terminal.excuse(result))
        if result.outcome == "skipped":
            pytest.skip(terminal.excuse(result))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        """A traceback is kept for what would be a bug of ours. Building one for each xfail takes a second."""
        if isinstance(excinfo.value, ClaimFailed | pytest.xfail.Exception):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[str, int, str]:
        path = self.path.with_name(self.item.beside) if self.item.beside else self.path
        return terminal.one_line(str(path)), self.item.line - 1, terminal.one_line(self.item.id)


class GroupNode(pytest.Collector):
    def __init__(self, *, items: Sequence[Item], start: Callable[[ItemNode], ItemResult], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._items = items
        self._start = start

    def collect(self) -> Iterator[pytest.Item]:
        for item in self._items:
            yield ItemNode.from_parent(self, name=item.name.rpartition("::")[2], item=item, start=self._start)


class FileNode(pytest.File):
    def __init__(self, *, run: Session, start: Callable[[ItemNode], ItemResult], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.add_marker("claim")
        self._run = run
        self._start = start

    def collect(self) -> Iterator[pytest.Item | pytest.Collector]:
        items = self._run.items(self.path, self.ihook)
        for group, members in groupby(items, key=lambda item: item.name.rpartition("::")[0]):
            if group:
                yield GroupNode.from_parent(self, name=group, items=list(members), start=self._start)
            else:
                yield from (
                    ItemNode.from_parent(self, name=each.name, item=each, start=self._start) for each in members
                )


class WorkAhead:
    """Nothing starts before the first claim runs, and only claims that will run are started."""

    def __init__(self, config: pytest.Config, session: Session) -> None:
        self._config = config
        self._session = session
        may_stop = config.getoption("maxfail") or config.getoption("stepwise", False)
        self._window = session.jobs if may_stop else session.jobs * _DEPTH
        #: Each item's group, and its place in that.
        self._started: dict[Item, tuple[Future[list[ItemResult]], int]] = {}
        self._seen: set[Item] = set()
        self._groups: Iterator[list[Item]] | None = None

    def result_of(self, node: ItemNode) -> ItemResult:
        if node.item not in self._started and node.item.is_quick():
            self._seen.add(node.item)
            return node.item.run(self._session.pool)
        if hasattr(self._config, "workerinput"):
            self._groups = groups(self._slow([node, *assigned_items(node.session)]))
        self._groups = self._groups or groups(self._slow(node.session.items))
        while len(self._started) < self._window and (group := next(self._groups, None)):
            if group := [item for item in group if item not in self._seen]:
                self._start(group)
        if node.item not in self._started:
            self._start([node.item])
        future, index = self._started.pop(node.item)
        return future.result()[index]

    def _start(self, group: list[Item]) -> None:
        future = self._session.start(group)
        self._seen.update(group)
        self._started.update({item: (future, index) for index, item in enumerate(group)})

    def _slow(self, nodes: Iterable[pytest.Item]) -> Iterator[Item]:
        for node in (each for each in dict.fromkeys(nodes) if isinstance(each, ItemNode)):
            if not (node.item in self._seen or node.left_out or _may_be_skipped(node) or node.item.is_quick()):
                yield node.item


def _may_be_skipped(item: pytest.Item) -> bool:
    return any(
        mark.name in ("skip", "skipif") or (mark.name == "xfail" and not mark.kwargs.get("run", True))
        for mark in item.iter_markers()
    )


#: Defaults of ``norecursedirs`` that do not apply to claim files. Coding agents keep notes in dotted folders.
_ENTERED = (".*", "build", "dist")
_IGNORED = "pytest did not collect its file, as `collect_ignore`, `norecursedirs` or a plugin left that out."
_DESELECTED = "A conftest or a plugin deselected it."


def arguments(config: pytest.Config) -> list[Path]:
    """The files and folders that pytest was going to collect."""
    return [Path(os.path.abspath(config.invocation_params.dir / each.partition("::")[0])) for each in config.args]


def _is_passed_over(folder: Path) -> bool:
    return any(fnmatch(folder.name, pattern) for pattern in _ENTERED)


class Collection:
    def __init__(self, config: pytest.Config, session: Session, found: list[Path]) -> None:
        self._config = config
        self._session = session
        self._work_ahead = WorkAhead(config, session)
        self._files = dict.fromkeys(found)
        self._collected: set[Path] = set()
        self._deselected_by_the_user: set[pytest.Item] = set()
        #: Folders that pytest enters only for the claim files below them.
        self._detours: set[Path] = set()
        #: Arguments that the user did not give.
        self._added: dict[Path, None] = {}
        #: Files that no argument can lead to, since pytest takes brackets and "::" for parts of a node id.
        self._unnameable: list[Path] = []
        starts = set(arguments(config))
        above = {folder for start in starts for folder in start.parents}
        for path in found:
            way = [*reversed(path.parents), path]
            if reached := [index for index, step in enumerate(way) if step in starts]:
                rest = way[reached[-1] + 1 : -1]
                hidden = next((index for index, step in enumerate(rest) if _is_passed_over(step)), len(rest))
                self._detours.update(rest[hidden:])
            else:
                # A folder and not its files, since pytest lists a folder anew for each file argument.
                way = [step for step in way if step not in above and step != config.rootpath]
                way = [step for step in way if step.is_relative_to(config.rootpath)]
                if re.search(r"\[|::", way[0].name):
                    self._unnameable.append(path)
                    del self._files[path]
                else:
                    self._added[way[0]] = None
                    self._detours.update(way[:-1])
        config.args.extend(map(str, self._added))

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        if collection_path in self._detours:
            return False
        return True if collection_path.parent in self._detours and collection_path not in self._files else None

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> Generator[None, list[pytest.Collector], list[pytest.Collector]]:
        others = yield
        if file_path not in self._files:
            return others
        self._collected.add(file_path)
        if file_path in self._added or file_path.parent in self._detours:
            return [self._node(parent, file_path)]  # Or doctest would run a document that only we led pytest to.
        return [*others, self._node(parent, file_path)]

    def _node(self, parent: pytest.Collector, path: Path) -> FileNode:
        name = self._session.name_of(path)
        names: dict[str, Any] = {}
        if name != node_name(name):
            names = {"name": node_name(path.name), "nodeid": node_name(name)}
        return FileNode.from_parent(parent, path=path, run=self._session, start=self._work_ahead.result_of, **names)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        """What the project's rules for its tests leave out stays in the run, to be counted as NOT CHECKED."""
        items += [item for path in self._unnameable for item in _items_of(self._node(session, path))]
        for path in self._files:
            if path not in self._collected:
                items += _left_out(list(_items_of(self._node(session, path))), _IGNORED)
        for review in self._session.reviews:
            node = ItemNode.from_parent(
                session, name=review.id, nodeid=review.id, item=review, start=self._work_ahead.result_of
            )
            node.add_marker("claim")
            items.append(node)
        before = [item for item in items if isinstance(item, ItemNode)]
        yield
        gone = self._deselected_by_the_user.union(items)
        if dropped := [item for item in before if item not in gone]:
            for name in ("main", "mark"):  # They never saw these, and --deselect, -k or -m may leave them out too.
                self._config.pluginmanager.get_plugin(name).pytest_collection_modifyitems(  # type: ignore[union-attr]
                    items=dropped, config=self._config
                )
            items += _left_out(dropped, _DESELECTED)

    def pytest_deselected(self, items: Sequence[pytest.Item]) -> None:
        """pytest itself deselects only what an option tells it to, and only the stack says who is calling."""
        frame = inspect.currentframe()
        while frame and frame.f_globals.get("__name__", "").startswith((__name__, "pluggy")):
            frame = frame.f_back
        if frame and frame.f_globals.get("__name__", "").startswith("_pytest."):
            self._deselected_by_the_user.update(items)


def _items_of(node: pytest.Collector) -> Iterator[ItemNode]:
    for child in node.collect():
        if isinstance(child, ItemNode):
            yield child
        elif isinstance(child, pytest.Collector):
            yield from _items_of(child)


def _left_out(nodes: list[ItemNode], why: str) -> list[ItemNode]:
    for node in nodes:
        node.left_out = node.left_out or why
    return nodes
