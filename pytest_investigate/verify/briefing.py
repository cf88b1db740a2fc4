"""The verifier's first message, which holds enough that most claims take one request."""

import json
from collections import defaultdict
from collections.abc import Iterator

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.investigation import Experiment, Inquiry
from pytest_investigate.core.text import cut, shorten
from pytest_investigate.core.verdict import Level
from pytest_investigate.repository.display import Display, block
from pytest_investigate.repository.places import Excerpt
from pytest_investigate.repository.source import Source
from pytest_investigate.repository.syntax.outline import Unit
from pytest_investigate.verify import experiments
from pytest_investigate.verify.evidence import Evidence, ProbeRun
from pytest_investigate.verify.project import Dossier

# Budgets are in characters. Whatever is left out is announced, and can be read with a tool.
_CITED_BUDGET = 16_000
_DEFINITIONS_BUDGET = 4_000
_EXPERIMENTS_BUDGET = 24_000
#: Lines of a long function that are shown on each side of the cited ones.
_CONTEXT = 40
_LISTED = 20


def brief(dossier: Dossier, claim: Claim, evidence: Evidence, display: Display) -> str:
    parts = [block("claim", claim.text)]
    if claim.inquiry:
        parts += investigation(dossier, claim.inquiry, display)
    else:
        parts.append(f"Level, as its author gives it: {claim.level}\nCitation: {claim.citation}")
    if claim.access:
        parts.append(block("guidance", claim.access, "from the author, on how to reach the evidence"))
    parts += [
        f"The code that stood at {place} was changed or removed. What is there now may be unrelated to the claim."
        for place in evidence.lost
    ]
    shown: dict[Source, set[int]] = defaultdict(set)
    parts += _cited(claim, evidence, display, shown)
    parts += _definitions(evidence, display, shown)
    parts += [_probe_run(run, display) for run in evidence.probe_runs]
    if not (evidence.excerpts or evidence.probe_runs or claim.inquiry):
        parts.append("The citation names no file. Find the evidence yourself.")
    return "\n\n".join(parts)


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
    if not source.outline:
        return cited.union(source.in_context(filled) if (filled := source.filled(lines)) else ())
    for unit, extent in source.outline.units_at(lines):
        numbers = _numbers(unit, declaration=extent == "declaration", documented=documented)
        cited |= {n for n in numbers if lines[0] - _CONTEXT <= n <= lines[1] + _CONTEXT or 0 <= n - unit.lines[0] < 3}
        if unit.parent and unit.parent.is_class:
            cited.add(unit.parent.lines[0])
    return cited


def _cited(claim: Claim, evidence: Evidence, display: Display, shown: dict[Source, set[int]]) -> Iterator[str]:
    marked: dict[Source, list[range]] = defaultdict(list)
    for place, excerpt in evidence.excerpts.items():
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


def _definitions(evidence: Evidence, display: Display, shown: dict[Source, set[int]]) -> Iterator[str]:
    budget, omitted = _DEFINITIONS_BUDGET, []
    for source, unit in evidence.definitions:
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


def _probe_run(run: ProbeRun, display: Display) -> str:
    finding = {True: "It reproduces", False: "It does NOT reproduce", None: "Compare it yourself with"}
    expected = f" the recorded output: {shorten(run.expected, 500)}" if run.expected else " what the citation records."
    output = block("output", display.output(run.probe.command, run.output))
    return f"The cited probe, run just now: {run.probe.command}\n{output}\n{finding[run.reproduced]}{expected}"


def investigation(dossier: Dossier, inquiry: Inquiry, display: Display) -> Iterator[str]:
    """Statuses and confidences are left out: they are earlier verdicts."""
    whole, own = inquiry.investigation, inquiry.hypothesis
    yield f"Role: {own.role}\nPhenomenon: {whole.phenomenon}\nGoal: {whole.adjudication_goal}"
    others = [each for each in [*inquiry.main[:_LISTED], *whole.claims[: 2 * _LISTED]] if each is not own]
    rivals = dict.fromkeys(f"{each.id} ({each.role}): {shorten(each.text, 500)}" for each in others)
    if rivals:
        more = len(whole.claims) - 1 - len(rivals)
        yield block("other_claims", "\n".join([*rivals, *[f"[cut: {more} more]"] * (more > 0)]))
    for query in inquiry.queries:
        about = f"{query.id}, {query.status}" + (f", result {query.result_ref}" if query.result_ref else "")
        yield block("query", f"{query.text}\nExpected effect: {query.expected_effect}", about)
    log = inquiry.log or {}
    for name in inquiry.bearing:
        yield from experiment(dossier, log[name], display, _EXPERIMENTS_BUDGET // len(inquiry.bearing))
    rest = [
        each for each in log.values() if each.investigation_id == whole.id and each.experiment_id not in inquiry.bearing
    ]
    if rest:
        rows = [
            f"{each.experiment_id}: {shorten(each.question or '', 200)} {list(experiments.files_of(dossier, each))}"
            for each in rest[-_LISTED:]
        ]
        yield block("other_experiments", "\n".join(rows), "of this investigation; read their files if they bear on it")


def experiment(dossier: Dossier, record: Experiment, display: Display, budget: int) -> Iterator[str]:
    fields = record.model_dump(exclude_none=True, exclude={"experiment_id", "code_path", "artifacts", "task_id"})
    rows = [f"{key}: {value if isinstance(value, str) else json.dumps(value)}" for key, value in fields.items()]
    yield block("experiment", display.evidence(cut("\n".join(rows), 3000)), record.experiment_id)
    files = experiments.files_of(dossier, record)
    for path, source in list(files.items())[:_LISTED]:
        if source is None:
            yield f"{path}, which experiment {record.experiment_id} names, is missing."
        else:
            text = display.lines(source, range(1, min(len(source.lines), 200) + 1), max(budget // len(files), 300))
            more = "\n[cut: go on from line 201]" if len(source.lines) > 200 else ""
            yield block("source", text + more, f"{path}, {len(source.lines)} lines")
