"""Scoring a seat on claims whose truth is known."""

import argparse
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pluggy
import yaml

from pytest_investigate.commands.common import say
from pytest_investigate.core import hookspecs
from pytest_investigate.core.claim import Verdict
from pytest_investigate.core.errors import UsageError
from pytest_investigate.core.result import Result
from pytest_investigate.core.settings import SETTINGS_FILE, Options, Settings, choose_run_id, find_root, load_settings
from pytest_investigate.core.text import plural, shorten
from pytest_investigate.engine.discovery import select
from pytest_investigate.engine.finish import check
from pytest_investigate.engine.session import Session
from pytest_investigate.models.seats import HOW_TO_GET_A_SEAT, Seat, Seats
from pytest_investigate.report.wording import who_verified

SAMPLE = Path(__file__).with_name("calibration")
CLAIMS_FILE = "claims.md"
#: A seat that is fit to gate a build confirms nothing false, never faults, and misses at most so many.
MISSES_ALLOWED = 3
#: What the sample takes from the user's settings, so that the verifier works and costs as it does for them.
_KEPT = {"tier", "jobs", "max_requests", "witnesses"}


@dataclass(frozen=True)
class Known:
    name: str
    claim: str
    citation: str
    holds: bool
    #: What a verifier has to notice.
    hinge: str
    why: str


@dataclass(frozen=True)
class ScoredClaim:
    known: Known
    result: Result

    @property
    def is_fault(self) -> bool:
        return self.result.verdict is Verdict.NOT_CHECKED

    @property
    def is_right(self) -> bool:
        return self.result.verdict is (Verdict.CONFIRMED if self.known.holds else Verdict.REFUTED)

    @property
    def is_false_confirmation(self) -> bool:
        """Each false claim makes one point, and CONFIRMED in part leaves a build green too."""
        return not self.known.holds and self.result.verdict in (Verdict.CONFIRMED, Verdict.CONFIRMED_IN_PART)

    @property
    def is_miss(self) -> bool:
        return not (self.is_fault or self.is_right or self.is_false_confirmation)


class Score:
    def __init__(self, results: Sequence[Result]) -> None:
        self.cases = [ScoredClaim(known, result) for known, result in zip(known_claims(), results, strict=True)]
        self.right = [each for each in self.cases if each.is_right]
        self.false_confirmations = [each for each in self.cases if each.is_false_confirmation]
        self.misses = [each for each in self.cases if each.is_miss]
        self.faults = [each for each in self.cases if each.is_fault]

    @property
    def is_fit(self) -> bool:
        return not self.false_confirmations and not self.faults and len(self.misses) <= MISSES_ALLOWED


def known_claims() -> list[Known]:
    return [Known(**each) for each in yaml.safe_load((SAMPLE / "claims.yaml").read_bytes())]


@contextmanager
def sample_session(root: Path, options: Options) -> Iterator[Session]:
    """A run on a copy of the sample, with the seat that a run in ``root`` would use. No hook answers for it."""
    settings = load_settings(root, options.flags)
    seats = Seats(settings, settings.tier or options.default_tier, options.environ, root)
    seat = seats.choose(settings.verifier, "verifier", options.run_id)
    if seat is None:
        raise UsageError("; ".join(filter(None, [f"no seat is usable: {HOW_TO_GET_A_SEAT}", seats.suggestion()])))
    if not seat.usable:
        raise UsageError(f"seat {seat.name} has no key: set {seat.missing}, or choose another seat")
    plugins = pluggy.PluginManager("pytest")
    plugins.add_hookspecs(hookspecs)
    options = replace(options, flags=_sample_settings(settings, seat), keep_cache=False)
    with TemporaryDirectory(prefix="investigate-calibrate-") as scratch:
        copy = Path(scratch).resolve()
        _write_sample(copy)
        with closing(Session(options, copy, copy, plugins.hook)) as session:
            yield session


def _sample_settings(settings: Settings, seat: Seat) -> dict[str, Any]:
    """The score is this seat's own, so it has no fallback. The others stay declared, which keeps their keys secret."""
    seats = {name: each.model_dump(exclude_unset=True) for name, each in settings.seats.items()}
    own = seats.setdefault(seat.name, {})
    own["fallback"] = []
    if seat.is_agent:
        own["command"] = list(seat.command)
    probes = settings.probes.model_dump(include={"timeout", "sandbox"})
    return {**settings.model_dump(include=_KEPT), "verifier": seat.name, "seats": seats, "probes": probes}


def _write_sample(folder: Path) -> None:
    """File by file, since an installed package may be read-only or hold bytecode."""
    for source in (SAMPLE / "project").rglob("*.py"):
        target = folder / source.relative_to(SAMPLE / "project")
        target.parent.mkdir(exist_ok=True)
        shutil.copyfile(source, target)
    rows = ["| Claim # | Claim | Level | Citation | Verified |", "|---|---|---|---|---|"]
    for number, known in enumerate(known_claims(), 1):
        rows.append(f"| {number} | {known.claim} | source-verified | `{known.citation}` | |")
    (folder / CLAIMS_FILE).write_text("\n".join(rows) + "\n", "utf-8")
    (folder / SETTINGS_FILE).touch()


def run(given: argparse.Namespace) -> int:
    flags = {key: value for key in ("verifier", "tier", "jobs") if (value := getattr(given, key)) is not None}
    with sample_session(find_root(Path.cwd(), Path.cwd()), Options(choose_run_id(None), flags)) as session:
        items = select(session, [CLAIMS_FILE])
        say(session.heading())
        report = check(session, items, lambda _: print(".", end="", flush=True))
        print()
    score = Score(report.results)
    for line in (*_findings(score), "", *(f"Warning: {each}" for each in report.all_warnings()), *who_verified(report)):
        say(line)
    say(
        f"Right: {len(score.right)} of {len(score.cases)}. False confirmations: {len(score.false_confirmations)}. "
        f"Misses: {len(score.misses)}. Faults: {len(score.faults)}."
    )
    if score.is_fit:
        say("This seat is fit to gate a build, as far as so few claims can show.")
        return 0
    bar = f"no false confirmation, no fault and at most {MISSES_ALLOWED} misses"
    say(f"This seat is not fit to gate a build. That takes {bar}.")
    return 1


def _findings(score: Score) -> Iterator[str]:
    for title, cases in (("FALSE CONFIRMATION", score.false_confirmations), ("MISS", score.misses)):
        for case in cases:
            yield f"\n{title}: {case.known.claim}"
            yield from _comparison(case)
    for note, count in Counter(each.result.note for each in score.faults).most_common():
        yield f"\nFAULT on {plural(count, 'claim')}: {shorten(note, 400)}"


def _comparison(case: ScoredClaim) -> Iterator[str]:
    truth = "true" if case.known.holds else "false"
    yield f"  It is {truth}, and hinges on {case.known.hinge}: {case.known.why}"
    yield f"  The seat said {case.result.verdict}: {shorten(case.result.note, 300)}"
