"""A document with edits laid over its bytes, and what became of each thing that is wrong in it."""

import difflib
import io
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from pytest_investigate.core.files import BOM
from pytest_investigate.core.result import BrokenReference
from pytest_investigate.core.text import split_lines


@dataclass(frozen=True, order=True)
class Edit:
    """The characters from ``start`` to ``end`` of a line give way to ``new``. Lines count from 1."""

    line: int
    start: int
    end: int
    new: str

    def overlaps(self, other: "Edit") -> bool:
        """One that is on the same line, and is not the same edit."""
        return self != other and (self.start == other.start or max(self.start, other.start) < min(self.end, other.end))


@dataclass(frozen=True)
class Draft:
    content: bytes

    @cached_property
    def lines(self) -> list[str]:
        """Each with its own ending, and without the byte order mark."""
        return split_lines(self.content.decode("utf-8-sig", "surrogateescape"))

    @cached_property
    def is_utf8(self) -> bool:
        return self.content.decode(errors="ignore").encode() == self.content

    def renaming(self, broken: BrokenReference) -> list[Edit]:
        """The edits that put a reference's suggestion in its places: all of them, or none."""
        new, edits = broken.suggestion or "", []
        for number, column in broken.places:
            line = "".join(self.lines[number - 1 : number])
            # The check read each byte that is not UTF-8 as four characters, such as `\xe9`.
            for byte in re.finditer("[\udc80-\udcff]", line):
                column -= 3 * (byte.start() < column)
            if not (line.startswith(broken.text, column) and (new.isascii() or self.is_utf8)):
                return []
            edits.append(Edit(number, column, column + len(broken.text), new))
        return edits

    def edited(self, edits: Iterable[Edit]) -> Self:
        lines = list(self.lines)
        for edit in sorted(edits, reverse=True):
            line = lines[edit.line - 1]
            lines[edit.line - 1] = line[: edit.start] + edit.new + line[edit.end :]
        mark = BOM if self.content.startswith(BOM.encode()) else ""
        return replace(self, content="".join([mark, *lines]).encode("utf-8", "surrogateescape"))


def unified_diff(name: str, old: bytes, new: bytes) -> bytes:
    """As ``git apply`` and ``patch -p1`` read one: only LF ends a line."""
    texts = (io.BytesIO(each).readlines() for each in (old, new))
    lines = difflib.diff_bytes(difflib.unified_diff, next(texts), next(texts), _label("a", name), _label("b", name))
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)


def _label(side: str, name: str) -> bytes:
    path = os.fsencode(f"{side}/{name}")
    escaped = re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%03o" % ord(found[0]), path)
    return b'"%s"' % escaped if escaped != path or b" " in path else path


@dataclass(frozen=True)
class Remark:
    line: int
    #: What is wrong, and then why it is corrected as it is, or why it is not.
    what: str
    why: tuple[str, ...]
    is_fixed: bool = False
    is_fault: bool = False


@dataclass
class Fix:
    """One document."""

    #: How reports name it.
    name: str
    old: Draft
    #: By their line.
    edits: dict[int, set[Edit]] = field(default_factory=dict)
    remarks: list[Remark] = field(default_factory=list)

    @property
    def new(self) -> Draft:
        return self.old.edited(edit for edits in self.edits.values() for edit in edits)

    def add(self, edits: Sequence[Edit]) -> bool:
        """All of them, or none if another correction changes the same words."""
        if any(each.overlaps(other) for each in edits for other in self.edits.get(each.line, ())):
            return False
        for each in edits:
            self.edits.setdefault(each.line, set()).add(each)
        return bool(edits)

    def withdraw(self, why: str, *, is_fault: bool = False) -> None:
        """Leave the file as it is after all."""
        self.edits = {}
        self.remarks = [
            Remark(each.line, each.what, (why,), is_fault=is_fault) if each.is_fixed else each for each in self.remarks
        ]
