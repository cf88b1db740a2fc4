"""Reading the places and probes out of a ``Citation`` cell."""

import re
from dataclasses import dataclass
from functools import lru_cache

from pytest_investigate.core.links import find_links, target_of
from pytest_investigate.core.markup import CodeSpan, code_spans
from pytest_investigate.core.place import Place
from pytest_investigate.core.place_syntax import find_places
from pytest_investigate.core.probe import Probe, says_something
from pytest_investigate.core.verdict import Level

_ARROW = re.compile(r"\s*(?:→|⟶|⇒|-+(?:>|&gt;)|=(?:>|&gt;)|prints\b|returns\b):?\s*[*_]*", re.IGNORECASE)
_BREAK = re.compile(r"\s*<br\s*/?>\s*")
#: "`total()` returns `3`" and "`GET /health` returns `200`" describe code; no shell could run them.
_NOT_A_COMMAND = re.compile(
    r"[\w.:]+\(.*\)|\w+(?:\.\w+)+|(?:GET|POST|PUT|PATCH|DELETE|HEAD) /.*|\S+\.\w+[:#]L?\d[\d,L–-]*"
)
_NODE_ID = r"(?<![\w./-])[\w./-]+\.py(?:::\w+)+(?:\[[^\]]*\])?"
_PYTEST = re.compile(rf"(?:(?:python3? -m )?pytest (?:-[qvx]+ )*)?({_NODE_ID}|\S+\.py)(?: -[qvx]+)*")
_NAMES_A_TEST = re.compile(r"(?i).*::test|(?:.*/)?(?:test_[^/]*|[^/]*_test)\.py::")


@dataclass(frozen=True, slots=True)
class Citation:
    places: tuple[Place, ...] = ()
    probes: tuple[Probe, ...] = ()


@lru_cache(maxsize=4096)
def parse_citation(cell: str, level: Level) -> Citation:
    statements = _statements(cell)
    prose = cell
    for start, end, _ in statements:
        prose = prose[:start] + ";" * (end - start) + prose[end:]
    places = tuple(find_places(prose))
    if level is not Level.RUNTIME_TESTED:
        return Citation(places)
    probes = [probe for _, _, probe in statements]
    probes += [Probe(node, is_test=True) for node in re.findall(_NODE_ID, prose) if _NAMES_A_TEST.match(node)]
    return Citation(places, tuple(dict.fromkeys(probes)))


def self_check(text: str, level: Level) -> Probe | None:
    """The probe that a claim consists of, if it says nothing else."""
    if level is not Level.RUNTIME_TESTED:
        return None
    match _statements(text):
        case [(start, end, probe)] if not text[:start].strip() and not text[end:].strip(" .*_"):
            return probe if probe.expected is not None or probe.fixture else None
    return None


def _statements(cell: str) -> list[tuple[int, int, Probe]]:
    """Each "`command` → output" with its extent in the cell."""
    spans = {span.start: span for span in code_spans(cell)}
    links = {link.start: link for link in find_links(cell)} if spans else {}
    found: list[tuple[int, int, Probe]] = []
    for span in spans.values():
        arrow = _ARROW.match(cell, span.end)
        if not arrow or (found and span.start < found[-1][1]) or _NOT_A_COMMAND.fullmatch(span.text):
            continue
        command = span.text.removeprefix("$ ")
        end, expected = _output(cell, arrow.end(), spans)
        fixture = None
        if expected is None and (link := links.get(arrow.end())) and link.target:
            end, fixture = link.end, target_of(cell, link.target)
        tests = _PYTEST.fullmatch(command)
        if tests and not fixture and re.fullmatch(r"(?i)(\d+ )?passed( in \S+)?", expected or "passed"):
            if "::" in command:
                continue  # Left in the prose, where it is read as a node id.
            if tests[1] != command:
                found.append((span.start, end, Probe(tests[1], is_test=True)))
                continue
        found.append((span.start, end, Probe(command, expected, fixture)))
    return found


def _output(cell: str, position: int, spans: dict[int, CodeSpan]) -> tuple[int, str | None]:
    """The code span at ``position``, with any that continue it after a line break."""
    lines: list[str] = []
    end = position
    while span := spans.get(position):
        if lines and (_ARROW.match(cell, span.end) or any(p.certain for p in find_places(span.text) if p.lines)):
            break
        lines.append(span.text)
        end = span.end
        if not (gap := _BREAK.match(cell, end)):
            break
        position = gap.end()
    expected = "\n".join(lines)
    return end, expected if says_something(expected) else None
