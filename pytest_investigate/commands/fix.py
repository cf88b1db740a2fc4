"""``investigate fix``: checking the documents of a run, and working out the corrections of each."""

import argparse
import difflib
import io
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from pytest_investigate.commands.check import progress_line
from pytest_investigate.commands.common import project_root, say, session_of
from pytest_investigate.core import flags
from pytest_investigate.core.claim import Verdict
from pytest_investigate.core.files import BOM, mutex, newline_of, replace_files
from pytest_investigate.core.passage import rewrapped
from pytest_investigate.core.result import BrokenReference, ItemResult, Reason, ReferenceResult, Result, RunReport
from pytest_investigate.core.settings import options_of
from pytest_investigate.core.text import decode, plural, printable, shorten, split_lines
from pytest_investigate.engine.advice import forecast, next_steps
from pytest_investigate.engine.discovery import select
from pytest_investigate.engine.items import Item, ReferencesItem
from pytest_investigate.engine.session import Session
from pytest_investigate.report import wording
from pytest_investigate.report.terminal import one_line

_CAUTION = "The code may be what is wrong"


class Edit(NamedTuple):
    """The characters from ``start`` to ``end`` of a line give way to ``new``. Lines count from 1."""

    line: int
    start: int
    end: int
    new: str

    def overlaps(self, other: "Edit") -> bool:
        """One that is on the same line, and is not the same edit."""
        return self != other and (self.start == other.start or max(self.start, other.start) < min(self.end, other.end))


@dataclass(frozen=True)
class Draft:
    """A document's bytes, over which edits are laid."""

    content: bytes

    @cached_property
    def lines(self) -> list[str]:
        """Each with its own ending, and without the byte order mark."""
        return split_lines(self.content.decode("utf-8-sig", "surrogateescape"))

    @cached_property
    def is_utf8(self) -> bool:
        return self.content.decode(errors="ignore").encode() == self.content

    def renaming(self, broken: BrokenReference) -> list[Edit]:
        """The edits that put a reference's suggestion in its places: all of them, or none."""
        new, edits = broken.suggestion or "", []
        for number, column in broken.places:
            line = "".join(self.lines[number - 1 : number])
            # The check read each byte that is not UTF-8 as four characters, such as `\xe9`.
            for byte in re.finditer("[\udc80-\udcff]", line):
                column -= 3 * (byte.start() < column)
            if not (line.startswith(broken.text, column) and (new.isascii() or self.is_utf8)):
                return []
            edits.append(Edit(number, column, column + len(broken.text), new))
        return edits

    def edited(self, edits: Iterable[Edit]) -> Self:
        lines = list(self.lines)
        for edit in sorted(edits, reverse=True):
            line = lines[edit.line - 1]
            lines[edit.line - 1] = line[: edit.start] + edit.new + line[edit.end :]
        mark = BOM if self.content.startswith(BOM.encode()) else ""
        return replace(self, content="".join([mark, *lines]).encode("utf-8", "surrogateescape"))


def unified_diff(name: str, old: bytes, new: bytes) -> bytes:
    """As ``git apply`` and ``patch -p1`` read one: only LF ends a line."""
    texts = (io.BytesIO(each).readlines() for each in (old, new))
    lines = difflib.diff_bytes(difflib.unified_diff, next(texts), next(texts), _label("a", name), _label("b", name))
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)


def _label(side: str, name: str) -> bytes:
    path = os.fsencode(f"{side}/{name}")
    escaped = re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%03o" % ord(found[0]), path)
    return b'"%s"' % escaped if escaped != path or b" " in path else path


class Remark(NamedTuple):
    line: int
    #: What is wrong, and then why it is corrected as it is, or why it is not.
    what: str
    why: Sequence[str]
    is_fixed: bool = False
    is_fault: bool = False


@dataclass
class Fix:
    """One document."""

    #: How reports name it.
    name: str
    old: Draft
    #: By their line.
    edits: dict[int, set[Edit]] = field(default_factory=dict)
    remarks: list[Remark] = field(default_factory=list)

    @property
    def new(self) -> Draft:
        return self.old.edited(edit for edits in self.edits.values() for edit in edits)

    def add(self, edits: Sequence[Edit]) -> bool:
        """All of them, or none if another correction changes the same words."""
        if any(each.overlaps(other) for each in edits for other in self.edits.get(each.line, ())):
            return False
        for each in edits:
            self.edits.setdefault(each.line, set()).add(each)
        return bool(edits)

    def withdraw(self, why: str, *, is_fault: bool = False) -> None:
        """Leave the file as it is after all."""
        self.edits = {}
        self.remarks = [
            Remark(each.line, each.what, (why,), is_fault=is_fault) if each.is_fixed else each for each in self.remarks
        ]


def run(given: argparse.Namespace) -> int:
    options = replace(options_of(dict.fromkeys(flags.NAMES) | vars(given), flags.COMMAND), corrections=True)
    # What a hook prints must not get into the diff either.
    with redirect_stdout(sys.stderr), session_of(options, project_root()) as session:
        items = _document_items(session, given.targets)
        fixer = Fixer(session, items)
        for line in (session.heading(), *forecast(items)):
            say(line)
        with progress_line(len(items)) as progress:
            for result in session.run(items):
                progress(result)
        fixer.correct(session.sorted_items())
        if given.write:
            fixer.write()
    changed = {path: fix for path, fix in sorted(fixer.fixes.items()) if fix.new != fix.old}
    has_lock = any(fix.name in session.files and session.files[fix.name].lock.readings for fix in changed.values())
    base = Path(os.path.commonpath([session.top.resolve(), *changed]))
    for path, fix in changed.items():
        _print_diff(unified_diff(path.relative_to(base).as_posix(), fix.old.content, fix.new.content))
    with redirect_stdout(sys.stderr):
        summary = _summary(fixer.fixes, base, is_written=given.write)
        for line in (*_remarks(fixer.fixes), "", *_notices(session), summary):
            say(line)
        if given.write and has_lock:
            say("Next: to bring the lock up to date with the corrected words, run: investigate check --update")
    return int(any(remark.is_fault for fix in fixer.fixes.values() for remark in fix.remarks))


def _print_diff(diff: bytes) -> None:
    """Byte for byte, unless a terminal would obey some of them."""
    if sys.stdout.isatty():
        print(printable(decode(diff)), end="", flush=True)
    else:
        sys.stdout.buffer.write(diff)
        sys.stdout.buffer.flush()


def _remarks(fixes: Mapping[Path, Fix]) -> Iterator[str]:
    """A fault that many share, such as a spent budget, is told once."""
    remarks = [(fix.name, remark) for fix in fixes.values() for remark in fix.remarks]
    faults: Counter[str] = Counter()
    for name, remark in sorted(remarks, key=lambda each: (not each[1].is_fixed, each[0], each[1].line)):
        if remark.is_fault:
            faults[remark.why[-1]] += 1
            if faults[remark.why[-1]] > 1:
                continue
        yield "\n" + one_line(f"{'FIXED' if remark.is_fixed else 'NOT FIXED'} {name}:{remark.line}: {remark.what}")
        yield from (f"  {one_line(each)}" for each in remark.why)
    yield from (f"\nNOT FIXED {count - 1:,} more. {one_line(why)}" for why, count in faults.items() if count > 1)


def _notices(session: Session) -> Iterator[str]:
    warnings = [*session.report.warnings, *session.closures()]
    report = RunReport(session.options.run_id, session.sorted_items(), warnings, usage=session.usage())
    yield from (f"Warning: {each}" for each in report.all_warnings())
    report.items = [item for item in report.items if item.results or item.coverage]
    yield from (f"Next: {each}" for each in next_steps(report, session))
    if session.files or session.reviews:
        yield from wording.who_verified(RunReport(report.run_id, usage=report.usage))


def _summary(fixes: Mapping[Path, Fix], base: Path, *, is_written: bool) -> str:
    remarks = [remark for fix in fixes.values() for remark in fix.remarks]
    if not remarks:
        return "Found nothing to fix."
    fixed = sum(remark.is_fixed for remark in remarks)
    left = f"{len(remarks) - fixed:,} not fixed"
    if not fixed:
        caution = "" if all(remark.is_fault for remark in remarks) else f" {_CAUTION}."
        return f"No correction; {left}.{caution}"
    files = plural(sum(fix.new != fix.old for fix in fixes.values()), "file")
    where = "" if base == Path.cwd() else f" (the diff's paths begin in {base})"
    action = "Written" if is_written else f"Add --write to apply this{where}"
    return f"{plural(fixed, 'correction')} in {files}; {left}. {action}. {_CAUTION}, so read the diff."


def _document_items(session: Session, targets: Sequence[str]) -> list[Item]:
    """Claim files leave the session, so that nothing in them is paid for, run or written."""
    items = select(session, targets)
    documents = {item.file for item in items if isinstance(item, ReferencesItem)}
    documents |= {name for name, file in session.files.items() if file.file.sections}
    named = {session.name_of(session.here / target.partition("::")[0]) for target in targets}
    for name in sorted(session.files.keys() - documents):
        del session.files[name]
        if name in named:
            session.report.warnings.append(f"{name} is a claim file, and is left alone. Only documents are corrected.")
    return [item for item in items if item.file in documents or item in session.reviews]


class Fixer:
    """Made before the items run, so that it notices a document which changes after that."""

    def __init__(self, session: Session, items: Sequence[Item]) -> None:
        self._session = session
        #: By the file's real path, which is the one that a diff must name.
        self.fixes: dict[Path, Fix] = {}
        for item in items:
            if item not in session.reviews:
                self._fix(item.file)

    def _fix(self, name: str) -> Fix:
        path = (self._session.top / name).resolve()
        if path not in self.fixes:
            self.fixes[path] = Fix(name, Draft(_read(path)))
        return self.fixes[path]

    def correct(self, items: Iterable[ItemResult]) -> None:
        """Renames first. A correction whose words one of those has changed waits for the next run."""
        results: list[Result] = []
        for item in items:
            for each in item.references:
                if not each.excuse.startswith(("waived", "inherited")):
                    _rename(self._fix(item.file), each)
            results += item.results
            for error in item.errors:
                line = error.line if error.file == item.file else 1
                self._fix(item.file).remarks.append(Remark(line, "not checked", (f"Fault: {error}",), is_fault=True))
        for result in results:
            if result.verdict is Verdict.REFUTED and result.reason is not Reason.WAIVED:
                self._reword(self._fix(result.location), result)
            elif result.outcome == "failed":
                what = f"{wording.headline(result)}: {shorten(result.words, 200)}"
                why = [f"Fault: {result.note}"] if result.fault else [result.note, "Only what is refuted is corrected."]
                self._fix(result.location).remarks.append(Remark(result.line, what, why, is_fault=result.fault))
        for path, fix in self.fixes.items():
            if fix.edits and (cause := self._why_unwritable(path, fix)):
                fix.withdraw(cause)

    def _reword(self, fix: Fix, result: Result) -> None:
        edits = list(_replacing(fix.old, result)) if result.suggestion and fix.old.is_utf8 else []
        if not result.suggestion:
            why = "A fresh verifier confirmed no new words for it."
            if result.origin != "verified":
                cause = "the run is offline" if self._session.options.offline else "none is set up"
                why = f"New words take a model, and {cause}."
        elif not edits:
            why = "Its new words could not be written here safely."
        elif fix.add(edits):
            why = "A fresh verifier confirmed the new words."
        else:
            why, edits = "Another correction changes the same words. Apply that, and run this again.", []
        what = f"refuted: {shorten(result.words, 200)}"
        fix.remarks.append(Remark(result.line, what, (shorten(result.note, 600), why), is_fixed=bool(edits)))

    def write(self) -> None:
        for path, fix in self.fixes.items():
            if not fix.edits:
                continue
            try:
                with mutex(path):
                    if why := self._why_unwritable(path, fix):
                        fix.withdraw(why)
                    else:
                        replace_files({path: fix.new.content})
            except OSError as error:
                fix.withdraw(f"Fault: {fix.name} could not be written: {error.strerror}.", is_fault=True)

    def _why_unwritable(self, path: Path, fix: Fix) -> str:
        folder = Path(os.path.abspath(self._session.top / fix.name)).parent
        if not path.is_relative_to(self._session.root(folder).path.resolve()):
            return "The document is a link to a file outside the project."
        return "The file changed meanwhile; run this again." if _read(path) != fix.old.content else ""


def _rename(fix: Fix, result: ReferenceResult) -> None:
    broken = result.reference
    is_fixed = broken.proven and fix.add(fix.old.renaming(broken))
    details = [text if label == "Problem" else f"{label}: {text}" for label, text in wording.reference_details(result)]
    if not broken.proven:
        details.append("Git does not prove that." if broken.suggestion else "Git shows no new name for it.")
    elif not is_fixed:
        details.append("That could not be written here safely.")
    elif broken.kind in ("flag", "path") and re.match(r" *#+ ", fix.old.lines[broken.line - 1]):
        details.append("If that is a heading, its anchor changes too. Run this again for the links to it.")
    what = f"{wording.reference_headline(result)}: {broken.text}"
    fix.remarks.append(Remark(broken.line, what, details, is_fixed))


def _replacing(draft: Draft, result: Result) -> Iterator[Edit]:
    """The edits that put a statement's suggestion in the place of its words; none unless they occur once there."""
    assert result.suggestion
    old, new = result.words.split("\n"), rewrapped(result.words, result.suggestion).split("\n")
    lines = [line.rstrip("\r\n") for line in draft.lines[result.line - 1 :][: len(old)]]
    if (text := "\n".join(lines)).count(result.words) != 1:
        return
    column = text.index(result.words)
    if len(old) != len(new):  # The first line takes all of the new words.
        newline = newline_of(draft.lines[result.line - 1])
        ends = [*map(len, draft.lines[result.line - 1 :][: len(old) - 1]), len(old[-1]) + column * (len(old) == 1)]
        for index, end in enumerate(ends):
            yield Edit(result.line + index, 0 if index else column, end, "" if index else newline.join(new))
        return
    for number, (before, after) in enumerate(zip(old, new, strict=True), result.line):
        # Only what differs, so that two corrections of one sentence can both be made.
        was, now = (re.findall(r"\w+|\W", each) for each in (before, after))
        matcher = difflib.SequenceMatcher(None, was, now, autojunk=False)
        for tag, start, stop, first, last in matcher.get_opcodes():
            if tag != "equal":
                at = column + len("".join(was[:start]))
                yield Edit(number, at, at + len("".join(was[start:stop])), "".join(now[first:last]))
        column = 0


def _read(path: Path) -> bytes:
    """Nothing for a file that cannot be read, which its check reports."""
    try:
        return path.read_bytes()
    except OSError:
        return b""
