"""The end of a run: the rules for the run as a whole, and then the steps that write."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from pytest_investigate.core.claim import Verdict
from pytest_investigate.core.errors import FormatError, InvestigateError
from pytest_investigate.core.passage import overlap
from pytest_investigate.core.result import ItemResult, Obstacle, Result, RunError, RunReport
from pytest_investigate.core.text import plural, shorten
from pytest_investigate.engine.advice import is_waiting, next_steps
from pytest_investigate.engine.items import REFERENCES, Item
from pytest_investigate.engine.publish import publish
from pytest_investigate.engine.root import Root
from pytest_investigate.engine.session import Session
from pytest_investigate.report.files import base_of, write_reports
from pytest_investigate.sources.documents import document_of
from pytest_investigate.sources.recognition import lone_locks

if TYPE_CHECKING:
    from pytest_investigate.engine.files import OpenFile

_NAMED = 5


def check(session: Session, items: Sequence[Item], progress: Callable[[ItemResult], None]) -> RunReport:
    """Run the items and report on them. Nothing is written but the cache."""
    for result in session.run(items):
        progress(result)
    return conclude(session)


def conclude(session: Session, *, interrupted: bool = False) -> RunReport:
    """The report on what has run. Its ``failed`` is the exit rule."""
    session.close()
    report = session.report
    report.items = session.sorted_items()
    report.usage.add(session.usage())
    report.errors[:0] = dict.fromkeys(error for item in report.items for error in item.errors)
    report.warnings += [*session.closures(), *(each for file in session.files.values() for each in file.file.warnings)]
    for root in session.roots.values():
        report.warnings += _idle_waivers(session, root)
        report.warnings += () if interrupted else _no_longer_checked(session, root)
    if not interrupted:
        _mention_orphans(session)
        results = [each for each in report.results if not (each.inherited or each.obstacle is Obstacle.UNREAD)]
        lacks_a_verifier = any(is_waiting(each) and not each.stale for each in results)  # `fail_on` decides those.
        if lacks_a_verifier and all(result.verdict is Verdict.NOT_CHECKED for result in results):
            report.errors.append(RunError("no claim could be decided, for want of a verifier"))
        report.advice += next_steps(report, session)
    return report


def deliver(session: Session, *, publishes: bool = True) -> RunReport:
    """What a front end adds to a concluded run: publish, write the reports, and call the last hook."""
    report, environ = session.report, session.options.environ
    if publishes:
        publish_all(session)
    write_reports(report, session.report_paths, lambda: base_of(session.top, environ), session.here, environ)
    session.hooks.pytest_investigate_finalize(results=report.results, tally=report.tally)
    return report


def publish_all(session: Session) -> None:
    """Write the verdicts, or check that they are written, as the options say."""
    report, options = session.report, session.options
    by_file: dict[str, list[ItemResult]] = defaultdict(list)
    for item in session.sorted_items():
        has_run = item.readings or any(result.obstacle is not Obstacle.LEFT_OUT for result in item.results)
        if has_run and not item.coverage:
            by_file[item.file].append(item)
    if not (options.update or options.locked):
        results = (result for items in by_file.values() for item in items for result in item.results)
        if count := sum(_is_news(result, session.files.get(result.file)) for result in results):
            report.advice.insert(0, f"to publish {plural(count, 'verdict')}, run: {options.frontend.command('update')}")
        return
    changed: list[str] = []
    for name, items in by_file.items():
        try:
            if name not in session.files:
                raise InvestigateError(f"{name} exists only on a worker, so it is not written")
            changed += map(session.name_of, publish(session.files[name], items))
            report.warnings += _ignored_lock(session, session.files[name]) if options.update else ()
        except InvestigateError as error:
            report.errors.append(RunError(str(error)))
    if options.update:
        report.written += changed
        _remove_leftovers(session)
    elif changed:
        report.errors += [RunError("an update would change this file", each, 1) for each in changed]
        report.advice.insert(0, f"run {options.frontend.command('update')}, and commit the result")


def _ignored_lock(session: Session, opened: OpenFile) -> Iterator[str]:
    lock = opened.file.lock_path
    if not opened.lock.verdicts and lock.exists() and opened.root.tree.git.ignores(opened.root.relative(lock)):
        name = session.name_of(lock)
        yield f"git ignores {name}, so no other clone will have its verdicts. Change the rule that covers it."


def _remove_leftovers(session: Session) -> None:
    """Not in a run that has errors, one of which may be that the document has another name now."""
    for lock in () if session.report.errors else session.leftovers:
        try:
            lock.unlink(missing_ok=True)
            session.report.removed.append(session.name_of(lock))
        except OSError as error:
            session.report.errors.append(RunError(f"{session.name_of(lock)} could not be removed: {error.strerror}"))


def _is_news(result: Result, opened: OpenFile | None) -> bool:
    if not (result.publishable and result.record and opened):
        return False
    if not (locked := opened.lock.verdicts.get(result.key)):
        return True
    return locked.verdict is not result.verdict if result.record.builtin else locked.at != result.record.at


def _mention_orphans(session: Session) -> None:
    for lock in session.orphans:
        root, name = session.root(lock.parent), session.name_of(lock)
        if root.base and root.relative(lock) in lone_locks(root.base.tree.listed):
            continue
        if session.options.locked:
            message = "this lock has no evidence file; move it with its file, or delete it"
            session.report.errors.append(RunError(message, name, 1))
        else:
            session.report.warnings.append(f"{name} has no evidence file; rename it to match, or delete it.")


def _idle_waivers(session: Session, root: Root) -> Iterator[str]:
    """Only in the files of this run, and in files that are gone."""
    own = {each.file.relative: each.file for each in session.files.values() if each.root is root}
    for name in root.settings.waive:
        path, _, claim = name.removeprefix("review::").partition("::")
        if path in own and not name.startswith("review::"):
            names = {REFERENCES, *(each.name for each in own[path].claims)}
            is_known = claim in names or any(claim.partition("::")[0] == each.name for each in own[path].sections)
        else:
            is_known = root.tree.has(path) or os.path.isfile(root.path / path)
        if not is_known:
            yield f"`waive` names {name}, and there is no such claim."


def _no_longer_checked(session: Session, root: Root) -> Iterator[str]:
    """The verdicts that were locked where the present work began, and whose claims this run does not have."""
    if not (base := root.base):
        return
    files = [each for each in session.files.values() if each.root is root]
    claims = {claim.text for each in files for claim in each.file.claims}
    keys = {(each.file.lock_path, claim.key) for each in files for claim in each.file.claims}
    quotes = {each.words for each in session.report.results if each.words and each.obstacle is not Obstacle.UNREAD}
    for each in files:
        readings = (reading for section in each.listed_sections for reading in each.readings(section).values())
        quotes.update(statement.quote for reading in readings for statement in reading.statements)
    for path in (each for each in base.tree.listed if each.endswith(".lock.json")):
        subject = root.path / (document_of(path) or path)
        if session.root_of(subject.parent) != root.path or not any(map(subject.is_relative_to, session.scope)):
            continue
        with suppress(FormatError):
            lock = base.lock(path)
            statements = [each for reading in lock.readings.values() for each in reading.statements]
            lost = [it.quote for it in statements if it.id in lock.verdicts and it.quote not in quotes]
            lost = [quote for quote in lost if not any(overlap(quote, other) for other in quotes)]
            rows = () if statements else lock.verdicts.items()
            lost += [it.claim for key, it in rows if it.claim not in claims and (subject, key) not in keys]
            if lost:
                named = "; ".join(f'"{shorten(each, 100)}"' for each in lost[:_NAMED])
                more = f"; and {len(lost) - _NAMED:,} more" if len(lost) > _NAMED else ""
                count = plural(len(lost), "verdict")
                yield f"This work stops checking {count} of {session.name_of(subject)}: {named}{more}"
