"""A claim file in a run: its lock, its seat, its items, and the judge that is put together for it."""

import inspect
import os
from functools import cached_property, partial
from pathlib import Path

import pluggy

from pytest_investigate.core.errors import FormatError
from pytest_investigate.core.options import Options
from pytest_investigate.core.record import Record
from pytest_investigate.core.result import ItemResult, RunError
from pytest_investigate.models.seats import Seat
from pytest_investigate.session.items import ClaimItem, FormatItem, Item
from pytest_investigate.session.root import Root
from pytest_investigate.sources.base import ClaimFile
from pytest_investigate.store.lock import read_lock
from pytest_investigate.verify.baseline import Baseline
from pytest_investigate.verify.evidence import Citations
from pytest_investigate.verify.gate import Gate, beside
from pytest_investigate.verify.hooks import HookVerifier
from pytest_investigate.verify.judge import Judge
from pytest_investigate.verify.model_verifier import ModelVerifier
from pytest_investigate.verify.recall import Changes, Recaller
from pytest_investigate.verify.records import RecordMaker
from pytest_investigate.verify.request import Verifier


class OpenFile:
    def __init__(self, root: Root, file: ClaimFile, name: str, options: Options) -> None:
        self.root = root
        self.file = file
        #: How reports name the file.
        self.name = name
        self._options = options
        file.relative = Path(os.path.relpath(file.path, root.path)).as_posix()
        self.lock: dict[str, Record] = {}
        try:
            self.lock = read_lock(file.lock_path)
        except FormatError as error:  # Without the lock, every claim would be paid for again.
            file.problems += error.problems
            file.claims = []

    @cached_property
    def seat(self) -> Seat | None:
        if self._options.offline:
            return None
        avoid = self.file.investigators[-1].maker if self.file.investigators else ""
        return self.root.seats.choose(self.root.settings.verifier, "verifier", self._options.run_id, avoid)

    @property
    def waivers(self) -> dict[str, str]:
        prefix = f"{self.file.relative}::"
        waive = self.root.settings.waive
        return {name.removeprefix(prefix): why for name, why in waive.items() if name.startswith(prefix)}

    def items(self, hook: pluggy.HookCaller) -> list[Item]:
        """``hook`` is ``pytest_investigate_verify`` as this file sees it."""
        items: list[Item] = []
        if problems := self.file.problems:
            errors = [RunError(each.message, beside(self.name, each.file), each.line) for each in problems]
            items.append(FormatItem(self.name, errors))
        judge = self.judge(hook)
        return [*items, *(ClaimItem(self.name, claim, judge) for claim in self.file.claims)]

    def judge(self, hook: pluggy.HookCaller) -> Judge:
        root, file = self.root, self.file
        citations = Citations(root.repository, root.tracker, root.prober, file.folder)
        baseline = Baseline(file, root.repository)
        changes = Changes(file, root.repository, root.tracker, citations)
        return Judge(
            file=file,
            lock=self.lock,
            options=self._options,
            recaller=Recaller(self.lock, lambda claim: root.cache.get(file.lock_path, claim.key), changes, baseline),
            baseline=baseline,
            citations=citations,
            new_recorder=root.new_recorder,
            verifiers=self._verifiers(hook),
            hook_files=self._hook_files(hook),
            records=RecordMaker(self._options.run_id, root.seats.secrets),
            keep=partial(root.cache.put, file.lock_path) if self._options.keep_cache else lambda key, record: None,
            gate=Gate(self.name, root.settings.fail_on, self.waivers),
        )

    def keep(self, item: ItemResult) -> None:
        """Cache what another process paid for."""
        for result in item.results:
            if result.origin == "verified" and result.record:
                self.root.cache.put(self.file.lock_path, result.key, result.record)

    def _hook_files(self, hook: pluggy.HookCaller) -> set[str] | None:
        if self._options.face.is_pytest:
            return None
        files = (inspect.getfile(inspect.unwrap(each.function)) for each in hook.get_hookimpls())
        return {Path(os.path.relpath(each, self.root.path)).as_posix() for each in files}

    def _verifiers(self, hook: pluggy.HookCaller) -> list[Verifier]:
        verifiers: list[Verifier] = []
        if hook.get_hookimpls() and not self._options.offline:
            verifiers.append(HookVerifier(hook))
        if self.seat:
            verifiers.append(ModelVerifier(self.root.models, self.seat))
        return verifiers
