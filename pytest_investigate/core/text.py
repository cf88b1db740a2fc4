"""Small operations on text that must mean the same everywhere."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable

import webencodings

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_CODE_LIKE = re.compile(r"\w_|_\w|[a-z][A-Z]")
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
#: A shorter value is a placeholder for a local server, and would match ordinary words.
_SHORTEST_SECRET = 8


def split_lines(text: str) -> list[str]:
    """Lines with their endings. ``str.splitlines`` would also break at form feeds and U+2028."""
    return _LINE.findall(text)


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode("utf-8", "backslashreplace")).hexdigest()[:16]


def squeeze(text: str) -> str:
    return " ".join(text.split())


def shorten(text: str, limit: int) -> str:
    """One line of at most ``limit`` characters."""
    text = squeeze(text)
    return text if len(text) <= limit else text[: limit - 3] + "..."


def cut(text: str, limit: int) -> str:
    """At most ``limit`` characters of ``text``, and a notice if there were more."""
    return text if len(text) <= limit else f"{text[:limit]}\n[cut: {len(text) - limit:,} more characters]"


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def printable(text: str) -> str:
    """Spell out whatever a terminal or a CI log would obey instead of showing."""
    text = _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)
    return (re.sub(r"(?m)^([^\S\n]*):(?=:)", r"\1\\:", text) if "::" in text else text).replace("##[", "##\\[")


def bare(label: str) -> str:
    """A header, level or verdict without its case, spacing, emphasis, backticks and emoji."""
    label = re.sub(r"(?i)</?(?:b|strong|em|i|code|br)\s*/?>|&nbsp;|:[a-z_]+:|\u2139", "", label)
    return "".join(
        char
        for char in label.casefold()
        if not char.isspace()
        and char != "*"
        and unicodedata.category(char) not in {"So", "Sk", "Cf", "Mn", "Me", "Pc", "Pd", "Cn"}
    )


def redact(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[redacted]")
    return text


def decode(data: bytes) -> str:
    """UTF-8, unless a byte order mark says otherwise, with LF for every line ending."""
    text: str = webencodings.decode(data, "utf-8", "backslashreplace")[0]
    return text.replace("\r\n", "\n").replace("\r", "\n")


def identifiers(sentence: str) -> list[str]:
    """The words that are written as code, or that look like it."""
    spans = " ".join(re.findall(r"`([^`]+)`", sentence))
    words = re.findall(r"([A-Za-z_]\w+)(\(\))?", sentence)
    prose = [word for word, call in words if call or _CODE_LIKE.search(word)]
    return list(dict.fromkeys([*re.findall(r"[A-Za-z_]\w+", spans), *prose]))
