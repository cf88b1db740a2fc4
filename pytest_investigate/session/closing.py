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
from pytest_investigate.models.seats import HOW_TO_GET_A_SEAT
from pytest_investigate.session.files import OpenFile
from pytest_investigate.session.publish import publish
from pytest_investigate.session.root import Root

NameOf = Callable[[Path], str]


def publish_all(report: RunReport, files: Mapping[str, OpenFile], options: Options, name_of: NameOf) -> None:
    if not (options.update or options.locked):
        if count := sum(_is_news(result, files.get(result.file)) for result in report.results):
            report.advice.append(f"to publish {plural(count, 'verdict')}, run: {options.face.command('update')}")
        return
    by_file: dict[str, list[ItemResult]] = defaultdict(list)
    for item in report.items:
        if any(result.obstacle is not Obstacle.LEFT_OUT for result in item.results):
            by_file[item.file].append(item)
    changed: list[str] = []
    for name, items in by_file.items():
        try:
            if name not in files:
                raise InvestigateError(f"{name} exists only on a worker, so it is not written")
            changed += map(name_of, publish(files[name], items, options))
        except InvestigateError as error:
            report.errors.append(RunError(str(error)))
    if options.update:
        report.written += changed
    elif changed:
        report.errors += [RunError("an update would change this file", each, 1) for each in changed]
        report.advice.append(f"run {options.face.command('update')}, and commit the result")


def _is_news(result: Result, file: OpenFile | None) -> bool:
    if not (result.publishable and result.record and file):
        return False
    if not (locked := file.lock.get(result.key)):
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
                is_known = any(each.name == claim for each in own[path].file.claims)
            else:
                is_known = os.path.isfile(root.path / path)
            if not is_known:
                yield f"`waive` names {name}, and there is no such claim."


def require_a_verifier(report: RunReport, roots: Iterable[Root], options: Options) -> None:
    results = report.results
    if count := sum(result.obstacle is Obstacle.NEEDS_PYTEST for result in results):
        report.advice.append(
            f"to ask a conftest's hook about {plural(count, 'claim')}, run: pytest --investigate-update"
        )
    waiting = [
        result
        for result in results
        if result.obstacle in (Obstacle.NO_VERIFIER, Obstacle.NEEDS_PYTEST) and result.reason is not Reason.WAIVED
    ]
    if count := sum(result.obstacle is Obstacle.NO_VERIFIER for result in waiting):
        report.advice.append(f"to verify {plural(count, 'unchecked claim')}, {how_to_verify(roots, options)}")
    if waiting and all(result.verdict is Verdict.NOT_CHECKED for result in results):
        report.errors.append(RunError("no claim could be decided, for want of a verifier"))


def how_to_verify(roots: Iterable[Root], options: Options) -> str:
    if options.offline:
        return f"run without {options.face.flag('offline')}"
    suggestion = next(filter(None, (root.seats.suggestion() for root in roots)), "")
    return f"{HOW_TO_GET_A_SEAT}; {suggestion}" if suggestion else HOW_TO_GET_A_SEAT
