"""The experiments of an investigation as evidence, and as a model is shown them."""

import glob
import json
import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from pytest_investigate.core.errors import Fault
from pytest_investigate.core.footprint import Logged
from pytest_investigate.core.settings import ProbeSettings, load_settings
from pytest_investigate.core.text import cut, digest, shorten
from pytest_investigate.sources.investigations import LOG
from pytest_investigate.sources.investigations.model import ClaimContext, Experiment
from pytest_investigate.syntax.source import Source
from pytest_investigate.tree.display import Display, block
from pytest_investigate.tree.imports import imported_files
from pytest_investigate.tree.tree import Tree

_FILES_OF_A_FOLDER = 200
_MODULES = 20
_LITERAL = re.compile(r"""(["'])([^"'\n]{2,200})\1""")
#: In characters. Whatever is left out is announced, and can be read with a tool.
_EXPERIMENTS_BUDGET = 24_000
_LISTED = 20


def logged(experiment: Experiment) -> Logged:
    fields = json.dumps(experiment.model_dump(exclude_none=True), sort_keys=True)
    return Logged(id=experiment.experiment_id, digest=digest(fields))


def _probe_settings(tree: Tree) -> ProbeSettings:
    return load_settings(tree.root, {}).probes


def _is_private(tree: Tree, path: str) -> bool:
    is_ignored = not tree.has(path) and tree.git.ignores(path)
    return is_ignored and not tree.once(_probe_settings).allows(tree.root, tree.root / path)


class ExperimentFiles:
    """``path`` is the investigation file's, from the root."""

    def __init__(self, tree: Tree, path: str) -> None:
        self._tree = tree
        self._path = path
        self._folder = posixpath.dirname(path)

    def of(self, experiment: Experiment) -> dict[str, Source | None]:
        """The files that an experiment names, the modules that its code imports, and the data that these name.

        None stands for a named file that is missing or private.
        """
        tree = self._tree
        found: dict[str, Source | None] = {}
        for written in experiment.files:
            missing = {posixpath.normpath(posixpath.join(self._folder, written)): None}
            found |= self._matching(written, pattern=False) or missing
        scripts = [source for source in list(found.values())[:1] if source and experiment.code_path]
        for script in scripts:
            scripts += [each for each in imported_files(tree, script) if each not in scripts][: _MODULES - len(scripts)]
        found |= {script.path: script for script in scripts}
        command = experiment.command or ""
        mentions = [word for word in (command.split() if isinstance(command, str) else command) if "." in word]
        mentions += [each[2] for script in scripts for each in _LITERAL.finditer(script.text)]
        own = (f"{self._path}/", *(f"{script.path}/" for script in scripts[:1]))
        for written in dict.fromkeys(mentions):
            pattern = re.sub(r"\{[^}]*\}|%[sd]", "*", written.rpartition("=")[2])
            folders = (posixpath.normpath(posixpath.join(base, pattern)) + "/" for base in (self._folder, ""))
            # The folders of the log and of the script hold every other experiment too.
            if not re.search(r"\w\w", pattern) or any(path.startswith(each) for each in folders for path in own):
                continue
            found |= self._matching(written, pattern=False) or self._matching(pattern, pattern=True)
            # As in `Path(__file__).parent / "orders.csv"`.
            if len(namesakes := tree.by_name.get(posixpath.basename(written), [])) == 1 and "." in written:
                found |= self._matching(str(tree.root / namesakes[0]), pattern=False)
        return found

    def check_log(self) -> None:
        """Raises a Fault if the log's records may not be shown to a model."""
        if self._tree.once(_is_private, log := posixpath.join(self._folder, LOG)):
            raise Fault(f"git ignores {log}, so no model is shown it. List it under `probes.read` in investigate.yaml")

    def _matching(self, written: str, *, pattern: bool) -> dict[str, Source]:
        """From the log's folder or else the root. What git ignores counts only if ``probes.read`` lists it."""
        tree, spelled = self._tree, glob.escape if pattern else str
        for base in (tree.root / self._folder, tree.root):
            target = os.path.normpath(os.path.join(spelled(str(base)), written))
            if "\0" in written or not Path(target).is_relative_to(spelled(str(tree.root))):
                continue
            if pattern:
                paths = glob.glob(target, recursive=True) if re.search(r"[*?].*[./]\w|/[*?]", written) else []
            else:
                paths = glob.glob(f"{glob.escape(target)}/**", recursive=True) if os.path.isdir(target) else [target]
            found = {}
            for path in sorted(filter(os.path.isfile, paths))[:_FILES_OF_A_FOLDER]:
                name = Path(path).relative_to(tree.root).as_posix()
                if "__pycache__" not in name and not (name.endswith(LOG) and len(paths) > 1):
                    if tree.once(_probe_settings).allows(tree.root, Path(path)):
                        tree.admit(name)
                    found.update({name: source} if (source := tree.source(name)) else {})
            if found:
                return found
        return {}


def investigation(files: ExperimentFiles, context: ClaimContext, display: Display) -> Iterator[str]:
    """Statuses and confidences are left out: they are earlier verdicts."""
    whole, own = context.investigation, context.hypothesis
    yield f"Role: {own.role}\nPhenomenon: {whole.phenomenon}\nGoal: {whole.adjudication_goal}"
    others = [each for each in [*context.main[:_LISTED], *whole.claims[: 2 * _LISTED]] if each is not own]
    rivals = dict.fromkeys(f"{each.id} ({each.role}): {shorten(each.text, 500)}" for each in others)
    if rivals:
        more = len(whole.claims) - 1 - len(rivals)
        yield block("other_claims", "\n".join(rivals) + (f"\n[cut: {more} more]" if more > 0 else ""))
    for query in context.queries:
        about = f"{query.id}, {query.status}" + (f", result {query.result_ref}" if query.result_ref else "")
        yield block("query", f"{query.text}\nExpected effect: {query.expected_effect}", about)
    if log := context.log or {}:
        files.check_log()
    for name in context.bearing:
        yield from experiment(files, log[name], display, _EXPERIMENTS_BUDGET // len(context.bearing))
    rest = [it for it in log.values() if it.investigation_id == whole.id and it.experiment_id not in context.bearing]
    rows = [f"{it.experiment_id}: {shorten(it.question or '', 200)} {list(files.of(it))}" for it in rest[-_LISTED:]]
    if rows:
        yield block("other_experiments", "\n".join(rows), "of this investigation; read their files if they bear on it")


def experiment(files: ExperimentFiles, record: Experiment, display: Display, budget: int) -> Iterator[str]:
    files.check_log()
    fields = record.model_dump(exclude_none=True, exclude={"experiment_id", "code_path", "artifacts", "task_id"})
    rows = [f"{key}: {value if isinstance(value, str) else json.dumps(value)}" for key, value in fields.items()]
    yield block("experiment", display.evidence(cut("\n".join(rows), 3000)), record.experiment_id)
    named = files.of(record)
    for path, source in list(named.items())[:_LISTED]:
        if source is None:
            why = "is missing, or git ignores it and `probes.read` does not list it"
            yield f"{path}, which experiment {record.experiment_id} names, {why}."
        else:
            text = display.lines(source, range(1, min(len(source.lines), 200) + 1), max(budget // len(named), 300))
            more = "\n[cut: go on from line 201]" if len(source.lines) > 200 else ""
            yield block("source", text + more, f"{path}, {len(source.lines)} lines")
