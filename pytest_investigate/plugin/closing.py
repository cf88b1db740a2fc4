"""The start and the end of a run: naming the seat, publishing, reporting and the exit code."""

import os
import shutil
from pathlib import Path
from typing import Any

import pytest

from pytest_investigate.core.errors import InvestigateError
from pytest_investigate.core.files import replace_files
from pytest_investigate.core.result import Result, RunError, RunReport
from pytest_investigate.core.text import plural, printable
from pytest_investigate.core.verdict import Verdict
from pytest_investigate.models.seats import HOW_TO_GET_A_SEAT
from pytest_investigate.plugin.run import Run
from pytest_investigate.report import github, terminal
from pytest_investigate.report.files import RENDERERS
from pytest_investigate.repository.git import Git
from pytest_investigate.workflows.publish import publish


class Closing:
    def __init__(self, run: Run, reports: list[Path]) -> None:
        self._run = run
        self._config = run.config
        self._reports = reports
        self._report: RunReport | None = None
        self._interrupted = False

    @pytest.hookimpl(trylast=True)
    def pytest_sessionstart(self) -> None:
        """Even with -q, the user learns where their source is about to go."""
        reporter = self._config.pluginmanager.get_plugin("terminalreporter")
        names: dict[str, None] = {}
        for dossier in self._run.dossiers.values():
            if dossier.seat:
                names[", falling back on ".join(map(str, dossier.project.seats.chain(dossier.seat)))] = None
        if reporter and not self._config.option.collectonly:
            none = "offline" if self._run.options.offline else "no model seat has a key"
            seats = f"verifier {'; '.join(names)}" if names else none
            reporter.write_line(printable(f"investigate: run {self._run.options.run_id}, {seats}"))
            reporter.flush()

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._interrupted = excinfo.type is KeyboardInterrupt  # Not its subclasses, which -x raises too.

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        run = self._run
        run.close()
        if self._config.option.collectonly:
            return
        order = {name: index for index, name in enumerate(run.dossiers)}
        results = sorted(run.results.values(), key=lambda each: (order.get(each.file, 0), each.location, each.line))
        self._report = report = RunReport(run.options.run_id, results, usage=run.usage())
        report.warnings += [*run.warnings, *run.closures(), *self._idle_waivers()]
        report.warnings += [warning for dossier in run.dossiers.values() for warning in dossier.file.warnings]
        if not self._interrupted:
            self._publish(report)
            self._require_a_verifier(report)
        own_errors = bool(report.errors)
        report.errors[:0] = dict.fromkeys(run.errors)
        written = self._write_reports(report)
        if (own_errors or not written) and session.exitstatus in (
            pytest.ExitCode.OK,
            pytest.ExitCode.NO_TESTS_COLLECTED,
        ):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        self._config.hook.pytest_investigate_finalize(results=results, tally=report.tally)

    def _idle_waivers(self) -> list[str]:
        """Only in the files of this run, and in files that are gone."""
        idle = []
        for project in self._run.projects.values():
            dossiers = {each.path: each for each in self._run.dossiers.values() if each.project is project}
            for name in project.settings.waive:
                path, _, claim = name.partition("::")
                known = (
                    claim in {each.name for each in dossiers[path].file.claims}
                    if path in dossiers
                    else os.path.isfile(project.root / path)
                )
                idle += [f"`waive` names {name}, and there is no such claim."] * (not known)
        return idle

    def _publish(self, report: RunReport) -> None:
        run, check = self._run, self._config.option.investigate_check
        if not (run.options.update or check):
            unpublished = sum(self._is_news(result) for result in report.results)
            if unpublished:
                report.advice.append(f"to publish {plural(unpublished, 'verdict')}, run: pytest --investigate-update")
            return
        outdated = False
        for name, results in report.by_file().items():
            try:
                if not (dossier := run.dossiers.get(name)):
                    raise InvestigateError(f"{name} exists only on a worker, so it is not written")
                names = [dossier.beside(path.name) for path in publish(dossier, results, dry_run=check)]
            except InvestigateError as error:
                report.errors.append(RunError(str(error)))
                continue
            if check:
                report.errors += [RunError("an update would change this file", each, 1) for each in names]
                outdated |= bool(names)
            else:
                report.written += names
        if outdated:
            report.advice.append("run pytest --investigate-update, and commit the result")

    def _is_news(self, result: Result) -> bool:
        if not (result.publishable and result.record and (dossier := self._run.dossiers.get(result.file))):
            return False
        locked = dossier.lock.get(result.key)
        return not locked or (
            locked.verdict is not result.verdict if result.record.builtin else locked.at != result.record.at
        )

    def _require_a_verifier(self, report: RunReport) -> None:
        waiting = [result for result in report.results if result.wants_verifier and not result.waiver]
        if not waiting:
            return
        how = "run without --investigate-offline" if self._run.options.offline else HOW_TO_GET_A_SEAT
        report.advice.append(f"to verify {plural(len(waiting), 'unchecked claim')}, {how}")
        if all(result.verdict is Verdict.NOT_CHECKED for result in report.results):
            report.errors.append(RunError("no claim could be decided, for want of a verifier"))

    def _base(self) -> str:
        """The way from the top of the checkout to the rootdir, since code hosts want paths from there."""
        rootpath, environ = self._config.rootpath.resolve(), self._run.options.environ
        top = next(iter(Git(rootpath, environ).folders), Path(environ.get("GITHUB_WORKSPACE") or rootpath).resolve())
        return rootpath.relative_to(top).as_posix() if rootpath.is_relative_to(top) else ""

    def _write_reports(self, report: RunReport) -> bool:
        environ, count = self._run.options.environ, len(report.errors)
        for path in self._reports:
            try:
                replace_files({path: RENDERERS[path.suffix.lower()](report, self._base())})
                report.written.append(os.path.relpath(path, self._config.invocation_params.dir))
            except OSError as error:
                report.errors.append(RunError(f"the report {path} could not be written: {error.strerror}"))
        if environ.get("GITHUB_ACTIONS") == "true" and (summary := environ.get("GITHUB_STEP_SUMMARY")):
            try:
                with open(summary, "a", encoding="utf-8") as stream:
                    stream.write(github.step_summary(report))
            except OSError as error:
                report.warnings.append(f"The step summary could not be written: {error.strerror}.")
        return len(report.errors) == count

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        report = self._report
        if report is None or not (report.results or report.errors):
            return
        if self._run.options.environ.get("GITHUB_ACTIONS") == "true":
            for line in github.annotations(report, self._base()):
                terminalreporter.write_line(line)
        terminalreporter.section("claims")
        for line in terminal.summary(
            report, shutil.get_terminal_size().columns, verbose=self._config.option.verbose > 0
        ):
            terminalreporter.write_line(
                line,
                red=line.startswith("Error: "),
                yellow=line.startswith("Warning: "),
                bold=line.startswith("Tally: "),
            )
