"""``investigate cycle``: run an investigation's pending queries, then judge its claims.

The files are the only state. Each step is written as it happens, so a killed cycle resumes.
"""

import argparse
import os
import re
import shlex
from collections.abc import Collection
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from filelock import Timeout
from pydantic import BaseModel, Field

from pytest_investigate.commands import common
from pytest_investigate.commands.common import absolute, project_root, say, session_of, summarize
from pytest_investigate.core.errors import Fault, FormatError, InvestigateError, ProbesUnavailable, Refused, UsageError
from pytest_investigate.core.files import mutex, prompt, replace_files
from pytest_investigate.core.finding import Attribution, same_vendor_warning
from pytest_investigate.core.probe import Output
from pytest_investigate.core.result import RunError, RunReport
from pytest_investigate.core.text import cut, plural, shorten
from pytest_investigate.engine.finish import conclude, deliver, publish_all
from pytest_investigate.engine.pool import Pool
from pytest_investigate.engine.root import Root
from pytest_investigate.engine.session import Session
from pytest_investigate.engine.tools import Toolbox, listing
from pytest_investigate.footprint.recorder import Recorder
from pytest_investigate.models.seats import Seat
from pytest_investigate.models.task import Task, Tool
from pytest_investigate.sources.investigations import ALL, CURRENT, LOCK, LOG, NAMES
from pytest_investigate.sources.investigations.experiments import ExperimentFiles, experiment
from pytest_investigate.sources.investigations.model import Investigation, Query
from pytest_investigate.sources.investigations.notebook import Notebook, append_to_log, read_notebook
from pytest_investigate.sources.recognition import is_claim_file
from pytest_investigate.tree.display import Display, block
from pytest_investigate.tree.storage import list_files
from pytest_investigate.tree.tree import Tree

_UNFINISHED = ("pending", "running")
_TURNS = 20
#: A script that fails this often has failed.
_ATTEMPTS = 3
_NO_RESULT = "printed no result on standard output"


def run(given: argparse.Namespace) -> int:
    path = absolute(given.file) if given.file else _find_investigations()
    if path.name not in NAMES or not path.is_file():
        raise UsageError(f"--file: {given.file} is not an existing {' or '.join(NAMES)}")
    with session_of(common.writing_options(given, keep_cache=True)) as session:
        report = Cycle(session, path, given.id).run()
    say("")
    return summarize(report)


def _find_investigations() -> Path:
    for folder in (Path.cwd(), project_root()):
        paths = [folder / name for name in list_files(folder, os.environ) if Path(name).name in NAMES]
        found = {path.parent: path for path in paths if is_claim_file(path)}  # Sorted, so investigations.json wins.
        if folder in found or len(found) == 1:
            return found.get(folder) or next(iter(found.values()))
        if found:
            raise UsageError(f"choose one with --file: {', '.join(os.path.relpath(path) for path in found.values())}")
    raise UsageError(f"there is no {ALL} in this project; name one with --file")


class Cycle:
    def __init__(self, session: Session, path: Path, wanted: str | None) -> None:
        self._session, self._path = session, path
        self._root = session.root(path.parent)
        self._name = name = session.name_of(path)
        self._notebook = self._read()
        self._id = wanted or self._notebook.active or ""
        if self._id not in self._notebook.entries:
            what = f"no investigation has the id {wanted!r}" if wanted else "no investigation is active"
            raise UsageError(f"{what} in {name}; choose from: {', '.join(self._notebook.entries) or 'none'}")
        if self._investigation.status == "retired":
            raise UsageError(f"investigation {self._id} is retired; set its status to active to run it")
        self._report = session.report
        self._investigators: list[Attribution] = []
        #: Unlike the errors that are reported on the way, these do not keep the cycle open.
        self._failed_queries: list[RunError] = []

    @property
    def _investigation(self) -> Investigation:
        return self._notebook.entries[self._id][0].investigation

    def run(self) -> RunReport:
        investigator, verifier = common.choose_seats(self._root)
        self._check_start()
        try:
            with mutex(self._path.parent, f"cycle {self._id}").acquire(blocking=False):
                number = self._investigation.cycle_id + 1
                say(f"Cycle {number} of {self._id}: investigator {investigator}, verifier {verifier}")
                self._run_queries(investigator)
                self._judge(verifier)
                if self._report.errors or any(result.fault for result in self._report.results):
                    advice = f"the cycle is not complete; to resume, run: investigate cycle {self._id}"
                    self._report.advice.append(advice)
                else:
                    self._advance(number)
        except Timeout:
            raise UsageError(f"a cycle of {self._id} is already running") from None
        self._report.errors += self._failed_queries
        conclude(self._session)
        return deliver(self._session, publishes=False)

    def _read(self) -> Notebook:
        notebook = read_notebook(self._path)
        if notebook.problems:
            raise FormatError(*notebook.problems)
        return notebook

    def _check_start(self) -> None:
        if problems := self._session.open(self._path).file.problems:
            raise FormatError(*problems)
        if overruled := self._notebook.overruled():
            raise UsageError(overruled[0])
        if self._path.with_name(CURRENT).exists() and CURRENT not in self._notebook.documents:
            raise UsageError(f"{CURRENT} holds something else than an investigation, and would be replaced; move it")
        if self._notebook.log is not None or not any(q.status in _UNFINISHED for q in self._investigation.query_bundle):
            return
        for each in (entry.investigation for entries in self._notebook.entries.values() for entry in entries):
            named = [query.result_ref for query in each.query_bundle if query.result_ref]
            named += [name for claim in each.claims for name in (*claim.supporting_evidence, *claim.counter_evidence)]
            if named:  # Once there is a log, every id must be in it.
                raise UsageError(f"{each.id} names experiment {named[0]!r}, but there is no {LOG}; add it first")

    def _set(self, values: dict[tuple[str, ...], Any], record: dict[str, Any] | None = None) -> None:
        """The log comes first, so that a query is never done without its record."""
        with mutex(self._path.with_name(LOCK)):
            if record:
                append_to_log(self._path.parent, record)
            notebook = self._read()
            if self._id not in notebook.entries:
                raise InvestigateError(f"investigation {self._id} was removed from {self._name} during the cycle")
            texts = notebook.edited({self._id: values})
            replace_files({path: text for path, text in texts.items() if text != notebook.documents[path.name].text})
            self._notebook = self._read()

    def _move(
        self, query: Query, status: str, detail: str = "", record: dict[str, Any] | None = None, result: str = ""
    ) -> None:
        values: dict[tuple[str, ...], Any] = {("query_bundle", query.id, "status"): status}
        if result:
            values["query_bundle", query.id, "result_ref"] = result
        self._set(values, record)
        queries = self._investigation.query_bundle
        finished = sum(each.status not in _UNFINISHED for each in queries)
        say(f"[{finished}/{len(queries)}] {query.id} {status}" + (f": {shorten(detail, 200)}" if detail else ""))

    def _run_queries(self, seat: Seat) -> None:
        self._adopt_finished()
        root = self._root
        pool, jobs = Pool(root.settings.jobs), root.settings.jobs
        path = self._path.relative_to(root.path).as_posix()
        analyse = partial(_run_query, root, seat, path)
        running: dict[Future[dict[str, Any]], Query] = {}
        started: set[str] = set()
        names = {path.name for path in self._path.parent.glob("experiments/*")} | set(self._notebook.log or ())
        try:
            while True:
                while len(running) < jobs and (query := self._next_query(started)):
                    started.add(query.id)
                    names.add(name := _experiment_name(self._investigation, query, names))
                    self._move(query, "running", query.text)
                    running[pool.submit(partial(analyse, self._notebook, self._investigation, query, name))] = query
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    self._finish(running.pop(future), future)
        finally:
            pool.close()

    def _adopt_finished(self) -> None:
        """A kill may have come between logging an experiment and marking its query."""
        this_cycle = (self._id, self._investigation.cycle_id + 1)
        log = (self._notebook.log or {}).values()
        logged = {it.query_id: it for it in log if (it.investigation_id, getattr(it, "cycle_id", None)) == this_cycle}
        for query in self._investigation.query_bundle:
            found = logged.get(query.id)
            if query.status == "running" and found and found.experiment_id != query.result_ref:
                self._move(query, "done" if found.status == "success" else "failed", result=found.experiment_id)

    def _next_query(self, started: set[str]) -> Query | None:
        while True:
            status = {query.id: query.status for query in self._investigation.query_bundle}
            waiting = [q for q in self._investigation.query_bundle if q.status in _UNFINISHED and q.id not in started]
            blocked = ((q, name) for q in waiting for name in q.depends_on if status[name] in ("failed", "skipped"))
            if not (first := next(blocked, None)):
                return next((q for q in waiting if all(status[name] == "done" for name in q.depends_on)), None)
            self._move(first[0], "skipped", f"it depends on {first[1]}, which is {status[first[1]]}")

    def _finish(self, query: Query, future: Future[dict[str, Any]]) -> None:
        try:
            record = future.result()
        except Fault as fault:  # Not the query's failure, so the next cycle tries it again.
            self._report.errors.append(RunError(f"query {query.id} was not run: {fault}"))
            self._move(query, "pending", str(fault))
            return
        self._investigators.append(Attribution(**record["investigator"]))
        copies = self._read().entries.get(self._id)
        now = copies[0].investigation.query_bundle if copies else []
        if (query.id, query.text) not in [(each.id, each.text) for each in now]:
            self._report.errors.append(RunError(f"query {query.id} was edited while it ran"))
            self._set({("query_bundle", query.id, "status"): "pending"}, record | {"query_id": None})
            return
        status = "done" if record["status"] == "success" else "failed"
        self._move(query, status, record["summary"], record, record["experiment_id"])
        if status == "failed":
            self._failed_queries.append(RunError(f"Query {query.id} failed; see {record['artifacts'][0]}."))

    def _judge(self, seat: Seat) -> None:
        self._root.look_again()
        self._session.open(self._path).seat = seat
        items = [item for item in self._session.items(self._path) if item.name.startswith(f"{self._id}::")]
        say(f"Judging {plural(len(items), 'claim')}")
        for done in self._session.run(items):
            [result] = done.results
            say(f"      {common.verdict_line(result)}")
            if result.by and (warning := same_vendor_warning(self._investigators, result.by)):
                self._report.warnings.append(warning)
        publish_all(self._session)

    def _advance(self, number: int) -> None:
        with mutex(self._path.with_name(LOCK)):
            replace_files(texts := self._read().made_current(self._id))
        self._set({("cycle_id",): number})
        self._report.written = list(dict.fromkeys([*self._report.written, *map(self._session.name_of, texts)]))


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
        summary = f"It {_NO_RESULT}, only this error or warning: {_last_line(printed)}"
        return _Run(script, printed, "inconclusive", summary)
    return _Run(script, printed, "success", _last_line(printed.stdout))


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def _experiment_name(investigation: Investigation, query: Query, taken: Collection[str]) -> str:
    """An id that is also a safe name for a folder, on a disk that ignores case too."""
    stem = query.id if query.id.startswith(investigation.id) else f"{investigation.id}-{query.id}"
    stem = re.sub(r"[^A-Za-z0-9_-]", "_", stem)[:80] + f"-c{investigation.cycle_id + 1}"
    used = {name.casefold() for name in taken}
    names = [stem, *(f"{stem}-{number}" for number in range(2, len(used) + 2))]
    return next(name for name in names if name.casefold() not in used)


def _run_query(
    root: Root, seat: Seat, path: str, notebook: Notebook, investigation: Investigation, query: Query, name: str
) -> dict[str, Any]:
    """A model writes the analysis. Returns its record, once it has run and is saved. A Fault leaves it undone."""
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
            parts.append(f"This query builds on query {earlier.id}:")
            parts += experiment(ExperimentFiles(tree, path), record, display, 6000)
    parts.append(block("query", f"{query.text}\nExpected effect: {query.expected_effect}", f"{query.id}, {query.role}"))
    return "\n\n".join(parts)
