"""Reading evidence files: Markdown with tables of claims."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pytest_investigate.core.claim import Claim, Expectation, Level, Verdict
from pytest_investigate.core.errors import Problem
from pytest_investigate.core.text import bare, shorten, split_lines
from pytest_investigate.documents.inline import Definitions, inline_links, unescape_prose
from pytest_investigate.documents.tables import Row, is_delimiter, lay_out, link_definitions
from pytest_investigate.sources.tables import front_matter
from pytest_investigate.sources.tables.audits import columns_of, looks_like_claims

NUMBER, CLAIM, LEVEL, CITATION, VERIFIED = REQUIRED = ("Claim #", "Claim", "Level", "Citation", "Verified")
NOTE = "Verification note"
SUFFIXES = (".md", ".markdown")
ROW_LIMIT = 50_000
IGNORE = "<!-- investigate:ignore -->"
STRUCK = Expectation(may_be_refuted="struck through", must_be_refuted="struck through")
_EXPECTED = Expectation()
SUMMARY_START = "<!-- investigate:summary:start -->"
SUMMARY_END = "<!-- investigate:summary:end -->"
_MARKER = re.compile(
    r"\ufeff?\s*<!--\s*(?:investigate:summary|keelson:generated:investigate-verification-summary)"
    r":(start|end)\s*-->\s*"
)
CONFLICT = re.compile(r"(?:<{7}|>{7})(?:\s|$)")

_COLUMNS = {bare(name): name for name in (*REQUIRED, NOTE)}
STRUCK_THROUGH = re.compile(r"[*_]*(?:~~((?:(?!~~).)+)~~|<(del|s)>(.+)</\2>)[*_]*(\.?)", re.DOTALL)
_HTML_HEADER = re.compile(r"<th\b[^>]*>[^<]{0,40}\bclaim", re.IGNORECASE)
_ROWS_LOOKED_AT = 20
_NUMBER = re.compile(r"[*_`\s]*([0-9]{1,18})[*_`\s]*")


@dataclass
class ClaimTable:
    #: The header, the delimiter row and every row, as indexes into the document's lines.
    lines: range
    width: int
    columns: dict[str, int]

    def authored_cells(self, line: str) -> list[str]:
        generated = {self.columns.get(name) for name in (VERIFIED, NOTE)}
        return [cell for index, cell in enumerate(Row(line, self.width).cells) if index not in generated]

    def replacing(self, line: str, cells: Mapping[str, str]) -> str:
        """One of its rows, with new cells under those headers that the table has."""
        indexed = {self.columns[name]: cell for name, cell in cells.items() if name in self.columns}
        return Row(line, self.width).replacing(indexed) if indexed else line


@dataclass
class EvidenceText:
    """An evidence file's structure. Its rows are read by :func:`read_claims`."""

    name: str
    lines: list[str]
    tables: list[ClaimTable] = field(default_factory=list)
    sections: list[range] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    #: Lines that look like part of a claim table and could not be read as one.
    unread: list[range] = field(default_factory=list)
    definitions: Definitions = field(default_factory=dict)

    def complain(self, index: int, message: str) -> None:
        self.problems.append(Problem(self.name, index + 1, message))

    @property
    def is_ours(self) -> bool:
        return bool(self.tables or self.sections or self.problems or front_matter.our_lines(self.lines))


def lock_path_of(path: Path) -> Path:
    return path.with_suffix(".lock.json")


def might_be_evidence(text: str) -> bool:
    """A quick test that spares most Markdown the parser."""
    lowered = text.lower()
    has_header = "|" in text and ("citation" in lowered or "verified" in lowered) and "claim" in lowered
    return has_header or "investigate:" in lowered or "keelson:generated" in lowered


def _named_columns(line: str) -> list[str | None]:
    return [_COLUMNS.get(bare(cell)) for cell in Row(line[:ROW_LIMIT]).cells]


def _is_header(line: str) -> bool:
    return len(set(_named_columns(line)) & set(REQUIRED)) >= len(REQUIRED) - 1


def parse(text: str, name: str) -> EvidenceText:
    document = EvidenceText(name, split_lines(text))
    lines = document.lines
    layout = lay_out(lines, front_matter.extent(lines))
    _find_sections(document, layout.quoted)
    others = []
    for run in layout.runs:
        is_table = len(run) > 1 and is_delimiter(lines[run[1]])
        if _is_header(lines[run[0]]):
            _add_table(document, run)
        elif document.tables and is_table and document.tables[-1].lines.stop == run.start:
            document.unread.append(run)
            document.complain(run[1], "a row of dashes ends the claim table above it; delete it")
        elif document.tables and not is_table and _are_rows(document, run):
            document.unread.append(run)
            message = "this row is cut off from its table; remove the blank line or text above it"
            document.complain(run[0], message)
        elif is_table:
            others.append(run)
    if layout.unclosed and any("|" in lines[i] and _is_header(lines[i]) for i in layout.unclosed):
        document.complain(layout.unclosed[0], "this fence or comment is never closed and hides a claim table")
    for generated in document.sections:
        if any(table.lines[0] in generated for table in document.tables):
            document.complain(generated[0], "a claim table lies inside the generated summary; move it out")
    if document.is_ours:
        document.definitions = link_definitions(lines, layout.quoted)
        _check_other_tables(document, others, layout.quoted)
        for index, line in enumerate(lines):
            outside = line[0] in "<>" and not any(index in generated for generated in document.sections)
            if outside and CONFLICT.match(line) and index not in layout.quoted:
                document.complain(index, "a merge conflict is unresolved; keep one side of it")
                break
    return document


def _find_sections(document: EvidenceText, quoted: set[int]) -> None:
    """Every generated section, with its markers."""
    start = None
    for index, line in enumerate(document.lines):
        if "<!--" not in line or index in quoted or not (marker := _MARKER.fullmatch(line)):
            continue
        if marker[1] == "end" and start is not None:
            document.sections.append(range(start, index + 1))
            start = None
        elif marker[1] == "start" and start is None:
            start = index
        else:
            document.complain(index, "this summary marker has no partner; delete it")
    if start is not None:
        document.complain(start, f"the summary is never closed; add `{SUMMARY_END}` after it")


def _check_other_tables(document: EvidenceText, runs: list[range], quoted: set[int]) -> None:
    """A table that looks like the claim tables beside it, and is not checked, would mislead."""
    lines = document.lines
    mend = f"head it | {' | '.join(REQUIRED)} |, or put {IGNORE} above it"
    for run in runs:
        header, _, *rows = (Row(lines[index][:ROW_LIMIT]).cells for index in run[:_ROWS_LOOKED_AT])
        if looks_like_claims(columns_of(header, rows)) and not _is_ignored(lines, run.start):
            document.unread.append(run)
            document.complain(run.start, f"this table seems to hold claims, and none of them is checked; {mend}")
    tagged = [index for index, line in enumerate(lines) if "<" in line and index not in quoted]
    start = None
    for index in tagged:
        start = index if "<table" in lines[index].lower() else start
        if start is not None and _HTML_HEADER.search(lines[index]) and not _is_ignored(lines, start):
            document.complain(start, f"claims in an HTML table are not checked; write it with pipes and {mend}")
            start = None


def _is_ignored(lines: list[str], start: int) -> bool:
    above = next((lines[index] for index in range(start - 1, -1, -1) if lines[index].strip(" >\t\r\n")), "")
    return IGNORE.replace(" ", "") in above.replace(" ", "")


def _are_rows(document: EvidenceText, run: range) -> bool:
    table = document.tables[-1]
    for index in run:
        cells = Row(document.lines[index][:ROW_LIMIT], table.width).cells
        if len(cells) >= len(REQUIRED) - 1 and any(Level.parse(cell) or _NUMBER.fullmatch(cell) for cell in cells):
            return True
    return False


def _add_table(document: EvidenceText, run: range) -> None:
    names = _named_columns(document.lines[run[0]])
    before = len(document.problems)
    for name in (*REQUIRED, NOTE):
        if name not in names and name != NOTE:
            document.complain(run[0], f"the table has no `{name}` column; add it, or rename its header")
        elif names.count(name) > 1:
            document.complain(run[0], f"the table has two `{name}` columns; rename one")
    if len(run) < 2 or not is_delimiter(document.lines[run[1]]):
        document.complain(run[0], f"the header needs a delimiter row right below it: |{'---|' * len(names)}")
    elif (found := len(Row(document.lines[run[1]]).spans)) != len(names):
        document.complain(run[1], f"the delimiter row has {found} cells and the header {len(names)}; even them")
    if len(document.problems) > before:
        document.unread.append(run)
    else:
        columns = {name: index for index, name in enumerate(names) if name}
        document.tables.append(ClaimTable(run, len(names), columns))


def read_claims(document: EvidenceText, access: str = "") -> list[Claim]:
    """The sound rows. Each other row adds to the document's problems."""
    claims: dict[str, Claim] = {}
    for table in document.tables:
        for index in table.lines[2:]:
            if not (claim := _read_row(document, table, index, access)):
                continue
            if first := claims.get(claim.id):
                document.complain(index, f"claim {claim.id} is also on line {first.line}; renumber one")
            else:
                claims[claim.id] = claim
    return list(claims.values())


def _read_row(document: EvidenceText, table: ClaimTable, index: int, access: str) -> Claim | None:
    line = document.lines[index]
    if len(line) > ROW_LIMIT:
        document.complain(index, f"the row is longer than {ROW_LIMIT:,} characters; move output to a fixture")
        return None
    cells = Row(line, table.width).cells
    if not any(cells):
        return None
    if len(cells) != table.width:
        mend = "write a literal pipe as \\|" if len(cells) > table.width else "add the missing cells"
        document.complain(index, f"the row has {len(cells)} cells and the header {table.width}; {mend}")
        return None
    number, text, level, citation, verified = (cells[table.columns[name]] for name in REQUIRED)
    before = len(document.problems)
    digits = _NUMBER.fullmatch(number)
    if not digits or not int(digits[1]):
        document.complain(index, f"`{NUMBER}` must be a positive integer, not {shorten(number, 40)!r}")
    if struck := STRUCK_THROUGH.fullmatch(text):
        text = (struck[1] or struck[3]).strip() + struck[4]
    if not text:
        document.complain(index, "the claim is empty; state it, or delete the row")
    if not (known_level := Level.parse(level)):
        document.complain(index, f"unknown level {shorten(level, 40)!r}; use one of: {', '.join(Level)}")
    if not citation:
        document.complain(index, "the citation is empty; cite a place such as `src/auth.py:10`, or a probe")
    if not (verdict := Verdict.parse(verified) if verified else Verdict.NOT_CHECKED):
        document.complain(index, f"unknown verdict {shorten(verified, 40)!r}; use one of: {', '.join(Verdict)}")
    if len(document.problems) > before or not (digits and known_level and verdict):
        return None
    return Claim(
        str(int(digits[1])),
        unescape_prose(text),
        known_level,
        # Written out, so that a verdict cannot outlive a change to a link's definition.
        inline_links(citation, document.definitions),
        name=f"claim-{int(digits[1])}",
        line=index + 1,
        expectation=STRUCK if struck else _EXPECTED,
        recorded=verdict,
        recorded_note=unescape_prose(cells[table.columns[NOTE]]) if NOTE in table.columns else "",
        access=access,
        definitions=document.definitions,
    )
