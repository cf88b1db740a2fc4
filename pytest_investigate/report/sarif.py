"""The report for code scanning, in SARIF 2.1.0."""

import json
import posixpath
import re
from typing import Any
from urllib.parse import quote

from pytest_investigate.core.result import Result, RunReport
from pytest_investigate.core.text import digest
from pytest_investigate.core.verdict import Verdict
from pytest_investigate.report import wording

_RULES = {
    "refuted": "The claim is refuted.",
    "partial": "The claim is confirmed only in part.",
    "unverifiable": "The claim cannot be verified from the repository.",
    "unchecked": "Nobody checked the claim.",
    "confirmed": "The claim is confirmed, and that was not expected.",
    "stale": "Something that the verdict rested on has changed.",
    "broken": "The citation does not resolve.",
    "fault": "The verifier or a probe failed.",
    "format": "The file cannot be read or written as it is.",
}
_RULE_OF = dict(zip(Verdict, ("confirmed", "partial", "refuted", "unverifiable", "unchecked"), strict=True))


def render(report: RunReport, base: str) -> str:
    results = [_of_claim(result, base) for result in report.results if result.outcome != "passed"]
    results += [
        _result("format", "error", each.message, base, each.file, each.line) for each in report.errors if each.file
    ]
    rules = [{"id": name, "shortDescription": {"text": text}} for name, text in _RULES.items()]
    notifications = [{"level": "error", "message": _message(each.message)} for each in report.errors if not each.file]
    run = {
        "tool": {"driver": {"name": "pytest-investigate", "fullName": "pytest-investigate", "rules": rules}},
        "invocations": [{"executionSuccessful": not notifications, "toolExecutionNotifications": notifications}],
        "results": results,
    }
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _of_claim(result: Result, base: str) -> dict[str, Any]:
    flags = {
        "fault": result.fault,
        "broken": result.broken,
        "stale": result.stale and result.origin != "verified",
    }
    rule = next((name for name, raised in flags.items() if raised), _RULE_OF[result.verdict])
    text = "\n".join([wording.headline(result), *(f"{label}: {text}" for label, text in wording.details(result))])
    level = "error" if result.outcome == "failed" else "note"
    found = _result(rule, level, text, base, result.location, result.line)
    return found | {"partialFingerprints": {"claimId/v1": digest(result.id)}}


def _result(rule: str, level: str, text: str, base: str, file: str, line: int) -> dict[str, Any]:
    uri = quote(posixpath.normpath(posixpath.join(base, file)), errors="surrogateescape")
    place = {"artifactLocation": {"uri": uri}, "region": {"startLine": max(line, 1)}}
    return {
        "ruleId": rule,
        "level": level,
        "message": _message(text),
        "locations": [{"physicalLocation": place}],
    }


def _message(text: str) -> dict[str, str]:
    """Even in plain text, SARIF reads ``[a](b)`` as a link and ``{0}`` as a placeholder."""
    return {"text": re.sub(r"([\[\]\\])", r"\\\1", text).replace("{", "{{").replace("}", "}}")}
