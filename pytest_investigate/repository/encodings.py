"""Telling text that holds NUL bytes from a binary file."""

import codecs

from pytest_investigate.core.text import decode

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def text_with_nul(data: bytes) -> str | None:
    """The text of UTF-16, UTF-32, or UTF-8 with a stray NUL. None for a binary file."""
    try:
        text = data.decode(_encoding(data))
    except UnicodeDecodeError:
        return None
    controls = sum(text.count(chr(code)) for code in range(7))
    return decode(text.encode()) if controls <= min(len(text) // 8, 8 + len(text) // 100) else None


def _encoding(data: bytes) -> str:
    if marked := next((name for mark, name in _MARKS.items() if data.startswith(mark)), None):
        return marked
    # With no mark, UTF-16 shows by the NUL in every other byte of what is mostly ASCII.
    head = data[:400]
    for name, high, low in (("utf-16-le", head[1::2], head[::2]), ("utf-16-be", head[::2], head[1::2])):
        if len(high) > 3 and high.count(0) > 0.8 * len(high) and not low.count(0):
            return name
    return "utf-8"
