"""Running witnesses, and admitting only those that can tell the code from a broken version of it."""

import shlex
from dataclasses import dataclass
from typing import Literal

from pytest_investigate.core.errors import Fault, ProbesUnavailable, Refused
from pytest_investigate.core.finding import Witness
from pytest_investigate.core.text import shorten
from pytest_investigate.probes import harness
from pytest_investigate.probes.copies import edited
from pytest_investigate.probes.failures import SHELL_NAME, denial, find_crash, watch
from pytest_investigate.probes.prober import Prober

#: In characters. A person has to read it in the lock.
SCRIPT_LIMIT = 6000
OUTPUT_LIMIT = 2000
_MARK = "finished"
_LOST_ERROR = "exception was never retrieved"


class WitnessCannotRun(Refused):
    """The environment lacks what the witness needs, so it may well be right. The first sentence gives the cause."""


@dataclass(frozen=True)
class WitnessRun:
    status: Literal["passed", "failed", "cannot run"]
    #: What it printed. If it cannot run: the cause in a short sentence, and then the remedy.
    output: str


class WitnessRunner:
    """Runs each distinct script once a run. Any thread may call it."""

    def __init__(self, prober: Prober) -> None:
        self._prober = prober

    def run(self, witness: Witness) -> WitnessRun:
        try:
            return self._on_the_tree(witness)
        except Fault as fault:
            return WitnessRun("cannot run", str(fault))

    def admit(self, witness: Witness, edited_text: str) -> None:
        """Raises Refused, with a correction, unless the script notices ``edited_text`` in ``witness.path``.

        That is a WitnessCannotRun if the environment is at fault.
        """
        if problem := _script_problem(witness.script):
            raise Refused(f"the witness {problem}")
        run = self._on_the_tree(witness)
        if run.status == "failed":
            raise Refused(f"the witness must exit 0 on the code as it is, but it failed:\n{run.output}")
        if run.status == "cannot run":
            raise WitnessCannotRun(run.output)
        try:
            control, mutant = self._on_a_copy(witness, edited_text)
        except (Fault, OSError) as error:
            raise WitnessCannotRun(f"the witness could not be tried: {error}") from None
        if control.status != "passed":
            raise Refused(
                "the witness passes in the repository but not in an unedited copy of it. Use paths from the "
                f"working folder, no git, and nothing that varies from run to run:\n{control.output}"
            )
        if mutant.status == "passed":
            raise Refused(
                f"the witness still passes after your edit to {witness.path}, so it would not notice that the claim "
                "had changed. Assert what the edit breaks, or choose an edit that breaks what you assert"
            )
        if mutant.status == "cannot run":
            raise Refused(
                f"after your edit to {witness.path} the witness cannot run, which is not the same as failing. "
                f"Choose an edit that makes the code do something else:\n{mutant.output}"
            )

    def _on_the_tree(self, witness: Witness) -> WitnessRun:
        return self._prober.once((witness.language, witness.script), lambda: _execute(self._prober, witness))

    def _on_a_copy(self, witness: Witness, edited_text: str) -> tuple[WitnessRun, WitnessRun]:
        """The runs before and after the edit."""
        with self._prober.copies.borrow() as folder:
            prober = self._prober.within(folder)
            control = _execute(prober, witness)
            if control.status != "passed":
                return control, control
            with edited(folder, witness.path, edited_text):
                return control, _execute(prober, witness)


def _script_problem(script: str) -> str | None:
    if len(script) > SCRIPT_LIMIT:
        return f"has {len(script):,} characters, and may have {SCRIPT_LIMIT:,}: assert only what the claim says"
    return None if script.strip() else "has no script"


def _execute(prober: Prober, witness: Witness) -> WitnessRun:
    """Raises only ProbesUnavailable."""
    if problem := _script_problem(witness.script):
        return WitnessRun("cannot run", f"the witness {problem}")
    try:
        printed, notes = prober.run_witness(_command(prober, witness))
    except ProbesUnavailable:
        raise
    except Fault as fault:
        return WitnessRun("cannot run", shorten(str(fault), OUTPUT_LIMIT))
    if printed.denied:
        return WitnessRun("cannot run", f"the witness {denial(printed.denied)}")
    output = _bounded(printed)
    crash = find_crash(witness.script, printed, "", prober.folder) if witness.language == "shell" else None
    if printed.exit_code == 0 and _MARK in notes and _LOST_ERROR not in printed and not crash:
        return WitnessRun("passed", output)
    if cause := prober.cause(printed):
        return WitnessRun("cannot run", f"the witness {cause}")
    if printed.exit_code == 0:
        return WitnessRun("failed", _bounded(f"{printed}\nThe script did not run to its end: {crash or 'it exited'}."))
    return WitnessRun("failed", output or f"The script exited with {printed.exit_code} and printed nothing.")


def _command(prober: Prober, witness: Witness) -> str:
    script = witness.script.replace("\r\n", "\n")
    names = []
    match witness.language:
        case "python":
            start = ["python", "-c", harness.source("witness.py")]
            names = prober.own_code.installed_names
        case "javascript":
            start = ["node", "-e", harness.source("witness.cjs"), "--"]
        case _:
            start = ["bash", "-c", "_notes=${2%/*}; " + watch(script) + harness.source("witness.sh"), SHELL_NAME]
    return f'{shlex.join([*start, script])} "$_notes/{_MARK}" {shlex.join(names)}'


def _bounded(text: str) -> str:
    """The start and the end, since Node puts the error first and Python puts it last."""
    # In a report, that heading would read as a crash of our own.
    text = text.replace("Traceback (most recent call last):\n", "").strip()
    half = OUTPUT_LIMIT // 2 - 30
    if len(text) <= OUTPUT_LIMIT:
        return text
    return f"{text[:half]}\n[cut: {len(text) - 2 * half:,} characters]\n{text[-half:]}"
