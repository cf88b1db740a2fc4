"""The ``investigate`` command."""

import argparse
import io
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from pytest_investigate.core.config import find_root
from pytest_investigate.core.errors import FormatError, InvestigateError, UsageError
from pytest_investigate.core.result import RunReport
from pytest_investigate.core.text import plural, printable
from pytest_investigate.core.verdict import Level, Verdict
from pytest_investigate.report import terminal
from pytest_investigate.repository.listing import list_files
from pytest_investigate.sources.investigations import notebook as investigations
from pytest_investigate.sources.recognition import is_claim_file
from pytest_investigate.sources.tables import evidence
from pytest_investigate.verify.project import Options, Project, choose_run_id
from pytest_investigate.workflows.ask import ask
from pytest_investigate.workflows.cycle import Cycle
from pytest_investigate.workflows.importing import import_tables
from pytest_investigate.workflows.intake import Question
from pytest_investigate.workflows.publish import finalize

_SEATS = """\
A seat is a name for an API, an endpoint and its models. Built in: claude (ANTHROPIC_API_KEY),
grok (XAI_API_KEY) and gpt (OPENAI_API_KEY). Declare others in investigate.yaml:

  seats:
    local: {api: chat, base_url: "http://127.0.0.1:11434/v1", model: my-model}
"""
_ASK = """\
One model reads the repository and writes claims with citations. Another re-checks the load-bearing
ones. Only FILE, its lock and the fixtures are written; `pytest --investigate` then keeps them true.

  investigate ask "Who can write the session cookie?" --out evidence/session.md

Exit code: 0, or 1 if a claim is refuted or could not be checked, or 2 for bad input.
"""
_CYCLE = """\
For each pending query, a model writes a Python analysis, which runs in the read-only sandbox and is
saved under experiments/. A verifier then judges the claims, and cycle_id advances. Run it again to
resume after an interruption.

Exit code: 0, or 1 if a claim or a query failed or the cycle is not complete, or 2 for bad input.
"""
_IMPORT = """\
Rows are numbered and start as NOT CHECKED; the old verdict and all other columns are kept. Columns
are recognised by their headers. Where that is ambiguous, name them, by header or by position from 1.
No model is asked.
"""


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    options = _parser().parse_args(arguments)
    try:
        return int(options.run(options))
    except (InvestigateError, OSError) as error:
        print(printable(f"investigate: {error}"), file=sys.stderr)
        return 2 if isinstance(error, UsageError | FormatError) else 1
    except KeyboardInterrupt:
        print("investigate: interrupted; what was finished is saved", file=sys.stderr)
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="investigate", description="Write evidence files for pytest --investigate.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, summary: str, description: str, *, models: bool = False) -> argparse.ArgumentParser:
        each = commands.add_parser(
            name,
            help=summary,
            description=description,
            epilog=_SEATS if models else None,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        if models:
            group = each.add_argument_group("models")
            group.add_argument("--investigator", metavar="SEAT", help="default: a seat that has its key")
            group.add_argument("--verifier", metavar="SEAT", help="default: such a seat, of another vendor if any")
            group.add_argument("--tier", choices=["deep", "std"], help="which of a seat's models; default: deep")
            group.add_argument("--run-id", metavar="ID", help="decides which seats are picked; default: random")
        return each

    asking = command("ask", "answer a question with a verified evidence file", _ASK, models=True)
    asking.add_argument("question", metavar="QUESTION")
    asking.add_argument("--out", required=True, metavar="FILE", help="a new .md file, or an evidence file to add to")
    asking.add_argument(
        "--context",
        action="append",
        default=[],
        metavar="PATH",
        help="background for the investigator: a file, or a folder's files; repeatable",
    )
    asking.add_argument(
        "--access",
        metavar="FILE|TEXT",
        help="how to reach the evidence, for both models; it is saved in FILE",
    )
    asking.add_argument("--fixtures", metavar="FOLDER", help="save each probe's output here, and cite the file")
    asking.set_defaults(run=_ask)

    finalizing = command(
        "finalize",
        "validate an evidence file and rewrite its summary",
        "Validate FILE, count its verdicts and rewrite its generated section. No model is asked.\n"
        "A verdict that the file's lock does not attribute is refused.",
    )
    finalizing.add_argument("file", metavar="FILE")
    finalizing.set_defaults(run=_finalize)

    importing = command("import", "turn your own claim tables into an evidence file", _IMPORT)
    importing.add_argument("document", metavar="DOC", help="Markdown with one or more tables")
    importing.add_argument("--out", required=True, metavar="FILE", help="a new .md file")
    for role in ("claim", "citation", "verdict"):
        importing.add_argument(f"--{role}-column", metavar="COLUMN", help=f"the column that holds the {role}")
    importing.add_argument(
        "--level",
        choices=[level.value for level in Level],
        help="for every row; default: its own, else source-verified",
    )
    importing.set_defaults(run=_import)

    cycling = command("cycle", "run an investigation's pending queries and judge its claims", _CYCLE, models=True)
    cycling.add_argument("id", nargs="?", metavar="ID", help="default: the active investigation")
    cycling.add_argument(
        "--file",
        metavar="FILE",
        help="default: the investigations.json in this folder, or the only one below it",
    )
    cycling.set_defaults(run=_cycle)
    return parser


def _say(line: str) -> None:
    print(printable(line), flush=True)


def _absolute(path: str) -> Path:
    return Path(os.path.abspath(path))


@contextmanager
def _project(options: argparse.Namespace, folder: Path, *, keep_cache: bool) -> Iterator[Project]:
    flags = {key: value for key in ("investigator", "verifier", "tier") if (value := getattr(options, key)) is not None}
    run = Options(choose_run_id(options.run_id), flags, default_tier="deep", update=True, keep_cache=keep_cache)
    with closing(Project(find_root(folder, Path.cwd()), run)) as project:
        yield project


def _summarize(report: RunReport) -> None:
    for line in terminal.summary(report, shutil.get_terminal_size().columns):
        print(line)


def _ask(options: argparse.Namespace) -> bool:
    out = _absolute(options.out)
    fixtures = _absolute(options.fixtures) if options.fixtures is not None else None
    question = Question(options.question, out, [_absolute(each) for each in options.context], options.access, fixtures)
    with _project(options, out.parent, keep_cache=False) as project:
        here = find_root(Path.cwd(), Path.cwd())
        if not (project.root.is_relative_to(here) or here.is_relative_to(project.root)):
            raise UsageError(f"--out: {out} is outside {here}, so its citations could not point there")
        report = ask(project, question, options.out, _say)
    _summarize(report)
    return any(result.fault or result.broken or result.verdict is Verdict.REFUTED for result in report.results)


def _finalize(options: argparse.Namespace) -> int:
    path = _absolute(options.file)
    if not path.is_file() or path.suffix.lower() not in evidence.SUFFIXES:
        raise UsageError(f"{options.file} is not a Markdown file")
    tally, changed = finalize(path)
    _say(f"{tally}\n{'Wrote' if changed else 'Unchanged'}: {options.file}")
    return 0


def _import(options: argparse.Namespace) -> int:
    columns = {role: getattr(options, f"{role}_column") for role in ("claim", "citation", "verdict")}
    level = Level(options.level) if options.level else None
    imported = import_tables(_absolute(options.document), _absolute(options.out), columns, level)
    for notice in imported.notices:
        _say(notice)
    _say(f"Wrote {plural(imported.claims, 'claim')} to {options.out}.\nNext: pytest --investigate-update {options.out}")
    return 0


def _cycle(options: argparse.Namespace) -> bool:
    path = _absolute(options.file) if options.file else _find_investigations(Path.cwd())
    if path.name not in investigations.NAMES or not path.is_file():
        raise UsageError(f"--file: {options.file} is not an existing {' or '.join(investigations.NAMES)}")
    with _project(options, path.parent, keep_cache=True) as project:
        cycle = Cycle(project, path, Path(os.path.relpath(path)).as_posix(), options.id, _say)
        report = cycle.run()
    _say("")
    _summarize(report)
    return bool(report.errors) or cycle.a_query_failed or any(result.outcome == "failed" for result in report.results)


def _find_investigations(here: Path) -> Path:
    for folder in (here, find_root(here, here)):
        paths = [folder / name for name in list_files(folder, os.environ) if Path(name).name in investigations.NAMES]
        found = {path.parent: path for path in paths if is_claim_file(path)}  # Sorted, so investigations.json wins.
        if folder in found or len(found) == 1:
            return found.get(folder) or next(iter(found.values()))
        if found:
            raise UsageError(f"choose one with --file: {', '.join(os.path.relpath(path) for path in found.values())}")
    raise UsageError(f"there is no {investigations.ALL} in this project; name one with --file")
