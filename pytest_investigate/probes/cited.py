"""Running a probe that a claim cites, and telling whether it still does what was recorded."""

import re
from dataclasses import dataclass

from pytest_investigate.core.errors import Fault
from pytest_investigate.core.footprint import Ran
from pytest_investigate.core.probe import Output, Probe, reproduces
from pytest_investigate.core.text import shorten
from pytest_investigate.probes.failures import find_crash, find_lost_failure
from pytest_investigate.probes.prober import Prober

#: What these print is the text of files, which may well be about errors.
_SHOWS_FILES = re.compile(r"\s*(?:[ef]?grep|rg|git|cat|sed|awk|head|tail)\s")


@dataclass(frozen=True)
class ProbeRun:
    """A cited probe, run today."""

    probe: Probe
    expected: str | None
    output: Output
    #: None when the recorded output is prose.
    reproduced: bool | None

    @property
    def dependency(self) -> Ran:
        return Ran(command=self.probe.command, digest=self.output.digest, cited=True, reproduced=self.reproduced)


def run_cited(prober: Prober, probe: Probe, expected: str | None) -> ProbeRun:
    """Raises a Fault if the result would say nothing about the claim."""
    output = prober.run(probe.command, cited=True)
    reproduced = None if expected is None else reproduces(probe.command, expected, output)
    name = f"the probe `{shorten(probe.command, 100)}`"
    if reproduced:
        # `python audit.py | wc -l` prints 0 as well when the script dies.
        if failure := _find_failure(prober, probe.command, output, expected or ""):
            cause = prober.cause(output)
            raise Fault(f"{name} {cause}" if cause else f"{name} confirms nothing, because {failure}")
    else:
        may_have_lacked = output.failed or (reproduced is False and not _SHOWS_FILES.match(probe.command))
        if may_have_lacked and (cause := prober.cause(output) or prober.hidden_cause(probe.command, output)):
            raise Fault(f"{name} {cause}")
    return ProbeRun(probe, expected, output, reproduced)


def run_cited_test(prober: Prober, probe: Probe, node_id: str) -> ProbeRun:
    output = prober.run_test(node_id)
    return ProbeRun(probe, None, output, output.exit_code == 0)


def _find_failure(prober: Prober, command: str, output: Output, recorded: str) -> str | None:
    def errors() -> str:
        again = prober.execute(command, cited=True, split=True)
        return again.removeprefix(again.stdout)

    return find_crash(command, output, recorded, prober.folder) or find_lost_failure(command, output, recorded, errors)
