"""A document's text as blocks, headings and passages."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from pytest_investigate.core.errors import FormatError, Problem
from pytest_investigate.core.passage import Passage, Section, unwrapped
from pytest_investigate.core.text import cut, digest, shorten, squeeze
from pytest_investigate.documents.model import Document, ParsedPassage

#: In characters.
SIZE_LIMIT = 2_000_000
_FRONT_MATTER_KEY = re.compile(r"""["']?[\w-]+["']?\s*[:=]""")
_ITEM = re.compile(r"\s*(?:[-*+•]|\(?(?:\d+|#)[.)])\s")
_ITEM_OR_ROW = re.compile(rf"{_ITEM.pattern}|\s*\|")
_TITLE = re.compile(r"""(?m)^title *[:=] *["']?(.*?)["']? *$""")
#: What stands for a heading up to the next: an HTML one, a summary, or a line in bold.
_LABEL = re.compile(
    r"(?is)<(?:h[1-6]|summary)\b[^<>]*>(.{1,300}?)</(?:h[1-6]|summary)>|\A\s*(?:\*\*|__)([^\n]+?)(?:\*\*|__):?\s*\Z"
)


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
    document = Document(path, text.split("\n"))
    try:
        _parse(document, is_mdx)
    except RecursionError:
        raise FormatError(Problem(path, 1, "is nested too deeply to be read. Flatten it, or exclude it")) from None
    return document


def fenced_head(lines: Sequence[str]) -> Sequence[str]:
    """The lines between the fences that open a document. They are front matter, or text between two rules."""
    fence = lines[0].removeprefix("\ufeff").rstrip() if lines else ""
    closers = (index for index in range(1, len(lines)) if lines[index].rstrip() in (fence, "..."))
    return lines[1 : next(closers, 0)] if fence in ("---", "+++") else []


def front_matter(lines: Sequence[str]) -> Sequence[str]:
    head = fenced_head(lines)
    first = next((line for line in head if line.strip() and not line.startswith("#")), "")
    return head if _FRONT_MATTER_KEY.match(first.lstrip()) else []


def _parse(document: Document, is_mdx: bool) -> None:
    # Each parser takes a while to import, and many runs need neither.
    if document.is_rst:
        from pytest_investigate.documents import rst

        rst.parse(document)
    else:
        from pytest_investigate.documents import markdown

        head = front_matter(document.lines)
        markdown.parse(document, skip=len(head) + 2 if head else 0, is_mdx=is_mdx)


def sections_of(document: Document) -> Iterator[Section]:
    """Those that have passages."""
    keys = {each: _key(each) for section in document.sections for each in section.passages}
    repeats = Counter(keys.values())
    seen: Counter[str] = Counter()
    has_title = any(each.level == 1 for each in document.headings)
    title = [] if has_title else _TITLE.findall("\n".join(front_matter(document.lines)))[:1]
    for section in document.sections:
        name = "#" + re.sub(r"::|[\[\]]", "-", section.anchor)
        own = (*section.parents, section.title) if section.title else section.parents
        headings, passages = (*title, *own), []
        for each, lead_in in zip(section.passages, _lead_ins(section.passages), strict=True):
            if repeats[key := keys[each]] > 1:  # "Defaults to 3." means something else wherever it stands.
                key = digest(key, *own)
                seen[key] += 1
                key = digest(key, str(seen[key]))
            lead = "\n".join(filter(None, [lead_in, each.lead and unwrapped(each.lead)]))
            passages.append(Passage(key, document.path, each.start, each.text, name, headings, lead))
            if not each.is_code and (labels := _LABEL.findall(each.text)):
                headings = (*title, *own, squeeze("".join(labels[-1])))
        if passages:
            yield Section(name, section.line, tuple(passages))


def rest_of_list(document: Document, passage: Passage, shown: Collection[Passage]) -> str:
    """How the items or rows beside a passage begin, unless they are ``shown``, so that one can tell what is missing."""
    if not _ITEM_OR_ROW.match(passage.text):
        return ""
    own = (each for section in sections_of(document) if section.name == passage.section for each in section.passages)
    items = [each for each in own if each.lead == passage.lead and _ITEM_OR_ROW.match(each.text)]
    lines = {each.line for each in shown if each.path == passage.path}
    others = (shorten(each.text, 50) for each in items if each.line not in lines)
    return cut("\n".join(others), 1200)


def _key(passage: ParsedPassage) -> str:
    return digest(unwrapped(passage.text, is_code=passage.is_code), unwrapped(passage.lead))


def _lead_ins(passages: Sequence[ParsedPassage]) -> Iterator[str]:
    """A list, table or example is introduced by the paragraph above it, and a paragraph only by a colon."""
    paragraph = announcement = ""
    for each in passages:
        is_item = bool(each.lead or _ITEM.match(each.text)) and not each.is_code
        yield paragraph if is_item else announcement or (paragraph if each.is_code else "")
        if not (is_item or each.is_code):
            paragraph = each.text
        announcement = each.text if not each.is_code and each.text.rstrip("*_ ").endswith((":", "：")) else ""
