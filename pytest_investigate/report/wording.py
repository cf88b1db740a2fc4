"""The sentences that several reports share. They are plain text; each format escapes them itself."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from pytest_investigate.core.claim import Group, Verdict
from pytest_investigate.core.flags import PYTEST, Frontend
from pytest_investigate.core.result import Obstacle, Reason, ReferenceResult, Result, RunReport
from pytest_investigate.core.text import plural, shorten

_HEADLINES = {
    Reason.FAULT: "NOT CHECKED (fault)",
    Reason.RETIRED: "retired",
    Reason.WAIVED: "{verdict}, waived",
    Reason.INHERITED: "{detail}, inherited",
    Reason.ACCEPTED: "{verdict}, on a person's word",
    Reason.BROKEN: "broken citation",
    Reason.CONTRADICTED: "contradicted",
    Reason.STALE: "{verdict}, stale",
    Reason.TRUE_AFTER_ALL: "{verdict}, but {detail}",
    Reason.UNDERMINES: "{verdict}, undermines the main claim",
    Reason.KNOWN_TO_UNDERMINE: "{verdict}, undermines the main claim",
    Reason.KNOWN_FALSE: "{verdict}, {detail}",
    Reason.REGRESSED: "{verdict}, regressed from {detail}",
}
_ROLES = ("main", "alternative_explanation", "artifact_check", "robustness")


def who_verified(report: RunReport) -> Iterator[str]:
    for origin, verb in (("verified", "Verified"), ("builtin", "Checked"), ("reused", "Reused")):
        counts = Counter(result.by for result in report.results if result.origin == origin)
        if counts:
            shares = "; ".join(f"{count:,} by {who}" for who, count in counts.most_common())
            yield f"{verb}: {shares}." if origin != "reused" else f"Reused: {counts.total():,} ({shares})."
    yield from _still_to_judge(report.results)
    usage = report.usage
    if usage.requests:
        cost = "cost unknown" if usage.cost is None else f"cost ${usage.cost:.4f}"
        cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
        tokens = f"{usage.input_tokens:,} tokens in{cached}, {usage.output_tokens:,} out"
        yield f"Spent: {plural(usage.requests, 'request')}, {tokens}, {cost}."
    else:
        yield "Spent: no model request."


def _still_to_judge(results: Sequence[Result]) -> Iterator[str]:
    if count := sum(result.kept_by == "witness" for result in results):
        yield f"Kept by a witness: {count:,}. The next update that has a model judges them again."
    for result in results:
        if result.kept_by and result.record and (accepted := result.record.accepted):
            yield shorten(f"Accepted: {result.id}, by {accepted.who}: {accepted.why}", 500)
    if count := sum(result.reason is Reason.INHERITED for result in results):
        yield f"Inherited: {count:,}, which this work did not cause."


def references_checked(report: RunReport) -> str:
    """Empty if none were."""
    if not report.documents:
        return ""
    counts = Counter(each.excuse.partition(":")[0] or "broken" for each in report.references)
    found = ", ".join(f"{count:,} {name}" for name, count in counts.items()) or "none broken"
    checked, undecided = report.reference_counts.checked, report.reference_counts.undecided
    more = f" Only a build of the site, or a submodule, could decide {undecided:,} more." if undecided else ""
    return f"References: {checked:,} checked in {plural(report.documents, 'document')}, {found}.{more}"


def reviewed(report: RunReport) -> Iterator[str]:
    """What each review covered. It samples, so it never says that the documents are true."""
    for review in report.reviews:
        since = f"Review since {review.base[:10]}"
        suspects = f"{plural(len(review.suspects), 'suspect')} among {plural(review.passages, 'passage')}"
        if not review.changed_files:
            yield f"{since}: nothing has changed, so there is nothing to review."
        elif review.is_judged:
            rest = ", and the others were not checked" if review.read < review.passages else ""
            yield f"{since}: {suspects}. A model read {review.read:,}{rest}."
        else:
            yield f"{since}: {suspects}." + (" Nobody has judged them." if review.suspects else "")


def details(result: Result) -> Iterator[tuple[str, str]]:
    """Everything about one claim, as labelled paragraphs."""
    if result.words:
        yield "Says", result.words
    if result.claim != result.words:
        yield "Claim", result.claim
    if result.citation:
        yield "Citation", result.citation
    if result.note:
        yield "Note", result.note
    yield from (("Quote", quote) for quote in result.quotes)
    yield from (("Changed", change) for change in result.changes)
    if result.suggestion:
        yield "Correct", result.suggestion
    if result.by:
        second = result.record.seconded_by if result.record else None
        yield "By", f"{result.by}, and a second opinion by {second}" if second else str(result.by)
    if result.kept_by == "witness":
        yield "Kept", "Its code changed, and its witness still passes."
    if result.record and (accepted := result.record.accepted):
        yield "Accepted", f"{accepted.who}, {accepted.at[:10]}: {accepted.why}"
    if result.reason is Reason.WAIVED:
        yield "Waived", result.detail


def headline(result: Result) -> str:
    """Why the outcome is what it is, in a few words."""
    if result.reason is Reason.STALE and result.verdict is Verdict.NOT_CHECKED:
        return "stale"
    if result.reason is Reason.UNCHECKED and result.obstacle is Obstacle.UNREAD:
        return "unread"
    return _HEADLINES.get(result.reason, "{verdict}").format(verdict=result.verdict, detail=result.detail)


def cause(result: Result) -> str:
    """What follows the headline."""
    if result.reason is Reason.CONTRADICTED:
        return "Its witness fails."
    if result.reason is Reason.STALE:
        return "What its verdict rests on has changed."
    return result.note or result.claim


def remedy(result: Result, frontend: Frontend) -> str:
    """What to do about a failure."""
    if result.obstacle is Obstacle.NEEDS_PYTEST:
        return f"Run {PYTEST.command('update')}, and commit the result."
    if result.obstacle is Obstacle.LEFT_OUT:
        return "Let that rule pass over claims, list the file under `exclude`, or run investigate check."
    match result.reason:
        case Reason.FAULT:
            return "Nothing was stored, so the next run tries this claim again."
        case Reason.BROKEN:
            return "Correct the citation."
        case Reason.STALE | Reason.CONTRADICTED:
            return _after_a_change(result, frontend)
        case Reason.ACCEPTED | Reason.UNCHECKED:
            return f"Run {frontend.command('update')} with a model, and commit the result."
        case Reason.REFUTED if result.words and result.file != result.location:
            since = f" --since={shlex.quote(frontend.since)}" if frontend.since else ""
            fix = f" To apply the correction, run: investigate fix --review{since} --write" if result.suggestion else ""
            return f"Mend the code or the words.{fix}"
        case Reason.REFUTED if result.words:
            return f"Mend the code or the document. For a correction, run: investigate fix {shlex.quote(result.file)}"
        case Reason.TRUE_AFTER_ALL:
            return "The claim is true now; remove its ~~ marks."
        case Reason.REGRESSED:
            return f"Mend the code or the claim, or publish the new verdict with {frontend.command('update')}."
        case Reason.REFUTED if not result.role:
            again = " To have it judged again, clear the Verified cell." if result.origin == "recorded" else ""
            return f"Mend the code or the claim, or ~~strike it through~~ if it is known to be false.{again}"
    return ""


def _after_a_change(result: Result, frontend: Frontend) -> str:
    with_a_key = f"With a key, run {frontend.command('update')}, and commit the result."
    if not result.is_acceptable:
        return f"Mend the code or the {'document' if result.words else 'claim'}. {with_a_key}"
    accept = f'investigate accept {shlex.quote(result.id)} --why "..."'
    return f"{with_a_key}\nWithout one, if you have read the change and the claim is true, run: {accept}"


def reference_headline(result: ReferenceResult) -> str:
    return f"broken {result.reference.kind}" + (f", {result.excuse}" if result.excuse else "")


def reference_details(result: ReferenceResult) -> Iterator[tuple[str, str]]:
    """Everything about one broken reference, as labelled paragraphs."""
    broken = result.reference
    yield "Problem", broken.message
    if broken.doubt:
        yield "Doubt", broken.doubt
    elif result.excuse == "not certain":
        yield "Doubt", "A library may have a symbol or a variable of that name. Only a strict run fails on it."
    if broken.removed_in:
        yield "Since", f"{broken.removed_in[:10]} {broken.removed_by}".rstrip()
    if broken.suggestion:
        yield "Now" if broken.proven else "Perhaps", broken.suggestion


def reference_remedy(result: ReferenceResult) -> str:
    if result.reference.proven:
        return "To have it corrected, run: investigate fix --write"
    return "Correct the document, or put an `investigate:ignore` comment above text that is meant as it is."


def investigations(results: Sequence[Result]) -> dict[Group, list[Result]]:
    """The claims of each investigation, ordered by role."""
    groups: dict[Group, list[Result]] = {}
    for result in results:
        if result.group:
            groups.setdefault(result.group, []).append(result)
    return {key: sorted(group, key=lambda result: _ROLES.index(result.role)) for key, group in groups.items()}


def what_stands(results: Sequence[Result]) -> str:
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
