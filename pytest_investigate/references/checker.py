"""The references of a run's documents, checked together so that history is walked once."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import takewhile

from pytest_investigate.core.errors import FormatError, Problem
from pytest_investigate.core.paths import join
from pytest_investigate.core.result import BrokenReference
from pytest_investigate.documents.mentions import Mentions, mentions
from pytest_investigate.documents.model import Document
from pytest_investigate.references import definitions, imports, links, paths
from pytest_investigate.references.history import History
from pytest_investigate.references.names import Name, document, doubt_about, names
from pytest_investigate.references.sites import unreadable_settings
from pytest_investigate.tree.tree import Tree

#: Reading more documents than this takes long enough for git to get ahead meanwhile.
_FEW = 20
_UNDERLINE = re.compile(r"([!-/:-@^-`~=])\1{2,}\s*")
_TABLE = re.compile(r"\s*(?:\|.*\||=+(?: +=+)+)\s*")


@dataclass(frozen=True)
class CheckedReferences:
    """Each mapping is by the document's path from the root."""

    #: In the order of their lines.
    broken: Mapping[str, list[BrokenReference]]
    #: How many references were looked up.
    counts: Mapping[str, int]
    #: Why a document could not be read.
    problems: Mapping[str, list[Problem]]
    #: What could not be checked, and how to mend that.
    notices: tuple[str, ...]
    #: How many more links lead to pages or anchors that only a build could make.
    undecided: Mapping[str, int]
    #: How often each broken one is written, by its document, line and text.
    copies: Mapping[tuple[str, int, str], int]


def check_references(tree: Tree, paths: Sequence[str]) -> CheckedReferences:
    """A document that a commit or the index does not have is passed over."""
    given = {join(tree.prefix, path): path for path in paths}
    with closing(History(tree.whole(), tree.prefix)) as history:
        if len(paths) > _FEW:
            history.read_ahead()
        documents, problems = _read(history.tree, given)
        check, alike = _Check(documents, history), defaultdict(list)
        for each in check.broken():
            alike[given[each.file], each.line, each.text].append(each)
        notices = tuple(check.notices(given))
    broken: dict[str, list[BrokenReference]] = {path: [] for path in paths}
    for (path, _, _), own in sorted(alike.items()):
        broken[path].append(replace(_merged(documents[own[0].file], own), file=path))
    counts, undecided = ({path: each[file] for file, path in given.items()} for each in (check.counts, check.undecided))
    copies = {words: len(own) for words, own in alike.items()}
    return CheckedReferences(broken, counts, problems, notices, undecided, copies)


def _read(tree: Tree, given: Mapping[str, str]) -> tuple[dict[str, Document], dict[str, list[Problem]]]:
    documents, problems = {}, {}
    for file, path in given.items():
        try:
            if tree.has(file) or not (tree.storage.commit or tree.storage.is_index):
                documents[file] = document(tree, file)
        except FormatError as error:
            problems[path] = [replace(problem, file=path) for problem in error.problems]
    return documents, problems


def _mentions_of(documents: Mapping[str, Document]) -> dict[str, Mentions]:
    """A file that a coding agent's instructions import is part of them."""
    found = {file: mentions(page) for file, page in documents.items()}
    importers, seen = list(found), set[str]()
    for file in importers:
        imported = {join(file, "..", link.text) for link in found[file].links if link.role == "import"}
        for other in (imported & documents.keys()) - seen:
            found[other] = mentions(documents[other], is_imported=True)
            seen.add(other)
            importers.append(other)
    return found


class _Check:
    """Finds the broken references, and counts all of them on the way."""

    def __init__(self, documents: Mapping[str, Document], history: History) -> None:
        self._documents = documents
        self._mentions = _mentions_of(documents)
        self._history = history
        self.counts: Counter[str] = Counter()
        self.undecided: Counter[str] = Counter()
        self._needs_history = False

    def broken(self) -> list[BrokenReference]:
        mentioned = self._history.first_mentions(self._absent())
        of_paths = {name: each for name, each in mentioned.items() if name.kind == "path"}
        of_words = {name: each for name, each in mentioned.items() if name.kind != "path"}
        with ThreadPoolExecutor(1) as pool:  # The words take git longest, and the rest is checked meanwhile.
            words = pool.submit(lambda: list(definitions.broken(of_words, self._history)))
            found = list(self._links())
            named = [*self._imports(), *paths.broken(of_paths, self._history), *words.result()]
        for name, broken in named:
            doubt = doubt_about(self._documents[name.file], name) or broken.doubt
            found.append(replace(broken, doubt=doubt, proven=broken.proven and not doubt))
        return found

    def notices(self, given: Mapping[str, str]) -> Iterator[str]:
        """What :meth:`broken` could not check. ``given`` has each document's path from the root."""
        for file, page in self._documents.items():
            for line, cause in page.unread:
                yield f"{given[file]}:{line}: {cause}, so what follows it was not checked."
        for path in unreadable_settings(self._history.tree) if self._documents else ():
            yield f"{path} or a file that it inherits cannot be read, so the links of its pages may be misjudged."
        yield from self._history.limits() if self._needs_history else ()

    def _links(self) -> Iterator[BrokenReference]:
        resolver, missing = links.LinkResolver(self._history.tree), []
        for file, (written, _) in self._mentions.items():
            own = list(filter(resolver.is_ours, written))
            self.counts[file] += len(own)
            # A link in a file that is reached through a symbolic link is written for the place where the file is.
            real = resolver.real(file)
            missing += [(file, link, each) for link in own if (each := resolver.missing(real, link))]
        for (file, _, _), broken in zip(missing, links.broken(missing, resolver, self._history), strict=True):
            if broken:
                yield broken
            else:
                self.counts[file] -= 1
                self.undecided[file] += 1

    def _imports(self) -> Iterator[tuple[Name, BrokenReference]]:
        tree, failures = self._history.tree, []
        for file, (_, snippets) in self._mentions.items():
            own = list(imports.own_imports(tree, file, snippets))
            self.counts[file] += len(own)
            failures += [(it, each) for it in own if (each := imports.failure(tree, it))]
        return imports.broken(failures, self._history)

    def _absent(self) -> list[Name]:
        """Only history can tell whether these were ever this repository's."""
        tree, root = self._history.tree, self._history.root
        named = [name for file, (_, snippets) in self._mentions.items() for name in names(file, snippets)]
        self.counts.update(name.file for name in named)
        absent = definitions.absent([name for name in named if name.kind != "path"], tree, root)
        absent += [name for name in named if name.kind == "path" and paths.is_absent(name, tree, root)]
        self._needs_history = bool(absent)
        return absent


def _merged(page: Document, alike: Sequence[BrokenReference]) -> BrokenReference:
    """One finding for the same words on a line, with every place that its correction changes."""
    first = min(alike, key=lambda each: bool(each.doubt))  # A doubt about one does not excuse the others.
    proven = (each for each in alike if first.proven and each.proven and each.suggestion == first.suggestion)
    places = sorted({place for each in proven for place in _places(page, each)})
    return replace(first, places=tuple(places), proven=bool(places))


def _places(page: Document, broken: BrokenReference) -> Iterator[tuple[int, int]]:
    [(number, column)] = broken.places
    line, name = page.lines[number - 1], re.escape(broken.text)
    before, after = line[:column], line[column + len(broken.text) :]
    # `[old.md]` is matched with its definition by its spelling, so that must stay.
    is_label = before.rstrip("`").endswith("[") and re.match(r"`*\](?:[^(\[]|\[\]|$)", after)
    if is_label or not line.startswith(broken.text, column) or (page.is_rst and _breaks_rst(page, broken)):
        return
    yield number, column
    # A link that shows its own address goes on showing it. A plain word is the author's.
    for tick in ("", "`"):
        if before.endswith(label := f"[{tick}{broken.text}{tick}](") and re.search("[./#]", broken.text):
            yield number, column - len(label) + len(f"[{tick}")
    # After `import a.b`, the rest of the example calls it `a.b` too.
    if broken.kind == "import" and not re.search(r"\bfrom +$", before) and not re.match(r" +as\b", after):
        ends = (each.end for each in page.blocks if each.kind == "code" and each.start <= number <= each.end)
        for below in range(number, next(ends, number) + 1):
            uses = re.finditer(rf"(?<![\w./-])(?<!import )(?<!from ){name}(?=\.\w)", page.lines[below - 1])
            yield from ((below, each.start()) for each in uses)


def _breaks_rst(page: Document, broken: BrokenReference) -> bool:
    """A table's cell and a title must keep their width, and a role reads ``<`` as the start of its target."""
    new = broken.suggestion or ""
    below = page.lines[broken.line : broken.line + 1]
    above = takewhile(str.strip, reversed(page.lines[max(broken.line - 200, 0) : broken.line]))
    is_measured = any(map(_UNDERLINE.fullmatch, below)) or any(map(_TABLE.fullmatch, above))
    return bool(re.search("[<`]", new)) or (is_measured and len(new) != len(broken.text))
