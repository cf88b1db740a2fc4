"""Running one query: a model writes the analysis, and code runs it and keeps the record."""

import re
import shlex
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from pytest_investigate.core.errors import Fault, ProbesUnavailable, Refused
from pytest_investigate.core.files import prompt, replace_files
from pytest_investigate.core.probe import Output
from pytest_investigate.core.text import cut, shorten
from pytest_investigate.engine.root import Root
from pytest_investigate.engine.tools import Toolbox, listing
from pytest_investigate.footprint.recorder import Recorder
from pytest_investigate.models.seats import Seat
from pytest_investigate.models.task import Task, Tool
from pytest_investigate.sources.investigations.experiments import ExperimentFiles, experiment
from pytest_investigate.sources.investigations.model import Investigation, Query
from pytest_investigate.sources.investigations.notebook import Notebook
from pytest_investigate.tree.display import Display, block
from pytest_investigate.tree.tree import Tree

_TURNS = 20
#: A script that fails this often has failed.
_ATTEMPTS = 3
_NO_RESULT = "printed no result on standard output"


class Analysis(BaseModel):
    """Give the script that answers the query. It is saved and run, and this ends the work."""

    script: Annotated[str, Field(pattern=r"\S", description="Python source.")]


@dataclass(frozen=True)
class _Run:
    script: str
    output: str
    status: Literal["success", "failed", "inconclusive"]
    summary: str


def _run_of(script: str, printed: Output) -> _Run:
    """A warning, or an error that was caught and logged, is no result."""
    if printed.exit_code or printed.denied or not printed.strip():
        return _Run(script, printed, "failed", _last_line(printed))
    if not printed.stdout.strip():
        return _Run(
            script, printed, "inconclusive", f"It {_NO_RESULT}, only this error or warning: {_last_line(printed)}"
        )
    return _Run(script, printed, "success", _last_line(printed.stdout))


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def experiment_name(investigation: Investigation, query: Query, taken: Collection[str]) -> str:
    """An id that is also a safe name for a folder, on a disk that ignores case too."""
    stem = query.id if query.id.startswith(investigation.id) else f"{investigation.id}-{query.id}"
    stem = re.sub(r"[^A-Za-z0-9_-]", "_", stem)[:80] + f"-c{investigation.cycle_id + 1}"
    used = {name.casefold() for name in taken}
    names = [stem, *(f"{stem}-{number}" for number in range(2, len(used) + 2))]
    return next(name for name in names if name.casefold() not in used)


def run_query(
    root: Root, seat: Seat, path: str, notebook: Notebook, investigation: Investigation, query: Query, name: str
) -> dict[str, Any]:
    """The experiment's record, once its script and output are saved. A Fault leaves the query undone."""
    script, output = (Path("experiments", name, file) for file in ("analysis.py", "output.txt"))
    recorder = Recorder(root.tree, root.prober)
    runs: list[_Run] = []

    def run(analysis: Analysis) -> _Run:
        source = analysis.script.rstrip() + "\n"
        try:
            # From the command line, so that nothing is written until there is a result to go with it.
            printed = recorder.prober.execute(f"python -c {shlex.quote(source)}", split=True)
            runs.append(_run_of(source, printed))
        except ProbesUnavailable:
            raise
        except Fault as fault:
            runs.append(_Run(source, f"{fault}\n", "failed", str(fault)))
        if runs[-1].status != "success" and len(runs) < _ATTEMPTS:
            what = "the script failed" if runs[-1].status == "failed" else f"the script {_NO_RESULT}; print it there"
            raise Refused(f"{what}:\n{cut(runs[-1].output, 3000) or 'it printed nothing'}")
        return runs[-1]

    def make_task() -> Task[_Run]:
        runs.clear()
        display = Display()
        opening = _opening(recorder.tree, path, notebook, investigation, query, display)
        system, tools = prompt(__package__, "prompts/analyst"), Toolbox(recorder, display).tools
        return Task(system, opening, tools, Tool("submit_analysis", Analysis, run), _TURNS)

    last, by = root.models.perform(seat, make_task)
    replace_files({notebook.folder / script: last.script, notebook.folder / output: last.output})
    return {
        "experiment_id": name,
        "task_id": investigation.id,
        "phase": "exploration",
        "question": query.text,
        "status": last.status,
        "summary": shorten(last.summary, 500),
        "code_path": script.as_posix(),
        "artifacts": [output.as_posix()],
        "investigation_id": investigation.id,
        "query_id": query.id,
        "command": "PYTHONPATH=. " + shlex.join(["python", (Path(path).parent / script).as_posix()]),
        "cycle_id": investigation.cycle_id + 1,
        "investigator": {key: value for key in ("provider", "model", "vendor", "route") if (value := getattr(by, key))},
    }


def _opening(
    tree: Tree, path: str, notebook: Notebook, investigation: Investigation, query: Query, display: Display
) -> str:
    claim = next(each for each in investigation.claims if each.id == query.claim_id)
    parts = [
        f"Phenomenon: {investigation.phenomenon}\nGoal: {investigation.adjudication_goal}",
        block("claim", claim.text, claim.role),
        block("files", listing(tree.files)),
    ]
    for earlier in investigation.query_bundle:
        if earlier.id in query.depends_on and (record := (notebook.log or {}).get(earlier.result_ref or "")):
            parts += [
                f"This query builds on query {earlier.id}:",
                *experiment(ExperimentFiles(tree, path), record, display, 6000),
            ]
    parts.append(block("query", f"{query.text}\nExpected effect: {query.expected_effect}", f"{query.id}, {query.role}"))
    return "\n\n".join(parts)
