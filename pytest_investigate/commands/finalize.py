"""``investigate finalize``: validate an evidence file, count its verdicts and rewrite its summary."""

import argparse
from pathlib import Path

from pytest_investigate.commands.common import absolute, say
from pytest_investigate.core.claim import Tally, Verdict
from pytest_investigate.core.errors import FormatError, Problem, UsageError
from pytest_investigate.core.files import mutex, replace_files
from pytest_investigate.engine.lock import read_lock
from pytest_investigate.engine.publish import is_backed, standing_verdict
from pytest_investigate.sources.tables.evidence import SUFFIXES, lock_path_of
from pytest_investigate.sources.tables.source import read_evidence, with_verdicts


def run(given: argparse.Namespace) -> int:
    path = absolute(given.file)
    if not path.is_file() or path.suffix.lower() not in SUFFIXES:
        raise UsageError(f"{given.file} is not a Markdown file")
    tally, changed = finalize(path)
    say(f"{tally}\n{'Wrote' if changed else 'Unchanged'}: {given.file}")
    return 0


def finalize(path: Path, since: int = 1) -> tuple[Tally, bool]:
    """Returns the tally, and whether the file changed. Verdicts from number ``since`` on must have attribution."""
    with mutex(lock_path_of(path)):
        file = read_evidence(path)
        lock = read_lock(file.lock_path).aligned(file.claims).verdicts
        unbacked = [
            Problem(
                path.name,
                claim.line,
                f"claim {claim.id} is {claim.recorded} with no runtime attribution: {file.lock_path.name} has no "
                "such verdict for these words. Run investigate check --update, or set it to NOT CHECKED",
            )
            for claim in file.claims
            if claim.recorded is not Verdict.NOT_CHECKED
            and int(claim.id) >= since
            and not is_backed(claim, lock.get(claim.key))
        ]
        if file.problems or unbacked:
            raise FormatError(*file.problems, *unbacked)
        tally = Tally.of(standing_verdict(claim, lock.get(claim.key)) for claim in file.claims)
        section = file.summary([lock[claim.key] for claim in file.claims if claim.key in lock], tally)
        text = with_verdicts(file.texts[path], {}, section)
        if changed := text != file.texts[path]:
            replace_files({path: text})
    return tally, changed
