"""A failure's text and the closing summary."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pytest_investigate.core.flags import Face
from pytest_investigate.core.result import ItemResult, Reason, Result, RunReport
from pytest_investigate.core.text import plural, printable, shorten
from pytest_investigate.report import wording

#: In a run with more claims than this, the tables list only the failures.
_FULL_TABLES = 200
_ROWS_OF_A_LONG_TABLE = 20


def one_line(name: str) -> str:
    """A name that can begin no line of its own."""
    return printable(name).replace("\n", "\\n")


def failure(item: ItemResult, face: Face) -> str:
    parts = [_failure(result, face) for result in item.results if result.outcome == "failed"]
    if item.errors:
        parts.append(printable("\n".join(map(str, item.errors))))
    return "\n\n".join(parts)


def excuse(item: ItemResult) -> str:
    """Why an item was skipped or xfailed, in one line."""
    result = item.results[0]
    why = result.detail if result.reason is Reason.WAIVED else result.note
    return printable(f"{wording.headline(result)}: {shorten(why, 200)}")


def _failure(result: Result, face: Face) -> str:
    # pytest repeats the first line in its short summary.
    lines = [
        f"{wording.headline(result)}: {shorten(result.note or result.claim, 100)}",
        f"{result.location}:{result.line}",
        "",
    ]
    for label, text in [*wording.details(result), ("Next", wording.remedy(result, face))]:
        first, *rest = text.split("\n")
        lines += [f"{label + ':':<10}{first}", *(f"{'|':>9} {line}" for line in rest)] if text else []
    return printable("\n".join(lines))


def summary(report: RunReport, width: int, *, verbose: bool = False) -> Iterator[str]:
    return map(printable, _summary(report, width, verbose or len(report.results) <= _FULL_TABLES))


def _summary(report: RunReport, width: int, full: bool) -> Iterator[str]:
    for name, results in report.by_file().items():
        outcomes = ", ".join(f"{count:,} {outcome}" for outcome, count in Counter(r.outcome for r in results).items())
        yield f"{name}: {plural(len(results), 'claim')}, {outcomes}"
        groups = wording.investigations(results)
        for it, group in groups.items():
            yield f"Investigation {it.id} ({it.status}): {shorten(it.name, 200)}"
            yield from _table(group, width, full)
            yield from (wording.standing(group), "")
        if not groups and (table := list(_table(results, width, full))):
            yield from (*table, "")
    yield from (
        f"Waived: {each.id} ({each.verdict}): {shorten(each.detail, 300)}"
        for each in report.results
        if each.reason is Reason.WAIVED
    )
    yield from (f"Warning: {shorten(warning, 1000)}" for warning in report.all_warnings())
    yield from (f"Error: {error}" for error in report.errors)
    yield str(report.tally)
    yield from wording.who_verified(report)
    if report.written:
        more = f" and {len(report.written) - 10:,} more" if len(report.written) > 10 else ""
        yield f"Wrote: {', '.join(report.written[:10])}{more}"
    yield from (f"Next: {advice}" for advice in report.advice)


def _table(results: Sequence[Result], width: int, full: bool) -> Iterator[str]:
    shown = results if full else [each for each in results if each.outcome == "failed"][:_ROWS_OF_A_LONG_TABLE]
    if not shown:
        return
    rows = [
        [
            each.key.rpartition("::")[2],
            *filter(None, [each.role]),
            each.verdict.value,
            _remark(each),
            each.outcome,
        ]
        for each in shown
    ]
    room = max(width - sum(max(7, *map(len, column)) + 2 for column in zip(*rows, strict=True)), 24)
    for row, each in zip(rows, shown, strict=True):
        row.append(printable(shorten(each.claim, room)))
    headers = ["#", "Verdict", "From", "Outcome", "Claim"]
    if shown[0].role:
        headers.insert(1, "Role")
    widths = [max(map(len, column)) for column in zip(headers, *rows, strict=True)]
    for row in (headers, ["-" * width for width in widths], *rows):
        yield "  ".join(map(str.ljust, row, widths)).rstrip()


def _remark(result: Result) -> str:
    flags = {
        "fault": result.fault,
        "broken": result.broken,
        "stale": result.stale and result.origin != "verified",
    }
    return next((name for name, raised in flags.items() if raised), "-" if result.origin == "none" else result.origin)
