"""Markdown inline text: writing it so that it stays text, and reading it back."""

import re
from collections.abc import Callable, Iterator
from html.entities import html5
from typing import NamedTuple

_SPECIAL = re.compile(
    r"[\\`*\[\]<>&~$]|(?<![^\W_])_|_(?![^\W_])"
    r"|(?P<coded>\A\s|\s\Z|[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff])"
)
_ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])|(<br\s*/?>)|&#(\d{1,7});|&(\w+;)")
_CODE = re.compile(
    r"\\[\\`<]"
    r"|(?P<ticks>`++)(?P<span>.+?)(?<!`)(?P=ticks)(?!`)"
    r"|<code>(?P<tagged>(?:\\.|[^\\])*?)</code>"
    r"|`++",
    re.DOTALL,
)
_WORD = re.compile(r"""(?<!\S)(?P<open>[("']?)(?P<word>[^\s`]{1,200}?)(?P<close>(?:'s|["'.,;:!?)])*)(?!\S)""")
#: Between spaces, these mean nothing to Markdown.
_OPERATOR = re.compile(r"(?<= )([-=]?>=?|<=?|&&?|\*)(?= )")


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


def code_spans(markdown: str) -> Iterator[CodeSpan]:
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
        for found in reversed(list(_WORD.finditer(without_code(text)))):
            text = text[: found.start()] + _as_code(found) + text[found.end() :]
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
    parts, position = [], 0
    for span in code_spans(text):
        written = text[span.start : span.end]
        if written[0] == "`" and written.isprintable():
            parts += [write(text[position : span.start]), written]
            position = span.end
    return "".join([*parts, write(text[position:])]).strip(" ")


def _escape_between(text: str) -> str:
    return escape(f"x{text}x")[1:-1] if "_" not in (text[:1], text[-1:]) else escape(text)


def unescape_prose(markdown: str) -> str:
    if not _ESCAPED.search(markdown):
        return markdown
    parts, position = [], 0
    for span in code_spans(markdown):
        written = markdown[span.start : span.end]
        parts += [unescape(markdown[position : span.start]), written]
        position = span.end
    return "".join([*parts, unescape(markdown[position:])])
