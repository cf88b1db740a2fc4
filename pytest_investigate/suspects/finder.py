"""The suspects of a change: what it wrote, the docstrings of what it touched, and the passages that match it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from pytest_investigate.core.errors import FormatError
from pytest_investigate.core.passage import Passage, unwrapped
from pytest_investigate.core.paths import is_document, is_test
from pytest_investigate.core.result import SuspectKind
from pytest_investigate.documents.reading import read_document, sections_of
from pytest_investigate.suspects.diff import Diff, DiffRow
from pytest_investigate.suspects.docstrings import docstrings, wording
from pytest_investigate.suspects.ranking import Ranking, terms
from pytest_investigate.tree.tree import Tree


@dataclass(frozen=True)
class Candidate:
    passage: Passage
    kind: SuspectKind
    #: How well it matches the diff, and by which names and values.
    score: float
    because: tuple[str, ...]


class SuspectFinder:
    """``documents`` and ``sources`` are the files whose passages and docstrings count, from the root."""

    def __init__(self, diff: Diff, documents: Sequence[str], sources: Sequence[str]) -> None:
        self.diff = diff
        self.passages = [passage for path in documents for passage in passages_of(diff.tree, path)]
        files = (diff.tree.source(path) for path in sources if self._counts(path))
        self._docstrings = [each for source in files if source for each in docstrings(source)]
        self.everything = [*self.passages, *(each.passage for each in self._docstrings)]

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.passages)

    def suspects(self, most_related: int) -> list[Candidate]:
        """By kind, and the best first within each. Related ones lead, since the author has not seen those."""
        kinds: dict[Passage, SuspectKind] = dict.fromkeys(self._edited(), "edited")
        kinds |= {passage: "docstring" for passage in self._touched() if passage not in kinds}
        wanted = terms(self.diff.hunks)
        found = []
        for passage in self.everything if wanted else kinds:
            score, because = self.ranking.match(passage, wanted) if wanted else (0, ())
            if score or passage in kinds:
                found.append(Candidate(passage, kinds.get(passage, "related"), score, because))
        found.sort(key=lambda each: (each.kind != "edited", -each.score))
        related = [each for each in found if each.kind == "related"][:most_related]
        return related + [each for each in found if each.kind != "related"]

    def earlier(self, path: str) -> list[Passage]:
        """The passages or docstrings that a file of today had at the base."""
        return self.diff.base.once(passages_of, self.diff.files.get(path, path))

    def _edited(self) -> Iterator[Passage]:
        """Rewrapping is no edit, and neither is moving a passage with its headings."""
        return (each for each in self.everything if not self.original(each))

    def original(self, passage: Passage) -> Passage | None:
        """The passage as the base had it, perhaps in another file. None if the change wrote or altered it."""
        return self._originals.get(_identity(passage)) if passage.path in self.diff.files else passage

    @cached_property
    def _originals(self) -> dict[tuple[str, str], Passage]:
        paths = (it for it in (*self.diff.files, *self.diff.deleted) if is_document(it) or self._counts(it))
        return {_identity(each): each for path in paths for each in self.earlier(path)}

    def _counts(self, path: str) -> bool:
        """Whether the docstrings of a source file do."""
        return not (is_test(path) or path in self.diff.left_out)

    def _touched(self) -> Iterator[Passage]:
        changed: dict[str, set[int]] = defaultdict(set)
        for hunk in self.diff.hunks:
            for row in (each for each in hunk.changed if each.is_code):
                changed[hunk.path].add(row.number if row.sign == "+" else self._place_of(row, hunk.path))
        return (passage for passage, lines in self._docstrings if not lines.isdisjoint(changed[passage.path]))

    def _place_of(self, removed: DiffRow, path: str) -> int:
        """The line that stands for a removed one: the next, or the one before if it was the last of a block."""
        source = self.diff.tree.source(path) if path else None
        after = "".join(source.slice((removed.number, removed.number))) if source else ""
        return removed.number - (_indentation(after) < _indentation(removed.text))


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())


def passages_of(tree: Tree, path: str) -> list[Passage]:
    """Those of a document, or the docstrings of a source file. A document's references say if it cannot be read."""
    if not is_document(path):
        return [each.passage for each in docstrings(source)] if path and (source := tree.source(path)) else []
    with suppress(FormatError):
        return [each for section in sections_of(read_document(path, tree.text(path))) for each in section.passages]
    return []


def _identity(passage: Passage) -> tuple[str, str]:
    """To rename a definition touches its docstring, and does not edit it."""
    return (unwrapped(passage.text), passage.context) if is_document(passage.path) else (wording(passage.text), "")
