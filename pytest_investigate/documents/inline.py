"""Inline Markdown with its positions, which a parser does not give: code spans, links and escapes."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from html.entities import html5
from itertools import pairwise
from typing import NamedTuple

_SPECIAL = re.compile(
    r"[\\`*\[\]<>&~$]|(?<![^\W_])_|_(?![^\W_])"
    r"|(?P<coded>\A\s|\s\Z|[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff])"
)
_ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])|(<br\s*/?>)|&#(\d{1,7});|&(\w+;)")
_CODE = re.compile(
    r"\\[\\`<]"
    r"|(?P<ticks>`++)(?P<span>.+?)(?<!`)(?P=ticks)(?!`)"
    r"|<code>(?P<tagged>(?:\\.|(?!<code>)[^\\])*?)</code>"
    r"|`++",
    re.DOTALL,
)
_WORD = re.compile(r"""(?<!\S)(?P<open>[("']?)(?P<word>[^\s`]{1,200}?)(?P<close>(?:'s|["'.,;:!?)])*)(?!\S)""")
#: Between spaces, these mean nothing to Markdown.
_OPERATOR = re.compile(r"(?<= )([-=]?>=?|<=?|&&?|\*)(?= )")
_BACKTICKS = re.compile(r"(?s)\\[\\`]|`([^`]++)`(?!`)|`(`*+)(.+?)(?<!`)`\2(?!`)|``*+")
#: How a comment of HTML, and one of MDX, begins and ends.
_COMMENTS = (("<!--", "-->"), (r"\{\s*+/\*", r"\*/\s*+\}"))
_BRACKET = re.compile(r"\\.|\[|\]")
_PARENTHESIS = re.compile(r"\\.|[()]")
_TITLE = r"""(?:\s++(?:"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|\((?:\\.|[^()\\])*+\)))?\s*+\)"""
_ANGLED = re.compile(rf"\(\s*<((?:\\.|[^<>\\])*+)>{_TITLE}")
_PLAIN = r"\\.|[^\s()\\]"
_BARE = re.compile(rf"\(\s*((?:{_PLAIN}|\((?:{_PLAIN}|\((?:{_PLAIN})*+\))*+\))++){_TITLE}")
_ENDING = re.compile(rf"(?<!\s){_TITLE}$")
_REFERENCE = re.compile(r"\[((?:\\.|[^\[\]\\])*+)\]")
#: As after the brackets of `[id]/page.tsx`.
_PATH_GOES_ON = re.compile(r"/|\.\w")
_ANCHOR = re.compile(
    r"""<a\s[^<>]*?(?<![\w-])href\s*=\s*(["'])(?P<target>[^<>]*?)\1[^<>]*>(?P<label>.{0,1000}?)</a>""", re.IGNORECASE
)

Span = tuple[int, int]
#: A document's link targets by :func:`reference_key`, and the text of its footnotes by ``^`` and their name.
Definitions = Mapping[str, str]


class CodeSpan(NamedTuple):
    start: int
    end: int
    text: str


def escape(text: str) -> str:
    """One line of Markdown that shows exactly ``text``."""

    def replacement(found: re.Match[str]) -> str:
        if found[0] == "\n":
            return "<br>"
        if found["coded"]:
            return f"&#{ord(found[0])};"
        return {"<": "&lt;", ">": "&gt;", "&": "&amp;"}.get(found[0], "\\" + found[0])

    return _SPECIAL.sub(replacement, text)


def unescape(markdown: str) -> str:
    def replacement(found: re.Match[str]) -> str:
        if found[3]:
            return chr(int(found[3])) if int(found[3]) <= 0x10FFFF else found[0]
        if found[4]:
            return html5.get(found[4], found[0])
        return found[1] or "\n"

    return _ESCAPED.sub(replacement, markdown)


def code(text: str) -> str:
    """``text`` as code. Backticks cannot hold a line break, so such text gets HTML tags."""
    if not text.strip() or not text.isprintable():
        return f"<code>{escape(text)}</code>"
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if text[0] in "` " or text[-1] in "` " else ""
    return f"{ticks}{padding}{text}{padding}{ticks}"


def backtick_spans(markdown: str) -> list[Span]:
    """The content of CommonMark's own code spans, inside which nothing is markup."""
    return [found.span(found.lastindex) for found in _BACKTICKS.finditer(markdown) if found.lastindex]


def spliced(text: str, edits: Iterable[tuple[Span, str]]) -> str:
    """The text with new text for each span. No two spans overlap."""
    parts: list[str] = []
    position = 0
    for (start, end), new in sorted(edits):
        parts += text[position:start], new
        position = end
    return "".join([*parts, text[position:]])


def blanked(text: str, spans: Iterable[Span], filler: str = " ") -> str:
    """The text with those spans filled in, so that nothing moves to another line or column."""
    parts: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if end > position:
            start = max(start, position)
            filling = filler * (end - start)
            if "\n" in (inside := text[start:end]):
                filling = "\n".join([filler * len(line) for line in inside.split("\n")])
            parts += text[position:start], filling
            position = end
    return "".join([*parts, text[position:]])


def without_comments(markdown: str) -> str:
    """The same positions, with spaces for each comment. One that is never closed is only text."""
    if "<!--" not in markdown and "/*" not in markdown:
        return markdown
    outside_code = blanked(markdown, backtick_spans(markdown))
    for opener, closer in _COMMENTS:
        end = max((found.end() for found in re.finditer(closer, outside_code)), default=0)
        comments = re.finditer(f"(?s){opener}.*?{closer}", outside_code[:end])
        markdown = blanked(markdown, (found.span() for found in comments))
    return markdown


def code_spans(markdown: str) -> Iterator[CodeSpan]:
    """Those in backticks, and those in ``<code>`` tags."""
    for found in _CODE.finditer(markdown):
        if found["tagged"] is not None:
            yield CodeSpan(*found.span(), unescape(found["tagged"]))
        elif text := found["span"]:
            padded = text[0] == text[-1] == " " and text.strip()
            yield CodeSpan(*found.span(), text[1:-1] if padded else text)


def without_code(markdown: str) -> str:
    """The same positions, with each code span turned into nothing but backticks."""
    return _CODE.sub(lambda found: "`" * len(found[0]) if found["span"] or found["tagged"] else found[0], markdown)


def escape_prose(text: str) -> str:
    """Like :func:`escape`, but what ``text`` has in backticks is shown as code."""
    return _around_code(text, _escape_between)


def readable(text: str) -> str:
    """Like :func:`escape_prose`, and easy to read in the raw file: ``__init__`` is made code, not escaped.

    What :func:`unescape_prose` reads back may have more backticks, and is written the same again.
    """

    def keeping_operators(prose: str) -> str:
        pieces = _OPERATOR.split(prose)
        return "".join(piece if index % 2 else _escape_between(piece) for index, piece in enumerate(pieces))

    if "`" not in _CODE.sub(lambda found: "" if found["span"] else found[0], text):  # A stray one would pair with ours.
        text = spliced(text, ((found.span(), _as_code(found)) for found in _WORD.finditer(without_code(text))))
    return _around_code(text.strip(), keeping_operators)


def _as_code(found: re.Match[str]) -> str:
    """A word that would need escaping, in backticks, with the sentence's punctuation outside them."""
    word, close = found["word"], found["close"]
    while close.startswith(")") and word.count("(") > word.count(")"):
        word, close = word + ")", close[1:]
    wanted = word.isprintable() and re.search(r"[^\W_]", word) and _SPECIAL.search(word)
    # Tags and links stay escaped, which disarms them even for a reader that knows no code spans.
    is_markup = "<" in word or "](" in word
    return f"{found['open']}`{word}`{close}" if wanted and not is_markup else found[0]


def _around_code(text: str, write: Callable[[str], str]) -> str:
    spans = [each for each in code_spans(text) if text[each.start] == "`" and text[each.start : each.end].isprintable()]
    return _outside(text, spans, write).strip(" ")


def _outside(text: str, spans: Iterable[CodeSpan], write: Callable[[str], str]) -> str:
    """``write`` is applied to the text between the spans."""
    edges = [0, *(edge for each in spans for edge in (each.start, each.end)), len(text)]
    parts = (text[start:end] for start, end in pairwise(edges))
    return "".join(part if index % 2 else write(part) for index, part in enumerate(parts))


def _escape_between(text: str) -> str:
    return escape(f"x{text}x")[1:-1] if "_" not in (text[:1], text[-1:]) else escape(text)


def unescape_prose(markdown: str) -> str:
    return _outside(markdown, code_spans(markdown), unescape) if _ESCAPED.search(markdown) else markdown


class InlineLink(NamedTuple):
    start: int
    end: int
    label: Span
    #: None for ``[label][name]``, whose target is elsewhere.
    target: Span | None
    #: The name that such a link refers to.
    name: str = ""


def reference_key(name: str) -> str:
    return " ".join(name.split()).casefold()


def find_links(cell: str, definitions: Definitions | None = None) -> Iterator[InlineLink]:
    """In order. Unlike CommonMark, a target may hold spaces, since people paste paths that do."""
    if "]" not in cell and "</" not in cell:
        return
    outside_code = without_code(cell)
    tagged = (InlineLink(*tag.span(), tag.span("label"), tag.span("target")) for tag in _ANCHOR.finditer(outside_code))
    position = 0
    for link in sorted([*tagged, *_bracketed(cell, outside_code, definitions or {})], key=lambda link: link.start):
        if link.start >= position:
            position = link.end
            yield link


def link_spans(outside_code: str) -> Iterator[tuple[Span, Span]]:
    """The label and the target of each inline link and image, as CommonMark reads them. Code must be blanked."""
    for start, close in _pairs(outside_code, _BRACKET).items() if "](" in outside_code else ():
        if found := _ANGLED.match(outside_code, close + 1) or _BARE.match(outside_code, close + 1):
            yield (start + 1, close), found.span(1)


def _pairs(text: str, marks: re.Pattern[str]) -> dict[int, int]:
    """Where each bracket closes, by where it opens. Inner ones come first."""
    opened, pairs = [], {}
    for found in marks.finditer(text):
        if found[0] in ("[", "("):
            opened.append(found.start())
        elif found[0] in ("]", ")") and opened:
            pairs[opened.pop()] = found.start()
    return pairs


def _bracketed(cell: str, outside_code: str, definitions: Definitions) -> Iterator[InlineLink]:
    parentheses = _pairs(outside_code, _PARENTHESIS)
    latest = -1
    for start, close in _pairs(outside_code, _BRACKET).items():
        # A label may hold an image, and no link.
        if latest < start and (link := _link_at(cell, (start + 1, close), parentheses, definitions)):
            if link.target and not cell.endswith("!", 0, start):
                latest = start
            yield link


def _link_at(cell: str, label: Span, parentheses: Mapping[int, int], definitions: Definitions) -> InlineLink | None:
    start, after = label[0] - 1, label[1] + 1
    if inline := _ANGLED.match(cell, after) or _BARE.match(cell, after):
        return InlineLink(start, inline.end(), label, inline.span(1))
    if after in parentheses:
        return _with_any_target(cell, label, parentheses[after] + 1)
    text = cell[slice(*label)]
    if not text.startswith("^") and (second := _REFERENCE.match(cell, after)):
        name = second[1] or text
        if reference_key(name) in definitions or _stands_alone(cell, start, second.end(), name):
            return InlineLink(start, second.end(), label, None, name)
    elif reference_key(text) in definitions and not _PATH_GOES_ON.match(cell, after):
        return InlineLink(start, after, label, None, text)
    return None


def _with_any_target(cell: str, label: Span, end: int) -> InlineLink | None:
    ending = _ENDING.search(cell, label[1] + 2, end)
    written = cell[label[1] + 2 : ending.start() if ending else end - 1]
    target = written.lstrip()
    # "[1](see the other notes)" is a remark.
    if not target or (" " in target and not re.match(r"(?:\S+ )?\S*[/\\]|.*\.\w+(?:[#:]\S*)?$", target)):
        return None
    stop = label[1] + 2 + len(written)
    return InlineLink(label[0] - 1, end, label, (stop - len(target), stop))


def _stands_alone(cell: str, start: int, end: int, name: str) -> bool:
    """Whether ``[a][b]`` was meant as a link, as ``grid[i][j]``, ``[1][2]`` and ``[a][b].tsx`` were not."""
    glued = re.match(r"[\w/\])]", cell[start - 1 : start]) or re.match(r"[/\[]|\.?\w", cell[end : end + 2])
    return not glued and not cell[start + 1].isdigit() and not name.startswith("^")


def inline_links(cell: str, definitions: Definitions) -> str:
    """The cell with what it refers to written out, so that it means the same without its document."""
    edits = []
    for link in find_links(cell, definitions) if definitions else ():
        if not link.target and (defined := definitions.get(reference_key(link.name))) is not None:
            inline = f"[{cell[slice(*link.label)]}]({link_target(defined)})"
            edits.append(((link.start, link.end), f" ({defined})" if link.name.startswith("^") else inline))
    return spliced(cell, edits)


def link_target(target: str) -> str:
    """``target`` as it can stand between a link's parentheses."""
    return re.sub(r"[\s<>()\\`]", lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), target)


def target_of(cell: str, span: Span) -> str:
    """What a target, or a part of one, says. A Windows path keeps its backslashes."""
    written = cell[slice(*span)]
    return unescape(written) if "/" in written or "\\" not in written else written_path(written)


def written_path(written: str) -> str:
    """A backslash is Markdown's escape where it can be nothing else, and otherwise a folder's end."""
    escaped = r"[_\[\]()*]" if "/" in written or "\\]" in written or "\\)" in written else "_"
    return re.sub(rf"\\({escaped})", r"\1", written).replace("\\", "/")
