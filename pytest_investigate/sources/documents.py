"""A document as a source of claims. An update never writes it."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from pytest_investigate.core.claim import Claim, Level
from pytest_investigate.core.errors import FormatError, Problem
from pytest_investigate.core.passage import Passage, Statement
from pytest_investigate.core.paths import LOCK_FOLDER, is_document
from pytest_investigate.core.text import cut, decode, shorten
from pytest_investigate.documents.reading import read_document, rest_of_list, sections_of
from pytest_investigate.sources.base import ClaimFile, Publication
from pytest_investigate.tree.display import Display, block
from pytest_investigate.tree.storage import Disk
from pytest_investigate.tree.tree import Tree

_LOCK_SUFFIX = ".lock.json"


class DocumentFile(ClaimFile):
    is_document = True

    def read_at(self, path: Path) -> "DocumentFile":
        return _parse(path, self.lock_path, self.relative, path.read_bytes() if path.exists() else None)

    def counterpart(self, claim: Claim, earlier: ClaimFile) -> Claim | None:
        assert isinstance(earlier, DocumentFile)
        passages = (each for each in earlier.passages if claim.passage and each.context == claim.passage.context)
        return claim if any(each.find(claim.words) for each in passages) else None

    @cached_property
    def passages(self) -> list[Passage]:
        return [passage for section in self.sections for passage in section.passages]

    def brief(self, claim: Claim, tree: Tree, display: Display) -> Iterable[str]:
        assert claim.passage
        text = "\n".join(filter(None, [claim.passage.lead, claim.passage.text]))
        yield block("document", cut(text, 4000), " > ".join([claim.passage.path, *claim.passage.headings]))
        yield from list_context(tree, claim.passage, [claim.passage])
        yield block("words", claim.words, "that the claim was drawn from")

    def published(self, publication: Publication) -> dict[Path, str]:
        return {}

    def authored(self) -> Any:
        return None


def list_context(tree: Tree, passage: Passage, shown: Collection[Passage]) -> Iterator[str]:
    path = passage.path
    if is_document(path) and (rest := rest_of_list(read_document(path, tree.text(path)), passage, shown)):
        yield block("context", rest, "the other items of its list, shortened")


def statement_claim(passage: Passage, statement: Statement) -> Claim:
    found = passage.find(statement.quote)
    return Claim(
        statement.id,
        statement.claim,
        Level.SOURCE_VERIFIED,
        statement.citation,
        name=f"{passage.section}::{statement.id}",
        line=passage.line + (passage.text.count("\n", 0, found.start()) if found else 0),
        words=found[0] if found else statement.quote,
        passage=passage,
    )


def unread_claim(passage: Passage) -> Claim:
    """What is counted for a passage that nobody has read."""
    text = shorten(passage.text, 300)
    return statement_claim(passage, Statement(passage.key, text, text))


def read_document_file(tree: Tree, name: str) -> DocumentFile:
    """``name`` is from the root. A link shares the lock of the document that it leads to."""
    path, real = tree.root / name, tree.storage.real(name)
    data = tree.data(name)
    if data is None and isinstance(tree.storage, Disk) and path.is_file():  # The user named one that git ignores.
        data = path.read_bytes()
    return _parse(path, tree.root / lock_of(name if real.startswith("../") else real), name, data)


def lock_of(document: str) -> str:
    return f"{LOCK_FOLDER}/{document}{_LOCK_SUFFIX}"


def document_of(lock: str) -> str | None:
    """The path of the document that has a lock of this path."""
    if not lock.endswith(_LOCK_SUFFIX):
        return None
    found = re.fullmatch(rf"(?s)((?:.*?/)??){re.escape(LOCK_FOLDER)}/(.+){re.escape(_LOCK_SUFFIX)}", lock)
    return found[1] + found[2] if found else None


def _parse(path: Path, lock_path: Path, name: str, data: bytes | None) -> DocumentFile:
    file = DocumentFile(path, lock_path, relative=name)
    if data is None:
        file.problems.append(Problem(path.name, 1, "cannot be read"))
        return file
    try:
        file.sections = list(sections_of(read_document(name, decode(data))))
    except FormatError as error:
        file.problems += [Problem(path.name, each.line, each.message) for each in error.problems]
    return file
