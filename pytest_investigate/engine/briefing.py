"""The source that a model is shown first: what a claim cites, what its words or a passage's name, and leads."""

import math
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from pytest_investigate.core.claim import Claim, Level
from pytest_investigate.core.footprint import Lines
from pytest_investigate.core.paths import is_document, is_test
from pytest_investigate.core.text import identifiers
from pytest_investigate.documents.citations import Place, probes_of
from pytest_investigate.engine.tools import usages
from pytest_investigate.footprint.definitions import NameResolver
from pytest_investigate.footprint.recorder import Recorder
from pytest_investigate.syntax.outline import Unit
from pytest_investigate.syntax.source import Source
from pytest_investigate.tree.display import Display, block
from pytest_investigate.tree.imports import Definition
from pytest_investigate.tree.places import Excerpt
from pytest_investigate.tree.search import Searcher
from pytest_investigate.tree.tree import Tree, defined_words

# Budgets are in characters. Whatever is left out is announced, and can be read with a tool.
_CITED_BUDGET = 16_000
_DEFINITIONS_BUDGET = 1_600
#: Leads fill the message up to the first size, and have at least the second.
_USUAL_SIZE, _LEADS_BUDGET = 4_100, 1_600
#: Lines of code of a long function that are shown on each side of the cited ones.
_CONTEXT = 50
_LISTED = 8
_LEADS = (
    "Lines that share words with the claim. They are no complete search. Quote or read any that your verdict rests on."
)

Shown = defaultdict[Source, set[int]]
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
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])|\d{3,}")
_ENDING = re.compile(r"(?<=\w{4})(?:ing|ed|es|ly|e)$|(?<=\w{3})(?:ily|ies|y|s)$")
_FILLER = frozenset(
    re.findall(r"\w+", "the and for not that with when its are from any has only unless than does self")
)
#: A function of no more lines than this is shown whole.
_SHORT = 12
_LONGEST_LINE = 200
_MOST_FILES, _MOST_LINES = 10, 200
#: Claims on one file meet the same lines.
_unit_at = lru_cache(maxsize=10_000)(Source.unit_at)


@dataclass
class SourceContext:
    claim: Claim
    excerpts: Mapping[Place, Excerpt]
    recorder: Recorder

    def blocks(self, display: Display, printed: Iterable[str]) -> list[str]:
        """The cited code, what it and the claim's words name, and leads. ``printed`` is the cited probes' output."""
        claim, tree, shown = self.claim, self.recorder.tree, Shown(set)
        resolver = tree.once(NameResolver)
        words = " ".join([claim.text, *(f"`{probe.command}`" for probe in probes_of(claim))])
        named = list(named_definitions(tree, words))
        for source, unit in named:
            self.recorder.saw_unit(source, unit)
        places = [(each.source, each.lines or (1, len(each.source.lines))) for each in self.excerpts.values()]
        first_step = [each for place in places for each in resolver.first_step(*place)]
        cited = "\n".join([*(line for source, lines in places for line in source.slice(lines)[:_CONTEXT]), *printed])
        called = [each for each in first_step if each[1].is_statement or each[1].name.rpartition(".")[2] in cited]
        found = [*_cited(claim, self.excerpts, display, shown), *_imports(places, first_step, display, shown)]
        found += _definitions(dict.fromkeys([*called, *named]), display, shown)
        found += usages(claim, (source for source, _ in places), self.recorder, display)
        homes = [(source, home) for source, lines in places if (home := source.unit_at(lines[0]))]
        near = [*homes, *named, *first_step]
        near += [each for source, unit in near[:_LISTED] for each in resolver.first_step(source, unit.lines)]
        near += [
            (source, each)
            for source, unit in [*homes, *named]
            for each in (unit.parent.members if unit.parent and unit.is_member else unit.members)
        ]
        about = " ".join([words, *(unit.name for _, unit in homes)])
        files = [*(source for source, _ in places), *named_files(tree, words), *with_rare_words(tree, about)]
        ranked = leads([*files, *(source for source, _ in near)], about, cited[:1000], set(near))
        least = _LEADS_BUDGET * (2 if claim.level is Level.DOCUMENTED else 1)  # Its code is yet to be found.
        return found + self._leads(ranked, max(_USUAL_SIZE - sum(map(len, found)), least), display, shown)

    def _leads(
        self, ranked: Iterable[tuple[Source, list[int]]], budget: int, display: Display, shown: Shown
    ) -> list[str]:
        chosen = Shown(set)
        for source, numbers in ranked:
            new = set(numbers) - shown[source] - chosen[source]
            if (cost := _size(source, new)) <= budget:
                budget -= cost
                chosen[source] |= new
                self.recorder.shown_unasked(source, new)
        parts = [
            f"{each.path}\n{display.lines(each, lines, _CITED_BUDGET, announces=False)}"
            for each, lines in chosen.items()
            if lines
        ]
        return [block("leads", "\n".join([_LEADS, *parts]))] if parts else []


def _imports(
    places: Iterable[tuple[Source, Lines]], definitions: Iterable[Definition], display: Display, shown: Shown
) -> Iterator[str]:
    """Those of the cited names that lead to nothing in the repository."""
    defined = {part for source, unit in definitions for part in re.findall(r"\w+", f"{source.path} {unit.name}")}
    for source, lines in places:
        imports = source.plain_outline.imports if source.plain_outline else {}
        names = set(re.findall(r"[\w$]+", "\n".join(source.slice(lines)))) - defined
        if numbers := {unit.lines[0] for name in names for _, unit in imports.get(name, ())} - shown[source]:
            shown[source] |= numbers
            text = display.lines(source, numbers, _DEFINITIONS_BUDGET, announces=False)
            yield block("imports", text, f"in {source.path}; a dependency is not shown, and may not be installed")


def _numbers(unit: Unit, *, declaration: bool, documented: bool = False) -> set[int]:
    start, end = unit.documented_lines if documented else unit.lines
    if not (declaration and unit.members):
        return set(range(start, end + 1))
    header = set(range(start, max(unit.members[0].lines[0], start + 1)))
    return header.union(*(_numbers(member, declaration=False) for member in unit.declaration))


def _surroundings(excerpt: Excerpt, *, documented: bool) -> set[int]:
    """The cited lines, and no more around them than the footprint covers."""
    source, lines = excerpt.source, excerpt.lines or (1, len(excerpt.source.lines))
    cited = set(range(lines[0], lines[1] + 1))
    if not source.plain_outline:
        return cited.union(source.in_context(filled) if (filled := source.filled(lines)) else ())
    for unit, extent in source.units_at(lines):
        numbers = sorted(_numbers(unit, declaration=extent == "declaration", documented=documented))
        numbers = numbers if documented and len(numbers) < _CONTEXT else _without_long_comments(source, numbers)
        before, after = [n for n in numbers if n < lines[0]], [n for n in numbers if n > lines[1]]
        cited.update(before[:3], before[-_CONTEXT:], after[:_CONTEXT])
        if unit.parent and unit.parent.is_class:
            cited.add(unit.parent.lines[0])
    return cited


def _without_long_comments(source: Source, numbers: list[int]) -> list[int]:
    """They would crowd out the code, and they prove nothing."""
    code = source.code_lines(numbers)
    return code if len(numbers) - len(code) > 8 else numbers


def _cited(claim: Claim, excerpts: Mapping[Place, Excerpt], display: Display, shown: Shown) -> Iterator[str]:
    marked: dict[Source, list[range]] = defaultdict(list)
    for place, excerpt in excerpts.items():
        shown[excerpt.source] |= _surroundings(excerpt, documented=claim.level is Level.DOCUMENTED)
        marked[excerpt.source] += [range(excerpt.lines[0], excerpt.lines[1] + 1)] if excerpt.lines else []
        if (
            place.lines
            and excerpt.lines
            and (place.lines != excerpt.lines or not excerpt.source.path.endswith(place.path.lstrip("./")))
        ):
            yield f"The code that is cited as {place} is at {excerpt} today."
    for source, numbers in shown.items():
        budget = max(_CITED_BUDGET // len(shown), 500)
        about = f"{source.path}, {len(source.lines)} lines" + ("; cited lines are marked >" if marked[source] else "")
        if marked[source] and sum(len(source.lines[number - 1]) + 6 for number in numbers) > budget:
            numbers.intersection_update(number for each in marked[source] for number in each)
        yield block("source", display.lines(source, numbers, budget, marked[source]), about)


def _definitions(definitions: Iterable[Definition], display: Display, shown: Shown) -> Iterator[str]:
    budget, omitted = _DEFINITIONS_BUDGET, []
    for source, unit in definitions:
        assert source.outline
        units = [each for each in source.outline.namesakes(unit) if not each.is_stub]
        if not (code := {number for each in units for number in outline_of(source, each)} - shown[source]):
            continue
        if budget <= 0 or (not unit.members and len(source.code_lines(range(*unit.lines))) > _CONTEXT):
            omitted.append(f"{unit.name} ({Excerpt(source, unit.lines)})")
            continue
        text = display.lines(source, code, 2 * _DEFINITIONS_BUDGET)
        budget -= len(text)
        shown[source] |= code
        yield block("definition", text, f"{unit.name} in {source.path}")
    if omitted:
        yield (
            "Also named, and not shown whole: " + ", ".join(omitted[:_LISTED]) + (", ..." if omitted[_LISTED:] else "")
        )


def named_code(tree: Tree, text: str, known: Iterable[Excerpt], display: Display) -> Iterator[str]:
    """``known`` is code that earlier verdicts on these words rested on."""
    shown = Shown(set)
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


def leads(
    files: Iterable[Source], claim: str, cited: str, near: Collection[Definition]
) -> Iterator[tuple[Source, list[int]]]:
    """Lines that share rare words with the claim or the ``cited`` code, the best first, each with a little context.

    Those of the definitions that are ``near`` count double.
    """
    sources = [each for each in dict.fromkeys(files) if not (each.opaque or each.is_minified or is_document(each.path))]
    weights = dict.fromkeys(_terms(cited), 0.4) | dict.fromkeys(_terms(claim), 1.0)
    found = {
        (source, n): terms & weights.keys()
        for source in sources[:_MOST_FILES]
        for n, terms in _terms_by_line(source).items()
    }
    counts = Counter(term for terms in found.values() for term in terms)
    worth = {term: weights[term] * math.log(1 + len(found) / count) for term, count in counts.items()}
    homes = {(source, n): _unit_at(source, n) for (source, n), terms in found.items() if terms}
    in_unit: dict[Unit | None, set[str]] = defaultdict(set)
    for line, unit in homes.items():
        in_unit[unit] |= found[line]

    def score(line: tuple[Source, int]) -> float:
        unit = homes[line]
        around = (
            math.fsum(map(worth.__getitem__, in_unit[unit])) / (1 + (unit.lines[1] - unit.lines[0]) / 40) if unit else 0
        )
        return (1 + ((line[0], unit) in near)) * (math.fsum(map(worth.__getitem__, found[line])) + 0.4 * around)

    for source, number in sorted(homes, key=score, reverse=True)[:_MOST_LINES]:
        if not ((unit := homes[source, number]) and (unit.is_import or unit.is_stub)):
            yield source, _in_context(source, number, unit)


def with_rare_words(tree: Tree, text: str) -> Iterator[Source]:
    """The source files that have the most of the words that few files have."""
    votes: Counter[str] = Counter()
    for word in dict.fromkeys(re.findall(r"\w{4,}", text)):
        paths = [path for suffix in tree.main_suffixes for path in tree.containing(word, suffix) if not is_test(path)]
        votes.update(paths if len(paths) <= _MOST_FILES else ())
    return filter(None, (tree.source(path) for path, _ in votes.most_common(_MOST_FILES // 2)))


def _terms(text: str) -> set[str]:
    """Each compound, and each word in lower case and without its ending."""
    words = {*_WORD.findall(text), *re.findall(r"[A-Za-z]\w*(?:_|[a-z][A-Z])\w+", text)}
    return {_ENDING.sub("", word) for word in map(str.lower, words) if word not in _FILLER}


@lru_cache(maxsize=64)
def _terms_by_line(source: Source) -> dict[int, set[str]]:
    numbers = source.code_lines(range(1, len(source.lines) + 1))
    return {n: _terms(source.lines[n - 1]) for n in numbers if len(source.lines[n - 1]) <= _LONGEST_LINE}


@lru_cache(maxsize=10_000)
def _in_context(source: Source, number: int, unit: Unit | None) -> list[int]:
    """A short function whole. Of a longer one its first line, the line itself, and the beginning of what it opens."""
    if not unit or unit.members:
        return [number]
    lines = source.code_lines(range(unit.lines[0], unit.lines[1] + 1))
    if len(lines) <= _SHORT:
        return lines
    opens = source.lines[number - 1].rstrip().endswith((":", "{", "(", "["))
    return [lines[0], number, *[each for each in lines if each > number][: 2 if opens else 0]]
