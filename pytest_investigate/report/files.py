"""Writing the reports that a run was asked for."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from pytest_investigate.core.errors import UsageError
from pytest_investigate.core.files import replace_files
from pytest_investigate.core.result import RunError, RunReport
from pytest_investigate.core.settings import Options
from pytest_investigate.report import github, html_page, json_report, markdown, reviewdog, sarif
from pytest_investigate.sources.recognition import is_claim_file
from pytest_investigate.tree.git import Git

#: By suffix. Each takes the run, and the way from the top of the repository to the top of the run.
RENDERERS: dict[str, Callable[[RunReport, str], str]] = {
    ".json": json_report.render,
    ".md": markdown.render,
    ".sarif": sarif.render,
    ".rdjsonl": reviewdog.render,
    ".html": html_page.render,
}


def report_paths(options: Options, here: Path) -> list[Path]:
    flag = options.frontend.flag("report")
    paths = [here / os.path.expanduser(each) for each in options.reports]
    for path in paths:
        if path.suffix.lower() not in RENDERERS or path.is_dir():
            raise UsageError(f"{flag}: {path.name} must be a file that ends in {', '.join(RENDERERS)}")
        if path.name.endswith(".lock.json") or is_claim_file(path):
            raise UsageError(f"{flag}: {path.name} holds claims or verdicts, and is not overwritten")
    return paths


def base_of(top: Path, environ: Mapping[str, str]) -> str:
    """The way from the top of the checkout to the top of the run, since code hosts want paths from there."""
    top = top.resolve()
    checkout = next(iter(Git(top, environ).folders), Path(environ.get("GITHUB_WORKSPACE") or top).resolve())
    return top.relative_to(checkout).as_posix() if top.is_relative_to(checkout) else ""


def write_reports(
    report: RunReport, paths: Sequence[Path], base: Callable[[], str], here: Path, environ: Mapping[str, str]
) -> None:
    for path in paths:
        try:
            replace_files({path: RENDERERS[path.suffix.lower()](report, base())})
            report.written.append(os.path.relpath(path, here))
        except OSError as error:
            report.errors.append(RunError(f"the report {path} could not be written: {error.strerror}"))
    if github.is_running(environ) and (summary := environ.get("GITHUB_STEP_SUMMARY")):
        try:
            with open(summary, "a", encoding="utf-8") as stream:
                stream.write(github.step_summary(report))
        except OSError as error:
            report.warnings.append(f"The step summary could not be written: {error.strerror}.")
