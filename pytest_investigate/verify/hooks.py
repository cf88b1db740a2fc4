"""The verifier that asks ``pytest_investigate_verify``, and checks what comes back."""

import inspect
import traceback
from collections.abc import Sequence
from dataclasses import astuple, replace

import pluggy

from pytest_investigate.core.errors import Fault, InvestigateError, Refused
from pytest_investigate.core.finding import BUILTIN, Attribution, Finding
from pytest_investigate.core.footprint import Code
from pytest_investigate.core.record import Record
from pytest_investigate.core.text import shorten
from pytest_investigate.core.verdict import Verdict
from pytest_investigate.core.witness import Witness
from pytest_investigate.footprint.workspace import Workspace
from pytest_investigate.verify.request import Answer, Request
from pytest_investigate.verify.witnesses import Witnesses

_HOOK = "pytest_investigate_verify"


class HookVerifier:
    def __init__(self, hook: pluggy.HookCaller, witnesses: Witnesses) -> None:
        self._hook = hook
        self._witnesses = witnesses

    def __call__(self, request: Request) -> Answer | None:
        if (returned := self._call(request)) is None:
            return None
        try:
            finding = _checked(returned)
            request.file.check(request.claim, finding, by_model=False)
        except Refused as refusal:
            raise Fault(f"the finding of {_HOOK} was refused: {refusal}") from None
        for each in self._hook.get_hookimpls():  # A hook's verdict rests on the hook too.
            if code := getattr(inspect.unwrap(each.function), "__code__", None):
                request.recorder.saw_function(code.co_filename, code.co_firstlineno)
        by = Attribution(finding.provider, finding.model)
        try:
            return Answer(finding, by, self._witnesses.admit(request, finding))
        except Refused as refusal:
            return Answer(finding, by, warnings=(f" stands without its witness: {refusal}",))

    def _call(self, request: Request) -> object:
        try:
            return self._hook(claim=request.claim, workspace=Workspace(request.recorder))
        except (Fault, KeyboardInterrupt):
            raise
        except InvestigateError as error:
            raise Fault(f"{_HOOK} failed: {error}") from None
        except BaseException as error:  # pytest.skip() and sys.exit() too: neither is a verdict.
            frame = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{frame.filename.rpartition('/')[2]}:{frame.lineno}"
            raise Fault(f"{_HOOK} raised {type(error).__name__} at {where}: {error}") from None


def hook_file(record: Record | None) -> str | None:
    """The file of the repository whose hook gave a verdict, if one did."""
    footprint = record.footprint if record else ()
    return next((each.path for each in footprint if isinstance(each, Code) and each.name.endswith(_HOOK)), None)


def _checked(finding: object) -> Finding:
    if not isinstance(finding, Finding):
        raise Refused(f"return a Finding or None, not {shorten(repr(finding), 80)}")
    verdict = Verdict.parse(finding.verdict) if isinstance(finding.verdict, str) else None
    if verdict is None:
        raise Refused(f"unknown verdict {finding.verdict!r}; use one of: {', '.join(Verdict)}")
    if not all(isinstance(name, str) and name.strip() for name in (finding.provider, finding.model)):
        raise Refused("it has no attribution; give `provider` and `model`")
    if finding.provider == BUILTIN:
        raise Refused(f"the provider `{BUILTIN}` is reserved for the built-in checks")
    if not isinstance(finding.note, str) or not isinstance(finding.undermines, bool | None):
        raise Refused("`note` must be a string, and `undermines` True, False or None")
    for name in ("quotes", "supporting", "counter"):
        values = getattr(finding, name)
        if (
            isinstance(values, str)
            or not isinstance(values, Sequence)
            or not all(isinstance(each, str) for each in values)
        ):
            raise Refused(f"`{name}` must be a list of strings")
    witness = finding.witness
    if witness is not None and not (
        isinstance(witness, Witness) and all(isinstance(each, str) for each in astuple(witness))
    ):
        raise Refused("`witness` must be a Witness of five strings")
    confidence = finding.confidence
    if confidence is not None and not (isinstance(confidence, int | float) and 0 <= confidence <= 1):
        raise Refused(f"`confidence` must be from 0 to 1, not {confidence!r}")
    return replace(finding, verdict=verdict)
