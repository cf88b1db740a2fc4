"""``investigate import``: somebody's own claim tables as an evidence file."""

import argparse
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pytest_investigate.commands.common import absolute, check_markdown_path, say
from pytest_investigate.core.claim import Level, Verdict
from pytest_investigate.core.errors import FormatError, Problem, UsageError
from pytest_investigate.core.files import read_text, replace_files
from pytest_investigate.core.settings import find_root
from pytest_investigate.core.text import bare, plural, shorten, split_lines
from pytest_investigate.documents.citations import Place, find_places
from pytest_investigate.documents.inline import code, escape, find_links, inline_links, link_target
from pytest_investigate.documents.tables import Row, TableLayout, format_table, is_delimiter, lay_out, link_definitions
from pytest_investigate.sources.tables import audits, evidence, front_matter
from pytest_investigate.sources.tables.audits import Column
from pytest_investigate.sources.tables.source import load_evidence

#: The user's choices, by header or position, of the claim, citation and verdict columns.
Choices = Mapping[str, Sequence[str]]

_FINDERS = {"claim": audits.claim_columns, "citation": audits.citation_columns, "verdict": audits.verdict_columns}
_NO_CITATION = "no citation given"


def run(given: argparse.Namespace) -> int:
    document, out = absolute(given.document), absolute(given.out)
    check_markdown_path(out)
    if out.exists() or evidence.lock_path_of(out).exists():
        raise UsageError(f"--out: {out} or its lock exists, and is not overwritten")
    tables = _read_tables(document, {role: getattr(given, f"{role}_column") for role in _FINDERS})
    writer = _Writer(document, out, Level(given.level) if given.level else None)
    cited = {bare(it.cell(cells, "claim")) for it in tables if "citation" in it.roles for cells in it.rows.values()}
    for table in tables:
        writer.add(table, cited)
    if not writer.claims:
        found = "".join(f"\n  {_describe(table)}" for table in tables) or " It has no table."
        raise UsageError(f"{document.name} has no claims to import; name their column with --claim-column.{found}")
    text = writer.text()
    if problems := load_evidence(out, text).problems:
        raise FormatError(*problems)
    replace_files({out: text})
    for notice in writer.notices:
        say(notice)
    if writer.struck:
        say(f"Struck through {plural(writer.struck, 'claim')} that {document.name} calls false.")
    say(f"Wrote {plural(writer.claims, 'claim')} to {given.out}.\nNext: investigate check --update {given.out}")
    return 0


@dataclass
class _Table:
    #: ``audit.md:12``
    where: str
    heading: str
    columns: list[Column]
    #: Each row's cells, by its line number.
    rows: dict[int, list[str]]
    roles: dict[str, Column] = field(default_factory=dict)

    def cell(self, cells: Sequence[str], role: str) -> str:
        return cells[self.roles[role].index] if role in self.roles else ""

    @property
    def kept(self) -> list[Column]:
        return [each for each in self.columns if each not in (self.roles["claim"], self.roles.get("citation"))]


def _describe(table: _Table) -> str:
    lack = "no row with a claim" if table.roles else "no claim column"
    return f"{table.where} has: {', '.join(column.header for column in table.columns)} ({lack})"


def _read_tables(document: Path, choices: Choices) -> list[_Table]:
    lines = split_lines(read_text(document))
    layout = lay_out(lines, front_matter.extent(lines))
    definitions = link_definitions(lines, layout.quoted)
    tables: list[_Table] = []
    problems = []
    for run in layout.runs:
        header = Row(lines[run[0]]).cells
        width = len(header)
        if len(run) < 2 or not is_delimiter(lines[run[1]]):
            if tables and tables[-1].roles and len(tables[-1].columns) == width and lines[run[0]].lstrip()[0] == "|":
                problems.append(Problem(document.name, run[0] + 1, "this row is cut off from its table; rejoin it"))
            continue
        rows = {at + 1: [inline_links(it, definitions) for it in Row(lines[at], width).cells] for at in run[2:]}
        found = audits.columns_of(header, list(rows.values()))
        table = _Table(f"{document.name}:{run[0] + 1}", _heading(lines, layout, run[0]), found, rows)
        table.roles = _roles(table, choices)
        tables.append(table)
        if table.roles and all(len(Row(lines[index], width).spans) < width for index in run[1:]):
            message = f"the header has {width} cells and every row below it fewer; even them"
            problems.append(Problem(document.name, run[0] + 1, message))
        for number, cells in rows.items():
            if table.roles and any(cells[width:]):
                message = f"the row has {len(cells)} cells and the header {width}; write a literal pipe as \\|"
                problems.append(Problem(document.name, number, message))
            cells += [""] * (width - len(cells))
    for role, chosen in choices.items():
        for choice in chosen:
            if not any(_chosen(table, [choice]) for table in tables):
                raise UsageError(f"--{role}-column: no table of {document.name} has a column {choice!r}")
    if problems:
        raise FormatError(*problems)
    return tables


def _heading(lines: Sequence[str], layout: TableLayout, below: int) -> str:
    above = (lines[index] for index in range(below, -1, -1) if index not in layout.quoted)
    return next((line.lstrip("\ufeff# ").strip() for line in above if re.match(r"\ufeff?#+ ", line)), "")


def _chosen(table: _Table, choices: Sequence[str]) -> Column | None:
    """A header counts before a position, and an earlier choice before a later one."""
    by_header = (column for choice in choices for column in table.columns if bare(choice) == bare(column.header))
    by_position = (column for choice in choices for column in table.columns if bare(choice) == str(column.index + 1))
    return next(by_header, None) or next(by_position, None)


def _roles(table: _Table, choices: Choices) -> dict[str, Column]:
    """Each column that we know; none for a table that holds no claims."""
    roles = {role: column for role, chosen in choices.items() if (column := _chosen(table, chosen))}
    if len(set(roles.values())) < len(roles):
        raise UsageError(f"{table.where}: one column was chosen twice")
    for role, find in _FINDERS.items():
        if role in roles:
            continue
        found = find([column for column in table.columns if column not in roles.values()])
        if len(found) > 1:
            options = ", ".join(code(column.header) for column in found)
            advice = f"choose with --{role}-column from: {options}"
            raise UsageError(f"{table.where}: the {role} column is ambiguous; {advice}")
        if found:
            roles[role] = found[0]
        elif role == "claim":
            return {}
    for column in table.columns:
        if column not in roles.values() and (column.words == ["level"] or column.holds_lines):
            roles.setdefault("lines" if column.holds_lines else "level", column)
    return roles


class _Writer:
    """Builds the evidence file, table by table."""

    def __init__(self, document: Path, out: Path, level: Level | None) -> None:
        self._document = document
        self._out = out
        self._root = find_root(document.parent, Path.cwd())
        self._level = level
        self._body = [f"# Claims from {escape(document.name)}"]
        self.claims = self.struck = 0
        self.notices: list[str] = []

    def text(self) -> str:
        matter = front_matter.FrontMatter(imported_from=self._from_out(self._document))
        return "".join(front_matter.write([line + "\n" for line in self._body], matter, "\n"))

    def add(self, table: _Table, cited: set[str]) -> None:
        """``cited`` holds the claims of the tables that have citations, which a summary table repeats."""
        if not table.roles:
            self.notices.append(f"{table.where}: this table has no claim column, and was left out")
            return
        rows, repeats = [], 0
        for number, cells in table.rows.items():
            if not (claim := table.cell(cells, "claim")).strip(" -–—"):
                if any(cells):
                    self.notices.append(f"{self._document.name}:{number}: this row has no claim, and was left out")
            elif "citation" not in table.roles and bare(claim) in cited:
                repeats += 1
            else:
                rows.append(self._row(table, number, cells))
        if "citation" not in table.roles and (rows or repeats):
            effects = ["a verifier will look for the evidence"] if rows else []
            effects += [f"left out {plural(repeats, 'row')} that another table has too"] if repeats else []
            self.notices.append(f"{table.where}: this table has no citation column; {'; '.join(effects)}")
        if rows:
            self._body += ["", f"## {table.heading}"] if table.heading else []
            self._body += ["", *format_table(_header(table), rows)]

    def _row(self, table: _Table, number: int, cells: Sequence[str]) -> list[str]:
        self.claims += 1
        cells = [self._moved(cell, only_links=True) for cell in cells[: len(table.columns)]]
        claim = table.cell(cells, "claim")
        if self._is_false(table, number, cells) and not evidence.STRUCK_THROUGH.fullmatch(claim):
            self.struck += 1
            claim = f"<del>{claim}</del>" if "~" in claim or claim.endswith("\\") else f"~~{claim}~~"
        citation = self._moved(table.cell(cells, "citation"), only_links=False)
        citation = _with_lines(citation, table.cell(cells, "lines")) or _NO_CITATION
        # Never runtime-tested by guesswork: that would run commands which were only written down.
        places = list(find_places(citation))
        documents = places and all(place.path.endswith(audits.DOCUMENTS) for place in places)
        guess = Level.DOCUMENTED if documents else Level.SOURCE_VERIFIED
        level = self._level or Level.parse(table.cell(cells, "level")) or guess
        kept = [cells[column.index] for column in table.kept]
        return [str(self.claims), claim, level, citation, Verdict.NOT_CHECKED, "", *kept]

    def _is_false(self, table: _Table, number: int, cells: Sequence[str]) -> bool:
        if "verdict" not in table.roles:
            return audits.heads_false_claims(table.heading)
        verdict = table.cell(cells, "verdict")
        false = audits.says_false(
            verdict, table.roles["verdict"].header, of_finding=table.roles["claim"].names_findings
        )
        if false is None:
            self.notices.append(
                f"{self._document.name}:{number}: if {code(shorten(verdict, 40))} means that claim "
                f"{self.claims} is false, strike it through with ~~"
            )
        return bool(false)

    def _moved(self, cell: str, *, only_links: bool) -> str:
        """The cell with its links, or else its other paths, rewritten to work from the new file's folder."""
        if self._document.parent == self._out.parent or (only_links and not any(find_links(cell))):
            return cell
        moves = {place.path_at[0]: place for place in find_places(cell) if place.path_at and place.linked == only_links}
        for (start, end), place in sorted(moves.items(), key=lambda move: move[0], reverse=True):
            if self._starts_at_document(place):
                path = self._from_out(self._document.parent / place.path)
                path += "/" if place.path.endswith("/") else ""
                cell = cell[:start] + (link_target(path) if place.linked else path) + cell[end:]
        return cell

    def _starts_at_document(self, place: Place) -> bool:
        if os.path.isabs(place.path):
            return False
        if place.path.startswith("../"):
            return True
        beside = os.path.exists(self._document.parent / place.path)
        return beside and (place.linked or not os.path.exists(self._root / place.path))

    def _from_out(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._out.parent)).as_posix()


def _with_lines(citation: str, lines: str) -> str:
    """A ``File`` and a ``Line`` column make one citation."""
    match list(find_places(citation)):
        case [Place(lines=None, symbol=None, path_at=[(_, end)])] if audits.LINES.fullmatch(lines):
            return citation[:end] + ":" + re.sub(r"[`\s]", "", lines) + citation[end:]
    return citation


def _header(table: _Table) -> list[str]:
    ours = [*evidence.REQUIRED, evidence.NOTE]
    taken = {bare(name) for name in (*ours, "#")}

    def renamed(column: Column) -> str:
        if column is table.roles.get("verdict"):
            return "Original verdict"
        return f"Original {column.header}" if bare(column.header) in taken else column.header

    return [*ours, *map(renamed, table.kept)]
