"""Running probes, and cleaning what they print."""

import re
import shlex
import sys
import threading
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from pytest_investigate.core.errors import Fault
from pytest_investigate.core.probe import Output
from pytest_investigate.core.settings import ProbeSettings
from pytest_investigate.core.text import redact, shorten, squeeze
from pytest_investigate.probes.output_filter import OutputFilter
from pytest_investigate.probes.project_files import ProjectFiles

if TYPE_CHECKING:
    from pytest_investigate.probes.sandbox.runner import Sandbox

#: The shell's name for itself, so that its own complaints can be told from a command's output.
SHELL_NAME = "investigate-probe"
_CANNOT_START = re.compile(
    rf"(?im)^{SHELL_NAME}: .*?(?:not found|syntax error.*|unexpected EOF.*|\d+ (?:Killed|Segmentation fault).*)$"
)
_SIGNALLED = (*range(129, 141), *range(142, 160))  # 141 is a closed pipe, as after `| head`.


class Prober:
    """Runs each distinct command once a run."""

    def __init__(self, repository: ProjectFiles, settings: ProbeSettings, secrets: Collection[str]) -> None:
        self._repository = repository
        self._settings = settings
        self._secrets = secrets
        self._outputs: dict[tuple[str, bool, bool], Output | Fault] = {}
        self._locks: dict[tuple[str, bool, bool], threading.Lock] = defaultdict(threading.Lock)
        self._starting = threading.Lock()
        self._sandbox: Sandbox | None = None

    def run(self, command: str, *, cited: bool = False, again: bool = False) -> Output:
        """Raises a Fault for a command that cannot start, times out or is killed."""
        key = (command, cited, again)
        with self._locks[key]:
            if key not in self._outputs:
                try:
                    self._outputs[key] = self.execute(command, cited=cited)
                except Fault as fault:
                    self._outputs[key] = fault
        if isinstance(outcome := self._outputs[key], Fault):
            raise type(outcome)(*outcome.args)
        return outcome

    def run_test(self, node_id: str) -> Output:
        """Exit code 0 only if the tests ran and passed, and 1 only if one failed."""
        options = '-q --no-header --tb=line -rfEs --color=no -o "cache_dir=$TMPDIR/cache"'
        output = self.run(f"{shlex.quote(sys.executable)} -m pytest {options} {shlex.quote(node_id)}", cited=True)
        counts = dict.fromkeys(re.findall(r"\b\d+ (passed|failed|skipped|xfailed|xpassed|error)", output[-400:]))
        if output.exit_code == 1 and "failed" in counts:
            return Output("\n".join([*re.findall(r"(?m)^FAILED .*", output), f"{node_id} failed"]), 1)
        if output.exit_code == 0 and list(counts) in ([], ["passed"]) and re.search(r"(?m)^\.+\s|passed", output):
            return Output(f"{node_id} passed")
        raise Fault(f"the tests of {node_id} did not all run: {squeeze(output)[-300:]}")

    def close(self) -> None:
        if self._sandbox:
            self._sandbox.close()

    def execute(self, command: str, *, cited: bool = False) -> Output:
        """Like :meth:`run`, but always anew."""
        with self._starting:
            if self._sandbox is None:
                # Imported here because most runs have no probe.
                from pytest_investigate.probes.sandbox.runner import Sandbox

                self._sandbox = Sandbox(self._repository, self._settings, self._secrets)
        hidden = self._output_filter.hidden_from(command) if cited else self._output_filter.files
        text, exit_code = self._sandbox.run(command, SHELL_NAME, hidden)
        text = redact(self._output_filter.clean(text), self._secrets)
        name = f"the probe `{shorten(command, 100)}`"
        if exit_code in (126, 127) or _CANNOT_START.search(text):
            raise Fault(f"{name} could not run: {shorten(text.replace(SHELL_NAME + ': ', ''), 300)}")
        if exit_code < 0 or exit_code in _SIGNALLED:
            raise Fault(f"{name} was killed by signal {abs(exit_code) % 128}")
        return Output(text, exit_code, command)

    @cached_property
    def _output_filter(self) -> OutputFilter:
        return OutputFilter(self._repository)
