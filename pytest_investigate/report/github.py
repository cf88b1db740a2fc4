"""Annotations and the step summary on GitHub Actions."""

from collections.abc import Iterator, Mapping

from pytest_investigate.core.result import Result, RunReport
from pytest_investigate.core.text import cut, printable, shorten
from pytest_investigate.report.entries import entries, from_checkout


def is_running(environ: Mapping[str, str]) -> bool:
    return environ.get("GITHUB_ACTIONS") == "true"


def annotations(report: RunReport, base: str) -> Iterator[str]:
    for entry in entries(report):
        if entry.failed:
            yield _annotation(base, entry.file, entry.line, f"{entry.id}: {entry.headline}", entry.text)
        elif entry.is_unread and isinstance(entry.subject, Result) and entry.subject.changes:
            text = "This passage is new or edited, and no model has read it."
            yield _annotation(base, entry.file, entry.line, f"{entry.id}: unread", text, "notice")
    yield from (_annotation(base, each.file, each.line, "investigate", each.message) for each in report.errors)


def _annotation(base: str, file: str, line: int, title: str, text: str, level: str = "error") -> str:
    place = f"file={_property(from_checkout(base, file))},line={max(line, 1)}," if file else ""
    return f"::{level} {place}title={_property(shorten(title, 255))}::{_data(cut(text, 4000))}"


def _data(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
