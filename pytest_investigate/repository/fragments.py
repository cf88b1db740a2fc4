"""Whether a text has what follows the ``#`` of a link to it."""

import re

from pytest_investigate.core.errors import FormatError
from pytest_investigate.repository.documents.anchors import key, own_keys
from pytest_investigate.repository.documents.reading import is_document, read_document
from pytest_investigate.repository.source import Source


def has_fragment(source: Source, fragment: str) -> bool:
    if fragment.startswith(":~:"):  # A browser's highlight.
        return True
    if is_document(source.path):
        return _has_anchor(source, fragment)
    # A key, or a path of keys such as a JSON pointer.
    words = re.findall(r"(?:[^\W_]|_)+", re.sub(r"~[01]", "/", fragment))
    return all(word.isdigit() or re.search(rf"(?<!\w){word}(?!\w)", source.text) for word in words)


def _has_anchor(source: Source, fragment: str) -> bool:
    """Renderers differ in what they make of a heading's punctuation, so only its letters and digits count."""
    try:
        return key(fragment) in {"top", "readme", *own_keys(read_document(source.path, source.text))}
    except FormatError:
        return False
