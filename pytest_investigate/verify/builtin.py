"""The checks that need no model: does each probe still print what was recorded?"""

from collections.abc import Sequence

from pytest_investigate.core.finding import BUILTIN, Finding
from pytest_investigate.core.text import shorten
from pytest_investigate.core.verdict import Verdict
from pytest_investigate.probes.cited import ProbeRun


def check(probe_runs: Sequence[ProbeRun], *, self_checking: bool) -> Finding | None:
    if failed := next((run for run in probe_runs if run.reproduced is False), None):
        printed = shorten(failed.output, 200)
        if failed.probe.is_test:
            note = f"The test fails: {printed}"
        else:
            expected = shorten(failed.expected or "", 200)
            note = f"The probe does not reproduce: it prints {_quoted(printed)}, not {_quoted(expected)}."
        return _finding(Verdict.REFUTED, note, failed.output[:1000].strip())
    if not any(run.reproduced for run in probe_runs):
        return None
    if self_checking:
        return _finding(Verdict.CONFIRMED, "The probe reproduces, and the claim says nothing else.")
    return _finding(Verdict.CONFIRMED_IN_PART, "The probe reproduces. Nobody judged the claim's wording.")


def _quoted(output: str) -> str:
    return f'"{output}"' if output else "nothing"


def _finding(verdict: Verdict, note: str, quote: str = "") -> Finding:
    return Finding(verdict, note, provider=BUILTIN, model="probe", quotes=[quote] if quote else [])
