"""What the subcommands share: a session with the installed hooks, options and seats, and printing."""

import argparse
import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from pytest_investigate.commands.plugins import Plugins
from pytest_investigate.core.errors import UsageError
from pytest_investigate.core.result import Result, RunReport
from pytest_investigate.core.settings import Options, choose_run_id, find_root
from pytest_investigate.core.text import printable, shorten
from pytest_investigate.engine.root import Root
from pytest_investigate.engine.session import Session
from pytest_investigate.models.seats import HOW_TO_GET_A_SEAT, Seat
from pytest_investigate.report import terminal
from pytest_investigate.report.wording import headline
from pytest_investigate.sources.tables import evidence


def say(line: str) -> None:
    print(printable(line), flush=True)


def absolute(path: str) -> Path:
    return Path(os.path.abspath(path))


def project_root() -> Path:
    return find_root(Path.cwd(), Path.cwd())


@contextmanager
def session_of(options: Options, top: Path | None = None) -> Iterator[Session]:
    here = Path.cwd()
    with closing(Session(options, top or here, here, Plugins(options.environ).hook)) as session:
        yield session


def summarize(report: RunReport, *, verbose: bool = False) -> int:
    """Prints the summary, and returns the exit code."""
    for line in terminal.summary(report, shutil.get_terminal_size().columns, verbose=verbose):
        print(line)
    return int(report.failed)


def check_writable(path: Path, option: str) -> None:
    parent = next(folder for folder in path.parents if os.path.lexists(folder))
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise UsageError(f"{option}: {path} cannot be created, as {parent} is not a writable folder")


def check_markdown_path(out: Path) -> None:
    if out.is_dir():
        raise UsageError(f"--out: {out} is a folder; name a file, such as evidence/auth.md")
    if out.suffix.lower() not in evidence.SUFFIXES:
        raise UsageError(f"--out: {out.name} must end in .md, or pytest would not collect it")
    check_writable(out, "--out")


def given_flags(given: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(given, name)) is not None}


def writing_options(given: argparse.Namespace, *, keep_cache: bool) -> Options:
    """For a command that publishes what it finds."""
    flags = given_flags(given, "investigator", "verifier", "tier")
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


def verdict_line(result: Result) -> str:
    return f"{result.key}: {headline(result)}. {shorten(result.note, 300)}"
