"""Scoring a seat on claims whose truth is known."""

import argparse
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pluggy
import yaml

from pytest_investigate.commands.common import given_flags, project_root, say
from pytest_investigate.core import hookspecs
from pytest_investigate.core.claim import Verdict
from pytest_investigate.core.errors import UsageError
from pytest_investigate.core.result import Result
from pytest_investigate.core.settings import SETTINGS_FILE, Options, Settings, choose_run_id, load_settings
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

    def grade(self, verdict: Verdict) -> str:
        """Each false claim makes one point, and CONFIRMED in part leaves a build green too."""
        if verdict is Verdict.NOT_CHECKED:
            return "FAULT"
        if not self.holds and verdict in (Verdict.CONFIRMED, Verdict.CONFIRMED_IN_PART):
            return "FALSE CONFIRMATION"
        return "RIGHT" if verdict is (Verdict.CONFIRMED if self.holds else Verdict.REFUTED) else "MISS"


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
    options = Options(choose_run_id(None), given_flags(given, "verifier", "tier", "jobs"))
    with sample_session(project_root(), options) as session:
        items = select(session, [CLAIMS_FILE])
        say(session.heading())
        report = check(session, items, lambda _: print(".", end="", flush=True))
        print()
    cases = defaultdict(list)
    for known, result in zip(known_claims(), report.results, strict=True):
        cases[known.grade(result.verdict)].append((known, result))
    for line in (*_findings(cases), "", *(f"Warning: {each}" for each in report.all_warnings()), *who_verified(report)):
        say(line)
    right, false, misses, faults = (len(cases[each]) for each in ("RIGHT", "FALSE CONFIRMATION", "MISS", "FAULT"))
    say(f"Right: {right} of {len(report.results)}. False confirmations: {false}. Misses: {misses}. Faults: {faults}.")
    if not false and not faults and misses <= MISSES_ALLOWED:
        say("This seat is fit to gate a build, as far as so few claims can show.")
        return 0
    bar = f"no false confirmation, no fault and at most {MISSES_ALLOWED} misses"
    say(f"This seat is not fit to gate a build. That takes {bar}.")
    return 1


def _findings(cases: Mapping[str, Sequence[tuple[Known, Result]]]) -> Iterator[str]:
    for grade in ("FALSE CONFIRMATION", "MISS"):
        for known, result in cases[grade]:
            yield f"\n{grade}: {known.claim}"
            yield f"  It is {'true' if known.holds else 'false'}, and hinges on {known.hinge}: {known.why}"
            yield f"  The seat said {result.verdict}: {shorten(result.note, 300)}"
    for note, count in Counter(result.note for _, result in cases["FAULT"]).most_common():
        yield f"\nFAULT on {plural(count, 'claim')}: {shorten(note, 400)}"
