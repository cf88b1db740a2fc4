"""Running probes, and cleaning what they print."""

import re
import shlex
import threading
from collections.abc import Callable, Collection, Hashable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar, cast

from pytest_investigate.core.errors import Fault
from pytest_investigate.core.paths import CACHE_FOLDER
from pytest_investigate.core.probe import FIXTURE_SUFFIX, Output, without_colour
from pytest_investigate.core.settings import ProbeSettings
from pytest_investigate.core.text import redact, shorten, squeeze
from pytest_investigate.probes.copies import Copies
from pytest_investigate.probes.failures import (
    CANNOT_RUN,
    SHELL_NAME,
    Cause,
    denial,
    failed_stages,
    find_cause,
    find_crash,
    is_harmless,
    reads_status,
    was_denied_a_cache,
    watch,
)
from pytest_investigate.probes.interpreter import Interpreter, OwnCode, project_interpreter
from pytest_investigate.probes.sandbox.job import Ended, Job
from pytest_investigate.probes.sandbox.policy import INCIDENTAL
from pytest_investigate.probes.sandbox.runner import Sandbox
from pytest_investigate.tree.tree import Tree

Value = TypeVar("Value")
_REFUSAL = re.compile(r"(?:[ef]?grep|rg|find|error|warning): .*: (?:Permission denied|Operation not permitted)")
#: What grep, git grep and ``cat -n`` put before a line.
_PREFIX = re.compile(r"^(?:[^\s|\"]*[:-]|\s*\d+\t)")
_OLD_VERDICT = re.compile(
    r"(?=.*\|\W*(?:documented|source-verified|runtime-tested)).*\|\W*(?:CONFIRMED|REFUTED|UNVERIFIABLE|NOT CHECKED)"
    r'|.*"verdict": "(?:CONFIRMED|REFUTED|UNVERIFIABLE)|.*Tally: confirmed=\d+;'
)
#: A table's row or a lock's note. Other lines of our files could just as well be lines of the source.
_ROW_OR_NOTE = re.compile(r'(?:\|.*){4}|"note": ')
_CANNOT_START = re.compile(
    rf"(?im)^{SHELL_NAME}: .*?(?:not found|syntax error.*|unexpected EOF.*|\d+ (?:Killed|Segmentation fault).*)$"
)
_SHELLS_PLACE = re.compile(rf"(?m)^(?:{SHELL_NAME}|environment): (?:line \d+: )?")
_SIGNALLED = (*range(129, 141), *range(142, 160))  # 141 is a closed pipe, as after `| head`.
#: A command that is killed in the middle of a pipeline would otherwise leave no trace.
_PIPELINE_FAULTS = (
    "\n\n_last=$? _all=${PIPESTATUS[*]}\n"
    "for _each in $_all; do case $_each in 13[0-9] | 143) exit $_each;; esac; done; exit $_last"
)


class OutputFilter:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        filtered = tree.filtered()
        fixtures = [path for path in tree.listed if path.endswith(FIXTURE_SUFFIX)]
        self.files = [*filtered, *fixtures]
        self._lines = {line.strip() for lines in filtered.values() for line in lines if _ROW_OR_NOTE.search(line)}
        self._names = {path.rpartition("/")[2] for path in filtered if not tree.source(path)}
        self._names |= {CACHE_FOLDER, *(path.rpartition("/")[2] for path in fixtures)}

    def hidden_from(self, cited_command: str) -> list[str]:
        """An author may mean the prose around a table: by naming its file, or by searching for its words."""
        searches = re.findall(r"""(?:grep|rg)\s+(?:-\S+\s+)*("[^"]*"|'[^']*'|\S+)""", cited_command)
        terms = [re.findall(r"\w+", each.casefold()) for search in searches for each in search.split("|")]

        def is_meant(path: str) -> bool:
            if not (source := self._tree.source(path)):
                return False
            lines = source.text.casefold().split("\n")
            found = any(words and all(word in line for word in words) for words in terms for line in lines)
            return path.rpartition("/")[2] in cited_command or (found and not path.endswith(FIXTURE_SUFFIX))

        return [path for path in self.files if not is_meant(path)]

    def clean(self, output: str, denied: Collection[str]) -> str:
        """Without verdicts, and without a search's complaints about the files that it had to pass over."""
        names = [path.rpartition("/")[2] for path in denied]
        return "\n".join(line for line in output.split("\n") if not self._is_removed(without_colour(line), names))

    def refusals(self, output: str) -> str:
        """The complaints about hidden files that :meth:`clean` takes out, other than those of a search."""
        lines = re.findall(r"(?m)^(?:PermissionError|Error: EACCES|[\w.-]+): .*[Pp]ermission denied.*", output)
        return "\n".join(line for line in lines if not _REFUSAL.match(line) and self._is_removed(line))

    def _is_removed(self, line: str, denied: Collection[str] = ()) -> bool:
        if _REFUSAL.match(line):
            names = (*denied, *self.files, *self._names, ".env")
            return bool(INCIDENTAL.search(line)) or any(name in line for name in names)
        bodies = {line.strip(), line[1:].strip(), _PREFIX.sub("", line).strip()}
        named = not self._names.isdisjoint(re.split(r"[\s:/]+", line))
        return named or not self._lines.isdisjoint(bodies) or bool(_OLD_VERDICT.match(line[:2000]))


class _Shared:
    """What the probers of a root and of its copies have in common. Most runs have no probe, and make none of it."""

    def __init__(self, tree: Tree, settings: ProbeSettings, secrets: Collection[str], judged: Tree) -> None:
        self.tree = tree
        self.settings = settings
        self.secrets = secrets
        self.copies = Copies(tree, judged)
        self._starting = threading.Lock()
        self._sandbox: Sandbox | None = None
        self._workplace: Path | None = None

    @cached_property
    def python(self) -> Interpreter:
        return project_interpreter(self.tree.root, self.settings.python, self.tree.environ)

    @cached_property
    def own_code(self) -> OwnCode:
        return OwnCode(self.tree, self.python)

    @cached_property
    def output_filter(self) -> OutputFilter:
        return OutputFilter(self.tree)

    @property
    def sandbox(self) -> Sandbox:
        with self._starting:
            if self._sandbox is None:
                self._sandbox = Sandbox(self.tree, self.settings, self.secrets, self.python)
            return self._sandbox

    @property
    def workplace(self) -> Path:
        with self._starting:
            self._workplace = self._workplace or self.copies.workplace()
            return self._workplace

    def close(self) -> None:
        if self._sandbox:
            self._sandbox.close()
        self.copies.close()


class Prober:
    """Runs each distinct command once a run, on the files of ``judged`` if those are not the working tree's."""

    def __init__(
        self, tree: Tree, settings: ProbeSettings, secrets: Collection[str], judged: Tree | None = None
    ) -> None:
        self._shared = _Shared(tree, settings, secrets, judged or tree)
        self._copy: Path | None = None
        self._outcomes: dict[Hashable, object] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    @property
    def folder(self) -> Path:
        return self._copy or self._shared.workplace

    @property
    def copies(self) -> Copies:
        return self._shared.copies

    @property
    def own_code(self) -> OwnCode:
        return self._shared.own_code

    def at(self, folder: Path) -> "Prober":
        """For another version of the root, in ``folder``, which gains links to what is installed in the real one."""
        try:
            self.copies.equip(folder.resolve())
        except OSError as error:
            raise Fault(f"the project's packages could not be linked into a copy of it: {error}") from None
        return self.within(folder.resolve())

    def within(self, copy: Path) -> "Prober":
        """For a copy that has those links already."""
        prober = Prober(self._shared.tree, self._shared.settings, self._shared.secrets)
        prober._shared, prober._copy = self._shared, copy
        return prober

    def once(self, key: Hashable, work: Callable[[], Value]) -> Value:
        """Does a piece of work once, however many threads ask for it. A Fault is remembered like a value."""
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._outcomes:
                try:
                    self._outcomes[key] = work()
                except Fault as fault:
                    self._outcomes[key] = fault
        if isinstance(outcome := self._outcomes[key], Fault):
            raise type(outcome)(*outcome.args)
        return cast(Value, outcome)

    def run(self, command: str, *, cited: bool = False, again: bool = False) -> Output:
        """Raises a Fault for a command that cannot start, times out or is killed."""
        return self.once((command, cited, again), lambda: self.execute(command, cited=cited))

    def run_test(self, node_id: str) -> Output:
        """Exit code 0 only if the tests ran and passed, and 1 only if one failed."""
        options = "-q --no-header --tb=line -rfEs --color=no"
        # One test cannot reach the coverage that the project asks of its whole suite.
        if any((site / "pytest_cov").is_dir() for site in self._shared.python.site_folders):
            options += " --no-cov"
        output = self.run(f"python -m pytest {options} {shlex.quote(node_id)}", cited=True)
        if output.exit_code != 0 and (cause := self.cause(output)):
            raise Fault(f"the test {node_id} {cause}")
        counts = dict.fromkeys(re.findall(r"\b\d+ (passed|failed|skipped|xfailed|xpassed|error)", output[-400:]))
        if output.exit_code == 1 and "failed" in counts:
            return Output("\n".join([*re.findall(r"(?m)^FAILED .*", output), f"{node_id} failed"]), 1)
        if output.exit_code == 0 and list(counts) in ([], ["passed"]) and re.search(r"(?m)^\.+\s|passed", output):
            return Output(f"{node_id} passed")
        raise Fault(f"the tests of {node_id} did not all run: {squeeze(output)[-300:]}")

    def close(self) -> None:
        if not self._copy:
            self._shared.close()

    def execute(self, command: str, *, cited: bool = False, split: bool = False) -> Output:
        """Like :meth:`run`, but always anew. With ``split``, the output has its ``stdout``."""
        name = f"the probe `{shorten(command, 100)}`"
        job = self._job(command, name)
        if cited:
            job = replace(job, hidden=self._shared.output_filter.hidden_from(command))
        if self._shared.sandbox.has_bash:
            job = replace(job, command=watch(command) + command + _PIPELINE_FAULTS)
        output, _ = self._run(replace(job, split=split, hides_names=not cited), command)
        if cited and output.denied:
            raise Fault(f"{name} {denial(output.denied)}")
        shown = [stage.status for stage in output.stages if stage.said is None]
        if any(status in CANNOT_RUN for status in (output.exit_code, *shown)) or _CANNOT_START.search(output):
            remedy = f". {cause.remedy}" if (cause := self.cause(output)) else ""
            raise Fault(f"{name} could not run: {shorten(_SHELLS_PLACE.sub('', output), 300)}{remedy}")
        if output.exit_code < 0 or output.exit_code in _SIGNALLED:
            raise Fault(f"{name} was killed by signal {abs(output.exit_code) % 128}")
        # Whoever asked for it would see a plausible output, and nothing else.
        unseen = output.exit_code == 0 and (output.stages or output.crashed) and not cited and not reads_status(command)
        if unseen and (crash := find_crash(command, output, output, self.folder)):
            why = denial(output.denied) if output.denied else f"shows nothing, because {crash}"
            raise Fault(f"{name} {why}")
        return output

    def run_witness(self, command: str) -> tuple[Output, Collection[str]]:
        """Run a witness's harness, which imports from the root. Also gives the names of the notes that it left."""
        job = self._job(command, "the witness")
        return self._run(replace(job, imports=[".", *job.imports]), "")

    def cause(self, output: Output) -> Cause | None:
        """What the environment lacked, if ``output`` failed because of where it ran."""
        return find_cause(output.complaints, self.own_code)

    def hidden_cause(self, command: str, output: Output) -> Cause | None:
        """Test runners complain on standard output, which ``command`` may have filtered. So it runs again."""
        if all(map(is_harmless, output.stages)):
            return None
        job = self._job(f"_keep_stdout=1; {watch(command)}{command}", f"the probe `{shorten(command, 100)}`")
        again, _ = self._run(replace(job, hidden=self._shared.output_filter.hidden_from(command)), command)
        return find_cause("\n".join(each.said or "" for each in again.stages if not is_harmless(each)), self.own_code)

    def _job(self, command: str, name: str) -> Job:
        return Job(command, name, self.folder, self.own_code.import_folders, self._shared.output_filter.files)

    def _run(self, job: Job, command: str) -> tuple[Output, Collection[str]]:
        shared = self._shared
        if self.folder != shared.tree.root:
            history = () if self._copy else (shared.tree.root / ".git", *shared.tree.git.folders[1:])
            job = replace(job, lent=[*self.copies.lent, *history])
        ended = shared.sandbox.run(job)
        output = self._output(ended, command)
        if output.failed and was_denied_a_cache(output.complaints):
            with self.copies.disposable(self.folder, job.hidden) as copy:
                ended = shared.sandbox.run(replace(job, folder=copy, lent=self.copies.lent, writable=True))
            output = self._output(ended, command)
        return output, ended.notes.keys()

    def _output(self, ended: Ended, command: str) -> Output:
        output_filter, secrets = self._shared.output_filter, self._shared.secrets

        def clean(text: str) -> str:
            return redact(output_filter.clean(text, ended.denied), secrets)

        stdout = None if ended.stdout is None else clean(ended.stdout)
        notice = f"\n[This command {denial(ended.denied)}.]\n" if ended.denied else ""
        output = Output(clean(ended.text), ended.exit_code, command, stdout=stdout, notice=notice)
        output.stages = failed_stages(ended.notes, lambda said: without_colour(clean(said)))
        output.refusals = redact(output_filter.refusals(ended.text), secrets)
        output.denied, output.crashed = tuple(ended.denied), tuple(ended.crashed)
        return output
