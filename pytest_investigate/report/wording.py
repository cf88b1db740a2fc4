"""The sentences that several reports share. They are plain text; each format escapes them itself."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pytest_investigate.core.result import Result, RunReport
from pytest_investigate.core.text import plural
from pytest_investigate.core.verdict import Verdict

_ROLES = ("main", "alternative_explanation", "artifact_check", "robustness")


def who_verified(report: RunReport) -> Iterator[str]:
    for origin, verb in (("verified", "Verified"), ("builtin", "Checked"), ("reused", "Reused")):
        counts = Counter(result.by for result in report.results if result.origin == origin)
        if counts:
            shares = "; ".join(f"{count:,} by {who}" for who, count in counts.most_common())
            yield f"{verb}: {shares}." if origin != "reused" else f"Reused: {counts.total():,} ({shares})."
    usage = report.usage
    if usage.requests:
        cost = "cost unknown" if usage.cost is None else f"cost ${usage.cost:.4f}"
        tokens = f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
        yield f"Spent: {plural(usage.requests, 'request')}, {tokens}, {cost}."
    else:
        yield "Spent: no model request."


def details(result: Result) -> Iterator[tuple[str, str]]:
    """Everything about one claim, as labelled paragraphs."""
    yield "Claim", result.claim
    if result.citation:
        yield "Citation", result.citation
    if result.note:
        yield "Note", result.note
    yield from (("Quote", quote) for quote in result.quotes)
    yield from (("Changed", change) for change in result.changes)
    if result.by:
        yield "By", str(result.by)
    if result.waiver:
        yield "Waived", result.waiver


def remedy(result: Result) -> str:
    if result.fault:
        return "Nothing was stored, so the next run tries this claim again."
    if result.broken:
        return "Correct the citation."
    if result.stale and result.origin != "verified":
        return "Run pytest --investigate-update with a verifier, and commit the result."
    if "struck" in result.reason:
        return "The claim is true now; remove its ~~ marks."
    if "regressed" in result.reason:
        return "Mend the code or the claim, or accept the verdict with pytest --investigate-update."
    if result.verdict is Verdict.REFUTED and not result.role:
        again = " To have it judged again, clear the Verified cell." * (result.origin == "recorded")
        return f"Mend the code or the claim, or ~~strike it through~~ if it is known to be false.{again}"
    return ""


def investigations(results: Sequence[Result]) -> dict[tuple[str, str, str], list[Result]]:
    """The claims of each investigation, ordered by role."""
    groups: dict[tuple[str, str, str], list[Result]] = {}
    for result in results:
        if result.investigation:
            groups.setdefault(result.investigation, []).append(result)
    return {key: sorted(group, key=lambda result: _ROLES.index(result.role)) for key, group in groups.items()}


def standing(results: Sequence[Result]) -> str:
    """Which explanation of one investigation stands."""

    def names(chosen: list[Result]) -> str:
        ids = [result.key.partition("::")[2] for result in chosen]
        return ", ".join(ids[:5]) + (f" and {len(ids) - 5} more" if len(ids) > 5 else "")

    explanations = [result for result in results if result.role in _ROLES[:2]]
    stands = [result for result in explanations if result.verdict is Verdict.CONFIRMED]
    still_open = [result for result in explanations if result.verdict not in (Verdict.CONFIRMED, Verdict.REFUTED)]
    doubts = [
        result for result in results if result.role == "artifact_check" and result.record and result.record.undermines
    ]
    sentence = f"Stands: {names(stands)}." if stands else "No explanation stands yet."
    sentence += f" Still open: {names(still_open)}." if still_open else ""
    return sentence + (f" The main claim is undermined by {names(doubts)}." if doubts else "")
