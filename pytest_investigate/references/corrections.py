"""Where a document's words must change, for the renames that git proves."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from pytest_investigate.core.result import BrokenReference
from pytest_investigate.documents.model import Document

_UNDERLINE = re.compile(r"([!-/:-@^-`~=])\1{2,}\s*")
_TABLE = re.compile(r"\s*(?:\|.*\||=+(?: +=+)+)\s*")


def merged(page: Document, alike: Sequence[BrokenReference]) -> BrokenReference:
    """One finding for the same words on a line, with every place that its correction changes."""
    first = min(alike, key=lambda each: bool(each.doubt))  # A doubt about one does not excuse the others.
    proven = (each for each in alike if first.proven and each.proven and each.suggestion == first.suggestion)
    places = sorted({place for each in proven for place in _places(page, each)})
    return replace(first, places=tuple(places), proven=bool(places))


def _places(page: Document, broken: BrokenReference) -> Iterator[tuple[int, int]]:
    [(number, column)] = broken.places
    line, name = page.lines[number - 1], re.escape(broken.text)
    before, after = line[:column], line[column + len(broken.text) :]
    # `[old.md]` is matched with its definition by its spelling, so that must stay.
    is_label = before.rstrip("`").endswith("[") and re.match(r"`*\](?:[^(\[]|\[\]|$)", after)
    if is_label or not line.startswith(broken.text, column) or (page.is_rst and _breaks_rst(page, broken)):
        return
    yield number, column
    # A link that shows its own address goes on showing it. A plain word is the author's.
    for tick in ("", "`"):
        if before.endswith(label := f"[{tick}{broken.text}{tick}](") and re.search("[./#]", broken.text):
            yield number, column - len(label) + len(f"[{tick}")
    # After `import a.b`, the rest of the example calls it `a.b` too.
    if broken.kind == "import" and not re.search(r"\bfrom +$", before) and not re.match(r" +as\b", after):
        ends = (each.end for each in page.blocks if each.kind == "code" and each.start <= number <= each.end)
        for below in range(number, next(ends, number) + 1):
            uses = re.finditer(rf"(?<![\w./-])(?<!import )(?<!from ){name}(?=\.\w)", page.lines[below - 1])
            yield from ((below, each.start()) for each in uses)


def _breaks_rst(page: Document, broken: BrokenReference) -> bool:
    """A table's cell and a title must keep their width, and a role reads ``<`` as the start of its target."""
    new = broken.suggestion or ""
    below = page.lines[broken.line : broken.line + 1]
    above = takewhile(str.strip, reversed(page.lines[max(broken.line - 200, 0) : broken.line]))
    is_measured = any(map(_UNDERLINE.fullmatch, below)) or any(map(_TABLE.fullmatch, above))
    return bool(re.search("[<`]", new)) or (is_measured and len(new) != len(broken.text))
