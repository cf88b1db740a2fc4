"""The verifier's first message, which holds enough that most claims take one request."""

import json
from collections.abc import Iterator

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.investigation import Experiment, Inquiry
from pytest_investigate.core.text import cut, shorten
from pytest_investigate.probes.cited import ProbeRun
from pytest_investigate.repository.display import Display, block
from pytest_investigate.verify import experiments
from pytest_investigate.verify.evidence import Evidence
from pytest_investigate.verify.project import Dossier

# Budgets are in characters. Whatever is left out is announced, and can be read with a tool.
_EXPERIMENTS_BUDGET = 24_000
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
    parts += evidence.context.blocks(display) if evidence.context else ()
    parts += [_probe_run(run, display) for run in evidence.probe_runs]
    if not (evidence.excerpts or evidence.probe_runs or claim.inquiry):
        parts.append("The citation names no file. Find the evidence yourself.")
    return "\n\n".join(parts)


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
