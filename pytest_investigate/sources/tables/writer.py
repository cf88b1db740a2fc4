"""Editing an evidence file without touching what its author wrote."""

from collections.abc import Collection, Mapping, Sequence

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.markup import readable, unescape_prose
from pytest_investigate.core.reading import newline_of
from pytest_investigate.core.record import Record
from pytest_investigate.core.text import split_lines
from pytest_investigate.core.verdict import Verdict
from pytest_investigate.sources.tables.evidence import CITATION, NOTE, VERIFIED, ClaimTable, parse
from pytest_investigate.sources.tables.rows import Row
from pytest_investigate.sources.tables.summary import says_the_same


def with_verdicts(
    text: str, verdicts: Mapping[Claim, Record], summary: Sequence[str] | None, *, relocate: bool = False
) -> str:
    """``text`` with the verdict cells of these claims, and the generated section, brought up to date."""
    document = parse(text, "")
    lines = document.lines
    by_line = {claim.line - 1: (claim, record) for claim, record in verdicts.items()}
    for table in document.tables:
        rows = [index for index in table.lines if index in by_line]
        if NOTE not in table.columns and any(by_line[index][1].note for index in rows):
            _add_note_column(lines, table)
        for index in rows:
            claim, record = by_line[index]
            cells = {}
            if record.verdict is not claim.recorded:
                cells[table.columns[VERIFIED]] = record.verdict.value
            if not shows_note(claim, record):
                cells[table.columns[NOTE]] = readable(record.note)
            if relocate and record.citation != claim.citation:
                cells[table.columns[CITATION]] = record.citation
            if cells:
                lines[index] = Row(lines[index], table.width).replacing(cells)
    if summary is None:
        return "".join(lines)
    return _with_summary(lines, document.sections, summary, newline_of(text))


def without_verdicts(text: str, claims: Collection[Claim]) -> str:
    """``text`` with these claims set to NOT CHECKED, and their notes cleared."""
    if not claims:
        return text
    document = parse(text, "")
    indexes = {claim.line - 1 for claim in claims}
    for table in document.tables:
        cells = {table.columns[VERIFIED]: Verdict.NOT_CHECKED.value}
        if NOTE in table.columns:
            cells[table.columns[NOTE]] = ""
        for index in indexes.intersection(table.lines):
            document.lines[index] = Row(document.lines[index], table.width).replacing(cells)
    return "".join(document.lines)


def shows_note(claim: Claim, record: Record) -> bool:
    """Whether the row has the record's note, word for word or as it is written to be readable."""
    return claim.recorded_note == record.note or claim.recorded_note == unescape_prose(readable(record.note))


def _add_note_column(lines: list[str], table: ClaimTable) -> None:
    for position, index in enumerate(table.lines):
        lines[index] = Row(lines[index], table.width).extended({0: NOTE, 1: "---"}.get(position, ""))
    table.columns[NOTE] = table.width
    table.width += 1


def _with_summary(lines: list[str], sections: list[range], summary: Sequence[str], newline: str) -> str:
    if not sections:
        return with_blank_line("".join(lines), newline) + newline.join(summary) + newline
    first, *others = sections
    for duplicate in reversed(others):
        del lines[duplicate.start : duplicate.stop]
    old = lines[first.start : first.stop]
    if not says_the_same(old, summary):
        ending = old[-1][len(old[-1].rstrip("\r\n")) :]
        lines[first.start : first.stop] = [newline.join(summary) + ending]
    return "".join(lines)


def with_blank_line(text: str, newline: str) -> str:
    """``text``, ending in a blank line unless it is empty."""
    if text and not text.endswith(("\n", "\r")):
        text += newline
    return text + newline if text and split_lines(text)[-1].strip() else text
