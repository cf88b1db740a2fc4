"""Telling our files from the rest of a repository. Their readers are imported with the first such file."""

import posixpath
import re
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pytest_investigate.core.errors import FormatError
from pytest_investigate.core.files import CLAIM_FILE_LIMIT, read_text
from pytest_investigate.core.paths import CACHE_FOLDER, GENERATOR, join, relative_name
from pytest_investigate.core.text import bare, decode, split_lines
from pytest_investigate.sources import investigations
from pytest_investigate.sources.base import ClaimFile
from pytest_investigate.sources.documents import document_of
from pytest_investigate.sources.tables import audits, evidence, front_matter
from pytest_investigate.tree.storage import Disk
from pytest_investigate.tree.tree import Tree, VerdictFilter

WHAT_IS_ONE = (
    f"A claim file is an {investigations.ALL}, or Markdown with a table headed | {' | '.join(evidence.REQUIRED)} |"
)
_SUFFIXES_WITH_VERDICTS = (*evidence.SUFFIXES, ".json", ".sarif", ".rdjsonl", ".html", ".xml")
#: How a lock and each kind of report begins.
_SIGNATURE = re.compile(
    rf'"(?:generator|fullName)": "{GENERATOR}"|\A\{{"source": \{{"name": "{GENERATOR}"|'
    rf'name="generator" content="{GENERATOR}"|\A<!-- {GENERATOR} report'
)


def may_be_claim_file(name: str) -> bool:
    """By its path alone."""
    return name.lower().endswith(evidence.SUFFIXES) or name.rpartition("/")[2] in investigations.NAMES


def is_twin(path: Path, found: Container[Path]) -> bool:
    """Whether a file's claims are those of another that was found."""
    if path.name == investigations.CURRENT and path.with_name(investigations.ALL) in found:
        return True
    return path.is_symlink() and path.resolve() in found


def lone_locks(names: Sequence[str]) -> Iterator[str]:
    """The files that are named like a lock, and have no claim file beside them."""
    stems = {name.rpartition(".")[0] for name in names if may_be_claim_file(name)}
    stems |= {stem.replace("current_investigation", "investigations") for stem in stems}
    locks = (name for name in names if name.endswith(".lock.json") and not document_of(name))
    return (name for name in locks if name.removesuffix(".lock.json") not in stems)


def is_claim_file(path: Path, tree: Tree | None = None, *, named: bool = False) -> bool:
    """True also for a damaged one, which must fail and not vanish from the run. ``named`` says that the user did."""
    if path.name in investigations.NAMES:
        from pytest_investigate.sources.investigations.json_text import parse_json
        from pytest_investigate.sources.investigations.notebook import has_our_shape

        if named:
            return True
        try:
            shaped = has_our_shape(parse_json(_staged(path, tree) or read_text(path), path.name))
        except FormatError:
            return True
        return shaped or (path.name == investigations.ALL and path.with_name(investigations.LOCK).exists())
    if path.suffix.lower() not in evidence.SUFFIXES:
        return False
    lock = evidence.lock_path_of(path)
    if lock.exists() and lock.name != investigations.LOCK:
        return True
    try:
        text = (tree and tree.text(relative_name(path, tree.root))) or _head(path)
    except OSError:
        return path.exists()
    text = text.replace("\0", "")  # A table in the wrong encoding is still a table, and the reader will say so.
    return evidence.might_be_evidence(text) and evidence.parse(text, path.name).is_ours


def is_generated(path: Path) -> bool:
    """Whether a file is a lock or a report of ours."""
    return path.is_file() and is_signed(_head(path, 600))


def is_signed(text: str) -> bool:
    return bool(_SIGNATURE.search(text[:600]))


def _head(path: Path, size: int = CLAIM_FILE_LIMIT) -> str:
    with path.open("rb") as stream:
        return decode(stream.read(size))


def _staged(path: Path, tree: Tree | None) -> str | None:
    """The text of a file, if ``tree`` has it and is not the disk."""
    if tree and not isinstance(tree.storage, Disk) and tree.has(name := join(tree.relative(path.parent), path.name)):
        return decode(tree.data(name) or b"")
    return None


def read_claim_file(path: Path, tree: Tree | None = None) -> ClaimFile:
    from pytest_investigate.sources.investigations.source import read_investigations
    from pytest_investigate.sources.tables.source import load_evidence, read_evidence

    text = _staged(path, tree)
    if path.name not in investigations.NAMES:
        return read_evidence(path) if text is None else load_evidence(path, text)
    if not tree or text is None:
        return read_investigations(path)
    staged = {name: _staged(path.with_name(name), tree) for name in (*investigations.NAMES, investigations.LOG)}
    # The disk's log counts if git ignores it, or if it is what was staged, which LFS may have replaced by a pointer.
    log = str(path.with_name(investigations.LOG))
    is_as_staged = staged[investigations.LOG] and tree.git.staged.output("diff", "--quiet", "--", log) is not None
    if is_as_staged or tree.git.ignores(log):
        del staged[investigations.LOG]
    return read_investigations(path, staged)


def verdict_filter(tree: Callable[[], Tree]) -> VerdictFilter:
    """Hides our own verdicts, and those of the documents that claims were imported from.

    ``tree`` gives the tree, which is made with this in it.
    """

    def imported() -> dict[str, set[str]]:
        return tree().once(_imported_claims)

    def shown(path: str, text: str) -> str | None:
        return without_verdicts(path, audits.without_verdicts(text, imported()[path]) if path in imported() else text)

    return VerdictFilter(lambda path: path.lower().endswith(_SUFFIXES_WITH_VERDICTS) or path in imported(), shown)


def _imported_claims(tree: Tree) -> dict[str, set[str]]:
    """The claims that were taken from each document, by its path."""
    claims: dict[str, set[str]] = {}
    for path in tree.listed:
        if path.lower().endswith(evidence.SUFFIXES) and "imported_from" in (text := tree.text(path)):
            with suppress(FormatError):  # The file's own item reports it.
                if source := front_matter.read(split_lines(text), path).imported_from:
                    original = posixpath.normpath(posixpath.join(posixpath.dirname(path), source))
                    taken = evidence.read_claims(evidence.parse(text, path))
                    claims.setdefault(original, set()).update(bare(each.text) for each in taken)
    return claims


def without_verdicts(path: str, text: str) -> str | None:
    """What a verifier may see of a file: None for nothing, else the text with verdict lines blanked."""
    name = path.rpartition("/")[2]
    if CACHE_FOLDER in path.split("/") or is_signed(text):
        return None
    if name in investigations.NAMES and any(f'"{key}"' in text for key in investigations.TELLING_KEYS):
        return None
    if name.endswith(".xml") and "<testsuite" in text[:600] and '<property name="verdict"' in text:
        return None
    if not name.lower().endswith(evidence.SUFFIXES) or not evidence.might_be_evidence(text):
        return text
    document = evidence.parse(text, name)
    ours = front_matter.our_lines(document.lines)
    if any(document.lines[index].lstrip().startswith("investigator:") for index in ours):
        return None  # A model wrote the prose too, and its answer is no evidence for its own claims.
    hidden = {*ours}.union(*(table.lines for table in document.tables), *document.unread, *document.sections)
    return "".join("\n" if index in hidden else line for index, line in enumerate(document.lines))
