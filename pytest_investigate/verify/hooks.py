"""Asking ``pytest_investigate_verify``, and checking what comes back."""

import inspect
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pluggy

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.errors import Fault, InvestigateError, Refused
from pytest_investigate.core.finding import BUILTIN, Attribution, Finding
from pytest_investigate.core.text import shorten
from pytest_investigate.core.verdict import Verdict
from pytest_investigate.footprint.recorder import Recorder, Workspace
from pytest_investigate.verify.evidence import Evidence
from pytest_investigate.verify.project import Dossier


class Case(Workspace):
    """The workspace that hooks get. Our own verifier finds the rest of what it needs here."""

    def __init__(self, dossier: Dossier, evidence: Evidence, recorder: Recorder) -> None:
        super().__init__(recorder)
        self._parts = dossier, evidence, recorder

    @staticmethod
    def unpack(case: "Case") -> tuple[Dossier, Evidence, Recorder]:
        return case._parts


@dataclass(frozen=True)
class ModelFinding(Finding):
    by: Attribution = field(kw_only=True)


def user_hooks(hook: pluggy.HookCaller) -> list[pluggy.HookImpl]:
    return [each for each in hook.get_hookimpls() if not each.function.__module__.startswith(__package__ + ".")]


def ask(hook: pluggy.HookCaller, claim: Claim, case: Case) -> Finding | None:
    """Raises a Fault for anything but None or a sound finding."""
    try:
        finding = hook(claim=claim, workspace=case)
    except Fault:
        raise
    except InvestigateError as error:
        raise Fault(f"pytest_investigate_verify failed: {error}") from None
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # pytest.skip() and sys.exit() too: neither is a verdict.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{frame.filename.rpartition('/')[2]}:{frame.lineno}"
        raise Fault(f"pytest_investigate_verify raised {type(error).__name__} at {where}: {error}") from None
    try:
        return None if finding is None else checked(finding, claim)
    except Refused as refusal:
        raise Fault(f"the finding of pytest_investigate_verify was refused: {refusal}") from None


def checked(finding: object, claim: Claim) -> Finding:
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
    confidence = finding.confidence
    if confidence is not None and not (isinstance(confidence, int | float) and 0 <= confidence <= 1):
        raise Refused(f"`confidence` must be from 0 to 1, not {confidence!r}")
    if claim.inquiry:
        check_experiment_ids(claim, [*finding.supporting, *finding.counter])
    return replace(finding, verdict=verdict)


def check_experiment_ids(claim: Claim, names: Sequence[str]) -> None:
    inquiry = claim.inquiry
    assert inquiry
    # With no log, the only ids that are known to exist are those that the file already names.
    named = [*inquiry.hypothesis.supporting_evidence, *inquiry.hypothesis.counter_evidence]
    named += (
        [query.result_ref for query in inquiry.investigation.query_bundle if query.result_ref]
        if inquiry.log is None
        else []
    )
    if unknown := [name for name in names if name not in (inquiry.log or ()) and name not in named]:
        raise Refused(f"no experiment has the id {unknown[0]!r}")


def own_code(dossier: Dossier, hook: pluggy.HookCaller, recorder: Recorder) -> None:
    """A hook's verdict rests on the hook and the helpers beside it, where these lie in the repository."""
    for each in user_hooks(hook):
        code = getattr(inspect.unwrap(each.function), "__code__", None)
        if code:
            recorder.saw_function(code.co_filename, code.co_firstlineno)
