"""The report for a pull request comment or a step summary: what failed, what changed, and the rest folded."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, takewhile
from typing import NamedTuple

from pytest_investigate.core.claim import Verdict
from pytest_investigate.core.flags import Frontend
from pytest_investigate.core.result import Reason, Result, RunReport, Suspect
from pytest_investigate.core.text import cut, printable, shorten
from pytest_investigate.documents.inline import code, code_spans, escape
from pytest_investigate.documents.tables import format_row
from pytest_investigate.report import wording
from pytest_investigate.report.entries import VERBATIM, Entry, entries, outcome_line, outcomes

#: In bytes. A comment on GitHub holds 65,536 characters, and whoever posts it may add a few.
LIMIT = 60_000
#: What the headings and the notices of what was left out can take.
_RESERVE = 2_000
_FAILURES_IN_FULL = 10
_CHANGES_UNFOLDED = 15
_SUSPECTS = 20
_NOTICES = 10
_PARAGRAPHS = 10
#: Not the headers of a claim table, or the next run would collect the report.
_HEADER = "| Where | Outcome | Verdict | Statement |\n|---|---|---|---|"
#: What a code host makes a mention, a link or an emoji of, after Markdown's escapes are gone. Only code is spared.
_LIVE = re.compile(r"@\w|#\w|://|www\.|\bGH-\d|:[\w+-]+:|!\d", re.IGNORECASE)
_WORD = re.compile(r"""([("']*)(.*?)([.,;!?)"']{0,4})""", re.DOTALL)


class _Page:
    """Blocks are added in order of importance, and those that do not fit are counted."""

    def __init__(self) -> None:
        self._blocks: list[str] = []
        self._room = LIMIT - _RESERVE

    def __str__(self) -> str:
        return "\n\n".join(self._blocks) + "\n"

    def frame(self, *blocks: str) -> None:
        """Short text of our own, which is never left out."""
        self._blocks += filter(None, blocks)

    def add(self, block: str) -> bool:
        if fits := self._reserve(block):
            self._blocks.append(block)
        return fits

    def bullets(self, lines: Sequence[str], most: int) -> None:
        self.rows("", [f"- {as_prose(line, 400)}" for line in lines[:most]], len(lines))

    def table(self, shown: Sequence[Entry]) -> None:
        self.rows(_HEADER, map(_row, shown), len(shown))

    def folded(self, title: str, shown: Sequence[Entry]) -> None:
        if shown:
            self.frame(f"<details><summary>{title}</summary>")
            self.table(shown)
            self.frame("</details>")

    def rows(self, header: str, lines: Iterable[str], total: int) -> None:
        if kept := [*takewhile(self._reserve, lines)]:
            self.frame("\n".join([header, *kept]).lstrip())
        if len(kept) < total:
            self.frame(f"And {total - len(kept):,} more, in the HTML and JSON reports.")

    def _reserve(self, text: str) -> bool:
        size = len(text.encode()) + 2
        if size > self._room:
            return False
        self._room -= size
        return True


def render(report: RunReport, base: str) -> str:
    # Its readers did not begin the run, so it names the commands that work anywhere.
    everything = entries(replace(report, frontend=Frontend(is_pytest=False, since=report.frontend.since)))
    failed = [entry for entry in everything if entry.failed]
    changed = [entry for entry in everything if not entry.failed and _has_changed(entry)]
    rest = [entry for entry in everything if not entry.failed and not _has_changed(entry)]
    rest.sort(key=lambda entry: (entry.is_unread, entry.outcome == "passed"))

    page = _Page()
    page.frame("<!-- pytest-investigate report -->", f"## Claims: {outcome_line(report)}")
    page.frame(str(report.tally) if report.results else "")
    page.frame(wording.references_checked(report), *wording.reviewed(report))
    page.bullets([f"Error: {error}" for error in report.errors], _NOTICES)
    page.bullets([f"Warning: {warning}" for warning in report.all_warnings()], _NOTICES)
    page.bullets([" ".join([f"Run {report.run_id}.", *wording.who_verified(report)])], 1)
    if failed:
        page.frame("### Failed")
        told = [*takewhile(lambda entry: page.add(in_full(entry)), failed[:_FAILURES_IN_FULL])]
        if told and failed[len(told) :]:
            page.frame("#### Other failures")
        page.table(failed[len(told) :])
    if suspects := [each for review in report.reviews if not review.is_judged for each in review.suspects]:
        page.frame("### Suspects", "Read these, and correct any that your change made false.")
        page.rows("| Where | Kind | Because of |\n|---|---|---|", map(_suspect, suspects[:_SUSPECTS]), len(suspects))
    if changed:
        page.frame("### Changed")
        page.table(changed[:_CHANGES_UNFOLDED])
        page.folded(f"{len(changed) - _CHANGES_UNFOLDED:,} more", changed[_CHANGES_UNFOLDED:])
    if standings := [*_investigations(report)]:
        page.frame("### Investigations")
        page.bullets(standings, _NOTICES)
    page.folded(f"{'The rest' if failed or changed else 'All'}: {outcomes(rest)}", rest)
    return str(page)


def _has_changed(entry: Entry) -> bool:
    """Whether it was judged in this run, or its verdict outlived a change to what it rested on."""
    result = entry.subject
    if not isinstance(result, Result) or result.reason is Reason.INHERITED:
        return False
    return result.origin == "verified" or result.stale or result.kept_by is not None


def _investigations(report: RunReport) -> Iterator[str]:
    for results in report.by_file().values():
        for it, group in wording.investigations(results).items():
            yield f"Investigation {it.id} ({it.status}), {shorten(it.name, 150)}. {wording.what_stands(group)}"


def in_full(entry: Entry) -> str:
    blocks = [f"#### {as_code(entry.place)} {as_prose(entry.headline, 200)}"]
    blocks += [_paragraph(label, text) for label, text in entry.details[:_PARAGRAPHS]]
    if len(entry.details) > _PARAGRAPHS:
        blocks.append(f"And {len(entry.details) - _PARAGRAPHS:,} more, in the HTML and JSON reports.")
    if entry.remedy:
        blocks.append(_paragraph("Next", with_commands(entry.remedy)))
    return "\n\n".join(blocks)


def _paragraph(label: str, text: str) -> str:
    if label not in VERBATIM and not (label == "Says" and "\n" in text):
        return f"**{label}:** {as_prose(text, 1000)}"
    if "\n" not in text.strip():
        return f"**{label}:** {as_code(shorten(text, 1000))}"
    return f"**{label}:**\n{_fenced(text, 1200, 'diff' if label == 'Changed' else 'text')}"


def _row(entry: Entry) -> str:
    subject, verdict = entry.subject, entry.headline
    if isinstance(subject, Result):
        verdict += f", kept by a {subject.kept_by}" if subject.kept_by and subject.reason is not Reason.ACCEPTED else ""
        statement = as_prose(subject.words or subject.claim, 160)
        if subject.note and subject.verdict is not Verdict.CONFIRMED and not entry.is_unread:
            statement += f"<br>*Note:* {as_prose(subject.note, 200)}"
    else:
        statement = as_prose(subject.reference.message, 200)
    outcome = "**failed**" if entry.failed else entry.outcome
    return format_row([as_code(entry.place), outcome, as_prose(verdict, 100), statement])


def _suspect(suspect: Suspect) -> str:
    because = ", ".join(map(as_code, suspect.because))
    return format_row([as_code(f"{suspect.file}:{suspect.line}"), suspect.kind, because])


class Piece(NamedTuple):
    is_code: bool
    text: str


def pieces(text: str) -> Iterator[Piece]:
    """Split at the spans in backticks."""
    position = 0
    for span in code_spans(text):
        if text[span.start] == "`":
            yield Piece(False, text[position : span.start])
            yield Piece(True, span.text)
            position = span.end
    yield Piece(False, text[position:])


def with_commands(advice: str) -> str:
    """Our advice ends a line with a command after "run: ". As code, it can be copied as it is."""
    return re.sub(r"(?<=run: ).+", lambda found: as_code(found[0]), advice)


def as_prose(text: str, limit: int) -> str:
    """One line of at most ``limit`` characters. Its code spans are shown as code, and nothing else is obeyed."""
    parts = [each for piece in pieces(shorten(printable(text), limit)) for each in _disarmed(piece) if each.text]
    written = []
    # Two spans that touch would run their backticks together.
    for is_code, group in groupby(parts, key=lambda piece: piece.is_code):
        joined = "".join(piece.text for piece in group)
        # The spaces at its ends stay spaces, since it stands between other pieces.
        written.append(as_code(joined) if is_code else re.sub(r"\S(?:.*\S)?", lambda found: escape(found[0]), joined))
    return "".join(written)


def as_code(text: str) -> str:
    """A name, exactly, on one line."""
    return code("".join(char if char.isprintable() else ascii(char)[1:-1] for char in text))


def _fenced(text: str, limit: int, language: str) -> str:
    text = cut(printable(text), limit)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _disarmed(piece: Piece) -> Iterator[Piece]:
    if piece.is_code:
        yield piece
        return
    for word in re.split("( )", piece.text):
        if _LIVE.search(word) and (found := _WORD.fullmatch(word)):
            yield from (Piece(False, found[1]), Piece(True, found[2]), Piece(False, found[3]))
        else:
            yield Piece(False, word)
