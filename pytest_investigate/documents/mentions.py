"""The links and the code that a document holds, each with its line."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from typing import Literal, NamedTuple

from pytest_investigate.documents.inline import (
    Span,
    backtick_spans,
    blanked,
    link_spans,
    reference_key,
    without_comments,
)
from pytest_investigate.documents.model import Block, Document

#: Each is looked up in its own way: a Markdown link, an HTML attribute, a coding agent's `@path`, and Sphinx's
#: `:doc:`, entry of a table of contents, `:ref:` and included file.
Role = Literal["url", "html", "import", "page", "entry", "label", "file"]
#: A block's links, the content of its code spans, and its text without those.
_Inline = tuple[list[tuple[Span, Role]], list[Span], str]

#: A block with none of these mentions nothing.
_MARKUP = re.compile(r"[`\]</@*+-]")
_NEWLINE = re.compile("\n")
_ATTRIBUTE = re.compile(
    r"""(?i)<(?!use\s)[a-z](?>\{[^{}]*+\}|[^<>])*?\s(?:href|src|srcset(?==.[^\s,"']+["'])) ?= ?"""
    r"""(?:"([^"\n]+)"|'([^'\n]+)'|([\w./#][^\s>]*))"""
)
#: A badge or an emoji often gets an anchor of its own page only so that it leads nowhere.
_ORNAMENT = re.compile(
    r"""<a\s[^<>]*href=["'](#[^"'<>]*)[^<>]*+>(?:[^\w<]|<img[^<>]*>)*+</a>"""
    r"|\[!\[[^\[\]]*\][(\[][^()\[\]]*[)\]]\]\((#[^()]*)\)"
)
_BARE_URL = re.compile(
    r"""https?://(?:www\.|raw\.)?git(?:hub|lab)[\w./#?=&%~+:@,;!*-]*[\w/=%-](?![.,;:!?*_]*[\w$({<\\])""", re.ASCII
)
_AGENT_FILE = re.compile(
    r"(?:^|/)(?:(?:CLAUDE|GEMINI|AGENTS?|copilot-instructions)(?:\.local)?\.md|\.claude/.+|\.cursor/.+|[^/]+\.mdc)$"
)
#: `@alice` is a person, and `@README` a file.
_AGENT_IMPORT = re.compile(
    r"(?<![^\s*_(])@((?=[\w-]*[./][\w./]|[A-Z]{4,}\b)[\w./-]*(?:[^\W_]|/))(?![._]*(?:[^\W_]|[/({<@])|/?\*[^*\s])"
)
_DESTINATION = re.compile(r"\]:[\s>]*(?:<([^<>\n]+)>|(\S+))")
_MATH = re.compile(r"(?<![\w$])\$\$?(?=\S)([^$\n]++)(?<=\S)\$\$?(?![\w$])")
#: In a formula, `a[i](x)` is no link. Two prices may look like a formula too, so any other bracket still opens one.
_SUBSCRIPT = re.compile(r"(?<=[A-Za-z\d}])\[")
_COLON_FENCE = re.compile(r"\s*:{3,}(\{[\w-]+\})")
_MYST_ROLE = re.compile(r"\{(doc|ref|download)\}`$")
_RST_ROLE = re.compile(r"(?<!`):(doc|ref|download):`([^`]+)`")
_RST_LINK = re.compile(r"(?<!`)`[^`<]*<([^`<>\s]*[^`<>\s_])>`_")
_RST_LITERAL = re.compile(r"(?s)``(.+?)``(?!`)")
_RST_CODE = re.compile(
    r"(?s)``(.+?)``(?!`)|:(?:py:)?(?:func|class|meth|attr|exc|data|obj|file|option|envvar|command|code):`([^`]+)`"
)
_FILE_DIRECTIVE = re.compile(r"(?:\s(?:{0})::|\{{(?:{0})\}}) +(\S+)\s*$".format("include|literalinclude|image|figure"))
_TOCTREE_ENTRY = re.compile(r"\s*+(?:[^<>]*<([^<>]+)>|([\w./-]+))\s*$")
_ROLES: dict[str, Role] = {"doc": "page", "ref": "label", "download": "file"}


class Link(NamedTuple):
    line: int
    column: int
    #: The address as it is written.
    text: str
    role: Role = "url"


class Snippet(NamedTuple):
    """One line's worth of text in which names are looked for."""

    line: int
    text: str
    block: Block
    place: Literal["span", "code", "prose"]
    #: Where in its line the text begins.
    column: int = 0


class Mentions(NamedTuple):
    links: list[Link]
    snippets: list[Snippet]


def mentions(document: Document, *, is_imported: bool = False) -> Mentions:
    """``is_imported`` says that a coding agent's instructions import it, so that it may import too."""
    found, has_imports = Mentions([], []), is_imported or bool(_AGENT_FILE.search(document.path))
    has_definitions = any(block.kind == "target" for block in document.blocks)
    bracketed = re.findall(r"\[([^\[\]]+)\]", "\n".join(document.lines)) if has_definitions else []
    uses = Counter(map(reference_key, bracketed))
    for block in document.blocks:
        if block.kind == "directive" or "{" in document.lines[block.start - 1]:
            _read_directive(document, block, found)
        if block.kind == "code":
            lines: Iterator[tuple[int, str]] = enumerate(document.lines[block.start - 1 : block.end], block.start)
            if block.info.startswith("diff"):  # What it removes is of the past.
                lines = (each for each in lines if not each[1].lstrip().startswith("-"))
            found.snippets.extend([Snippet(number, line, block, "code") for number, line in lines if line.strip("`")])
        elif block.kind == "target":
            found.links.extend(_defined_link(document, block, uses))
        elif _MARKUP.search(text := document.source(block)):
            inline = _in_rst(text) if document.is_rst else _in_markdown(block, text, has_imports)
            _read_inline(block, text, inline, found)
    passed_over = document.hidden | document.version_notes  # A note's names are old, but its links must work.
    return Mentions(
        [link for link in dict.fromkeys(found.links) if link.line not in document.hidden],
        [each for each in found.snippets if each.line not in passed_over] if passed_over else found.snippets,
    )


def shown_text(document: Document) -> str:
    """The document without its comments and the content of its code, on the same lines."""
    lines = list(document.lines)
    for block in document.blocks:
        text = document.source(block)
        if block.kind == "code" and not block.info.startswith("{"):
            text = re.sub(r"(?m)^([ \t]*)\S.*", r"\1`", text)
        elif not document.is_rst and block.kind != "code":
            text = blanked(without_comments(text), backtick_spans(text), "`")
        lines[block.start - 1 : block.end] = text.split("\n") if block.start <= block.end else []
    return "\n".join(lines)


def _defined_link(document: Document, block: Block, uses: Counter[str]) -> Iterator[Link]:
    text = document.source(block)
    name = text[text.find("[") + 1 : text.find("]:")]
    is_used = not block.info.endswith("_") if document.is_rst else uses[reference_key(name)] > 1
    if document.is_rst:
        start = text.rfind(block.info)
        end = start + len(block.info)
    else:
        start, end = next(iter(_spans(_DESTINATION, text)), (-1, -1))
    if is_used and block.info and start >= 0:
        before = text[:start]
        yield Link(block.start + before.count("\n"), len(before.rpartition("\n")[2]), text[start:end])


def _read_inline(block: Block, text: str, inline: _Inline, found: Mentions) -> None:
    links, code, prose = inline
    starts = [0, *[each.end() for each in _NEWLINE.finditer(text)]]
    for (start, end), role in sorted(links):
        index = bisect(starts, start) - 1
        found.links.append(Link(block.start + index, start - starts[index], text[start:end], role))
    for start, end in code if block.kind != "html" else ():
        index = bisect(starts, start) - 1
        column = start - starts[index]
        for line, part in enumerate(text[start:end].split("\n"), block.start + index):
            found.snippets.append(Snippet(line, part, block, "span", column))
            column = 0
    # Outside code, only a path or a listed class is looked for.
    if block.kind == "prose" and ("/" in prose or prose.lstrip()[:2] in ("- ", "* ", "+ ")):
        found.snippets.extend(
            Snippet(line, part, block, "prose") for line, part in enumerate(prose.split("\n"), block.start)
        )


def _in_rst(text: str) -> _Inline:
    shown = blanked(text, _spans(_RST_LITERAL, text))
    links = [(_role_target(text, found.span(2)), _ROLES[found[1]]) for found in _RST_ROLE.finditer(shown)]
    links += [(span, "url") for span in (*_spans(_RST_LINK, shown), *_spans(_BARE_URL, shown))]
    code = _spans(_RST_CODE, text)
    return links, code, blanked(text, code, "`")


def _in_markdown(block: Block, text: str, has_imports: bool) -> _Inline:
    code = backtick_spans(text := without_comments(text))
    roles = ((span, _MYST_ROLE.search(text, max(0, span[0] - 11), span[0])) for span in code) if "}`" in text else ()
    links = [(_role_target(text, span), _ROLES[role[1]]) for span, role in roles if role]
    text = blanked(text, code, "`")
    if "<a" in text or "[![" in text:
        text = blanked(text, _spans(_ORNAMENT, text))
    attributes = _spans(_ATTRIBUTE, text) if "<" in text else []
    links += [(span, "html") for span in attributes if text[span[0]] != " "]
    labels, targets, elsewhere = [], [], []
    outside_math = _MATH.sub(lambda found: _SUBSCRIPT.sub(" ", found[0]), text) if "$" in text else text
    for label, (start, end) in link_spans(outside_math) if block.kind == "prose" else ():
        # Cursor's rules link to `mdc:path`.
        links.append(((start + 4, end), "import") if text.startswith("mdc:", start) else ((start, end), "url"))
        labels.append(label)
        targets.append((start, end))
        if text.startswith("http", start):  # What labels a web address is at that address.
            elsewhere.append(label)
    if elsewhere:
        inside = blanked(text, elsewhere)
        code = [span for span in code if inside[span[0]] != " "]
    prose = blanked(text, attributes + elsewhere + targets) if attributes or targets else text
    if "@" in prose or "://" in prose:
        outside = blanked(prose, labels)
        links += [(span, "url") for span in _spans(_BARE_URL, outside)]
        if block.kind == "prose" and has_imports:
            links += [(span, "import") for span in _spans(_AGENT_IMPORT, outside)]
    return links, code, prose


def _role_target(text: str, content: Span) -> Span:
    """A role holds ``target`` or ``Title <target>``."""
    start, end = content
    return (text.rindex("<", start, end) + 1, end - 1) if text[end - 1] == ">" and "<" in text[start:end] else content


def _spans(pattern: re.Pattern[str], text: str) -> list[Span]:
    """Where each match has its last group."""
    return [found.span(found.lastindex or 0) for found in pattern.finditer(text)]


def _read_directive(document: Document, block: Block, found: Mentions) -> None:
    """Sphinx's, and MyST's in a fence of backticks or colons."""
    if block.info == "{eval-rst}":
        text = document.source(inner := block._replace(start=block.start + 1, end=block.end - 1))
        _read_inline(inner, text, (_in_rst(text)[0], [], ""), found)
    elif block.kind == "directive" or block.info.startswith("{"):
        found.links.extend(_directive_links(document, block))
    elif block.kind == "prose" and (fence := _COLON_FENCE.match(document.lines[block.start - 1])):
        below = list(takewhile(lambda line: ":::" not in line, document.lines[block.start : block.start + 1000]))
        found.links.extend(_directive_links(document, block._replace(end=block.start + len(below), info=fence[1])))


def _directive_links(document: Document, block: Block) -> Iterator[Link]:
    if found := _FILE_DIRECTIVE.search(document.lines[block.start - 1]):
        yield Link(block.start, found.start(1), found[1], "file")
    elif block.info in ("toctree", "{toctree}"):
        for line in range(block.start + 1, block.end + 1):
            found = _TOCTREE_ENTRY.match(document.lines[line - 1])
            if found and found[group := found.lastindex or 0] not in ("self", "---"):
                yield Link(line, found.start(group), found[group], "entry")
