"""Ranking lines of code by the words that they share with a sentence."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate

from pytest_investigate.repository.source import Source

#: A file, and the number of a line.
SourceLine = tuple[Source, int]

_FILLER = frozenset(
    """a about after all also always an and any are as at be because before both but by call called calls can code def
    does each either else every first for from function given gives has have if import in inside into is it its later
    let lets make makes may method more most never new no non none not of off on one only or other out over pass passed
    passes print python return returns same self set shows so some such than that the their them then there these they
    this through to true false under unless until up use used uses value var was what when where whether which while
    will with without""".split()  # noqa: SIM905
)
_ENDING = re.compile(r"(?<=\w{4})(?:ing|ed|es|ly|e)$|(?<=\w{3})(?:ily|ies|y|s)$")
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_CODE_LIKE = re.compile(r"\w_|_\w|[a-z][A-Z]")


def identifiers(sentence: str) -> list[str]:
    """The words that are written as code, or that look like it."""
    spans = " ".join(re.findall(r"`([^`]+)`", sentence))
    words = re.findall(r"([A-Za-z_]\w+)(\(\))?", sentence)
    prose = [word for word, call in words if call or _CODE_LIKE.search(word)]
    return list(dict.fromkeys([*re.findall(r"[A-Za-z_]\w+", spans), *prose]))


def terms(text: str, weight: float) -> dict[str, float]:
    """Each word in lower case and without its ending. The parts of a compound count for less."""
    found: dict[str, float] = {}
    for word in re.findall(r"\w+", text):
        parts = _PART.findall(word)
        for term, share in [(word, 1.0), *((part, 1 / len(parts)) for part in parts)]:
            if len(term) > 2 and term.lower() not in _FILLER:
                stem = _ENDING.sub("", term.lower())
                found[stem] = max(found.get(stem, 0), weight * share)
    return found


def phrases(sentence: str, weight: float) -> dict[str, float]:
    spans = (span.lower().removesuffix("()") for span in re.findall(r"`([^`]+)`", sentence))
    return {span: weight for span in spans if re.search(r"\w\W+\w", span)}


def matches(sources: Iterable[Source], weights: Mapping[str, float]) -> dict[SourceLine, dict[str, float]]:
    """The terms on each line of code. A term is worth more the rarer it is in these files."""
    places: dict[str, list[SourceLine]] = defaultdict(list)
    total = 1
    for source in sources:
        lowered = source.text.lower()
        starts = list(accumulate((len(line) + 1 for line in lowered.split("\n")), initial=0))
        outline = source.outline
        total += len(starts)
        for term in weights:
            for number in dict.fromkeys(bisect_right(starts, at) for at in _occurrences(source.text, lowered, term)):
                line = source.lines[number - 1]
                if not outline or term in outline.without_comment(number, line).lower():
                    places[term].append((source, number))
    found: dict[SourceLine, dict[str, float]] = defaultdict(dict)
    for term, lines in places.items():
        for place in lines:
            found[place][term] = weights[term] * math.log(1 + total / len(lines))
    return found


def _occurrences(text: str, lowered: str, term: str) -> Iterator[int]:
    """Where a word, or a part of a compound, begins with the term."""
    at = -1
    while (at := lowered.find(term, at + 1)) >= 0:
        if not lowered[at - 1 : at].isalpha() or text[at : at + 1].isupper():
            yield at
