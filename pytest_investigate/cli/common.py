"""What the subcommands share."""

import argparse
import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pytest_investigate.cli.plugins import Plugins
from pytest_investigate.core.options import Options, choose_run_id
from pytest_investigate.core.result import RunReport
from pytest_investigate.core.text import printable
from pytest_investigate.engine.session import Session
from pytest_investigate.report import terminal

SEATS = """\
A seat is a way to reach a model. Built in: claude (ANTHROPIC_API_KEY), grok (XAI_API_KEY) and
gpt (OPENAI_API_KEY). Declare others in investigate.yaml:

  seats:
    local: {api: chat, base_url: "http://127.0.0.1:11434/v1", model: my-model}
"""


def say(line: str) -> None:
    print(printable(line), flush=True)


def absolute(path: str) -> Path:
    return Path(os.path.abspath(path))


def add_seat_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = SEATS
    group = parser.add_argument_group("models")
    group.add_argument("--investigator", metavar="SEAT", help="default: a seat that has its key")
    group.add_argument("--verifier", metavar="SEAT", help="default: such a seat, of another vendor if any")
    group.add_argument("--tier", choices=["deep", "std"], help="which of a seat's models; default: deep")
    group.add_argument("--run-id", metavar="ID", help="decides which seats are picked; default: random")


def writing_options(given: argparse.Namespace, *, keep_cache: bool) -> Options:
    """For a command that has those arguments, and publishes what it finds."""
    flags = {key: value for key in ("investigator", "verifier", "tier") if (value := getattr(given, key)) is not None}
    return Options(choose_run_id(given.run_id), flags, default_tier="deep", update=True, keep_cache=keep_cache)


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
