"""The references of a run's documents, checked together so that history is walked once."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from pytest_investigate.core.errors import FormatError, Problem
from pytest_investigate.core.paths import join
from pytest_investigate.core.result import BrokenReference
from pytest_investigate.documents.mentions import Mentions, mentions
from pytest_investigate.documents.model import Document
from pytest_investigate.references import definitions, imports, links, paths
from pytest_investigate.references.corrections import merged
from pytest_investigate.references.history import HORIZON, History
from pytest_investigate.references.names import Name, document, doubt_about, names
from pytest_investigate.references.sites import unreadable_settings
from pytest_investigate.tree.tree import Tree

#: Reading more documents than this takes long enough for git to get ahead meanwhile.
_FEW = 20
_NEED_HISTORY = "paths, flags, scripts, symbols and variables"


@dataclasses.dataclass(frozen=True)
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
    undecided: Mapping[str, int] = dataclasses.field(default_factory=dict)
    #: How often each broken one is written, by its document, line and text.
    copies: Mapping[tuple[str, int, str], int] = dataclasses.field(default_factory=dict)


def check_references(tree: Tree, paths: Sequence[str]) -> CheckedReferences:
    """A document that a commit or the index does not have is passed over."""
    with closing(History(tree.whole(), tree.prefix)) as history:
        return _check(tree, paths, history)


def _check(tree: Tree, paths: Sequence[str], history: History) -> CheckedReferences:
    given = {join(tree.prefix, path): path for path in paths}
    if len(paths) > _FEW:
        history.read_ahead()
    documents, problems = _read(history.tree, given)
    check = _Check(documents, history)
    notices = [
        f"{given[file]}:{line}: {cause}, so what follows it was not checked."
        for file, page in documents.items()
        for line, cause in page.unread
    ]
    alike = defaultdict(list)
    for each in check.broken():
        alike[each.file, each.line, each.text].append(each)
    broken: dict[str, list[BrokenReference]] = {path: [] for path in paths}
    for (file, _, _), own in sorted(alike.items()):
        broken[given[file]].append(dataclasses.replace(merged(documents[file], own), file=given[file]))
    notices += [
        f"{path} or a file that it inherits cannot be read, so the links of its pages may be misjudged."
        for path in (unreadable_settings(history.tree) if documents else ())
    ]
    notices += _limits_of_history(history, tree) if check.needs_history else ()
    counts, undecided = ({path: each[file] for file, path in given.items()} for each in (check.counts, check.undecided))
    copies = {(given[file], line, text): len(own) for (file, line, text), own in alike.items()}
    return CheckedReferences(broken, counts, problems, tuple(notices), undecided, copies)


def _read(tree: Tree, given: Mapping[str, str]) -> tuple[dict[str, Document], dict[str, list[Problem]]]:
    documents, problems = {}, {}
    for file, path in given.items():
        try:
            if tree.has(file) or not (tree.storage.commit or tree.storage.is_index):
                documents[file] = document(tree, file)
        except FormatError as error:
            problems[path] = [dataclasses.replace(problem, file=path) for problem in error.problems]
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
        self.needs_history = False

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
            found.append(dataclasses.replace(broken, doubt=doubt, proven=broken.proven and not doubt))
        return found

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
        self.needs_history = bool(absent)
        return absent


def _limits_of_history(history: History, tree: Tree) -> Iterator[str]:
    if not tree.has_git:
        cause = tree.git.why_unusable or "git ignores this folder"
        yield f"Only links, anchors and imports were checked. The other references need history, and {cause}."
    elif history.is_partial:
        yield (
            f"This is a partial clone, so {_NEED_HISTORY} were not checked. "
            "Clone it without --filter to have them checked."
        )
    elif history.reached_cut:
        yield (
            f"This is a shallow clone, so {_NEED_HISTORY} that were removed before its first commit were not "
            "found. Run `git fetch --unshallow`, or set `fetch-depth: 0` for actions/checkout."
        )
    if history.reached_horizon:
        yield f"Names that were removed more than {HORIZON:,} commits ago were not looked for."
    if history.failure:
        yield (
            f"Git could not read all of the history ({history.failure}), so some {_NEED_HISTORY} were not "
            "checked. `git fsck` shows what is missing."
        )
