"""The rules that apply to a run as a whole, once its items have run."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path

from pytest_investigate.core.errors import InvestigateError
from pytest_investigate.core.options import Options
from pytest_investigate.core.result import ItemResult, Obstacle, Reason, Result, RunError, RunReport
from pytest_investigate.core.text import plural
from pytest_investigate.core.verdict import Verdict
from pytest_investigate.session.files import OpenFile
from pytest_investigate.session.publish import publish
from pytest_investigate.session.root import Root
from pytest_investigate.verify.references import ITEM

NameOf = Callable[[Path], str]


def publish_all(report: RunReport, files: Mapping[str, OpenFile], options: Options, name_of: NameOf) -> None:
    if not (options.update or options.locked):
        if count := sum(_is_news(result, files.get(result.file)) for result in report.results):
            report.advice.append(f"to publish {plural(count, 'verdict')}, run: {options.face.command('update')}")
        return
    by_file: dict[str, list[ItemResult]] = defaultdict(list)
    for item in report.items:
        if item.readings or any(result.obstacle is not Obstacle.LEFT_OUT for result in item.results):
            by_file[item.file].append(item)
    changed: list[str] = []
    for name, items in by_file.items():
        try:
            if name not in files:
                raise InvestigateError(f"{name} exists only on a worker, so it is not written")
            changed += map(name_of, publish(files[name], items, options))
        except InvestigateError as error:
            report.errors.append(RunError(str(error)))
        else:
            report.warnings += _ignored_lock(files[name], name_of) if options.update else ()
    if options.update:
        report.written += changed
    elif changed:
        report.errors += [RunError("an update would change this file", each, 1) for each in changed]
        report.advice.append(f"run {options.face.command('update')}, and commit the result")


def _ignored_lock(file: OpenFile, name_of: NameOf) -> Iterator[str]:
    lock = file.file.lock_path
    if not file.lock.verdicts and lock.exists() and file.root.repository.git.ignores(file.root.relative(lock)):
        yield f"git ignores {name_of(lock)}, so no other clone will have its verdicts. Change the rule that covers it."


def remove_leftovers(report: RunReport, locks: Iterable[Path], name_of: NameOf) -> None:
    for lock in locks:
        try:
            lock.unlink(missing_ok=True)
            report.removed.append(name_of(lock))
        except OSError as error:
            report.errors.append(RunError(f"{name_of(lock)} could not be removed: {error.strerror}"))


def _is_news(result: Result, file: OpenFile | None) -> bool:
    if not (result.publishable and result.record and file):
        return False
    if not (locked := file.lock.verdicts.get(result.key)):
        return True
    return locked.verdict is not result.verdict if result.record.builtin else locked.at != result.record.at


def mention_orphans(report: RunReport, orphans: Iterable[Path], options: Options, name_of: NameOf) -> None:
    for name in map(name_of, orphans):
        if options.locked:
            report.errors.append(
                RunError("this lock has no evidence file; move it with its file, or delete it", name, 1)
            )
        else:
            report.warnings.append(f"{name} has no evidence file; rename it to match, or delete it.")


def idle_waivers(roots: Iterable[Root], files: Collection[OpenFile]) -> Iterator[str]:
    """Only in the files of this run, and in files that are gone."""
    for root in roots:
        own = {each.file.relative: each for each in files if each.root is root}
        for name in root.settings.waive:
            path, _, claim = name.partition("::")
            if path in own:
                file = own[path].file
                names = {ITEM, *(each.name for each in file.claims)}
                is_known = claim in names or any(claim.partition("::")[0] == each.name for each in file.sections)
            else:
                is_known = os.path.isfile(root.path / path)
            if not is_known:
                yield f"`waive` names {name}, and there is no such claim."


def require_a_verifier(report: RunReport) -> None:
    results = [each for each in report.results if not (each.inherited or each.obstacle is Obstacle.UNREAD)]
    if any(map(is_waiting, results)) and all(result.verdict is Verdict.NOT_CHECKED for result in results):
        report.errors.append(RunError("no claim could be decided, for want of a verifier"))


def is_waiting(result: Result) -> bool:
    """Whether only the lack of a verifier kept it from a verdict."""
    lacks_one = result.obstacle in (Obstacle.NO_VERIFIER, Obstacle.NEEDS_PYTEST)
    return lacks_one and result.reason is not Reason.WAIVED and not result.inherited
