"""What a run is about to cost, and what to tell the user to do next."""

import json
import os
import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator

from pytest_investigate.core.result import Obstacle, Reason, Result, RunReport
from pytest_investigate.core.settings import SETTINGS_FILE, Options
from pytest_investigate.core.text import plural
from pytest_investigate.engine.items import Forecast, Item, References
from pytest_investigate.engine.root import Root
from pytest_investigate.engine.session import Session
from pytest_investigate.models.budget import estimate_cost
from pytest_investigate.models.seats import HOW_TO_GET_A_SEAT, Seat

# Measured with a model by benchmarks/sections.py. Tokens in and out; those in are weighed by what the cache saves.
_CHARACTERS_A_REQUEST = 215
_TOKENS_A_CHARACTER = (13.0, 1.25)
# Its model, and what that cost. With no seat there is no price to look up, and the price list is slow to load.
_MEASURED_MODEL, _DOLLARS_A_CHARACTER = "claude-sonnet-5-5", 3.60 / 100_000
# Measured by benchmarks/review_accuracy.py for a conversation that refutes nothing: the tokens that each request has
# besides the diff and the passages, their number, and the tokens out.
_REVIEW_OVERHEAD, _REVIEW_REQUESTS, _REVIEW_REPLY = 2_300, 2, 800


def forecast(items: Iterable[Item]) -> Iterator[str]:
    """What a model is about to read, in a line for each seat and one for each review."""
    sections: dict[tuple[str, int | None], list[Forecast]] = defaultdict(list)
    seats = {}
    for item in items:
        if item.opened and (seat := item.opened.seat) and (found := item.forecast()):
            cap = item.opened.root.settings.max_requests
            if item.name:
                seats[seat.name] = seat
                sections[seat.name, cap].append(found)
            else:
                diff = f" against {plural(found.diff, 'character')} of diff" if found.diff else ""
                amount = plural(found.passages, "suspect") + diff
                yield f"investigate: reviewing {amount}: {_of_review(seat, found)}. {_limit(cap)}."
    for (name, cap), each in sections.items():
        amount = f"{plural(sum(it.passages for it in each), 'passage')} in {plural(len(each), 'section')}"
        cost = _of_reading(seats[name], sum(it.text for it in each))
        yield f"investigate: reading {amount}: {cost}. {_limit(cap)}, and a later run goes on from there."


def _limit(cap: int | None) -> str:
    return "`max_requests` can cap that" if cap is None else f"`max_requests` stops it at {cap:,}"


def _of_reading(seat: Seat | None, characters: int) -> str:
    characters = max(characters, 2 * _CHARACTERS_A_REQUEST)
    requests = characters // _CHARACTERS_A_REQUEST
    if not seat:
        return _estimate(requests, characters * _DOLLARS_A_CHARACTER, _MEASURED_MODEL)
    tokens_in, tokens_out = (round(characters * each) for each in _TOKENS_A_CHARACTER)
    return _estimate(requests, estimate_cost(seat, tokens_in, tokens_out), seat.model)


def _of_review(seat: Seat, found: Forecast) -> str:
    first = found.conversations * _REVIEW_OVERHEAD + (found.text + found.diff) // 4
    requests = found.conversations * _REVIEW_REQUESTS
    cost = estimate_cost(seat, first * _REVIEW_REQUESTS, found.conversations * _REVIEW_REPLY)
    return _estimate(requests, cost, seat.model)


def _estimate(requests: int, cost: float | None, model: str) -> str:
    about = f"about {plural(_rounded(requests), 'request')}"
    if cost is None:
        return f"{about}, at a cost that is unknown for {model}"
    dollars = f"{_rounded(round(cost)):,}" if cost >= 10 else f"{cost:.2f}"
    return f"{about}, roughly ${dollars} with {model}"


def _rounded(number: int) -> int:
    """To two digits."""
    return round(number, min(2 - len(str(number)), 0))


#: So many broken references suggest text that is not about today's code.
_FLOOD = 20
#: The documents that people and coding agents read first.
_FRONT_PAGES = ("readme", "agents", "claude", "contributing")


def next_steps(report: RunReport, session: Session) -> Iterator[str]:
    roots, options = session.roots.values(), session.options
    yield from _about_references(report, roots)
    about_claims = list(_about_claims(report, roots, options))
    yield from about_claims
    if report.reviews and not (options.since or any(each.changed_files for each in report.reviews)):
        yield f"to review what is already committed, name an earlier commit: {options.frontend.flag('since')}=HEAD~1"
    has_chosen = any(root.settings.references is not None or root.settings.documents for root in roots)
    reads = options.review or any(each.file.sections for each in session.files.values())
    if report.documents and not (has_chosen or reads or options.offline or options.since):
        references = next(each for each in session.references.values() if each.paths)
        yield _invitation(references, options, any(HOW_TO_GET_A_SEAT in each for each in about_claims))


def is_waiting(result: Result) -> bool:
    """Whether only the lack of a verifier kept it from a verdict."""
    lacks_one = result.obstacle in (Obstacle.NO_VERIFIER, Obstacle.NEEDS_PYTEST)
    return lacks_one and result.reason is not Reason.WAIVED and not result.inherited


def _about_references(report: RunReport, roots: Collection[Root]) -> Iterator[str]:
    failed = [each for each in report.references if each.outcome == "failed"]
    if proven := sum(each.reference.proven for each in failed):
        yield f"git proves a correction for {plural(proven, 'reference')}; to see the diff, run: investigate fix"
    if others := len(failed) - proven:
        yield (
            f"correct {plural(others, 'reference')} by hand. "
            "If one is meant as it stands, put the comment investigate:ignore above its paragraph"
        )
    paths = [each.reference.file for each in failed]
    folders = Counter(path[: index + 1] for path in paths for index, char in enumerate(path) if char == "/")
    # The innermost folder that holds most of them.
    flooded = [folder for folder, count in folders.items() if count > len(paths) * 2 / 3]
    if len(paths) >= _FLOOD and flooded:
        folder = max(flooded, key=len)
        excluded = [*(each for root in roots for each in root.settings.exclude), folder]
        yield (
            f"{folders[folder]:,} of the {len(paths):,} broken references are in {folder}. If that is not about "
            f"today's code, write in {SETTINGS_FILE}: exclude: {json.dumps(excluded, ensure_ascii=False)}"
        )


def _about_claims(report: RunReport, roots: Collection[Root], options: Options) -> Iterator[str]:
    results = report.results
    if count := sum(result.obstacle is Obstacle.NEEDS_PYTEST for result in results):
        yield f"to ask a conftest's hook about {plural(count, 'claim')}, run: pytest --investigate-update"
    work = []
    if count := sum(is_waiting(result) and result.obstacle is Obstacle.NO_VERIFIER for result in results):
        work.append(f"verify {plural(count, 'unchecked claim')}")
    if count := sum(result.obstacle is Obstacle.UNREAD for result in results):
        work.append(f"check {plural(count, 'unread passage')}")
    if count := sum(len(each.suspects) for each in report.reviews if not each.is_judged):
        work.append(f"judge {plural(count, 'suspect')}")
    if work:
        how = f"run without {options.frontend.flag('offline')}" if options.offline else _how_to_get_a_seat(roots)
        yield f"to {' and '.join(work)}, {how}"


def _how_to_get_a_seat(roots: Collection[Root]) -> str:
    suggestion = next(filter(None, (root.seats.suggestion() for root in roots)), "")
    return f"{HOW_TO_GET_A_SEAT}; {suggestion}" if suggestion else HOW_TO_GET_A_SEAT


def _invitation(references: References, options: Options, has_said_how: bool) -> str:
    """How to have a model read what code alone cannot check, and what that would cost."""
    root = references.root
    sizes = {path: len(root.tree.data(path) or b"") for path in references.paths}
    first = [path for path in sizes if os.path.splitext(path)[0].lower() in _FRONT_PAGES] or list(sizes)[:1]
    seat = root.seats.choose(root.settings.verifier, "verifier", options.run_id)
    command = shlex.join([*options.frontend.command().split(), *(os.path.relpath(root.path / path) for path in first)])
    review = options.frontend.command("review").replace("check --review", "review")
    lines = [
        f"to find what a change makes false, run: {review}",
        f"To have a model check all that the documents say, run: {command}",
        f"That is {_of_reading(seat, sum(sizes[path] for path in first))}.",
    ]
    if len(sizes) > len(first):
        lines.append(f"All {len(sizes):,} documents are {_of_reading(seat, sum(sizes.values()))}.")
    if not (seat or has_said_how):
        lines.append(f"First {_how_to_get_a_seat([root])}.")
    return "\n".join(lines)
