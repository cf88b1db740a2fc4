"""What the commands share that have one model write and another verify."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pytest_investigate.core.errors import UsageError
from pytest_investigate.core.result import Result
from pytest_investigate.core.settings import Settings
from pytest_investigate.core.text import shorten
from pytest_investigate.models.seats import HOW_TO_GET_A_SEAT, Seat, Seats
from pytest_investigate.models.task import Tool
from pytest_investigate.report.wording import headline

#: Shows the user one line of progress.
Say = Callable[[str], None]


def narrated(tools: Sequence[Tool[str]], say: Say) -> list[Tool[str]]:
    """The same tools, each saying what it is asked to do."""

    def run(tool: Tool[str], arguments: Any) -> str:
        say(f"      {tool.name} {shorten(' '.join(str(value) for _, value in arguments if value), 90)}")
        return tool.run(arguments)

    return [replace(tool, run=partial(run, tool)) for tool in tools]


def choose_seats(seats: Seats, settings: Settings, run_id: str) -> tuple[Seat, Seat]:
    """An investigator and a verifier that can both be called, of two vendors if there are two."""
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
