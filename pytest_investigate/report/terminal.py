"""A failure's text and the closing summary."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from pytest_investigate.core.flags import Frontend
from pytest_investigate.core.result import ItemResult, Obstacle, Reason, ReferenceResult, Result, RunReport
from pytest_investigate.core.text import plural, printable, shorten
from pytest_investigate.report import wording
from pytest_investigate.report.entries import entries

#: In a run with more claims than this, the tables list only the failures.
_FULL_TABLES = 200
_ROWS_OF_A_LONG_TABLE = 20
_SUSPECTS_OF_A_KIND = 5


def one_line(name: str) -> str:
    """A name that can begin no line of its own."""
    return printable(name).replace("\n", "\\n")


def failures(report: RunReport) -> Iterator[str]:
    """Each failed item under its id. A fault that many share, such as a spent budget, is told once."""
    repeats: Counter[str] = Counter()
    for item in report.items:
        failed = [result for result in item.results if result.outcome == "failed"]
        if failed and all(result.fault and result.note in repeats for result in failed):
            repeats[failed[0].note] += 1
        elif item.outcome == "failed":
            repeats.update({result.note: 0 for result in failed if result.fault})
            yield f"FAILED {one_line(item.id)}\n{failure(item, report.frontend)}"
    for note, count in repeats.items():
        if count:
            yield printable(f"FAILED {count:,} more, for the same fault: {shorten(note, 200)}")


def failure(item: ItemResult, frontend: Frontend) -> str:
    failed = [result for result in item.results if result.outcome == "failed"]
    first_of_each = {result.note if result.fault else result.id: result for result in reversed(failed)}
    parts = [_failure(result, frontend) for result in reversed(first_of_each.values())]
    parts += [_broken(each) for each in item.references if each.outcome == "failed"]
    if item.errors:
        parts.append(printable("\n".join(map(str, item.errors))))
    return "\n\n".join(parts)


def excuse(item: ItemResult) -> str:
    """Why an item was skipped or xfailed, in one line."""
    if item.references:
        first = item.references[0]
        return printable(f"{wording.reference_headline(first)}: {shorten(first.reference.message, 200)}")
    if item.coverage and not item.results:
        return "Nobody has judged its suspects."
    if not item.results:
        return printable(shorten(next(iter(item.warnings), "It states nothing that code could decide."), 200))
    result = next((each for each in item.results if each.outcome == item.outcome), item.results[0])
    why = result.detail if result.reason is Reason.WAIVED else result.note
    return printable(f"{wording.headline(result)}: {shorten(why, 200)}")


def _failure(result: Result, frontend: Frontend) -> str:
    """pytest repeats the first line in its short summary, so that has the main thing."""
    details = [*wording.details(result), ("Next", wording.remedy(result, frontend))]
    cause = wording.cause(result)
    paragraphs = _labelled(each for each in details if each != ("Note", cause))
    first = f"{wording.headline(result)}: {one_line(cause)}"
    return printable("\n".join([first, f"{one_line(result.location)}:{result.line}", "", *paragraphs]))


def _broken(result: ReferenceResult) -> str:
    (_, problem), *details = wording.reference_details(result)
    place = f"{one_line(result.file)}:{result.reference.line}"
    first = f"{place}: {wording.reference_headline(result)}: {one_line(problem)}"
    return printable("\n".join([first, *(f"  {label}: {one_line(text)}" for label, text in details)]))


def _labelled(paragraphs: Iterable[tuple[str, str]]) -> Iterator[str]:
    for label, text in paragraphs:
        first, *rest = text.split("\n")
        if text:
            yield f"{label + ':':<10}{first}"
            yield from (f"{'|':>9} {line}" for line in rest)


def summary(report: RunReport, width: int, *, verbose: bool = False) -> Iterator[str]:
    return map(printable, _summary(report, width, verbose))


def _summary(report: RunReport, width: int, verbose: bool) -> Iterator[str]:
    full = verbose or len(report.results) <= _FULL_TABLES
    for name, results in report.by_file().items():
        claims = [each for each in results if each.obstacle is not Obstacle.UNREAD]
        unread = len(results) - len(claims)
        is_document = bool(unread or claims[0].words)
        yield f"{one_line(name)}: {_counts(claims, 'statement' if is_document else 'claim', unread)}"
        # A document has many statements, and those that hold are no news.
        shown = [each for each in claims if each.outcome != "passed"] if is_document and not verbose else claims
        yield from _tables(shown, width, full)
    yield from _references(report, full)
    yield from _passed_over(report, verbose)
    yield from wording.reviewed(report)
    yield from _suspects(report, width, verbose)
    for each in report.results:
        if each.reason is Reason.WAIVED:
            yield f"Waived: {one_line(each.id)} ({each.verdict}): {shorten(each.detail, 300)}"
    yield from (f"Warning: {shorten(warning, 1000)}" for warning in report.all_warnings())
    yield from (f"Error: {error}" for error in report.errors)
    if report.results or not (report.documents or report.reviews):
        yield str(report.tally)
    if report.results or report.usage.requests or not (report.documents or report.reviews):
        yield from wording.who_verified(report)
    for verb, names in (("Wrote", report.written), ("Removed", report.removed)):
        if names:
            more = f" and {len(names) - 10:,} more" if len(names) > 10 else ""
            yield f"{verb}: {', '.join(map(one_line, list(dict.fromkeys(names))[:10]))}{more}"
    yield from ("Next: " + advice.replace("\n", "\n      ") for advice in report.advice)


def _counts(claims: Sequence[Result], noun: str, unread: int) -> str:
    counts = [plural(len(claims), noun)] if claims else []
    counts += [f"{count:,} {outcome}" for outcome, count in Counter(each.outcome for each in claims).items()]
    if unread:
        counts.append(plural(unread, "unread passage"))
    return ", ".join(counts)


def _tables(claims: Sequence[Result], width: int, full: bool) -> Iterator[str]:
    groups = wording.investigations(claims)
    for it, group in groups.items():
        yield f"Investigation {it.id} ({it.status}): {shorten(it.name, 200)}"
        yield from _table(group, width, full)
        yield from (wording.what_stands(group), "")
    if not groups and (table := list(_table(claims, width, full))):
        yield from (*table, "")


def _references(report: RunReport, full: bool) -> Iterator[str]:
    if not report.documents:
        return
    doubtful = [each for each in report.references if each.excuse == "not certain"]
    yield from map(_broken, doubtful if full else doubtful[:_ROWS_OF_A_LONG_TABLE])
    yield wording.references_checked(report)


def _passed_over(report: RunReport, verbose: bool) -> Iterator[str]:
    if count := len(report.passed_over):
        what = f"Passed over: {plural(count, 'document')}, as history, a translation or another project's"
        yield what + (":" if verbose else "; -v names them.")
    for name, cause in report.passed_over.items() if verbose else ():
        yield f"  {one_line(name)}" + (f" (in {one_line(cause)}/)" if not name.endswith(cause) else "")


def _suspects(report: RunReport, width: int, verbose: bool) -> Iterator[str]:
    """Once a model has judged them, the verdicts say more."""
    suspects = [each for review in report.reviews if verbose or not review.is_judged for each in review.suspects]
    by_kind = [list(group) for _, group in groupby(suspects, key=lambda each: each.kind)]
    shown = suspects if verbose else [each for group in by_kind for each in group[:_SUSPECTS_OF_A_KIND]]
    rows = [[one_line(f"{each.file}:{each.line}"), each.kind, ", ".join(each.because)] for each in shown]
    if rows:
        yield from _drawn(["Suspect", "Kind", "Because of"], rows, width)
    if len(shown) < len(suspects):
        yield f"And {len(suspects) - len(shown):,} more, which -v lists."


def _table(results: Sequence[Result], width: int, full: bool) -> Iterator[str]:
    shown = results if full else [each for each in results if each.outcome == "failed"][:_ROWS_OF_A_LONG_TABLE]
    if shown:
        first = shown[0]
        headers = ["Line" if first.words else "#", *["Role"] * bool(first.role), "Verdict", "From", "Outcome", "Claim"]
        rows = [
            [_label(it), *filter(None, [it.role]), it.verdict.value, _origin(it), it.outcome, shorten(it.claim, 400)]
            for it in shown
        ]
        yield from _drawn(headers, rows, width)


def _label(result: Result) -> str:
    if not result.words:
        return result.key.rpartition("::")[2]
    return str(result.line) if result.file == result.location else one_line(f"{result.location}:{result.line}")


def _drawn(headers: Sequence[str], rows: Sequence[Sequence[str]], width: int) -> list[str]:
    """The last column is wrapped to what the others leave of the width."""
    from tabulate import tabulate  # Slow to import, and a large run that passes draws no table.

    used = sum(max(len(header) + 2, *(len(row[at]) for row in rows)) + 2 for at, header in enumerate(headers[:-1]))
    cells = [[*row[:-1], textwrap.fill(printable(row[-1]), max(width - used, 30))] for row in rows]
    return [line.rstrip() for line in tabulate(cells, headers, disable_numparse=True).split("\n")]


def _origin(result: Result) -> str:
    flags = {
        "fault": result.fault,
        "broken": result.broken,
        "stale": result.stale and result.origin != "verified",
        "witness": result.kept_by == "witness",
        "person": result.kept_by == "person",
    }
    return next((name for name, raised in flags.items() if raised), "-" if result.origin == "none" else result.origin)


def brief(report: RunReport) -> Iterator[str]:
    """One line for each failure."""
    for each in (each for each in entries(report) if each.failed):
        subject = each.subject
        what = subject.words or subject.claim if isinstance(subject, Result) else subject.reference.message
        what = subject.note if isinstance(subject, Result) and subject.fault else what
        yield one_line(f"{each.place}: {each.headline}: {shorten(what, 200)}")
    yield from (one_line(f"Error: {error}") for error in report.errors)
