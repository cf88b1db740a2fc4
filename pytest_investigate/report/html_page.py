"""The report for people: one page that needs nothing else."""

from importlib.resources import files

from pytest_investigate.core.result import RunReport
from pytest_investigate.core.text import printable
from pytest_investigate.report import wording


def render(report: RunReport, base: str) -> str:
    import jinja2  # Only this format needs it.

    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.finalize = lambda value: (
        printable(value) if isinstance(value, str) and not value.isprintable() else value
    )
    template = environment.from_string((files(__package__) / "page.html.jinja").read_text("utf-8"))
    return template.render(report=report, wording=wording) + "\n"
