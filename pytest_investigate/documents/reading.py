"""A document's text as blocks, headings and passages."""

import re
from collections.abc import Sequence
from functools import lru_cache

from pytest_investigate.core.errors import FormatError, Problem
from pytest_investigate.documents.model import Document, Parsed

#: In characters.
SIZE_LIMIT = 2_000_000
_FRONT_MATTER_KEY = re.compile(r"""["']?[\w-]+["']?\s*[:=]""")


def read_document(path: str, text: str, *, is_mdx: bool = False) -> Document:
    """``text`` is decoded, with LF for line endings and no BOM. ``is_mdx`` is for a page whose name does not say so."""
    return _read(path, text, is_mdx or path.lower().endswith(".mdx"))


@lru_cache(maxsize=4096)  # References, suspects and the merge base all read the same text.
def _read(path: str, text: str, is_mdx: bool) -> Document:
    if len(text) > SIZE_LIMIT:
        message = f"has {len(text):,} characters, and a document may have {SIZE_LIMIT:,}. Split it, or exclude it"
        raise FormatError(Problem(path, 1, message))
    if "\0" in text:
        raise FormatError(Problem(path, 1, "is not UTF-8 text. Save it as UTF-8, or exclude it"))
    lines = text.split("\n")
    try:
        parsed = _parse(path.lower(), lines, is_mdx)
    except RecursionError:
        raise FormatError(Problem(path, 1, "is nested too deeply to be read. Flatten it, or exclude it")) from None
    return Document(path, lines, parsed.headings, parsed.passages, parsed.blocks, parsed.hidden, parsed.unread)


def fenced_head(lines: Sequence[str]) -> Sequence[str]:
    """The lines between the fences that open a document. They are front matter, or text between two rules."""
    fence = lines[0].removeprefix("\ufeff").rstrip() if lines else ""
    closers = (index for index in range(1, len(lines)) if lines[index].rstrip() in (fence, "..."))
    return lines[1 : next(closers, 0)] if fence in ("---", "+++") else []


def front_matter(lines: Sequence[str]) -> Sequence[str]:
    head = fenced_head(lines)
    first = next((line for line in head if line.strip() and not line.startswith("#")), "")
    return head if _FRONT_MATTER_KEY.match(first.lstrip()) else []


def _parse(path: str, lines: list[str], is_mdx: bool) -> Parsed:
    # Each parser takes a while to import, and many runs need neither.
    if path.endswith(".rst"):
        from pytest_investigate.documents import rst

        return rst.parse(lines)
    from pytest_investigate.documents import markdown

    skipped = len(head) + 2 if (head := front_matter(lines)) else 0
    return markdown.parse([""] * skipped + lines[skipped:], is_mdx=is_mdx)
