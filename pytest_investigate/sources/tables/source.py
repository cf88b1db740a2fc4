"""An evidence file as a source of claims, and writing verdicts into it without touching what its author wrote."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pytest_investigate.core.claim import Claim, Tally, Verdict
from pytest_investigate.core.errors import FormatError
from pytest_investigate.core.files import newline_of, read_text
from pytest_investigate.core.finding import same_vendor_warning
from pytest_investigate.core.record import Record
from pytest_investigate.core.text import plural, split_lines
from pytest_investigate.documents.citations import citation_of, probes_of
from pytest_investigate.documents.inline import escape, readable, unescape_prose
from pytest_investigate.documents.tables import Row
from pytest_investigate.sources.base import ClaimFile, Publication
from pytest_investigate.sources.tables import evidence, front_matter
from pytest_investigate.sources.tables.conflicts import resolved
from pytest_investigate.sources.tables.evidence import CITATION, NOTE, VERIFIED, ClaimTable
from pytest_investigate.tree.display import Display
from pytest_investigate.tree.tree import Tree

_RUN = re.compile(r"^Run .*?\. (?=Investigator: |Verifier: )")


class EvidenceFile(ClaimFile):
    has_baseline = True

    def read_at(self, path: Path) -> "EvidenceFile":
        return read_evidence(path)

    def without_conflicts(self, ancestor: Callable[[], str]) -> str | None:
        text = resolved(self.texts[self.path], ancestor) if self.texts else None
        return text if text and not load_evidence(self.path, text).problems else None

    def brief(self, claim: Claim, tree: Tree, display: Display) -> Iterable[str]:
        yield f"Level, as its author gives it: {claim.level}\nCitation: {claim.citation}"
        if not (citation_of(claim).places or probes_of(claim)):
            yield "The citation names no file. Find the evidence yourself."

    def published(self, publication: Publication) -> dict[Path, str]:
        text, summary = self.texts[self.path], None
        has_conflict = any(map(evidence.CONFLICT.match, text.split("\n")))
        # With nothing to say, an existing summary keeps its attribution and a plain file stays plain.
        if publication.tally and (publication.records or publication.had_lock or has_conflict):
            summary = self.summary(publication.records.values(), publication.tally)
        verdicts = {**dict.fromkeys(publication.dropped), **publication.judged}
        return {self.path: with_verdicts(text, verdicts, summary, relocate=publication.relocate)}

    def summary(self, records: Collection[Record], tally: Tally) -> list[str]:
        """It names no run but the one that wrote the claims, so that branches which each verify one can merge."""
        sentences = []
        if self.run_id:
            sentences.append(f"Run {self.run_id}.")
        if self.investigators:
            sentences.append(f"Investigator: {'; '.join(map(str, self.investigators))}.")
        counts = Counter(str(record.by) for record in records)
        verifiers = [f"{name}, {plural(count, 'claim')}" for name, count in sorted(counts.items())]
        sentences.append(f"Verifier: {'; '.join(verifiers) or 'none has run'}.")
        lines = [evidence.SUMMARY_START, "## Verification summary", "", escape(" ".join(sentences)), ""]
        for warning in sorted({same_vendor_warning(self.investigators, record.by) for record in records} - {""}):
            lines += [f"Warning: {escape(warning)}", ""]
        return [*lines, str(tally), evidence.SUMMARY_END]

    def authored(self) -> Any:
        document = evidence.parse(self.texts[self.path], self.path.name)
        lines: dict[int, object] = {index: line.strip() for index, line in enumerate(document.lines) if line.strip()}
        for table in document.tables:
            lines.update((index, table.authored_cells(document.lines[index])) for index in table.lines)
        return [line for index, line in lines.items() if not any(index in each for each in document.sections)]

    def shows(self, claim: Claim, record: Record) -> bool:
        return record.verdict is claim.recorded and _shows_note(claim, record)


def read_evidence(path: Path) -> EvidenceFile:
    try:
        return load_evidence(path, read_text(path))
    except FormatError as error:
        return EvidenceFile(path, evidence.lock_path_of(path), problems=error.problems)


def load_evidence(path: Path, text: str) -> EvidenceFile:
    document = evidence.parse(text, path.name)
    try:
        matter = front_matter.read(document.lines, path.name)
    except FormatError as error:
        matter = front_matter.FrontMatter()
        document.problems += error.problems
    claims = evidence.read_claims(document, matter.access or "")
    if not claims and not document.problems:
        if document.tables:
            document.complain(document.tables[0].lines[0], "the claim table has no rows; add a claim")
        else:
            header = " | ".join(evidence.REQUIRED)
            message = f"no claim table can be read; restore its header (| {header} |), or delete the "
            document.complain(0, message + "file's lock, `investigate` front matter and summary markers")
    problems = sorted(document.problems, key=lambda problem: problem.line)
    investigators = [each for each in (*matter.earlier_investigators, matter.investigator) if each]
    return EvidenceFile(
        path, evidence.lock_path_of(path), claims, problems, {path: text}, investigators, matter.run_id or ""
    )


def with_verdicts(
    text: str, verdicts: Mapping[Claim, Record | None], summary: Sequence[str] | None, *, relocate: bool = False
) -> str:
    """``text`` with the verdict cells of these claims, and the generated section, brought up to date.

    None withdraws a verdict, and leaves a summary as it is.
    """
    document = evidence.parse(text, "")
    lines = document.lines
    new_cells = {claim.line - 1: _new_cells(claim, record, relocate) for claim, record in verdicts.items()}
    for table in document.tables:
        rows = {index: new_cells[index] for index in table.lines if index in new_cells}
        if NOTE not in table.columns and any(cells.get(NOTE) for cells in rows.values()):
            _add_note_column(lines, table)
        for index, cells in rows.items():
            lines[index] = table.replacing(lines[index], cells)
    return "".join(lines) if summary is None else _with_summary(lines, document.sections, summary, newline_of(text))


def _new_cells(claim: Claim, record: Record | None, relocate: bool) -> dict[str, str]:
    if record is None:
        return {VERIFIED: Verdict.NOT_CHECKED.value, NOTE: ""}
    cells = {}
    if record.verdict is not claim.recorded:
        cells[VERIFIED] = record.verdict.value
    if not _shows_note(claim, record):
        cells[NOTE] = readable(record.note)
    if relocate and record.citation != claim.citation:
        cells[CITATION] = record.citation
    return cells


def _shows_note(claim: Claim, record: Record) -> bool:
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
    if _content(old) != _content(summary):
        ending = old[-1][len(old[-1].rstrip("\r\n")) :]
        lines[first.start : first.stop] = [newline.join(summary) + ending]
    return "".join(lines)


def _content(summary: Iterable[str]) -> list[str]:
    """Formatters put blank lines around the markers, and release 0.1 named the latest run. Neither is news."""
    return [_RUN.sub("", line.strip()) for line in summary if line.strip()]


def with_blank_line(text: str, newline: str) -> str:
    """``text``, ending in a blank line unless it is empty."""
    if text and not text.endswith(("\n", "\r")):
        text += newline
    return text + newline if text and split_lines(text)[-1].strip() else text
