"""The ``investigate`` command and its arguments. Only the module of the subcommand that runs is imported."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from pytest_investigate.core import flags
from pytest_investigate.core.claim import Level
from pytest_investigate.core.errors import FormatError, InvestigateError, UsageError
from pytest_investigate.core.memory import fewer_collections_until_exit
from pytest_investigate.core.text import printable

_SEATS = """\
A seat is a way to reach a model. Built in: claude (ANTHROPIC_API_KEY), grok (XAI_API_KEY) and
gpt (OPENAI_API_KEY). Declare others in investigate.yaml:

  seats:
    local: {api: chat, base_url: "http://127.0.0.1:11434/v1", model: my-model}
"""
_REVIEW = """\
Starts from the diff, uncommitted edits included. Code picks the passages that it may have made false,
and a model judges them. With no model, or --offline, they are only listed. It needs no settings and
writes no lock.

It compares with the pull request's base, else origin/HEAD, main or master; on that branch itself, with
HEAD. --since names another.

Exit code: 0, or 1 if something fails, or 2 for bad usage.
"""
_CHECK = """\
The same run as `pytest --investigate -m claim`, in a repository of any language. It imports none
of the project's tests, conftests or pytest settings.

Exit code: 0, or 1 if something fails, or 2 for bad usage.
"""
_FIX = """\
Prints a unified diff for `git apply` or `patch -p1`. All else goes to standard error.

Renames that git proves need no model. A refuted statement gets its verifier's correction, if a fresh
verifier confirms the new words. A model reads only the documents that are named here or listed under
`documents`, and with --review what your change bears on. The code may be what is wrong, so read the diff.

Exit code: 0, whether or not all was corrected, or 1 for a fault, or 2 for bad usage.
"""
_STOP_HOOK = """\
A Stop hook. It reads the agent's JSON on standard input and asks no model. If the work broke a
reference, left a claim stale, or changed a name or value that a passage gives, it sends the agent
back to those places, once. Put this in .claude/settings.json or .codex/hooks.json:

  {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "investigate stop-hook"}]}]}}

Exit code: always 0.
"""
_ACCEPT = """\
For when you have read the change and the claim is still true. Your name and reason go into the lock,
and the next update that has a model judges the claim again.

  investigate accept docs/evidence/auth.md::claim-3 --why "Only the log message changed."

A file or a section stands for all of its stale claims. A refuted claim, a broken citation, and a failing
witness or probe cannot be accepted. A claim whose words changed loses its verdict, and is NOT CHECKED.

Exit code: 0, or 1 if something cannot be accepted, or 2 for bad usage. Then nothing is written.
"""
_ASK = """\
One model reads the repository and writes claims with citations. Another re-checks the load-bearing
ones. Only FILE, its lock and the fixtures are written; `investigate check` then keeps them true.

  investigate ask "Who can write the session cookie?" --out docs/evidence/session.md

Exit code: 0, or 1 if a claim fails, or 2 for bad input.
"""
_IMPORT = """\
Rows are numbered and start as NOT CHECKED. One that the document calls false is struck through. The
old verdict and all other columns are kept, and hidden from the verifier. Columns are recognised by
their headers and their cells. Where that is ambiguous, name them, by header or by position from 1.
No model is asked.
"""
_CYCLE = """\
For each pending query, a model writes a Python analysis, which runs in the read-only sandbox and is
saved under experiments/. A verifier then judges the claims, and cycle_id advances. Run it again to
resume after an interruption.

Exit code: 0, or 1 if a claim or a query failed or the cycle is not complete, or 2 for bad input.
"""
_FINALIZE = """\
Validate FILE, count its verdicts and rewrite its generated section. No model is asked.
A verdict that the file's lock does not attribute is refused.
"""
_CALIBRATE = """\
Have a seat judge 30 claims about a small sample project, half of them subtly false. That takes
30 requests or more, which the seat may charge for. None of your source is sent, and nothing is written.

Exit code: 0, or 1 if the seat is not fit to gate a build, or 2 for bad usage.
"""


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:  # The process is ours.
        fewer_collections_until_exit()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    parser = _parser()
    given, extra = parser.parse_known_args(arguments)
    # Bad usage exits with 2, which a coding agent takes for an order to keep working.
    if extra and given.module != "stop_hook":
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    try:
        return int(import_module(f"pytest_investigate.commands.{given.module}").run(given))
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

    def add(name: str, summary: str, description: str, module: str = "") -> argparse.ArgumentParser:
        layout = argparse.RawDescriptionHelpFormatter
        command = commands.add_parser(name, help=summary, description=description, formatter_class=layout)
        command.set_defaults(module=module or name)
        return command

    review = add("review", "find what your change made false in any document or docstring", _REVIEW, "check")
    add_check_arguments(review)
    review.set_defaults(review=True)
    add_check_arguments(add("check", "check documents and claims against the code", _CHECK))
    _add_fix_arguments(add("fix", "correct what is broken or refuted in documents, as a diff", _FIX))
    add(
        "stop-hook",
        "tell Claude Code or Codex which documents its changes may have made false",
        _STOP_HOOK,
        "stop_hook",
    )
    _add_accept_arguments(add("accept", "keep a stale verdict on your own word, with no key", _ACCEPT))
    _add_ask_arguments(add("ask", "answer a question with a verified evidence file", _ASK))
    _add_import_arguments(add("import", "turn your own claim tables into an evidence file", _IMPORT, "importing"))
    _add_cycle_arguments(add("cycle", "run an investigation's pending queries and judge its claims", _CYCLE))
    add("finalize", "validate an evidence file and rewrite its summary", _FINALIZE).add_argument("file", metavar="FILE")
    _add_calibrate_arguments(add("calibrate", "score a seat on claims whose truth is known", _CALIBRATE))
    return parser


def add_check_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _SEATS
    parser.add_argument("targets", nargs="*", metavar="PATH|NODE-ID", help="default: the whole project")
    for name, text in flags.SWITCHES.items():
        parser.add_argument(flags.COMMAND.flag(name), dest=name, action="store_true", default=None, help=text)
    for name, (metavar, text) in flags.VALUES.items():
        parser.add_argument(flags.COMMAND.flag(name), dest=name, metavar=metavar, help=text)
    parser.add_argument("--report", action="append", metavar="FILE", help=flags.REPORT)
    parser.add_argument("-v", "--verbose", action="store_true", help="list every claim, however many there are")
    parser.add_argument("-q", "--quiet", action="store_true", help="print one line for each failure, and little else")


def _add_fix_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _SEATS
    parser.add_argument("targets", nargs="*", metavar="PATH|NODE-ID", help="default: the whole project")
    parser.add_argument("--write", action="store_true", help="apply the diff too")
    parser.add_argument("--offline", action="store_true", default=None, help="ask no model and no hook: renames only")
    parser.add_argument("--review", action="store_true", default=None, help="also correct what a review refutes")
    for name in ("since", "verifier", "tier", "jobs"):
        metavar, text = flags.VALUES[name]
        parser.add_argument(f"--{name}", metavar=metavar, help=text)


def _add_accept_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("targets", nargs="+", metavar="NODE-ID", help="as a failure shows it")
    parser.add_argument("--why", required=True, metavar="TEXT", help="for whoever reviews the lock")


def _add_ask_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("question", metavar="QUESTION")
    parser.add_argument("--out", required=True, metavar="FILE", help="a new .md file, or an evidence file to add to")
    parser.add_argument(
        "--context",
        action="append",
        default=[],
        metavar="PATH",
        help="background for the investigator: a file, or a folder's files; repeatable",
    )
    parser.add_argument(
        "--access", metavar="FILE|TEXT", help="how to reach the evidence, for both models; it is saved in FILE"
    )
    parser.add_argument("--fixtures", metavar="FOLDER", help="save each probe's output here, and cite the file")
    _add_seat_arguments(parser)


def _add_import_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("document", metavar="DOC", help="Markdown with one or more tables")
    parser.add_argument("--out", required=True, metavar="FILE", help="a new .md file")
    for role in ("claim", "citation", "verdict"):
        parser.add_argument(
            f"--{role}-column",
            action="append",
            default=[],
            metavar="COLUMN",
            help=f"the column that holds the {role}; repeat it for tables with other headers",
        )
    parser.add_argument(
        "--level",
        choices=[level.value for level in Level],
        help="for every row; default: its own, else source-verified",
    )


def _add_cycle_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help="default: the active investigation")
    parser.add_argument(
        "--file", metavar="FILE", help="default: the investigations.json in this folder, or the only one below it"
    )
    _add_seat_arguments(parser)


def _add_calibrate_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _SEATS
    parser.add_argument("--verifier", metavar="SEAT", help="default: the one that `investigate check` would use")
    parser.add_argument("--tier", choices=["deep", "std"], help="which of the seat's models; default: std")
    parser.add_argument("--jobs", metavar="N", help="claims to judge at once")


def _add_seat_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _SEATS
    group = parser.add_argument_group("models")
    group.add_argument("--investigator", metavar="SEAT", help="default: a seat that has its key")
    group.add_argument("--verifier", metavar="SEAT", help="default: such a seat, of another vendor if any")
    group.add_argument("--tier", choices=["deep", "std"], help="which of a seat's models; default: deep")
    group.add_argument("--run-id", metavar="ID", help="decides which seats are picked; default: random")
