"""Running a probe that a claim cites, and telling whether it still does what was recorded."""

import re
from dataclasses import dataclass

from pytest_investigate.core.errors import Fault
from pytest_investigate.core.footprint import Ran
from pytest_investigate.core.probe import Output, Probe, reproduces
from pytest_investigate.core.text import shorten
from pytest_investigate.probes.prober import Prober

_MISSING_INPUT = re.compile(r"(?m)^[\w-]+: .*: No such file or directory.*")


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
    # `grep -r x gone | wc -l` prints 0 as well.
    if reproduced and (missing := _MISSING_INPUT.search(output)) and "No such file" not in (expected or ""):
        raise Fault(f"the probe `{shorten(probe.command, 100)}` could not read its input: {missing[0]}")
    return ProbeRun(probe, expected, output, reproduced)


def run_cited_test(prober: Prober, probe: Probe, node_id: str) -> ProbeRun:
    output = prober.run_test(node_id)
    return ProbeRun(probe, None, output, output.exit_code == 0)
