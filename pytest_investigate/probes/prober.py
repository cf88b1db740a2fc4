"""Running probes, and cleaning what they print."""

import re
import shlex
import threading
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from pytest_investigate.core.errors import Fault
from pytest_investigate.core.probe import Output
from pytest_investigate.core.settings import ProbeSettings
from pytest_investigate.core.text import redact, shorten, squeeze
from pytest_investigate.probes.causes import SHELL_NAME
from pytest_investigate.probes.copies import Copies
from pytest_investigate.probes.interpreter import Interpreter, project_interpreter
from pytest_investigate.probes.once import Once
from pytest_investigate.probes.output_filter import OutputFilter
from pytest_investigate.probes.own_code import OwnCode
from pytest_investigate.probes.project_files import ProjectFiles
from pytest_investigate.probes.sandbox.job import Ended, Job
from pytest_investigate.probes.sandbox.runner import Sandbox

_CANNOT_START = re.compile(
    rf"(?im)^{SHELL_NAME}: .*?(?:not found|syntax error.*|unexpected EOF.*|\d+ (?:Killed|Segmentation fault).*)$"
)
_SIGNALLED = (*range(129, 141), *range(142, 160))  # 141 is a closed pipe, as after `| head`.
#: A command that is killed in the middle of a pipeline would otherwise leave no trace.
_PIPELINE_FAULTS = (
    "\n\n_last=$? _all=${PIPESTATUS[*]}\n"
    "for _each in $_all; do case $_each in 13[0-9] | 143) exit $_each;; esac; done; exit $_last"
)


class _Shared:
    """What the probers of a root and of its copies have in common. Most runs have no probe, and make none of it."""

    def __init__(self, repository: ProjectFiles, settings: ProbeSettings, secrets: Collection[str]) -> None:
        self.repository = repository
        self.settings = settings
        self.secrets = secrets
        self.copies = Copies(repository)
        self._starting = threading.Lock()
        self._sandbox: Sandbox | None = None

    @cached_property
    def python(self) -> Interpreter:
        return project_interpreter(self.repository.root, self.settings.python, self.repository.environ)

    @cached_property
    def own_code(self) -> OwnCode:
        return OwnCode(self.repository, self.python)

    @cached_property
    def output_filter(self) -> OutputFilter:
        return OutputFilter(self.repository)

    @property
    def sandbox(self) -> Sandbox:
        with self._starting:
            if self._sandbox is None:
                self._sandbox = Sandbox(self.repository, self.settings, self.secrets, self.python)
            return self._sandbox

    def close(self) -> None:
        if self._sandbox:
            self._sandbox.close()
        self.copies.close()


class Prober:
    """Runs each distinct command once a run."""

    def __init__(self, repository: ProjectFiles, settings: ProbeSettings, secrets: Collection[str]) -> None:
        self._shared = _Shared(repository, settings, secrets)
        self._folder = repository.root
        self._outputs: Once[tuple[str, bool, bool], Output] = Once()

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
        prober = Prober(self._shared.repository, self._shared.settings, self._shared.secrets)
        prober._shared, prober._folder = self._shared, copy
        return prober

    def run(self, command: str, *, cited: bool = False, again: bool = False) -> Output:
        """Raises a Fault for a command that cannot start, times out or is killed."""
        return self._outputs.get((command, cited, again), lambda: self.execute(command, cited=cited))

    def run_test(self, node_id: str) -> Output:
        """Exit code 0 only if the tests ran and passed, and 1 only if one failed."""
        options = "-q --no-header --tb=line -rfEs --color=no"
        output = self.run(f"python -m pytest {options} {shlex.quote(node_id)}", cited=True)
        counts = dict.fromkeys(re.findall(r"\b\d+ (passed|failed|skipped|xfailed|xpassed|error)", output[-400:]))
        if output.exit_code == 1 and "failed" in counts:
            return Output("\n".join([*re.findall(r"(?m)^FAILED .*", output), f"{node_id} failed"]), 1)
        if output.exit_code == 0 and list(counts) in ([], ["passed"]) and re.search(r"(?m)^\.+\s|passed", output):
            return Output(f"{node_id} passed")
        raise Fault(f"the tests of {node_id} did not all run: {squeeze(output)[-300:]}")

    def close(self) -> None:
        if self._folder == self._shared.repository.root:
            self._shared.close()

    def execute(self, command: str, *, cited: bool = False, split: bool = False) -> Output:
        """Like :meth:`run`, but always anew. With ``split``, the output has its ``stdout``."""
        name = f"the probe `{shorten(command, 100)}`"
        hidden = self._shared.output_filter.hidden_from(command) if cited else None
        epilogue = _PIPELINE_FAULTS if self._shared.sandbox.has_bash else ""
        ended = self.start(command + epilogue, name, hidden=hidden, split=split)
        if ended.exit_code in (126, 127) or _CANNOT_START.search(ended.text):
            raise Fault(f"{name} could not run: {shorten(ended.text.replace(SHELL_NAME + ': ', ''), 300)}")
        if ended.exit_code < 0 or ended.exit_code in _SIGNALLED:
            raise Fault(f"{name} was killed by signal {abs(ended.exit_code) % 128}")
        return Output(ended.text, ended.exit_code, command, stdout=ended.stdout)

    def start(
        self, command: str, name: str, *, hidden: list[str] | None = None, split: bool = False, root_first: bool = False
    ) -> Ended:
        """Run a command and clean what it printed, without judging how it ended."""
        shared = self._shared
        imports = shared.own_code.import_folders
        job = Job(
            command,
            name,
            self._folder,
            imports=[".", *imports] if root_first else imports,
            hidden=shared.output_filter.files if hidden is None else hidden,
            lent=() if self._folder == shared.repository.root else self.copies.lent,
            split=split,
        )
        ended = shared.sandbox.run(job)
        return replace(ended, text=self._clean(ended.text), stdout=ended.stdout and self._clean(ended.stdout))

    def _clean(self, text: str) -> str:
        return redact(self._shared.output_filter.clean(text), self._shared.secrets)
