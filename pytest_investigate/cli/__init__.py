"""The ``investigate`` command. Each subcommand has a module, which imports its implementation only when it runs."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from pytest_investigate.core.errors import FormatError, InvestigateError, UsageError
from pytest_investigate.core.memory import fewer_collections_until_exit
from pytest_investigate.core.text import printable

_COMMANDS = ("review", "check", "fix", "stop_hook", "accept", "ask", "importing", "cycle", "finalize", "calibrate")


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:  # The process is ours.
        fewer_collections_until_exit()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    parser = _parser()
    options, extra = parser.parse_known_args(arguments)
    if extra and "ignores_extra_arguments" not in options:
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    try:
        return int(options.run(options))
    except (InvestigateError, OSError) as error:
        print(printable(f"investigate: {error}"), file=sys.stderr)
        return 2 if isinstance(error, UsageError | FormatError) else 1
    except KeyboardInterrupt:
        print("investigate: interrupted; what was finished is saved", file=sys.stderr)
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="investigate",
        description="Check what your documents say against the code. Start with: investigate review",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (import_module(f"{__name__}.{name}") for name in _COMMANDS):
        each = commands.add_parser(
            command.NAME,
            help=command.SUMMARY,
            description=command.DESCRIPTION,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        command.add_arguments(each)
        each.set_defaults(run=command.run)
    return parser
