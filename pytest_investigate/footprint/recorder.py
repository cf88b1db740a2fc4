"""The verifier's only way into the repository, which remembers what it saw."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeGuard

from pytest_investigate.core.claim import Claim, Level
from pytest_investigate.core.errors import Refused
from pytest_investigate.core.finding import Finding
from pytest_investigate.core.footprint import Absent, Code, Dependency, Lines, Listing, Located, Purpose, Ran, Search
from pytest_investigate.core.paths import is_document
from pytest_investigate.core.probe import Output
from pytest_investigate.core.text import digest, identifiers, plural, squeeze
from pytest_investigate.footprint import fingerprints, searches
from pytest_investigate.footprint.definitions import NameResolver, bound_to
from pytest_investigate.footprint.named_files import listed_files
from pytest_investigate.footprint.reach import FOLLOWING, Graph, followed
from pytest_investigate.footprint.tracking import Tracker
from pytest_investigate.probes.prober import Prober
from pytest_investigate.syntax.declarations import declarations_on
from pytest_investigate.syntax.hashing import scan
from pytest_investigate.syntax.outline import Unit
from pytest_investigate.syntax.source import Source
from pytest_investigate.tree.display import PROSE
from pytest_investigate.tree.imports import Definition
from pytest_investigate.tree.places import Excerpt
from pytest_investigate.tree.search import MATCH_LIMIT, Match, Matches, Searcher
from pytest_investigate.tree.tree import Tree

#: A command that goes through files which it does not name one by one.
_SWEEPS = re.compile(
    r"grep\b[^|]* -\w*[rR]|(?:^|[;&(]\s*)(?:rg|git|find)\b"
    r"|\b(?:cat|head|tail|sed|awk|grep)\b[^|]*\*|glob"
)
_PATH = re.compile(r"([\w./-]*\w\.[A-Za-z]\w*):(\d+)(?:-\d+)?|[\w.-]*/[\w./-]+|\b\w+\.py\b")
#: In Python's joined tokens, a path that is read: ``open("a")``, ``Path("a").read_text()``, ``(HERE / "a").open()``.
_OPENED = re.compile(
    r'(?:(?P<open>\bopen\0(?:[^\0"]+\0){2,6}?)|\0)""(?P<path>[\w./-]+)\0'
    r'(?(open)|(?:\)\0)+\.\0(?:read_|open\0))(?!(?:[^\0"]+\0){0,5}""[wax][bt+]?\0)'
)
_HOOK = "pytest_investigate_verify"
#: So many of the definitions that an excerpt names are listed, to say what changed. The hash of its reach has all.
#: Code that rests on every file lists none.
_LISTED = 6


class NoSuchFile(Refused, FileNotFoundError):
    """Hooks may catch it as the error that ``open`` would raise."""


class Recorder:
    """Collects one claim's footprint.

    One that works ``without_documents`` is for a document's statement, which rests on no document unless its code
    names one.
    """

    def __init__(self, tree: Tree, prober: Prober, *, without_documents: bool = False) -> None:
        self.without_documents = without_documents
        self.tree = tree
        self.searcher = tree.once(Searcher)
        self.prober = prober
        self._cited: list[Excerpt] = []
        self._read: dict[Source, list[Lines | None]] = defaultdict(list)
        self._shown_unasked: dict[Source, set[int]] = defaultdict(set)
        #: Code whose names are followed, besides what was cited or read, and what counts only by itself.
        self._followed: list[Code] = []
        self._unfollowed: list[Located] = []
        self._units: list[Definition] = []
        self._hooks: list[Definition] = []
        self._adopted: list[Excerpt] = []
        self._declarations: list[Excerpt] = []
        self.noted: list[Dependency] = []

    def saw(self, excerpt: Excerpt) -> None:
        self._cited.append(excerpt)

    def has_seen(self, excerpt: Excerpt) -> bool:
        """Whether some of its lines were cited or read."""
        first, last = excerpt.lines or (1, len(excerpt.source.lines))
        seen = (each.lines for each in [*self._cited, *self._merged_reads()] if each.source is excerpt.source)
        return any(not lines or (lines[0] <= last and first <= lines[1]) for lines in seen)

    def saw_unit(self, source: Source, unit: Unit) -> None:
        self._units.append((source, unit))

    def saw_function(self, path: str, line: int) -> None:
        """A hook's function, if it lies in the repository."""
        with suppress(Refused):
            if source := self.tree.source(self.tree.relative(path)):
                self._hooks += [(source, unit) for unit, _ in source.units_at((line, line))]

    def shown_unasked(self, source: Source, numbers: Iterable[int]) -> None:
        """Lines that the verifier was shown unasked. They count only if it relies on them."""
        self._shown_unasked[source].update(numbers)

    def relied_on(self, finding: Finding) -> None:
        """A line that was shown unasked counts once the verifier quotes it, or its note names it or its function."""
        names = set(identifiers(_PATH.sub(" ", finding.note)))
        places = [(path.removeprefix("./"), int(line)) for path, line in _PATH.findall(finding.note) if line]
        quoted = [words for quote in finding.quotes for line in quote.split("\n") if len(words := squeeze(line)) > 2]
        for source, numbers in self._shown_unasked.items():
            named = {line for path, line in places if f"/{source.path}".endswith(f"/{path}")}
            named |= _lines_of(source, names)
            for number in numbers:
                line = squeeze(source.lines[number - 1])
                if number in named or any(words in line or (len(line) > 8 and line in words) for words in quoted):
                    self.read(source, number, number)

    def note(self, dependency: Dependency) -> None:
        self.noted.append(dependency)

    def open(self, path: str | os.PathLike[str]) -> Source:
        name = self.tree.relative(path)
        if source := self.tree.source(name):
            return source
        self.note(Absent(path=name))
        raise NoSuchFile(self.tree.why_unreadable(name))

    def read(self, source: Source, start: int | None, end: int | None) -> Lines:
        """The lines that exist of those asked for."""
        count = len(source.lines)
        first, last = max(start or 1, 1), count if end is None else min(end, count)
        if source.opaque or (first == 1 and last == count and (end is None or end > count)):
            self._read[source].append(None)
            return 1, count
        if first > last:
            self._read[source].append(None)
            raise Refused(f"no lines from {first} to {end or 'the end'}: {source.path} has {plural(count, 'line')}")
        self._read[source].append((first, last))
        return first, last

    def search(self, pattern: str, glob: str, purpose: Purpose = "") -> Matches:
        self.note(searches.of_search(self.searcher, pattern, glob, purpose, self.without_documents))
        return self.searcher.search(pattern, glob, self.without_documents)

    def files(self, glob: str) -> list[str]:
        self.note(_listing(self.searcher, glob, self.without_documents))
        return list(self.searcher.files(glob, self.without_documents))

    def probe(self, command: str) -> Output:
        """Run a probe of the verifier's own: twice, since only a repeatable result can be checked later."""
        if any(isinstance(each, Ran) and each.cited and each.command == command for each in self.noted):
            return self.prober.run(command, cited=True)
        output = self.prober.run(command)
        if self.without_documents and (document := self._document_in(command, output)):
            raise Refused(f"{PROSE}. This probe reads {document}; leave documents out of it")
        if self.prober.run(command, again=True).digest != output.digest:
            raise Refused(
                f"the output of `{command}` varies from run to run, so it cannot support a verdict; "
                "leave out times, addresses and random values"
            )
        self.note(Ran(command=command, digest=output.digest))
        return output

    def _document_in(self, command: str, output: str) -> str | None:
        """A document that a probe names, or whose own lines it came across in a folder."""
        lines = {re.sub(r"^\d+[:-]", "", line).strip() for line in output.split("\n")}
        names = {*re.findall(r"[^\s'\"<>;|&()]+", command), *re.findall(r"(?m)^(.+?\.\w+)[:-]", output)}
        names = {name.removeprefix("./") for name in names}
        sweeps = _SWEEPS.search(command)
        for path in filter(is_document, self.tree.files):
            if path in names:
                return path
            source = self.tree.source(path) if sweeps else None
            printed = lines.intersection(map(str.strip, source.lines)) if source else ()
            if any(len(line.split()) > 2 and not self._is_in_the_code(line) for line in printed):
                return path
        return None

    def _is_in_the_code(self, line: str) -> bool:
        """A document may quote it."""
        return bool(self.searcher.search(re.escape(line), "", without_documents=True).lines)

    def adopt(self, claim: Claim, old_footprint: Sequence[Dependency]) -> None:
        """Take over a verdict's dependencies on the files, as these are today. Probes and experiments are left out."""
        tracker = self.tree.once(Tracker)
        code = [each for each in old_footprint if isinstance(each, Code)]
        hooks = {each.path for each in code if each.name.endswith(_HOOK)}
        is_declared = any(each.extent == "part" for each in code)
        #: An older lock does not say which code was seen, and which was only named by it.
        is_older = not any(each.reach for each in code)
        for old in old_footprint:
            if isinstance(old, Search):
                self.note(searches.of_search(self.searcher, old.pattern, old.glob, old.purpose, old.without_documents))
            elif isinstance(old, Listing):
                self.note(_listing(self.searcher, old.glob, old.without_documents))
            elif isinstance(old, Absent):
                with suppress(NoSuchFile):
                    self._unfollowed += fingerprints.of_excerpt(self.tree, claim, Excerpt(self.open(old.path), None))
            elif isinstance(old, Located) and (source := (found := tracker.find(old)).source):
                if not isinstance(old, Code) or not source.outline:
                    (self._declarations if is_declared else self._adopted).append(Excerpt(source, found.lines))
                elif old.extent == "part":
                    self._declarations.append(Excerpt(source, found.lines))
                elif old.name.endswith(_HOOK) and found.lines:
                    self.saw_function(source.path, found.lines[0])
                elif unit := source.outline.by_name.get(old.name):
                    through = source.outline.by_name.get(old.through) if old.through else None
                    view = fingerprints.view_of(claim, unit, prose="docs" in old.view)
                    new = fingerprints.of_unit(self.tree, source, unit, old.extent, view, through)
                    is_followed = old.reach or (is_older and old.path not in hooks)
                    (self._followed if is_followed else self._unfollowed).append(new)
                elif old.reach or is_older:  # It is gone under that name, so whatever may have taken its place counts.
                    successors = bound_to(self.tree, source, old.name.partition(".")[0])
                    self._followed += [
                        self._of_unit(claim, *each) for each in [(source, source.outline.top), *successors]
                    ]

    def footprint(self, claim: Claim, declarations: Sequence[Excerpt] = ()) -> tuple[Dependency, ...]:
        """With ``declarations``, it rests on those and on the uses of their names, and not on what else was seen."""
        with FOLLOWING:
            return self._footprint(claim, [*declarations, *self._declarations])

    def _footprint(self, claim: Claim, declared: list[Excerpt]) -> tuple[Dependency, ...]:
        excerpts = [*self._cited, *self._merged_reads(), *self._adopted]
        seen, named = self._declared(claim, declared) if declared else (self._seen(claim, excerpts), [])
        seen += self._followed
        found = [self.tree.once(followed, each) if _can_be_followed(each) else each for each in dict.fromkeys(seen)]
        wide = {each.path for each in found if isinstance(each, Code) and each.wide and "docs" not in each.view}
        for excerpt in (each for each in excerpts if not (declared or each.source.path in wide)):
            named += self._named_by(excerpt)[:_LISTED]
        unfollowed = [*self._unfollowed, *(each for hook in self._hooks for each in self.tree.once(_of_hook, *hook))]
        found += {*unfollowed, *(self._of_unit(claim, *each) for each in named)}.difference(seen)
        if self.without_documents:  # A document has many statements, whose entries should be short and alike.
            found = [replace(each, text="") if isinstance(each, Code) else each for each in found]
        cited = () if self.without_documents else {each.source.path for each in declared or self._cited}
        entries = fingerprints.with_move_rules(claim, found, cited) | set(self.noted)
        return tuple(sorted((each for each in entries if self._counts(each, entries)), key=repr))

    def _seen(self, claim: Claim, excerpts: list[Excerpt]) -> list[Located]:
        seen = [each for excerpt in excerpts for each in fingerprints.of_excerpt(self.tree, claim, excerpt)]
        for source in dict.fromkeys(excerpt.source for excerpt in self._cited):
            seen += fingerprints.of_order(self.tree, [excerpt for excerpt in self._cited if excerpt.source is source])
        return seen + [self._of_unit(claim, *each) for each in self._units]

    def _named_by(self, excerpt: Excerpt) -> list[Definition]:
        """For a document's statement, only the constants that the lines themselves name."""
        source, lines = excerpt.source, excerpt.lines
        named = self.tree.once(NameResolver).first_step(source, lines) if lines else []
        if not (self.without_documents and lines):
            return named
        constants = set(re.findall(r"\b[A-Z_][A-Z_\d]+\b", "\n".join(source.slice(lines))))
        return [(home, unit) for home, unit in named if unit.is_statement and constants.intersection(unit.binds)]

    def _declared(self, claim: Claim, excerpts: list[Excerpt]) -> tuple[list[Located], list[Definition]]:
        seen: list[Located] = []
        named: list[Definition] = []
        for excerpt in excerpts:
            source, lines = excerpt.source, excerpt.lines
            parts = declarations_on(source, lines) if lines and claim.level is not Level.DOCUMENTED else []
            seen += [fingerprints.of_declaration(self.tree, source, each) for each in parts]
            seen += [] if parts else fingerprints.of_excerpt(self.tree, claim, excerpt)
            named += [each for part in parts for each in self.tree.once(Graph).named_by(source, part)[:_LISTED]]
        return seen, named

    def _of_unit(self, claim: Claim, source: Source, unit: Unit) -> Code:
        return fingerprints.of_unit(self.tree, source, unit, "declaration", fingerprints.view_of(claim, unit))

    def _counts(self, entry: Dependency, entries: set[Dependency]) -> bool:
        if isinstance(entry, Search) and entry.purpose:  # One that was made both ways rules something out.
            return replace(entry, purpose="") not in entries
        return not (self.without_documents and isinstance(entry, Located | Absent) and is_document(entry.path))

    def _merged_reads(self) -> Iterator[Excerpt]:
        """A class or a file that was read in several pieces was still read whole."""
        for source, reads in self._read.items():
            merged: list[Lines] = []
            for start, end in sorted(lines or (1, len(source.lines)) for lines in reads):
                if merged and start <= merged[-1][1] + 1:
                    start, end = merged[-1][0], max(end, merged.pop()[1])
                merged.append((start, end))
            whole = None in reads or (len(set(reads)) > 1 and merged == [(1, len(source.lines))])
            yield from [Excerpt(source, None)] if whole else (Excerpt(source, lines) for lines in merged)


def _lines_of(source: Source, names: set[str]) -> set[int]:
    """The lines whose smallest unit has one of these names."""
    if not (outline := source.outline):
        return set()
    units = {unit for unit in outline.top.descendants if not names.isdisjoint(unit.binds)}
    lines = {number for unit in units for number in range(unit.documented_lines[0], unit.lines[1] + 1)}
    return {number for number in lines if any(unit in units for unit, _ in outline.units_at((number, number)))}


def _can_be_followed(entry: Located) -> TypeGuard[Code]:
    """An entry on a run of units only says which they are, or in what order."""
    return isinstance(entry, Code) and not entry.through and entry.extent != "names"


def _listing(searcher: Searcher, glob: str, without_documents: bool) -> Listing:
    paths = searcher.files(glob, without_documents)
    return Listing(glob=glob, without_documents=without_documents, count=len(paths), digest=digest(*paths))


def _of_hook(tree: Tree, source: Source, hook: Unit) -> list[Located]:
    """With what it names or imports, and the files that it opens. A method of an unknown object is taken for ours."""
    resolver, units = tree.once(NameResolver), [(source, hook)]
    for home, unit in units:
        named = (each for part in (unit, *unit.descendants) for each in resolver.named(home, part))
        units += [each for each in dict.fromkeys(resolver.likely(named, guess=False)) if each not in units]
    found: list[Located] = [fingerprints.of_unit(tree, home, unit, "whole", "code+types") for home, unit in units]
    for home, unit in units:
        assert home.outline
        texts = (text for part in (unit, *unit.descendants) for text in scan(home.outline, part).text)
        opened = listed_files(tree, home, [each["path"] for text in texts for each in _OPENED.finditer(text)])
        found += [fingerprints.of_file(tree, each) for each in opened]
    return found


class Workspace:
    """What ``pytest_investigate_verify`` reads through. Paths are relative to the claim file's root.

    A verdict stays fresh until something that was read, searched for, listed or run here changes.
    """

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def read(self, path: str | os.PathLike[str], start: int | None = None, end: int | None = None) -> str:
        """A file's text, or its lines from ``start`` to ``end``, counted from 1 and inclusive.

        Raises FileNotFoundError for a file that is missing, ignored by git or secret.
        """
        source = self._recorder.open(path)
        lines = self._recorder.read(source, start, end)
        return source.text if lines == (1, len(source.lines)) else "\n".join(source.slice(lines)) + "\n"

    def search(self, pattern: str, glob: str = "", purpose: str = "") -> list[Match]:
        """The lines that match a regular expression, each with ``path``, ``line`` and ``text``.

        ``purpose="find"`` says that the search only finds its way, so that a witness may excuse other matches.
        """
        if purpose not in ("", "find", "rule_out"):
            raise Refused(f"the purpose of a search is 'find' or 'rule_out', not {purpose!r}")
        found = self._recorder.search(pattern, glob, "find" if purpose == "find" else "")
        if found.cut:
            raise Refused(f"{pattern!r} matches over {MATCH_LIMIT:,} lines; narrow the pattern or the glob")
        return list(found.matches)

    def files(self, glob: str = "") -> list[str]:
        """The paths that match a pattern in the style of ``.gitignore``."""
        return self._recorder.files(glob)

    def probe(self, command: str) -> Output:
        """All that a shell command prints in the sandbox: a string that also has an ``exit_code``."""
        return self._recorder.probe(command)
