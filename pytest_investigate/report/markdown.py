"""The report for pull requests and step summaries."""

from collections.abc import Iterator, Sequence

from pytest_investigate.core.markup import escape
from pytest_investigate.core.result import Result, RunReport
from pytest_investigate.report import wording


def render(report: RunReport, base: str) -> str:
    return "\n".join(lines(report)) + "\n"


def lines(report: RunReport, *, failures_only: bool = False) -> Iterator[str]:
    yield from ("<!-- pytest-investigate report -->", "", "# Claims", "", str(report.tally), "")
    notices = [
        *(f"Error: {error}" for error in report.errors),
        *(f"Warning: {warning}" for warning in report.all_warnings()),
        f"Run {report.run_id}.",
        *wording.who_verified(report),
    ]
    yield from (f"- {_text(notice)}" for notice in notices)
    for name, results in report.by_file().items():
        shown = [result for result in results if result.outcome == "failed" or not failures_only]
        if not shown:
            continue
        yield from ("", f"## {_text(name)}", "")
        for it, group in wording.investigations(results).items():
            yield from (
                _text(f"Investigation {it.id} ({it.status}), {it.name}. {wording.standing(group)}"),
                "",
            )
        yield from _table(shown)


def _table(results: Sequence[Result]) -> Iterator[str]:
    # Not the headers of a claim table, or the next run would collect the report.
    yield from ("| Item | Outcome | Verdict | Statement | Details |", "|---|---|---|---|---|")
    for result in results:
        outcome = "**failed**" if result.outcome == "failed" else result.outcome
        details = "<br>".join(f"*{label}:* {_text(text)}" for label, text in list(wording.details(result))[1:])
        verdict = _text(wording.headline(result))
        yield f"| {_text(result.key)} | {outcome} | {verdict} | {_text(result.claim)} | {details} |"


def _text(text: str) -> str:
    return escape(text).replace("|", "\\|")
