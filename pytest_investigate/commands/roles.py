"""What the commands share that have one model write and another verify."""

import argparse

from pytest_investigate.core.errors import UsageError
from pytest_investigate.core.result import Result
from pytest_investigate.core.settings import Options, choose_run_id
from pytest_investigate.core.text import shorten
from pytest_investigate.engine.root import Root
from pytest_investigate.models.seats import HOW_TO_GET_A_SEAT, Seat
from pytest_investigate.report.wording import headline


def writing_options(given: argparse.Namespace, *, keep_cache: bool) -> Options:
    """For a command that publishes what it finds."""
    flags = {key: value for key in ("investigator", "verifier", "tier") if (value := getattr(given, key)) is not None}
    return Options(choose_run_id(given.run_id), flags, default_tier="deep", update=True, keep_cache=keep_cache)


def choose_seats(root: Root) -> tuple[Seat, Seat]:
    """An investigator and a verifier that can both be called, of two vendors if there are two."""
    seats, settings, run_id = root.seats, root.settings, root.options.run_id
    named = seats.get(settings.verifier, "verifier").vendor if settings.verifier else ""
    investigator = seats.choose(settings.investigator, "investigator", run_id, named)
    verifier = investigator and seats.choose(settings.verifier, "verifier", run_id, investigator.vendor)
    if not (investigator and verifier):
        raise UsageError(f"no seat is usable: {HOW_TO_GET_A_SEAT}")
    for seat in (investigator, verifier):
        if not any(each.usable for each in seats.chain(seat)):
            raise UsageError(f"seat {seat.name} has no key: set {seat.missing}, or choose another seat")
    return investigator, verifier


def progress(result: Result) -> str:
    return f"{result.key}: {headline(result)}. {shorten(result.note, 300)}"
