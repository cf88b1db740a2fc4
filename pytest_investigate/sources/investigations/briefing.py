"""An investigation and its experiments, as a model is shown them."""

import json
from collections.abc import Iterator

from pytest_investigate.core.text import cut, shorten
from pytest_investigate.repository.display import Display, block
from pytest_investigate.sources.investigations.experiments import ExperimentFiles
from pytest_investigate.sources.investigations.model import Experiment, Inquiry

#: In characters. Whatever is left out is announced, and can be read with a tool.
_EXPERIMENTS_BUDGET = 24_000
_LISTED = 20


def investigation(files: ExperimentFiles, inquiry: Inquiry, display: Display) -> Iterator[str]:
    """Statuses and confidences are left out: they are earlier verdicts."""
    whole, own = inquiry.investigation, inquiry.hypothesis
    yield f"Role: {own.role}\nPhenomenon: {whole.phenomenon}\nGoal: {whole.adjudication_goal}"
    others = [each for each in [*inquiry.main[:_LISTED], *whole.claims[: 2 * _LISTED]] if each is not own]
    rivals = dict.fromkeys(f"{each.id} ({each.role}): {shorten(each.text, 500)}" for each in others)
    if rivals:
        more = len(whole.claims) - 1 - len(rivals)
        yield block("other_claims", "\n".join(rivals) + (f"\n[cut: {more} more]" if more > 0 else ""))
    for query in inquiry.queries:
        about = f"{query.id}, {query.status}" + (f", result {query.result_ref}" if query.result_ref else "")
        yield block("query", f"{query.text}\nExpected effect: {query.expected_effect}", about)
    log = inquiry.log or {}
    for name in inquiry.bearing:
        yield from experiment(files, log[name], display, _EXPERIMENTS_BUDGET // len(inquiry.bearing))
    rest = [
        each for each in log.values() if each.investigation_id == whole.id and each.experiment_id not in inquiry.bearing
    ]
    if rest:
        rows = [
            f"{each.experiment_id}: {shorten(each.question or '', 200)} {list(files.of(each))}"
            for each in rest[-_LISTED:]
        ]
        yield block("other_experiments", "\n".join(rows), "of this investigation; read their files if they bear on it")


def experiment(files: ExperimentFiles, record: Experiment, display: Display, budget: int) -> Iterator[str]:
    fields = record.model_dump(exclude_none=True, exclude={"experiment_id", "code_path", "artifacts", "task_id"})
    rows = [f"{key}: {value if isinstance(value, str) else json.dumps(value)}" for key, value in fields.items()]
    yield block("experiment", display.evidence(cut("\n".join(rows), 3000)), record.experiment_id)
    named = files.of(record)
    for path, source in list(named.items())[:_LISTED]:
        if source is None:
            yield f"{path}, which experiment {record.experiment_id} names, is missing."
        else:
            text = display.lines(source, range(1, min(len(source.lines), 200) + 1), max(budget // len(named), 300))
            more = "\n[cut: go on from line 201]" if len(source.lines) > 200 else ""
            yield block("source", text + more, f"{path}, {len(source.lines)} lines")
