"""What a coding agent is told before it stops: the places in the documents that its work may have made false."""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import chdir, redirect_stdout
from typing import NamedTuple

from pytest_investigate.commands.common import project_root, session_of
from pytest_investigate.core.errors import UsageError
from pytest_investigate.core.result import Obstacle, Reason, RunReport
from pytest_investigate.core.settings import FAIL_ON, Options, choose_run_id
from pytest_investigate.core.text import printable, shorten, squeeze
from pytest_investigate.engine.discovery import select
from pytest_investigate.engine.finish import check
from pytest_investigate.engine.review import ReviewItem
from pytest_investigate.engine.session import Session
from pytest_investigate.suspects.mentions import mentions

_HEADING = (
    "Your changes may have made this documentation false. "
    "Check each place against the code, correct what is now false, and leave what is still true."
)
#: With the heading and the count of the rest, that is 15 lines.
_MOST_PLACES = 13
_QUOTE = 120
_OF_A_CLAIM = {
    Reason.BROKEN: "cites something that is gone",
    Reason.STALE: "rests on code that changed",
    Reason.CONTRADICTED: "no longer passes its check",
    Reason.REGRESSED: "no longer passes its check",
}


def run(given: argparse.Namespace) -> int:
    try:
        event = json.loads(sys.stdin.buffer.read())
        if event.get("stop_hook_active"):
            return 0
        with chdir(event.get("cwd") or "."), redirect_stdout(sys.stderr):
            try:
                reason = _review(since=None)
            except UsageError:  # There may be no main branch to compare with.
                reason = _review(since="HEAD")
        if reason:
            print(json.dumps({"decision": "block", "reason": reason}))
    except Exception as error:
        print(printable(f"investigate: nothing was checked: {type(error).__name__}: {error}"), file=sys.stderr)
    return 0


def _review(since: str | None) -> str:
    # Only what would fail is compared with the base, to tell whether this work caused it.
    flags = {"fail_on": list(FAIL_ON)}
    options = Options(choose_run_id(None), flags, offline=True, strict=True, references=True, review=True, since=since)
    with session_of(options, project_root()) as session:
        return message(session)


class _Notice(NamedTuple):
    file: str
    line: int
    end_line: int
    text: str
    #: What it is about, however its lines move. It is said if any of these is new.
    subjects: list[str]

    def __str__(self) -> str:
        lines = f"{self.line}-{self.end_line}" if self.end_line > self.line else self.line
        return printable(squeeze(f"{self.file}:{lines}: {self.text}"))


def message(session: Session) -> str:
    """Empty if there is nothing new to say. ``session`` is that of a strict, offline review."""
    items = select(session, [])
    reviews = [item for item in items if isinstance(item, ReviewItem)]
    if not any(review.diff.files or review.diff.deleted for review in reviews):
        return ""
    report = check(session, items, lambda result: None)
    certain = [*_references(report), *_claims(report)]
    notices = certain + [
        notice
        for review in reviews
        for notice in _passages(session, review)
        if not any(it.file == notice.file and notice.line <= it.line <= notice.end_line for it in certain)
    ]
    cache, base = session.root(session.top).cache, report.reviews[0].base
    new = [each for each in notices if not all(cache.has_mark(base, each.file, it) for it in each.subjects)]
    for notice in new:
        for subject in notice.subjects:
            cache.mark(base, notice.file, subject)
    lines = [str(each) for each in new[:_MOST_PLACES]]
    if more := len(new) - len(lines):
        lines.append(f"And {more:,} more, which `investigate review --offline -v` lists.")
    return "\n".join([_HEADING, *lines]) if lines else ""


def _references(report: RunReport) -> Iterator[_Notice]:
    for result in report.references:
        broken = result.reference
        if result.outcome == "failed" and not broken.doubt:
            advice = f" Perhaps it is now {broken.suggestion}." if broken.suggestion else ""
            yield _Notice(result.file, broken.line, broken.line, shorten(broken.message + advice, 300), [broken.text])


def _claims(report: RunReport) -> Iterator[_Notice]:
    for result in report.results:
        if result.reason in _OF_A_CLAIM and result.obstacle is not Obstacle.UNREAD:
            change = "".join(": " + shorten(each.partition("\n")[0], _QUOTE) for each in result.changes[:1])
            text = f'"{shorten(result.words or result.claim, _QUOTE)}" {_OF_A_CLAIM[result.reason]}{change}'
            yield _Notice(result.location, result.line, result.line, text, [result.claim])


def _passages(session: Session, review: ReviewItem) -> Iterator[_Notice]:
    root = review.opened.root
    for passage, words, removals in mentions(review.suspects, review.diff.hunks):
        if f"review::{passage.path}" not in root.settings.waive:
            first = removals[0]
            text = f'"{shorten(words, _QUOTE)}" gives {shorten(first.spelling, _QUOTE)}, removed from {first.place}'
            subjects = [f"{passage.key} {each.spelling}" for each in removals]
            yield _Notice(session.name_of(root.path / passage.path), passage.line, passage.end_line, text, subjects)
