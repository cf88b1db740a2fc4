"""The report for code scanning, in SARIF 2.1.0 with all that GitHub requires."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from pytest_investigate.core.paths import GENERATOR
from pytest_investigate.core.result import Reason, ReferenceResult, Result, RunReport
from pytest_investigate.core.text import cut, digest, printable
from pytest_investigate.core.verdict import Verdict
from pytest_investigate.report.entries import Entry, entries, from_checkout
from pytest_investigate.report.regions import Regions
from pytest_investigate.report.sarif_rules import RULES

#: GitHub refuses a run with more.
_MOST_RESULTS = 25_000
_RULE_OF = dict(zip(Verdict, ("confirmed", "partial", "refuted", "unverifiable", "unchecked"), strict=True))


@dataclass(frozen=True, slots=True, kw_only=True)
class _Alert:
    rule: str
    failed: bool
    text: str
    file: str
    line: int
    words: str = ""
    id: str = ""
    #: What tells it from the others of its file, wherever its line moves.
    name: str


def render(report: RunReport, base: str) -> str:
    alerts = [_alert(entry) for entry in entries(report) if _is_listed(entry)]
    alerts += [
        _Alert(rule="format", failed=True, text=each.message, file=each.file, line=each.line, name=each.message)
        for each in report.errors
        if each.file
    ]
    alerts.sort(key=lambda alert: not alert.failed)
    errors = [_notification("error", each.message) for each in report.errors if not each.file]
    notifications = list(errors)
    if len(alerts) > _MOST_RESULTS:
        notifications.append(_notification("warning", f"Only {_MOST_RESULTS:,} of {len(alerts):,} results are listed."))
    # fullName marks the file as ours, so that no verifier reads it. It has to stay near the start.
    driver = {"name": GENERATOR, "fullName": GENERATOR, "version": version(GENERATOR), "rules": _rules()}
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": not errors, "toolExecutionNotifications": notifications}],
        "columnKind": "utf16CodeUnits",
        "results": _results(alerts[:_MOST_RESULTS], Regions(report.top), base),
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2) + "\n"


def _is_listed(entry: Entry) -> bool:
    """A thousand passages that are still to be read would bury the findings."""
    return entry.failed or not (entry.outcome == "passed" or entry.is_unread)


def _alert(entry: Entry) -> _Alert:
    subject = entry.subject
    if isinstance(subject, ReferenceResult):
        rule, name = f"reference/{subject.reference.kind}", subject.reference.text
    else:
        rule, name = _rule_of(subject), subject.key
    return _Alert(
        rule=rule,
        failed=entry.failed,
        text=f"{entry.headline}\n{entry.text}",
        file=entry.file,
        line=entry.line,
        words=entry.words,
        id=entry.id,
        name=name,
    )


def _rule_of(result: Result) -> str:
    flags = {
        "fault": result.fault,
        "broken": result.broken,
        "stale": result.stale and result.origin != "verified",
        "accepted": result.reason is Reason.ACCEPTED,
    }
    return next((name for name, raised in flags.items() if raised), _RULE_OF[result.verdict])


def _rules() -> list[dict[str, Any]]:
    return [
        {
            "id": name,
            "shortDescription": {"text": rule.title},
            "fullDescription": {"text": rule.meaning},
            "help": {"text": rule.help},
        }
        for name, rule in RULES.items()
    ]


def _results(alerts: list[_Alert], regions: Regions, base: str) -> list[dict[str, Any]]:
    results = []
    seen: Counter[str] = Counter()
    for alert in alerts:
        uri = quote(from_checkout(base, alert.file), errors="surrogateescape")
        place = {"artifactLocation": {"uri": uri}, "region": regions.of(alert.file, alert.line, alert.words)}
        identity = digest(alert.file, alert.name)
        seen[identity] += 1
        # GitHub reads only this one. Its own hash of the line would change with each verdict that is written there.
        fingerprints = {"primaryLocationLineHash": f"{identity}:{seen[identity]}"}
        if alert.id:
            fingerprints["claimId/v1"] = digest(alert.id)
        results.append(
            {
                "ruleId": alert.rule,
                "level": "error" if alert.failed else "note",
                "message": _message(alert.text),
                "locations": [{"physicalLocation": place}],
                "partialFingerprints": fingerprints,
            }
        )
    return results


def _notification(level: str, text: str) -> dict[str, Any]:
    return {"level": level, "message": _message(text)}


def _message(text: str) -> dict[str, str]:
    """Even in plain text, SARIF reads ``[a](b)`` as a link and ``{0}`` as a placeholder."""
    text = printable(cut(text, 4000))
    return {"text": re.sub(r"([\[\]\\])", r"\\\1", text).replace("{", "{{").replace("}", "}}")}
