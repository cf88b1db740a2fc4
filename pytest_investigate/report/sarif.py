"""The report for code scanning, in SARIF 2.1.0 with all that GitHub requires."""

import json
import re
from collections import Counter
from importlib.metadata import version
from typing import Any, NamedTuple
from urllib.parse import quote

from pytest_investigate.core.paths import GENERATOR
from pytest_investigate.core.result import ReferenceKind, ReferenceResult, RunError, RunReport
from pytest_investigate.core.text import cut, digest, printable
from pytest_investigate.report.entries import Entry, Region, Regions, entries, from_checkout


class Rule(NamedTuple):
    title: str
    meaning: str
    help: str


_UPDATE = "`investigate check --update`"
_REFERENCES: dict[ReferenceKind, tuple[str, str]] = {
    "link": ("A link is broken.", "links to a file or folder that the repository does not have"),
    "anchor": ("An anchor is broken.", "links to a heading or anchor that its target does not have"),
    "import": ("An import is broken.", "has an example that imports what the project's own package does not have"),
    "path": ("A path is gone.", "names a file or folder that has since been removed"),
    "flag": ("A flag is gone.", "names a command-line flag that has since been removed"),
    "script": ("A script is gone.", "names an npm, make, just or tox target that has since been removed"),
    "symbol": ("A symbol is gone.", "names a function, class or constant that has since been removed"),
    "env": ("An environment variable is gone.", "names a variable that has since been removed"),
}
_MEND_A_REFERENCE = (
    "Correct the document; `investigate fix` offers the renames that git proves. "
    "If the words are right as they are, put `<!-- investigate:ignore -->` before their block."
)

RULES = {
    "refuted": Rule(
        "The claim is refuted.",
        "The code, or what a command prints, contradicts a written claim.",
        "Mend the code or the words. For a document, `investigate fix` proposes a correction.",
    ),
    "partial": Rule(
        "The claim is confirmed only in part.",
        "The verifier found support for some of the claim, and not for the rest.",
        "Narrow the claim to what holds, or cite the evidence for the rest.",
    ),
    "unverifiable": Rule(
        "The claim cannot be verified from the repository.",
        "The repository neither supports nor contradicts the claim, or two verifiers disagreed.",
        "Cite evidence that is in the repository, or reword the claim so that the code can settle it.",
    ),
    "unchecked": Rule(
        "Nobody checked the claim.",
        "The claim has no verdict, usually because the run had no verifier.",
        f"Run {_UPDATE} with a verifier, and commit the result.",
    ),
    "confirmed": Rule(
        "The claim is confirmed, and that was not expected.",
        "The claim holds, but it is marked as false, is waived, or undermines an investigation's main claim.",
        "Remove the mark or the waiver, or reconsider the claim that it undermines.",
    ),
    "stale": Rule(
        "Something that the verdict rested on has changed.",
        "The claim or the code that the verifier read has changed, so the verdict may no longer hold.",
        f"Run {_UPDATE} with a verifier. With no key, read the change and use `investigate accept` if it still holds.",
    ),
    "contradicted": Rule(
        "The claim's witness fails.",
        "The code changed, and the script that showed the claim to hold no longer passes.",
        f"Mend the code or the words, and run {_UPDATE} with a verifier.",
    ),
    "accepted": Rule(
        "The verdict rests on a person's word.",
        "Someone accepted the verdict after its evidence changed, and no verifier has judged it since.",
        f"Run {_UPDATE} with a verifier, and commit the result.",
    ),
    "broken": Rule(
        "The citation does not resolve.",
        "The claim cites a file, line, definition or test that the repository does not have.",
        "Correct the citation. If the code has only moved, `investigate check --relocate` rewrites it.",
    ),
    "fault": Rule(
        "The verifier or a probe failed.",
        "No verdict was reached, for a reason that says nothing about the claim.",
        "The message names the cause. Nothing was stored, so the next run tries again.",
    ),
    "format": Rule(
        "The file cannot be read or written as it is.",
        "A file of claims or a lock is malformed, or is not what an update would write.",
        f"Mend what the message names. If an update would change the file, run {_UPDATE} and commit the result.",
    ),
    **{
        f"reference/{kind}": Rule(title, f"A document {does}.", _MEND_A_REFERENCE)
        for kind, (title, does) in _REFERENCES.items()
    },
}


#: GitHub refuses a run with more.
_MOST_RESULTS = 25_000


def render(report: RunReport, base: str) -> str:
    # A thousand passages that are still to be read would bury the findings.
    listed = [each for each in entries(report) if each.failed or not (each.outcome == "passed" or each.is_unread)]
    results = _Results(report, base)
    found = [*map(results.of_entry, listed), *(results.of_error(each) for each in report.errors if each.file)]
    found.sort(key=lambda each: each["level"] != "error")
    errors = [_notification("error", each.message) for each in report.errors if not each.file]
    notifications = list(errors)
    if len(found) > _MOST_RESULTS:
        notifications.append(_notification("warning", f"Only {_MOST_RESULTS:,} of {len(found):,} results are listed."))
    rules = [
        {"id": name, "shortDescription": {"text": title}, "fullDescription": {"text": meaning}, "help": {"text": help}}
        for name, (title, meaning, help) in RULES.items()
    ]
    # fullName marks the file as ours, so that no verifier reads it. It has to stay near the start.
    driver = {"name": GENERATOR, "fullName": GENERATOR, "version": version(GENERATOR), "rules": rules}
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": not errors, "toolExecutionNotifications": notifications}],
        "columnKind": "utf16CodeUnits",
        "results": found[:_MOST_RESULTS],
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2) + "\n"


class _Results:
    def __init__(self, report: RunReport, base: str) -> None:
        self._regions = Regions(report.top)
        self._base = base
        self._seen: Counter[str] = Counter()

    def of_entry(self, entry: Entry) -> dict[str, Any]:
        name = entry.words if isinstance(entry.subject, ReferenceResult) else entry.subject.key
        result = self._result(entry.rule, f"{entry.headline}\n{entry.text}", entry.file, entry.line, entry.words, name)
        if correction := self._regions.correction(entry):
            replacement = {"deletedRegion": _region(correction[0]), "insertedContent": {"text": correction[1]}}
            change = {"artifactLocation": self._location(entry.file), "replacements": [replacement]}
            result["fixes"] = [{"description": {"text": "Correct the words."}, "artifactChanges": [change]}]
        return result if entry.failed else result | {"level": "note"}

    def of_error(self, error: RunError) -> dict[str, Any]:
        return self._result("format", error.message, error.file, error.line, "", error.message)

    def _result(self, rule: str, text: str, file: str, line: int, words: str, name: str) -> dict[str, Any]:
        """``name`` tells it from the others of its file, wherever its line moves."""
        place = {"artifactLocation": self._location(file), "region": _region(self._regions.of(file, line, words))}
        identity = digest(file, name)
        self._seen[identity] += 1
        return {
            "ruleId": rule,
            "level": "error",
            "message": _message(text),
            "locations": [{"physicalLocation": place}],
            # GitHub reads only this one. Its own hash of the line would change with each verdict that is written there.
            "partialFingerprints": {"primaryLocationLineHash": f"{identity}:{self._seen[identity]}"},
        }

    def _location(self, file: str) -> dict[str, str]:
        return {"uri": quote(from_checkout(self._base, file), errors="surrogateescape")}


def _region(region: Region) -> dict[str, int]:
    start, end = region
    return {
        "startLine": start.line,
        "startColumn": start.utf16_column,
        "endLine": end.line,
        "endColumn": end.utf16_column,
    }


def _notification(level: str, text: str) -> dict[str, Any]:
    return {"level": level, "message": _message(text)}


def _message(text: str) -> dict[str, str]:
    """Even in plain text, SARIF reads ``[a](b)`` as a link and ``{0}`` as a placeholder."""
    text = printable(cut(text, 4000))
    return {"text": re.sub(r"([\[\]\\])", r"\\\1", text).replace("{", "{{").replace("}", "}}")}
