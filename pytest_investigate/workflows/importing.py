"""``investigate import``: somebody's own claim tables as an evidence file."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from pytest_investigate.core.citation import parse_citation
from pytest_investigate.core.errors import FormatError, Problem, UsageError
from pytest_investigate.core.files import replace_files
from pytest_investigate.core.markup import code, escape
from pytest_investigate.core.reading import read_text
from pytest_investigate.core.text import bare, split_lines
from pytest_investigate.core.verdict import Level, Verdict
from pytest_investigate.sources.tables import evidence, front_matter
from pytest_investigate.sources.tables.rows import Row, format_table, is_delimiter, lay_out
from pytest_investigate.sources.tables.source import load_evidence
from pytest_investigate.workflows.intake import check_markdown_path

_HEADERS = {
    "claim": re.compile(r"(?:plan|the|doc)?(?:claim|finding|hypothesis|statement|assertion)s?"),
    "citation": re.compile(r"evidence|citations?|files?(?::lines?)?|where|verifiedagainst|location|source"),
    "verdict": re.compile(r"status|verdict|result|verified\??"),
}
_LINK = re.compile(r"`[^`]*`|\[(?P<label>[^\]]*)\](?:\((?P<target>[^)\s]+)\)|\[(?P<name>[^\]]*)\])")
_NO_CITATION = "no citation given"


@dataclass
class Imported:
    claims: int = 0
    notices: list[str] = field(default_factory=list)


def import_tables(document: Path, out: Path, columns: Mapping[str, str | None], level: Level | None) -> Imported:
    """``columns`` holds the user's choice, by name or position, of the claim, citation and verdict columns."""
    check_markdown_path(out)
    if out.exists() or evidence.lock_path_of(out).exists():
        raise UsageError(f"--out: {out} or its lock exists, and is not overwritten")
    lines = split_lines(read_text(document))
    layout = lay_out(lines, front_matter.extent(lines))
    headers = [Row(lines[run[0]]).cells for run in layout.runs]
    for role, choice in columns.items():
        if choice and all(_position(header, choice) is None for header in headers):
            raise UsageError(f"--{role}-column: no table of {document.name} has a column {choice!r}")
    relink = _relinker(lines, document.parent, out.parent)
    imported, problems, seen = Imported(), [], []
    body = [f"# Claims from {escape(document.name)}"]
    width = 0
    for run in layout.runs:
        where = f"{document.name}:{run[0] + 1}"
        header = Row(lines[run[0]]).cells
        if len(run) < 2 or not is_delimiter(lines[run[1]]):
            if len(header) == width and lines[run[0]].lstrip().startswith("|"):
                problems.append(Problem(document.name, run[0] + 1, "this row is cut off from its table; rejoin it"))
            continue
        seen.append(f"{where} has: {', '.join(header)}")
        roles = _roles(header, columns, where)
        if missing := next((role for role in ("claim", "citation") if role not in roles), None):
            imported.notices.append(f"{where}: this table has no {missing} column, and was left out")
            width = 0
            continue
        width, rows = len(header), []
        for index in run[2:]:
            cells = [relink(cell) for cell in Row(lines[index], width).cells]
            if len(cells) > width:
                message = f"the row has {len(cells)} cells and the header {width}; write a literal pipe as \\|"
                problems.append(Problem(document.name, index + 1, message))
            elif (cells := cells + [""] * (width - len(cells)))[roles["claim"]]:
                imported.claims += 1
                rows.append(_row(imported.claims, cells, roles, level))
            elif any(cells):
                imported.notices.append(f"{document.name}:{index + 1}: this row has no claim, and was left out")
        heading = next(
            (lines[i] for i in range(run[0], -1, -1) if re.match(r"#+ ", lines[i]) and i not in layout.quoted),
            "",
        )
        body += ["", f"## {heading.lstrip('# ').strip()}"] if heading and rows else []
        body += ["", *format_table(_header(header, roles), rows)] if rows else []
    if problems:
        raise FormatError(*problems)
    if not imported.claims:
        tables = "".join(f"\n  {each}" for each in seen) or " It has no table."
        raise UsageError(f"{document.name} has no claims to import; see --claim-column and --citation-column.{tables}")
    text = "\n".join(body) + "\n"
    if problems := load_evidence(out, text).problems:
        raise FormatError(*problems)
    replace_files({out: text})
    return imported


def _relinker(lines: Sequence[str], old: Path, new: Path) -> Callable[[str], str]:
    """Makes a cell's links work from another folder, and without the document's link definitions."""
    defined = {found[1].casefold(): found[2] for line in lines if (found := re.match(r" {0,3}\[(.+?)\]: +(\S+)", line))}

    def relinked(link: re.Match[str]) -> str:
        target = link["target"] or defined.get((link["name"] or link["label"] or "").casefold())
        if not target:
            return link[0]
        path, mark, rest = target.partition("#")
        if path and os.path.exists(old / unquote(path)) and not path.startswith("/"):
            path = Path(os.path.relpath(old / path, new)).as_posix()
        return f"[{link['label']}]({path}{mark}{rest})"

    return lambda cell: _LINK.sub(relinked, cell)


def _position(header: Sequence[str], choice: str) -> int | None:
    return next((index for index, cell in enumerate(header) if bare(choice) in (bare(cell), str(index + 1))), None)


def _roles(header: Sequence[str], chosen: Mapping[str, str | None], where: str) -> dict[str, int]:
    """The position of each column that we know; nothing for a table that holds no claims."""
    names = [bare(re.sub(r"(?<=\S)\s*\(.*\)", "", cell)) for cell in header]
    roles: dict[str, int] = {}
    for role, choice in chosen.items():
        if choice and (position := _position(header, choice)) is not None:
            roles[role] = position
    if len(set(roles.values())) < len(roles):
        raise UsageError(f"{where}: one column was chosen twice")
    for role, pattern in _HEADERS.items():
        found = [i for i, name in enumerate(names) if pattern.fullmatch(name) and i not in roles.values()]
        if role in roles:
            continue
        if role == "claim" and not found:
            return {}
        if len(found) > 1:
            options = ", ".join(code(header[index]) for index in found)
            raise UsageError(f"{where}: the {role} column is ambiguous; choose with --{role}-column from: {options}")
        if found:
            roles[role] = found[0]
    if "level" in names and names.index("level") not in roles.values():
        roles["level"] = names.index("level")
    return roles


def _kept(width: int, roles: Mapping[str, int]) -> list[int]:
    return [index for index in range(width) if index not in (roles["claim"], roles["citation"])]


def _header(header: Sequence[str], roles: Mapping[str, int]) -> list[str]:
    ours = [*evidence.REQUIRED, evidence.NOTE]
    taken = {bare(name) for name in (*ours, "#")}
    kept = {
        index: f"Original {header[index]}" if bare(header[index]) in taken else header[index]
        for index in _kept(len(header), roles)
    }
    return [
        *ours,
        *("Original verdict" if index == roles.get("verdict") else name for index, name in kept.items()),
    ]


def _row(number: int, cells: Sequence[str], roles: Mapping[str, int], level: Level | None) -> list[str]:
    citation = cells[roles["citation"]] or _NO_CITATION
    level = level or (Level.parse(cells[roles["level"]]) if "level" in roles else None)
    # Never runtime-tested by guesswork: that would run commands which were only written down.
    places = parse_citation(citation, Level.SOURCE_VERIFIED).places
    documents = places and all(place.path.endswith((".md", ".rst")) for place in places)
    level = level or (Level.DOCUMENTED if documents else Level.SOURCE_VERIFIED)
    kept = [cells[index] for index in _kept(len(cells), roles)]
    return [str(number), cells[roles["claim"]], level, citation, Verdict.NOT_CHECKED, "", *kept]
