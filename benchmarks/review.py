"""A review of real commits that made a passage false: python benchmarks/review.py [--from FOLDER] [-v] [PART ...]

Each commit is checked out with every document as its parent had it, and compared with that parent. The labels in
changes.jsonl are model-labelled. A token is taken to be four characters of the whole request. FOLDER holds clones
named OWNER+NAME; without it they come from GitHub.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import chdir
from pathlib import Path

import corpus
from first_request import tokens
from references import clone
from tabulate import tabulate

from pytest_investigate.commands.common import session_of
from pytest_investigate.core.paths import is_document
from pytest_investigate.core.settings import Options
from pytest_investigate.engine.discovery import select
from pytest_investigate.engine.finish import check
from support.model_server import ModelServer, call

CHANGES = corpus.read_lines(corpus.HERE / "changes.jsonl")


def git(folder, *arguments):
    return subprocess.run(["git", *arguments], cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def prepare(work, repo, commit, source=None, *, with_documents=False):
    """A work tree below ``work``, on a branch `main` at the commit's parent, with the commit as staged edits.

    Its edits to documents are left out, unless ``with_documents``. The next call for that repository reuses the folder.
    """
    folder = work / repo.replace("/", "+")
    if not folder.exists():
        git(work, "clone", "-q", "--shared", "--no-checkout", clone(repo, source), folder)
        git(folder, "remote", "set-head", "origin", "--delete")
        git(folder, "remote", "set-url", "origin", f"https://github.com/{repo}")
    git(folder, "checkout", "-q", "--force", "-B", "main", commit)
    git(folder, "clean", "-qfdx")
    git(folder, "reset", "-q", "--soft", f"{commit}^")
    changed = git(folder, "diff", "--cached", "--name-only", "--no-renames", "-z").split("\0")
    if not with_documents and (documents := list(filter(is_document, changed))):
        git(folder, "--literal-pathspecs", "restore", "--source=HEAD", "--staged", "--worktree", "--", *documents)
    return folder


def is_labelled(change, file, line, end_line):
    return any(it["path"] == file and it["line"] <= end_line and line <= it["end_line"] for it in change["passages"])


def cpu_seconds(folder, *arguments):
    """Of an offline `investigate check`, git's included."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    corpus.check(folder, "--offline", "--since=HEAD", *arguments)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def place(change, suspects):
    labelled = (is_labelled(change, each.file, each.line, each.end_line) for each in suspects)
    return next((number for number, is_it in enumerate(labelled, 1) if is_it), float("inf"))


def reviewed(folder):
    """The suspects, in the report's order, and the requests. The references are not checked, since that takes long."""
    with ModelServer(lambda request: call("submit_statements", statements=[])) as server:
        settings = {"seats": {"local": server.seat("responses")}, "jobs": 1}
        options = Options("benchmark", settings, references=True, review=True, environ=corpus.keyless())
        with chdir(folder), session_of(options) as session:
            select(session, [])
            return check(session, session.reviews, lambda result: None).suspects, server.requests


def measure(change, folder, parts):
    if "time" in parts:
        yield "time", cpu_seconds(folder, "--review") / cpu_seconds(folder)
    if "suspects" in parts:
        suspects, requests = reviewed(folder)
        yield "place", place(change, suspects)
        yield "tokens", tokens(requests[0]) if requests else 0


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["suspects", "time"], help="of: suspects, time")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth change")
    parser.add_argument("--from", dest="source", type=Path)
    parser.add_argument("--prepare", nargs=2, metavar=("N", "FOLDER"), help="only check out the Nth change, from 1")
    parser.add_argument("-v", dest="verbose", action="store_true")
    given = parser.parse_args()
    if given.prepare:
        change, work = CHANGES[int(given.prepare[0]) - 1], Path(given.prepare[1]).absolute()
        work.mkdir(parents=True, exist_ok=True)
        print(prepare(work, change["repo"], change["commit"], given.source))
        return
    figures = defaultdict(list)
    with tempfile.TemporaryDirectory() as work:
        for change in CHANGES[:: given.every]:
            folder = prepare(Path(work), change["repo"], change["commit"], given.source)
            measured = dict(measure(change, folder, given.parts))
            for name, value in measured.items():
                figures[name].append(value)
            if given.verbose:
                print(change["repo"], change["commit"][:8], measured, file=sys.stderr)
    places = figures["place"]
    table = [
        [f"The false passage is in the first {most} suspects", f"{sum(it <= most for it in places)} of {len(places)}"]
        for most in (10, 40)
        if places
    ]
    if ratios := figures["time"]:
        label = "CPU time of `review --offline`, against `check --offline --since`"
        table.append([label, f"{statistics.median(ratios):.2f}x median, {max(ratios):.2f}x at most"])
    if sizes := figures["tokens"]:
        table.append(
            ["Tokens in the first request", f"{statistics.median(sizes):,.0f} median, {max(sizes):,.0f} at most"]
        )
    print(tabulate(table, tablefmt="github"))


if __name__ == "__main__":
    main()
