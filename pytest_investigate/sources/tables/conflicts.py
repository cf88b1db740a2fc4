"""Resolving those of a merge's conflicts in an evidence file that take no judgement."""

import re
from collections.abc import Callable, Iterator

from pytest_investigate.core.claim import Verdict
from pytest_investigate.core.text import split_lines
from pytest_investigate.documents.tables import Row
from pytest_investigate.sources.tables.evidence import NUMBER, VERIFIED, ClaimTable, parse

_CONFLICT = re.compile(r"(?ms)^<{7}[^\n]*\n(.*?)(?:^\|{7}[^\n]*\n.*?)?^={7}\r?\n(.*?)^>{7}[^\n]*\n?")


class _NeedsAPerson(Exception):
    pass


def resolved(text: str, ancestor: Callable[[], str]) -> str | None:
    """None unless git still has the version that both sides began with, and no row's words changed on both."""
    if not _CONFLICT.search(text) or not (before := ancestor()):
        return None
    ours, theirs = (_Version(_CONFLICT.sub(side, text)) for side in (r"\1", r"\2"))
    merge = _Merge(_Version(before), ours, theirs)
    try:
        merged = _CONFLICT.sub(merge.conflict, text)
    except _NeedsAPerson:
        return None
    return merged if merged != text else None


class _Version:
    def __init__(self, text: str) -> None:
        document = parse(text, "")
        #: Each row's table, by its line without the ending.
        self.tables = {document.lines[i].rstrip(): table for table in document.tables for i in table.lines[2:]}
        self.rows = {_number(line, table): line for line, table in self.tables.items()}


class _Merge:
    def __init__(self, before: _Version, ours: _Version, theirs: _Version) -> None:
        self._before = before
        self._ours = ours
        self._theirs = theirs
        numbers = (*before.rows, *ours.rows, *theirs.rows)
        self._last = max((int(each) for each in numbers if each.isdecimal()), default=0)

    def conflict(self, found: re.Match[str]) -> str:
        """One that is not about rows alone stays. An update rewrites one in the summary anyway."""
        ours, theirs = ([line.rstrip() for line in split_lines(found[side])] for side in (1, 2))
        if not (self._ours.tables.keys() >= set(ours) and self._theirs.tables.keys() >= set(theirs)):
            return found[0]
        numbers = [_number(line, self._ours.tables[line]) for line in ours]
        numbers += [_number(line, self._theirs.tables[line]) for line in theirs]
        newline = "\r\n" if "\r\n" in found[0] else "\n"
        return "".join(row + newline for number in dict.fromkeys(numbers) for row in self._rows(number))

    def _rows(self, number: str) -> Iterator[str]:
        before, ours, theirs = (version.rows.get(number) for version in (self._before, self._ours, self._theirs))
        if theirs in (before, ours) or ours == before:
            yield from filter(None, [theirs if ours == before else ours])
            return
        if not (ours and theirs):
            raise _NeedsAPerson
        table = self._ours.tables[ours]
        our_words, their_words = table.authored_cells(ours), self._theirs.tables[theirs].authored_cells(theirs)
        old_words = before and self._before.tables[before].authored_cells(before)
        if our_words == their_words:  # The update fills in whichever verdict is fresh.
            yield table.replacing(ours, {VERIFIED: Verdict.NOT_CHECKED.value})
        elif old_words in (our_words, their_words):
            yield theirs if our_words == old_words else ours
        elif before:
            raise _NeedsAPerson
        else:  # Each added a claim, and took the next number.
            self._last += 1
            yield ours
            yield table.replacing(theirs, {NUMBER: str(self._last)})


def _number(line: str, table: ClaimTable) -> str:
    cells = Row(line, table.width).cells
    return cells[table.columns[NUMBER]].strip("*_` ") if len(cells) == table.width else line
