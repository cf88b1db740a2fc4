"""The source that a verdict on a claim rests on from the start, and that its verifier is shown first."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.place import Place
from pytest_investigate.core.verdict import Level
from pytest_investigate.footprint.recorder import Recorder
from pytest_investigate.repository.definitions.exports import Definition
from pytest_investigate.repository.definitions.named import named_definitions
from pytest_investigate.repository.display import Display, block
from pytest_investigate.repository.places import Excerpt
from pytest_investigate.repository.source import Source
from pytest_investigate.repository.syntax.outline import Unit

# Budgets are in characters. Whatever is left out is announced, and can be read with a tool.
_CITED_BUDGET = 16_000
_DEFINITIONS_BUDGET = 4_000
#: Lines of a long function that are shown on each side of the cited ones.
_CONTEXT = 40
_LISTED = 20


class SourceContext:
    """The cited code and the definitions that it names. Making one adds them to the footprint."""

    def __init__(self, claim: Claim, excerpts: Mapping[Place, Excerpt], recorder: Recorder) -> None:
        self._claim = claim
        self._excerpts = excerpts
        self._definitions: dict[Definition, None] = {}
        for excerpt in excerpts.values():
            recorder.saw(excerpt)
            lines = excerpt.lines or (1, len(excerpt.source.lines))
            self._definitions.update(dict.fromkeys(named_definitions(recorder.trail, excerpt.source, lines)))
        for source, unit in self._definitions:
            recorder.saw_unit(source, unit, "declaration")

    def blocks(self, display: Display) -> Iterator[str]:
        shown: dict[Source, set[int]] = defaultdict(set)
        yield from _cited(self._claim, self._excerpts, display, shown)
        yield from _definitions(self._definitions, display, shown)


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
    if source.is_minified or not source.outline:
        return cited.union(source.in_context(filled) if (filled := source.filled(lines)) else ())
    for unit, extent in source.outline.units_at(lines):
        numbers = _numbers(unit, declaration=extent == "declaration", documented=documented)
        cited |= {n for n in numbers if lines[0] - _CONTEXT <= n <= lines[1] + _CONTEXT or 0 <= n - unit.lines[0] < 3}
        if unit.parent and unit.parent.is_class:
            cited.add(unit.parent.lines[0])
    return cited


def _cited(
    claim: Claim, excerpts: Mapping[Place, Excerpt], display: Display, shown: dict[Source, set[int]]
) -> Iterator[str]:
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


def _definitions(definitions: Iterable[Definition], display: Display, shown: dict[Source, set[int]]) -> Iterator[str]:
    budget, omitted = _DEFINITIONS_BUDGET, []
    for source, unit in definitions:
        assert source.outline
        numbers = set().union(*(_numbers(each, declaration=True) for each in source.outline.namesakes(unit)))
        if numbers <= shown[source]:
            continue
        # Long docstrings would crowd out the code, and they prove nothing.
        code = {n for n in numbers if source.outline.without_comment(n, source.lines[n - 1]).strip()}
        numbers = code if len(numbers) - len(code) > 8 else numbers
        if budget <= 0:
            omitted.append(f"{unit.name} ({Excerpt(source, unit.lines)})")
            continue
        text = display.lines(source, numbers, min(max(budget, 600), _DEFINITIONS_BUDGET // 2))
        budget -= len(text)
        yield block("definition", text, f"{unit.name} in {source.path}")
    if omitted:
        yield "Also named by the cited lines, and not shown: " + ", ".join(omitted[:_LISTED])
