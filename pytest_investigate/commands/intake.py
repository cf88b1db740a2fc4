"""The first step of ``ask``: refuse whatever is wrong before any request is made."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from pytest_investigate.commands.roles import choose_seats
from pytest_investigate.core.errors import FormatError, Problem, UsageError
from pytest_investigate.core.files import BOM, read_text
from pytest_investigate.core.paths import is_secret
from pytest_investigate.core.text import split_lines
from pytest_investigate.documents.tables import lay_out
from pytest_investigate.engine.lock import read_lock
from pytest_investigate.engine.root import Root
from pytest_investigate.models.seats import Seat
from pytest_investigate.sources.recognition import is_claim_file
from pytest_investigate.sources.tables import evidence
from pytest_investigate.sources.tables.source import read_evidence
from pytest_investigate.tree.tree import Tree

BUNDLE_LIMIT = 1_000_000
_TOO_MUCH = f"the question, context and access guidance come to more than {BUNDLE_LIMIT:,} characters; pass less"


@dataclass(frozen=True)
class Question:
    """What the user typed."""

    text: str
    out: Path
    context: list[Path]
    access: str | None
    fixtures: Path | None


@dataclass(frozen=True)
class Brief:
    """A question that is fit to be asked."""

    question: str
    out: Path
    #: The text of the evidence file that is being added to; empty for a new one.
    existing: str
    first_number: int
    context: dict[str, str]
    access: str
    fixtures: Path | None
    investigator: Seat
    verifier: Seat


def intake(root: Root, question: Question) -> Brief:
    tree = root.tree
    if not question.text.strip():
        raise UsageError("the question is blank")
    existing, first_number = check_output(question.out)
    if tree.git.ignores(str(question.out)):
        raise UsageError(f"--out: git ignores {question.out}, so pytest would never find it")
    if question.fixtures:
        _check_fixtures(tree, question.fixtures, question.out)
    access = question.access or ""
    if os.path.isfile(access):
        access = _read(Path(access), "--access", root)
    elif re.fullmatch(r"[\w./~-]+\.(?:md|txt|rst)", access):
        raise UsageError(f"--access: {access} does not exist")
    elif os.path.isdir(access):
        raise UsageError(f"--access: {access} is a folder; give a file, or the guidance itself")
    context, size = {}, len(question.text) + len(access)
    for path in (each for given in question.context for each in _context_files(given, root)):
        name = path.relative_to(tree.root).as_posix() if path.is_relative_to(tree.root) else path.name
        while name in context:
            name += "'"
        context[name] = text = _read(path, "--context", root)
        if (size := size + len(text)) > BUNDLE_LIMIT:
            break
    if size > BUNDLE_LIMIT:
        raise UsageError(_TOO_MUCH)
    text, seats = question.text.strip(), choose_seats(root)
    return Brief(text, question.out, existing, first_number, context, access.strip(), question.fixtures, *seats)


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


def check_output(out: Path) -> tuple[str, int]:
    """The text of the evidence file that is there, if any, and the first free claim number."""
    check_markdown_path(out)
    lock = evidence.lock_path_of(out)
    try:
        # A number that the lock remembers is never given to another claim.
        numbers = [int(key) for key in read_lock(lock).verdicts if key.isdecimal()]
        if not out.exists() or not out.stat().st_size:
            return "", max(numbers, default=0) + 1
        if not is_claim_file(out):
            raise UsageError(f"--out: {out} exists and is not an evidence file, so it is not overwritten")
        file = read_evidence(out)
        if file.problems:
            raise FormatError(*file.problems)
        if unclosed := lay_out(split_lines(file.texts[out])).unclosed:
            raise FormatError(Problem(out.name, unclosed[0] + 1, "this fence or comment is never closed"))
    except FormatError as error:
        raise UsageError(f"--out: mend these first:\n{error}") from None
    return file.texts[out], max(numbers + [int(claim.id) for claim in file.claims]) + 1


def _check_fixtures(tree: Tree, fixtures: Path, out: Path) -> None:
    real = Path(os.path.realpath(fixtures))
    if any(real.is_relative_to(os.path.realpath(each)) for each in (out, evidence.lock_path_of(out))):
        raise UsageError(f"--fixtures: {fixtures} is the output file or its lock; name a folder")
    if os.path.lexists(fixtures) and not real.is_dir():
        raise UsageError(f"--fixtures: {fixtures} is a file; name a folder")
    if not real.is_relative_to(tree.root):
        raise UsageError(f"--fixtures: {fixtures} is outside the root {tree.root}, where no citation can point")
    if tree.git.ignores(str(real / "claim-1.probe.txt")):
        raise UsageError(f"--fixtures: git ignores {fixtures}, so citations of it would be broken")
    check_writable(real / "claim-1", "--fixtures")


def _is_private(root: Root, path: Path) -> bool:
    """Whether git ignores a file of this repository, or keeps it in its own folder."""
    tree, real = root.tree, path.resolve()
    if root.settings.probes.allows(tree.root, real):
        return False
    if real.is_relative_to(tree.root):
        return not tree.has(real.relative_to(tree.root).as_posix())
    return ".git" in real.parts or tree.git.ignores(str(real))


def _context_files(path: Path, root: Root) -> list[Path]:
    if path.is_dir():
        files = (each for each in path.iterdir() if each.is_file() and each.name != ".DS_Store")
        return sorted(each for each in files if not is_secret(each.resolve().name) and not _is_private(root, each))
    if not path.is_file():
        raise UsageError(f"--context: {path} is not a file or a folder")
    return [path]


def _read(path: Path, option: str, root: Root) -> str:
    if is_secret(path.resolve().name):
        raise UsageError(f"{option}: {path} may hold secrets, and is never sent to a model")
    if _is_private(root, path):
        raise UsageError(f"{option}: git ignores {path}. To send it, list it under `probes.read` in investigate.yaml")
    if path.stat().st_size > 4 * BUNDLE_LIMIT:  # No character takes more than four bytes.
        raise UsageError(_TOO_MUCH)
    try:
        return read_text(path).removeprefix(BOM).replace("\r\n", "\n")
    except FormatError as error:
        raise UsageError(f"{option}: {error}") from None
