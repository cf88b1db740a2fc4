"""Annotations and the step summary on GitHub Actions."""

import posixpath
from collections.abc import Iterator, Mapping

from pytest_investigate.core.result import RunReport
from pytest_investigate.core.text import cut, printable
from pytest_investigate.report import markdown, wording

#: GitHub drops a step summary of more than 1 MiB.
_SUMMARY_BYTES = 900_000


def is_running(environ: Mapping[str, str]) -> bool:
    return environ.get("GITHUB_ACTIONS") == "true"


def annotations(report: RunReport, base: str) -> Iterator[str]:
    for result in report.results:
        if result.outcome == "failed":
            text = "\n".join(f"{label}: {text}" for label, text in wording.details(result))
            yield _error(base, result.location, result.line, f"{result.id}: {wording.headline(result)}", text)
    yield from (_error(base, each.file, each.line, "investigate", each.message) for each in report.errors)


def step_summary(report: RunReport) -> str:
    text = markdown.render(report, "")
    if len(text.encode()) > _SUMMARY_BYTES:
        data = "\n".join(markdown.lines(report, failures_only=True)).encode()[:_SUMMARY_BYTES]
        text = data.rpartition(b"\n")[0].decode() + "\n\nThe report was cut to fit; see the log for the rest.\n"
    return text


def _error(base: str, file: str, line: int, title: str, text: str) -> str:
    place = f"file={_property(posixpath.normpath(posixpath.join(base, file)))},line={line}," if file else ""
    return f"::error {place}title={_property(title)}::{_data(cut(text, 4000))}"


def _data(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
