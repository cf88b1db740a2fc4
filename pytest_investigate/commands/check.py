"""``investigate check`` and ``investigate review``: the run that pytest would make, without pytest."""

import argparse
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pytest_investigate.commands.common import project_root, say, session_of, summarize
from pytest_investigate.core import flags
from pytest_investigate.core.result import ItemResult
from pytest_investigate.core.settings import options_of
from pytest_investigate.core.text import printable, shorten
from pytest_investigate.engine.advice import forecast
from pytest_investigate.engine.discovery import select
from pytest_investigate.engine.finish import check, deliver
from pytest_investigate.report import github, terminal
from pytest_investigate.report.entries import outcomes
from pytest_investigate.report.files import base_of


def run(given: argparse.Namespace) -> int:
    options = options_of(vars(given), flags.COMMAND)
    with session_of(options, project_root()) as session:
        items = select(session, given.targets)
        for line in forecast(items) if given.quiet else (session.heading(), *forecast(items)):
            say(line)
        with progress_line(len(items)) as progress:
            check(session, items, progress)
        report = deliver(session)
    if given.quiet:
        for line in terminal.brief(report):
            print(line)
        return int(report.failed)
    for text in terminal.failures(report):
        print(f"\n{text}")
    print()
    if github.is_running(options.environ):
        for line in github.annotations(report, base_of(session.top, options.environ)):
            print(line)
    code = summarize(report, verbose=given.verbose)
    print(outcomes(report.items) or "nothing to check")
    return code


@contextmanager
def progress_line(total: int) -> Iterator[Callable[[ItemResult], None]]:
    """On a terminal, one line says how far the run has come."""

    def show(text: str) -> None:
        if _is_terminal():
            width = max(shutil.get_terminal_size().columns - 1, 20)
            print(f"\r{shorten(printable(text), width):{width}}\r", end="", file=sys.stderr, flush=True)

    counts: Counter[str] = Counter()

    def advance(result: ItemResult) -> None:
        counts[result.outcome] += 1
        show(f"[{counts.total()}/{total}] {counts['failed']} failed; {result.id}")

    try:
        show(f"[0/{total}]")
        yield advance
    finally:
        show("")


def _is_terminal() -> bool:
    return sys.stderr.isatty()
