"""Claims as pytest nodes."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.result import RunError
from pytest_investigate.core.text import plural, printable, shorten
from pytest_investigate.plugin.run import Run
from pytest_investigate.report import terminal
from pytest_investigate.verify.judge import Judge

if TYPE_CHECKING:
    from pytest_investigate.plugin.schedule import Schedule

_ERRORS_SHOWN = 200


class ClaimFailed(Exception):
    """Its message is the whole report."""


class ClaimFileNode(pytest.File):
    def __init__(self, *, run: Run, schedule: "Schedule", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.add_marker("claim")
        self.run = run
        self.schedule = schedule
        self.judge = Judge(run.dossier(self.path), self.ihook.pytest_investigate_verify)

    def collect(self) -> Iterator[pytest.Item | pytest.Collector]:
        file = self.judge.dossier.file
        if file.problems:
            yield FormatItem.from_parent(self, name="format", file=self)
        for name, claims in groupby(file.claims, key=lambda claim: claim.inquiry and claim.inquiry.investigation.id):
            if name:
                yield InvestigationNode.from_parent(self, name=name, file=self, claims=list(claims))
            else:
                yield from (ClaimItem.from_parent(self, name=claim.name, file=self, claim=claim) for claim in claims)


class InvestigationNode(pytest.Collector):
    def __init__(self, *, file: ClaimFileNode, claims: Sequence[Claim], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._file = file
        self._claims = claims

    def collect(self) -> Iterator[pytest.Item]:
        for claim in self._claims:
            yield ClaimItem.from_parent(self, name=claim.id, file=self._file, claim=claim)


class _Item(pytest.Item):
    def __init__(self, *, file: ClaimFileNode, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.file = file

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        """A traceback is kept for what would be a bug of ours. Building one for each xfail takes a second."""
        if isinstance(excinfo.value, ClaimFailed | pytest.xfail.Exception):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)


class FormatItem(_Item):
    def runtest(self) -> None:
        dossier = self.file.judge.dossier
        errors = [RunError(each.message, dossier.beside(each.file), each.line) for each in dossier.file.problems]
        self.file.run.errors += errors[:_ERRORS_SHOWN]
        more = [f"and {plural(len(errors) - _ERRORS_SHOWN, 'more error')}"] * (len(errors) > _ERRORS_SHOWN)
        raise ClaimFailed(printable("\n".join([*map(str, errors[:_ERRORS_SHOWN]), *more])))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.file.judge.dossier.name}::format"


class ClaimItem(_Item):
    def __init__(self, *, claim: Claim, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.claim = claim

    def runtest(self) -> None:
        result = self.file.schedule.result_of(self)
        self.file.run.results[result.id] = result
        self.user_properties += [
            ("verdict", result.verdict.value),
            ("note", result.note),
            ("model", result.model or ""),
        ]
        if result.outcome == "failed":
            raise ClaimFailed(terminal.failure(result))
        if result.outcome != "passed":
            reason = printable(f"{result.reason}: {shorten(result.waiver or result.note, 200)}")
            (pytest.xfail if result.outcome == "xfailed" else pytest.skip)(reason)

    def reportinfo(self) -> tuple[Path, int, str]:
        path = self.path.with_name(self.claim.beside) if self.claim.beside else self.path
        return path, self.claim.line - 1, f"{self.file.judge.dossier.name}::{self.claim.name}"
