"""Which format a report file gets."""

from collections.abc import Callable

from pytest_investigate.core.result import RunReport
from pytest_investigate.report import html_page, json_report, markdown, sarif

#: By suffix. Each takes the run, and the way from the top of the repository to the top of the run.
RENDERERS: dict[str, Callable[[RunReport, str], str]] = {
    ".json": json_report.render,
    ".md": markdown.render,
    ".sarif": sarif.render,
    ".html": html_page.render,
}
