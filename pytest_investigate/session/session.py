"""One run, whichever face began it."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path

import pluggy

from pytest_investigate.core.config import find_root
from pytest_investigate.core.finding import Usage
from pytest_investigate.core.options import Options
from pytest_investigate.core.result import ItemResult, RunReport
from pytest_investigate.session import closing, reports
from pytest_investigate.session.files import OpenFile
from pytest_investigate.session.items import Item
from pytest_investigate.session.root import Root
from pytest_investigate.session.schedule import Schedule
from pytest_investigate.sources.recognition import read_claim_file


class Session:
    """Files are named from ``top``, and the user's arguments from ``here``."""

    def __init__(self, options: Options, top: Path, here: Path, hooks: pluggy.HookRelay) -> None:
        self.options = options
        self.top = top
        self.here = here
        self.hooks = hooks
        self.roots: dict[Path, Root] = {}
        self.files: dict[str, OpenFile] = {}
        #: Locks whose claim file is gone.
        self.orphans: list[Path] = []
        #: Whatever is added here before the end is in the report.
        self.report = RunReport(options.run_id, top=top, face=options.face)
        self.root_of: Callable[[Path], Path] = cache(lambda folder: find_root(folder, here))
        self._reports = reports.checked_paths(options, here)
        self._results: dict[str, ItemResult] = {}
        self._published = False

    def root(self, folder: Path) -> Root:
        """The root that a folder belongs to."""
        path = self.root_of(folder)
        if path not in self.roots:
            self.roots[path] = Root(path, self.options)
        return self.roots[path]

    def name_of(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.top)).as_posix()

    def open(self, path: Path) -> OpenFile:
        """Reads the file anew."""
        name = self.name_of(path)
        self.files[name] = OpenFile(self.root(path.parent), read_claim_file(path), name, self.options)
        return self.files[name]

    def items(self, path: Path, hooks: pluggy.HookRelay | None = None) -> list[Item]:
        """``hooks`` are those that count for this file, if not all do."""
        return self.files[self.name_of(path)].items((hooks or self.hooks).pytest_investigate_verify)

    @cached_property
    def schedule(self) -> Schedule:
        return Schedule(max(root.settings.jobs for root in self.roots.values()))

    def heading(self) -> str:
        """Where the source is about to go."""
        chains = (each.root.seats.chain(each.seat) for each in self.files.values() if each.seat)
        names = dict.fromkeys(", falling back on ".join(map(str, chain)) for chain in chains)
        if names:
            seats = f"verifier {'; '.join(names)}"
        else:
            seats = "offline" if self.options.offline else "no model seat has a key"
        return f"investigate: run {self.options.run_id}, {seats}"

    def run(self, items: Iterable[Item]) -> Iterator[ItemResult]:
        for result in self.schedule.run_all(items):
            self.add(result)
            yield result

    def add(self, result: ItemResult) -> None:
        self._results[result.id] = result

    def has_result(self, item_id: str) -> bool:
        return item_id in self._results

    def usage(self) -> Usage:
        total = Usage()
        for root in self.roots.values():
            total.add(root.models.budget.usage())
        return total

    def closures(self) -> list[str]:
        return [each for root in self.roots.values() for each in root.models.closures()]

    def close(self) -> None:
        """Stop all work."""
        if "schedule" in self.__dict__:
            self.schedule.close()
        for root in self.roots.values():
            root.close()

    def publish(self) -> None:
        """Write the verdicts, or check that they are written, as the options say. Only the first call counts."""
        self._sort()
        if not self._published:
            self._published = True
            closing.publish_all(self.report, self.files, self.options, self.name_of)
            closing.mention_orphans(self.report, self.orphans, self.options, self.name_of)

    def finish(self, *, interrupted: bool = False) -> RunReport:
        """Publish, write the reports and call the last hook. The report's ``failed`` is the exit rule."""
        self.close()
        self._sort()
        report = self.report
        report.usage.add(self.usage())
        report.warnings += [*self.closures(), *closing.idle_waivers(self.roots.values(), self.files.values())]
        report.warnings += [warning for each in self.files.values() for warning in each.file.warnings]
        if not interrupted:
            self.publish()
            closing.require_a_verifier(report, self.roots.values(), self.options)
        report.errors[:0] = dict.fromkeys(error for item in report.items for error in item.errors)
        reports.write(report, self._reports, self.base, self.here, self.options.environ)
        self.hooks.pytest_investigate_finalize(results=report.results, tally=report.tally)
        return report

    def base(self) -> str:
        return reports.base_of(self.top, self.options.environ)

    def _sort(self) -> None:
        self.report.items = self.sorted_items()

    def sorted_items(self) -> list[ItemResult]:
        """What has run so far, in the order of the files."""
        order = {name: index for index, name in enumerate(self.files)}

        def position(item: ItemResult) -> tuple[int, str, str, int]:
            location, line = (item.results[0].location, item.results[0].line) if item.results else ("", 0)
            return order.get(item.file, len(order)), item.file, location, line

        return sorted(self._results.values(), key=position)
