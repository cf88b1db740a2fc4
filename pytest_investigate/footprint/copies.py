"""The other files that could be taken for the new home of something."""

import re
from collections.abc import Iterable, Iterator
from typing import TypedDict

from pytest_investigate.core.footprint import Moves
from pytest_investigate.repository.source import Source
from pytest_investigate.repository.syntax.hashing import names_in
from pytest_investigate.repository.tree import Repository, all_words, defined_words

#: What has more lookalikes than this is not followed to another file.
MOST_COPIES = 10


class Mobility(TypedDict):
    copies: tuple[str, ...]
    moves: Moves


FIXED = Mobility(copies=(), moves="never")


def _mobility(source: Source, lookalikes: Iterable[str], moves: Moves) -> Mobility:
    copies = tuple(sorted({*lookalikes} - {source.path}))
    return Mobility(copies=copies, moves=moves) if len(copies) <= MOST_COPIES else FIXED


def of_file(repository: Repository, source: Source, moves: Moves) -> Mobility:
    namesakes = repository.by_name.get(source.path.rpartition("/")[2], [])
    if len(namesakes) > MOST_COPIES + 1:
        return _mobility(source, namesakes, moves)
    twins = (each.path for each in same_kind(repository, source.path) if each.text == source.text)
    return _mobility(source, [*namesakes, *twins], moves)


def of_unit(repository: Repository, source: Source, name: str) -> Mobility:
    """Under a common name, only the files that also have the rest of its identifiers count."""
    if not name:
        return of_file(repository, source, "checked")
    assert source.outline
    others = [each for each in possible_holders(repository, source.path, name) if each is not source]
    if len(others) > MOST_COPIES:
        needed = names_in(source.outline, source.outline.by_name[name])
        others = [each for each in others if all(word in each.text for word in needed)]
    if len(others) <= 3 * MOST_COPIES and not _is_plain_python(source.path, name):
        others = [each for each in others if each.outline and name in each.outline.by_name]
    return _mobility(source, (each.path for each in others), "checked")


def possible_holders(repository: Repository, like: str, name: str, *, format_1: bool = False) -> list[Source]:
    """The files in the language of ``like`` that may have a unit of this name. None is parsed."""
    among = all_words if format_1 or "(" in name else defined_words
    words = re.findall(r"\w+" if among is all_words else r"[\w$]+$", name)
    found = sorted((repository.containing(word, like, among) for word in words), key=len)
    paths = sorted(set(found[0]).intersection(*found[1:])) if found else []
    sources = (source for path in paths if (source := repository.source(path)))
    if format_1 or not _is_plain_python(like, name):
        return [each for each in sources if all(word in each.text for word in re.findall(r"\w+", name))]
    first = name.partition(".")[0]
    at_the_top = set(repository.containing(first, like, _top_level_words))
    return [each for each in sources if each.path in at_the_top]


def _top_level_words(source: Source) -> set[str]:
    return set(re.findall(r"\n(?:(?:async +)?def +|class +)?(\w+)", "\n" + source.text))


def _is_plain_python(like: str, name: str) -> bool:
    """Whether the text alone shows a definition of the name well enough."""
    return like.endswith(".py") and "(" not in name


def same_kind(repository: Repository, like: str) -> Iterator[Source]:
    name = like.rpartition("/")[2]
    ending = "." + name.rpartition(".")[2] if "." in name else name
    for path in repository.listed:
        if path.endswith(ending) and (source := repository.source(path)):
            yield source
