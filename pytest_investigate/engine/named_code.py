"""The code that some passages name, which a model is shown with them."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from pytest_investigate.core.paths import is_document, is_test
from pytest_investigate.core.text import identifiers
from pytest_investigate.syntax.outline import Unit
from pytest_investigate.syntax.source import Source
from pytest_investigate.tree.display import Display, block
from pytest_investigate.tree.imports import Definition
from pytest_investigate.tree.places import Excerpt
from pytest_investigate.tree.search import Searcher
from pytest_investigate.tree.tree import Tree, defined_words

#: In characters, for the code and for each manifest.
_BUDGET, _MANIFEST_BUDGET = 10_000, 1_500
#: A definition or a file of no more lines than this is shown whole.
_SMALL = 45
#: A name with more definitions, or a literal with more uses, says nothing about which is meant.
_MOST_DEFINITIONS, _MOST_USES = 3, 5
_MOST_NAMES = 40
_MANIFESTS = ("pyproject.toml", "package.json", "go.mod", "Cargo.toml", "Makefile", "justfile", "setup.cfg", "pom.xml")
_LITERAL = re.compile(
    r"(?<![\w-])--([a-z][\w-]{2,})|\b([A-Z][A-Z\d]*(?:_[A-Z\d]+)+)\b|(?<=[`*])([a-z]+(?:[_-][a-z\d]+)+)[`*]"
)

_Lines = tuple[Source, list[int]]


def named_code(tree: Tree, text: str, known: Iterable[Excerpt], display: Display) -> Iterator[str]:
    """``known`` is code that earlier verdicts on these words rested on."""
    shown: dict[Source, set[int]] = defaultdict(set)
    budget = _BUDGET
    files = (
        (each, each.filled((1, _SMALL if len(each.lines) <= _SMALL else _SMALL // 3)))
        for each in named_files(tree, text)
    )
    definitions = ((source, outline_of(source, unit)) for source, unit in named_definitions(tree, text))
    candidates = (_of_excerpts(known), files, definitions, _literals(tree.once(Searcher), text))
    for source, numbers in (each for group in candidates for each in group):
        new = set(numbers) - shown[source]
        if (cost := _size(source, new)) <= budget:
            budget -= cost
            shown[source] |= new
    for source, numbers in _manifests(tree, text):
        shown[source].update(numbers)
    for source, lines in shown.items():
        if lines:
            yield block(
                "source", display.lines(source, lines, 2 * _BUDGET), f"{source.path}, {len(source.lines)} lines"
            )


def _size(source: Source, numbers: Iterable[int]) -> int:
    return sum(len(source.lines[number - 1]) + 5 for number in numbers)


def _of_excerpts(excerpts: Iterable[Excerpt]) -> Iterator[_Lines]:
    for each in excerpts:
        yield each.source, each.source.filled(each.lines or (1, len(each.source.lines)))


def named_files(tree: Tree, text: str) -> Iterator[Source]:
    for word in dict.fromkeys(re.findall(r"[\w./-]*\w[./]\w+", text)):
        namesakes = tree.by_name.get(posixpath.basename(word), [])
        paths = [path for path in namesakes if f"/{path}".endswith(f"/{word.removeprefix('./')}")]
        if len(paths) == 1 and not is_document(paths[0]) and (source := tree.source(paths[0])):
            yield source


def named_definitions(tree: Tree, text: str) -> Iterator[Definition]:
    """The most mentioned first. A member counts only if the text names its class, or it is the only one."""
    words = Counter(re.findall(r"\w+", text))
    folded = {word.lower() for word in words}
    for name in sorted(identifiers(text), key=lambda name: -words[name])[:_MOST_NAMES]:
        paths = [path for suffix in tree.main_suffixes for path in tree.containing(name, suffix, defined_words)]
        sources = [source for path in paths if not is_test(path) and (source := tree.source(path))]
        found = [
            (source, unit)
            for source in (sources if len(sources) <= 4 * _MOST_DEFINITIONS else ())
            if source.plain_outline
            for unit in source.plain_outline.definitions.get(name, ())
            if not unit.is_stub
        ]
        meant = [each for each in found if not each[1].owner or each[1].owner.lower() in folded]
        if len(meant := meant or (found if len(found) == 1 else [])) <= _MOST_DEFINITIONS:
            yield from meant


def outline_of(source: Source, unit: Unit) -> list[int]:
    """All of its code if that is short. Otherwise its beginning, and the first line of each member."""
    code = source.code_lines(range(unit.lines[0], unit.lines[1] + 1))
    header = [unit.parent.lines[0]] if unit.parent and unit.is_member else []
    if len(code) <= _SMALL:
        return [*header, *code]
    members = [line for member in unit.members for line in _naming_line(source, member)][:_SMALL]
    return [*header, *code[: _SMALL // 2], *members]


def _naming_line(source: Source, member: Unit) -> list[int]:
    """Of a public member, below any decorators."""
    names = [name for name in member.binds if not name.startswith("_")]
    numbers = range(member.lines[0], member.lines[1] + 1) if names else ()
    return list(islice((number for number in numbers if names[0] in source.lines[number - 1]), 1))


def _literals(searcher: Searcher, text: str) -> Iterator[_Lines]:
    """Flags, variables and keys are mostly strings, and no definition's name."""
    for literal in list(dict.fromkeys("".join(groups) for groups in _LITERAL.findall(text)))[:_MOST_NAMES]:
        found = searcher.search(rf"""["'-]{re.escape(literal)}["'=]""", "", True).lines
        uses = [(source, number) for source, numbers in found.items() if not is_test(source.path) for number in numbers]
        for source, number in uses if len(uses) <= _MOST_USES else ():
            yield source, source.filled((max(number - 1, 1), number + (_SMALL // 2 if len(uses) == 1 else 3)))


def _manifests(tree: Tree, text: str) -> Iterator[_Lines]:
    """A short one whole, and of a long one the lines that share most words with the text."""
    words = set(re.findall(r"[a-z]\w{2,}", text.lower()))
    for source in filter(None, map(tree.source, filter(tree.has, _MANIFESTS))):
        numbers = source.filled((1, len(source.lines)))
        if _size(source, numbers) > _MANIFEST_BUDGET:
            shared = {n: len(words.intersection(re.findall(r"\w+", source.lines[n - 1].lower()))) for n in numbers}
            ranked, numbers = sorted((n for n in numbers if shared[n]), key=lambda n: -shared[n]), []
            for number in ranked:
                more = [each for each in (*source.headings(number), number) if each not in numbers]
                if _size(source, [*numbers, *more]) > _MANIFEST_BUDGET:
                    break
                numbers += more
        yield source, numbers
