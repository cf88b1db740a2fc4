"""``investigate accept``: keeping stale verdicts on a person's word, all of them or none."""

import argparse
import getpass
from collections.abc import Sequence
from dataclasses import replace

from pytest_investigate.commands.common import project_root, say, session_of
from pytest_investigate.core.claim import Claim, Verdict
from pytest_investigate.core.errors import Fault, InvestigateError, Refused, UsageError
from pytest_investigate.core.record import Acceptance
from pytest_investigate.core.result import Result
from pytest_investigate.core.settings import Options, choose_run_id
from pytest_investigate.core.text import shorten
from pytest_investigate.engine.discovery import is_within, select
from pytest_investigate.engine.finish import publish_all
from pytest_investigate.engine.items import Item
from pytest_investigate.engine.judge import Judge, now
from pytest_investigate.engine.session import Session
from pytest_investigate.report.terminal import one_line


def run(given: argparse.Namespace) -> int:
    options = Options(choose_run_id(None), offline=True, update=True)
    with session_of(options, project_root()) as session:
        results = accept(session, given.targets, given.why)
    for result in results:
        say(f"{one_line(result.id)}: {_what_became_of(result)}")
    written = ", ".join(map(one_line, session.report.written))
    say(f"Wrote: {written}. Commit that." if written else "Nothing is stale, so nothing changed.")
    return 0


def _what_became_of(result: Result) -> str:
    if result.record is None:
        return "NOT CHECKED. No verifier has judged these words, so there was no verdict to keep."
    return f"{result.verdict}, " + ("kept on your word." if result.kept_by == "person" else "and not stale.")


def accept(session: Session, targets: Sequence[str], why: str) -> list[Result]:
    """Returns the claims that were stale. A file or a section stands for those of its claims that are."""
    if not why.strip():
        raise UsageError("--why is empty; say what you read, and why the claim still holds")
    items = [item for item in select(session, targets) if item.file in session.files]
    for file in session.files.values():
        if file.file.problems:
            raise UsageError("\n".join(map(str, file.file.problems)))
    names = [target.partition("::")[2] for target in targets]
    _require_known(names, items)
    results: list[Result] = []
    refusals = []
    for item in items:
        opened = session.files[item.file]
        judge = Judge(opened, session.hooks.pytest_investigate_verify)
        who = " ".join(opened.root.tree.git.fields("config", "user.name")) or getpass.getuser()
        acceptance = Acceptance(shorten(who, 200), now(), opened.root.clean(shorten(why, 1000)))
        for claim in (it for it in item.claims if any(not name or is_within(it.name, name) for name in names)):
            try:
                if result := judge.accept(claim, acceptance) or (claim.name in names and _as_it_stands(judge, claim)):
                    results.append(result)
            except (Refused, Fault) as error:
                refusals.append(f"{item.file}::{claim.name} cannot be accepted. {error}")
    if refusals:
        raise InvestigateError("\n".join([*refusals, "Nothing was written."]))
    _publish(session, results)
    return results


def _as_it_stands(judge: Judge, claim: Claim) -> Result:
    """A claim that was named, and is not stale."""
    result = judge.decide_alone(claim)
    if not result.is_acceptable:
        raise Refused("It is refuted." if result.verdict is Verdict.REFUTED else result.note)
    if result.record is None:
        raise Refused("It has no verdict to keep.")
    return result


def _require_known(names: Sequence[str], items: Sequence[Item]) -> None:
    known = {"", *(item.name for item in items), *(claim.name for item in items for claim in item.claims)}
    for name in names:
        if not any(is_within(each, name) for each in known):
            raise UsageError(f"{name} is no claim; copy the id from the failure")


def _publish(session: Session, results: Sequence[Result]) -> None:
    """The other claims of each file run too, so that its summary comes out as an offline update would write it."""
    decided = {result.id: result for result in results}
    for name in dict.fromkeys(result.file for result in results):
        for item in session.results(session.items(session.files[name].file.path)):
            session.add(replace(item, results=tuple(decided.get(result.id, result) for result in item.results)))
    publish_all(session)
    if session.report.errors:
        raise InvestigateError("\n".join(map(str, session.report.errors)))
