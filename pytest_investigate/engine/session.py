"""One run, whichever front end began it. It writes nothing but its cache.

What judges claims is imported with the first claim file, since a run that checks only references has to start quickly.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, as_completed
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

from pytest_investigate.core.finding import Usage
from pytest_investigate.core.paths import relative_name
from pytest_investigate.core.result import ItemResult, RunError, RunReport
from pytest_investigate.core.settings import Options, find_root
from pytest_investigate.engine.gate import beside
from pytest_investigate.engine.items import ClaimItem, FormatItem, Item, References, ReferencesItem, groups
from pytest_investigate.engine.pool import Pool
from pytest_investigate.engine.root import Root
from pytest_investigate.models.seats import Seat
from pytest_investigate.report.files import report_paths
from pytest_investigate.sources.documents import read_document_file
from pytest_investigate.sources.recognition import read_claim_file

if TYPE_CHECKING:
    from pytest_investigate.engine.files import OpenFile


class Session:
    """Files are named from ``top``, and the user's arguments from ``here``."""

    def __init__(self, options: Options, top: Path, here: Path, hooks: pluggy.HookRelay) -> None:
        self.options = options
        self.top = top
        self.here = here
        self.hooks = hooks
        self.roots: dict[Path, Root] = {}
        self.files: dict[str, OpenFile] = {}
        self.references: dict[Root, References] = {}
        #: The files and folders that the user asked for.
        self.scope: Sequence[Path] = ()
        #: Locks whose claim file is gone.
        self.orphans: list[Path] = []
        #: Locks whose document is gone, which an update removes.
        self.leftovers: list[Path] = []
        #: Whatever is added here before the end is in the report.
        self.report = RunReport(options.run_id, top=top, frontend=options.frontend)
        self.report_paths = report_paths(options, here)
        self.root_of: Callable[[Path], Path] = cache(lambda folder: find_root(folder, here))
        self._reference_items: dict[str, ReferencesItem] = {}
        self._results: dict[str, ItemResult] = {}

    def root(self, folder: Path) -> Root:
        """The root that a folder belongs to."""
        path = self.root_of(folder)
        if path not in self.roots:
            self.roots[path] = root = Root(path, self.options)
            self.references[root] = References(root)
        return self.roots[path]

    def name_of(self, path: Path) -> str:
        return relative_name(path, self.top)

    def open(self, path: Path, *, is_document: bool = False) -> OpenFile:
        """Reads the file anew."""
        from pytest_investigate.engine.files import OpenFile

        name, root = self.name_of(path), self.root(path.parent)
        file = read_document_file(root.tree, root.relative(path)) if is_document else read_claim_file(path, root.tree)
        self.files[name] = OpenFile(root, file, name)
        return self.files[name]

    def add_references(self, path: Path) -> None:
        name, root = self.name_of(path), self.root(path.parent)
        self._reference_items[name] = ReferencesItem(name, root.relative(path), self.references[root])

    def items(self, path: Path, hooks: pluggy.HookRelay | None = None) -> list[Item]:
        """``hooks`` are those that count for this file, if not all do."""
        name = self.name_of(path)
        items: list[Item] = [self._reference_items[name]] if name in self._reference_items else []
        if not (opened := self.files.get(name)):
            return items
        from pytest_investigate.engine.judge import Judge
        from pytest_investigate.engine.sections import EditedPassages, SectionItem

        if problems := opened.file.problems:
            items.append(FormatItem(name, [RunError(it.message, beside(name, it.file), it.line) for it in problems]))
        judge, edits = Judge(opened, (hooks or self.hooks).pytest_investigate_verify), EditedPassages(opened)
        items += [ClaimItem(judge, claim) for claim in opened.file.claims]
        return items + [SectionItem(judge, section, edits) for section in opened.listed_sections]

    @cached_property
    def reviews(self) -> list[Item]:
        """One for each root, with ``--review``."""
        if not self.options.review:
            return []
        from pytest_investigate.engine.review import ReviewItem

        return [ReviewItem(self, root) for root in list(self.roots.values()) if not root.is_in_a_submodule(self.top)]

    @cached_property
    def jobs(self) -> int:
        return max(root.settings.jobs for root in self.roots.values())

    @cached_property
    def pool(self) -> Pool:
        return Pool(self.jobs)

    def heading(self) -> str:
        """Where the source is about to go."""
        first, second = self._seats(lambda file: file.seat), self._seats(lambda file: file.second_seat)
        if first:
            seats = f"verifier {first}" + (f", second opinions by {second}" if second not in ("", first) else "")
        elif self.options.offline:
            seats = "offline"
        elif self.files or self.reviews:
            seats = "no model is set up, so only the checks that need none"
        else:
            seats = "references only, with no model"
        return f"investigate: run {self.options.run_id}, {seats}"

    def _seats(self, seat_of: Callable[[OpenFile], Seat | None]) -> str:
        files = [*self.files.values(), *(item.opened for item in self.reviews if item.opened)]
        chains = (file.root.seats.chain(seat) for file in files if (seat := seat_of(file)))
        return "; ".join(dict.fromkeys(", falling back on ".join(map(str, chain)) for chain in chains))

    def start(self, group: Sequence[Item]) -> Future[list[ItemResult]]:
        return self.pool.submit(partial(group[0].run_group, group, self.pool))

    def results(self, items: Sequence[Item]) -> Iterator[ItemResult]:
        """Each as it arrives. They are not added to the report."""
        is_quick = {item: item.is_quick() for item in items}
        started = [self.start(group) for group in groups(item for item in items if not is_quick[item])]
        yield from (item.run(self.pool) for item in items if is_quick[item])
        for future in as_completed(started):
            yield from future.result()

    def run(self, items: Sequence[Item]) -> Iterator[ItemResult]:
        for result in self.results(items):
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
        if "pool" in self.__dict__:
            self.pool.close()
        for root in self.roots.values():
            root.close()

    def sorted_items(self) -> list[ItemResult]:
        """What has run so far, in the order of the files."""
        order = {name: index for index, name in enumerate(self.files)}

        def position(item: ItemResult) -> tuple[int, str, str, int, str]:
            location, line = (item.results[0].location, item.results[0].line) if item.results else ("", 0)
            return order.get(item.file, len(order)), item.file, location, line, item.id

        return sorted(self._results.values(), key=position)
