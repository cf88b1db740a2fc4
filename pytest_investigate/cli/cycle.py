"""``investigate cycle``"""

import argparse
import os
from pathlib import Path

from pytest_investigate.cli.common import absolute, add_seat_arguments, say, session_of, summarize, writing_options
from pytest_investigate.core.errors import UsageError
from pytest_investigate.core.settings import find_root
from pytest_investigate.sources.investigations import ALL, NAMES
from pytest_investigate.sources.recognition import is_claim_file
from pytest_investigate.tree.storage import list_files

NAME = "cycle"
SUMMARY = "run an investigation's pending queries and judge its claims"
DESCRIPTION = """\
For each pending query, a model writes a Python analysis, which runs in the read-only sandbox and is
saved under experiments/. A verifier then judges the claims, and cycle_id advances. Run it again to
resume after an interruption.

Exit code: 0, or 1 if a claim or a query failed or the cycle is not complete, or 2 for bad input.
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help="default: the active investigation")
    parser.add_argument(
        "--file", metavar="FILE", help="default: the investigations.json in this folder, or the only one below it"
    )
    add_seat_arguments(parser)


def run(given: argparse.Namespace) -> int:
    from pytest_investigate.commands.cycle import Cycle

    path = absolute(given.file) if given.file else _find_investigations(Path.cwd())
    if path.name not in NAMES or not path.is_file():
        raise UsageError(f"--file: {given.file} is not an existing {' or '.join(NAMES)}")
    with session_of(writing_options(given, keep_cache=True)) as session:
        report = Cycle(session, path, given.id, say).run()
    say("")
    return summarize(report)


def _find_investigations(here: Path) -> Path:
    for folder in (here, find_root(here, here)):
        paths = [folder / name for name in list_files(folder, os.environ) if Path(name).name in NAMES]
        found = {path.parent: path for path in paths if is_claim_file(path)}  # Sorted, so investigations.json wins.
        if folder in found or len(found) == 1:
            return found.get(folder) or next(iter(found.values()))
        if found:
            raise UsageError(f"choose one with --file: {', '.join(os.path.relpath(path) for path in found.values())}")
    raise UsageError(f"there is no {ALL} in this project; name one with --file")
