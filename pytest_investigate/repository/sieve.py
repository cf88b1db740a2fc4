"""Ruling out, by the words that they hold, most of the files that a regular expression cannot match."""

import re
from collections import defaultdict
from collections.abc import Iterable

from pytest_investigate.repository.source import Source

#: Lowers ASCII letters, and turns all but these, digits and the underscore into spaces.
_WORDS_ONLY = bytes(code if re.match(rb"\w", bytes([code])) else 32 for code in range(256)).lower()
_PIECE = re.compile(
    r"(?P<word>[A-Za-z0-9_](?![?*{]))|\\[bBAZsSdDwWnt\W]|\[\^?\]?(?:[^\\\[\]]|\\.)*\]|\{\d*,?\d*\}"
    r"|\(\?[ims]+\)|\((?:\?(?::|<?[=!]|P<\w+>)|(?![?*]))|[^\\\[({]",
    re.S,
)
#: A shorter run of letters is part of too many words.
_SHORTEST = 3


def required_words(pattern: str) -> list[str] | None:
    """Lower-case runs of letters, one of which is in every match. None where the pattern does not make that plain."""
    pieces = list(_PIECE.finditer(pattern))
    if sum(len(each[0]) for each in pieces) != len(pattern):
        return None  # It has syntax that is not known here.
    return _required(pieces)


def _required(pieces: list[re.Match[str]]) -> list[str] | None:
    """Of each alternative, the best of its runs and groups."""
    alternatives: list[list[list[str]]] = [[[""]]]
    depth = opening = 0
    for index, piece in enumerate(pieces):
        text, choices = piece[0], alternatives[-1]
        if text.startswith("(") and not text.endswith(")"):
            depth, opening = depth + 1, opening if depth else index
        elif text == ")":
            depth -= 1
            counts = (
                not depth
                and "!" not in pieces[opening][0]
                and not piece.string.startswith(("?", "*", "{"), piece.end())
            )
            choices += [(counts and _required(pieces[opening + 1 : index])) or [""], [""]]
        elif depth:
            continue
        elif text == "|":
            alternatives.append([[""]])
        elif piece["word"]:
            choices[-1][0] += text.lower()
        else:
            choices.append([""])
    best = [max(choices, key=lambda words: min(map(len, words))) for choices in alternatives]
    found = [word for words in best for word in words]
    return found if min(map(len, found)) >= _SHORTEST else None


class Sieve:
    """An index of the files that it has been shown."""

    def __init__(self) -> None:
        self._seen: set[Source] = set()
        self._sources: dict[bytes, list[Source]] = defaultdict(list)
        self._vocabulary = b""

    def add(self, sources: Iterable[Source]) -> None:
        known = len(self._sources)
        for source in sources:
            if source not in self._seen:
                self._seen.add(source)
                for word in set(source.text.encode().translate(_WORDS_ONLY).split()):
                    self._sources[word].append(source)
        if len(self._sources) > known:
            self._vocabulary = b" %b " % b" ".join(self._sources)

    def holding(self, parts: Iterable[str]) -> set[Source]:
        """The files that have a word with one of these in it."""
        found: set[Source] = set()
        text = self._vocabulary
        for part in map(str.encode, parts):
            end = 0
            while (start := text.find(part, end)) >= 0:
                end = text.index(b" ", start)
                found.update(self._sources[text[text.rindex(b" ", 0, start) + 1 : end]])
        return found
