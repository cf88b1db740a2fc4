"""Writing the reports that a run was asked for. Markdown and SARIF are long enough for modules of their own."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import Any

from pytest_investigate.core.errors import UsageError
from pytest_investigate.core.files import replace_files
from pytest_investigate.core.paths import GENERATOR
from pytest_investigate.core.result import ReferenceResult, Result, RunError, RunReport
from pytest_investigate.core.settings import Options
from pytest_investigate.core.text import printable
from pytest_investigate.report import github, markdown, sarif, wording
from pytest_investigate.report.entries import VERBATIM, Entry, Region, Regions, entries, from_checkout, outcome_line
from pytest_investigate.sources.recognition import is_claim_file
from pytest_investigate.tree.git import Git

_CLAIM_FIELDS = (
    *("id", "claim", "level", "citation", "verdict", "note", "outcome", "origin", "stale", "broken", "fault"),
    *("provider", "model", "quotes", "changes", "kept_by", "contradicted", "suggestion"),
)


def render_json(report: RunReport, base: str) -> str:
    """For programs."""
    content = {
        "format": 1,
        "generator": GENERATOR,
        "run_id": report.run_id,
        "tally": report.tally,
        "warnings": report.all_warnings(),
        "errors": [str(error) for error in report.errors],
        "usage": asdict(report.usage),
        "claims": [_claim(result) for result in report.results],
        "references": [_reference(result) for result in report.references],
        "suspects": [asdict(suspect) for suspect in report.suspects],
        "review": _review(report),
    }
    return json.dumps(content, indent=2) + "\n"


def _claim(result: Result) -> dict[str, Any]:
    fields = {"file": result.location, "line": result.line, "role": result.role or None, "words": result.words or None}
    return {name: getattr(result, name) for name in _CLAIM_FIELDS} | fields


def _reference(result: ReferenceResult) -> dict[str, Any]:
    fields = {name: getattr(result.reference, name) for name in ("line", "text", "kind", "removed_in", "suggestion")}
    return {"file": result.file, **fields, "outcome": result.outcome}


def _review(report: RunReport) -> dict[str, Any] | None:
    if not (reviews := report.reviews):
        return None
    totals = {name: sum(getattr(each, name) for each in reviews) for name in ("passages", "read")}
    return {"base": reviews[0].base, "judged": all(each.is_judged for each in reviews), **totals}


def render_rdjsonl(report: RunReport, base: str) -> str:
    """For reviewdog, whose suggestions a code host shows as one-click changes. A message is a comment, in Markdown."""
    regions, diagnostics = Regions(report.top), []
    for entry in (each for each in entries(report) if each.failed):
        # On GitHub, a suggestion must cover the same lines as its comment.
        region, new = regions.correction(entry) or (regions.of(entry.file, entry.line, entry.words), "")
        diagnostic = _diagnostic(markdown.in_full(entry), from_checkout(base, entry.file), region, entry.rule)
        if new:
            diagnostic["suggestions"] = [{"range": _range(region), "text": new}]
        diagnostics.append(diagnostic)
    for error in (each for each in report.errors if each.file):
        region = regions.of(error.file, error.line, "")
        message = markdown.as_prose(error.message, 1000)
        diagnostics.append(_diagnostic(message, from_checkout(base, error.file), region, "format"))
    return "".join(json.dumps(each) + "\n" for each in diagnostics)


def _diagnostic(message: str, path: str, region: Region, rule: str) -> dict[str, Any]:
    return {
        "source": {"name": GENERATOR},
        "code": {"value": rule},
        "severity": "ERROR",
        "location": {"path": path, "range": _range(region)},
        "message": message,
    }


def _range(region: Region) -> dict[str, Any]:
    points = {"start": region.start, "end": region.end}
    return {name: {"line": point.line, "column": point.byte_column} for name, point in points.items()}


def render_html(report: RunReport, base: str) -> str:
    """For people: one page that needs nothing else."""
    import jinja2  # Only this format needs it.

    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined, finalize=_shown
    )
    environment.tests["claim"] = lambda subject: isinstance(subject, Result)
    template = environment.from_string((files(__package__) / "page.html.jinja").read_text("utf-8"))
    page = template.render(
        report=report,
        files=_by_file(report),
        claims_of=report.by_file(),
        outcome_line=outcome_line(report),
        failed=[entry for entry in entries(report) if entry.failed],
        wording=wording,
        markdown=markdown,
        verbatim=VERBATIM,
    )
    return page + "\n"


def _shown(value: object) -> object:
    """A macro's output is a subclass of str, and has been through here already."""
    return printable(value) if type(value) is str and not value.isprintable() else value


def _by_file(report: RunReport) -> dict[str, list[Entry]]:
    """Failures come first. Among the rest, a document's references stand among its statements."""
    found: dict[str, list[Entry]] = {}
    for entry in entries(report):
        found.setdefault(entry.file if entry.words else entry.subject.file, []).append(entry)
    names = sorted(found, key=lambda name: not any(entry.failed for entry in found[name]))
    return {name: sorted(found[name], key=lambda entry: (not entry.failed, entry.file, entry.line)) for name in names}


#: By suffix. Each takes the run, and the way from the top of the repository to the top of the run.
RENDERERS: dict[str, Callable[[RunReport, str], str]] = {
    ".json": render_json,
    ".md": markdown.render,
    ".sarif": sarif.render,
    ".rdjsonl": render_rdjsonl,
    ".html": render_html,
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
                stream.write("\n" + markdown.render(report, ""))  # Apart from whatever the step wrote before.
        except OSError as error:
            report.warnings.append(f"The step summary could not be written: {error.strerror}.")
