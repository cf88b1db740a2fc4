"""From a verdict to a test outcome."""

from collections.abc import Collection

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.result import Outcome, Result
from pytest_investigate.core.settings import Gate
from pytest_investigate.core.verdict import Verdict

#: Each verdict's name in ``fail_on``, and its outcome when it is not listed there.
_LENIENT: dict[Verdict, tuple[Gate, Outcome]] = {
    Verdict.CONFIRMED_IN_PART: ("partial", "xfailed"),
    Verdict.REFUTED: ("refuted", "xfailed"),
    Verdict.UNVERIFIABLE: ("unverifiable", "skipped"),
    Verdict.NOT_CHECKED: ("unchecked", "skipped"),
}


def decide(claim: Claim, result: Result, fail_on: Collection[Gate]) -> tuple[Outcome, str]:
    """The outcome, and the reason for it in a few words."""
    if result.fault:
        return "failed", "NOT CHECKED (fault)"
    if claim.inquiry and claim.inquiry.investigation.status == "retired":
        return "skipped", "retired"
    if result.waiver:
        return "xfailed", f"{result.verdict}, waived"
    if result.broken and "broken" in fail_on:
        return "failed", "broken citation"
    if result.stale and result.origin != "verified" and "stale" in fail_on:
        return "failed", "stale" if result.verdict is Verdict.NOT_CHECKED else f"{result.verdict}, stale"
    alarm: Outcome = "failed" if "refuted" in fail_on else "xfailed"
    if claim.struck and result.verdict is Verdict.CONFIRMED:
        return alarm, "CONFIRMED, but struck through"
    if result.role == "artifact_check" and result.record and result.record.undermines:
        settled = _is_settled(claim) and claim.recorded is result.verdict
        return "xfailed" if settled else alarm, f"{result.verdict}, undermines the main claim"
    if result.verdict is Verdict.REFUTED and (excuse := _expected_refutation(claim)):
        return "xfailed", f"REFUTED, {excuse}"
    if result.verdict is Verdict.CONFIRMED:
        return "passed", result.verdict.value
    name, outcome = _LENIENT[result.verdict]
    if name in fail_on:
        return "failed", result.verdict.value
    # A rival that weakens is good news, and an artifact check can be worded either way round.
    if result.regressed_from and "regressed" in fail_on and result.role in ("", "main", "robustness"):
        return "failed", f"{result.verdict}, regressed from {result.regressed_from}"
    return outcome, result.verdict.value


def _is_settled(claim: Claim) -> bool:
    return bool(claim.inquiry and claim.inquiry.investigation.status in ("resolved", "saturated"))


def _expected_refutation(claim: Claim) -> str:
    if not claim.inquiry:
        return "struck through" if claim.struck else ""
    if _is_settled(claim) and claim.recorded is Verdict.REFUTED:
        return f"already recorded in a {claim.inquiry.investigation.status} investigation"
    return {
        "alternative_explanation": "a rival ruled out",
        "artifact_check": "not said to undermine the main claim",
    }.get(claim.inquiry.hypothesis.role, "")
