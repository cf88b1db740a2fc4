"""Whether a text has what follows the ``#`` of a link to it."""

import re

from pytest_investigate.repository.source import Source

DOCUMENTS = (".md", ".markdown", ".mdx", ".mdc", ".rst")
_HEADING = re.compile(r"^[ >]*#{1,6}[ \t]+(.+)|^(.+)\n([=~^*#+-])\3+[ \t]*$|<h[1-6][^>]*>(.+?)</h", re.MULTILINE)
_ID = re.compile(r"""\b(?:id|name)\s*=\s*["']?([^"'\s>]+)|\{:? ?#([^\s}]+)|^\.\. _(.+):|^\((.+)\)=""", re.MULTILINE)
_NOT_SHOWN = re.compile(r"\]\([^)]*\)|<[^<>]*>|\{[^{}]*\}|&\w+;")
_FENCED = re.compile(r"^ {0,3}(```+|~~~+).*\n(?:.*\n)*? {0,3}\1", re.MULTILINE)


def has_fragment(source: Source, fragment: str) -> bool:
    if fragment.startswith(":~:"):  # A browser's highlight.
        return True
    if source.path.lower().endswith(DOCUMENTS):
        return _has_anchor(source, fragment.removeprefix("user-content-"))
    # A key, or a path of keys such as a JSON pointer.
    words = re.findall(r"(?:[^\W_]|_)+", re.sub(r"~[01]", "/", fragment))
    return all(word.isdigit() or re.search(rf"(?<!\w){word}(?!\w)", source.text) for word in words)


def _has_anchor(source: Source, fragment: str) -> bool:
    """Renderers differ in what they make of a heading's punctuation, so only its letters and digits count."""
    text = source.text if source.path.endswith(".rst") else _FENCED.sub("", source.text)
    headings = [found[1] or found[2] or found[4] for found in _HEADING.finditer(text)]
    titles = [_letters(_NOT_SHOWN.sub("", heading)) for heading in headings]
    ids = [_letters("".join(found)) for found in _ID.findall(text)]
    if _letters(fragment) in {"top", "readme", *titles, *ids, *map(_letters, headings)}:
        return True
    repeated = re.fullmatch(r"(.*)[-_](\d{1,9})", fragment)
    return bool(repeated and titles.count(_letters(repeated[1])) > int(repeated[2]))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()
