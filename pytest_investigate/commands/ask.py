"""``investigate ask``: from a question to a verified evidence file."""

import argparse
import os
import re
from itertools import count
from pathlib import Path
from urllib.parse import quote

from pytest_investigate.commands import common
from pytest_investigate.commands.common import absolute, say, session_of, summarize
from pytest_investigate.commands.finalize import finalize
from pytest_investigate.commands.investigator import Brief, CheckedClaim, Conclusion, investigate
from pytest_investigate.core.claim import Verdict
from pytest_investigate.core.errors import FormatError, InvestigateError, Problem, UsageError
from pytest_investigate.core.files import BOM, mutex, newline_of, read_text, replace_files
from pytest_investigate.core.finding import Attribution
from pytest_investigate.core.paths import is_secret
from pytest_investigate.core.probe import FIXTURE_SUFFIX, Output, Probe, says_something
from pytest_investigate.core.result import RunReport
from pytest_investigate.core.text import plural, redact, split_lines, squeeze
from pytest_investigate.documents.inline import code, escape, escape_prose, readable
from pytest_investigate.documents.tables import format_table, lay_out
from pytest_investigate.engine.finish import conclude, deliver, publish_all
from pytest_investigate.engine.lock import read_lock
from pytest_investigate.engine.root import Root
from pytest_investigate.engine.session import Session
from pytest_investigate.sources.recognition import is_claim_file
from pytest_investigate.sources.tables import evidence, front_matter
from pytest_investigate.sources.tables.front_matter import FrontMatter
from pytest_investigate.sources.tables.source import load_evidence, read_evidence, with_blank_line
from pytest_investigate.tree.tree import Tree

#: Output that is longer than this is cited by its first lines.
_CELL_OUTPUT = 300
#: In characters, for all that the user gives the investigator.
_INPUT_LIMIT = 1_000_000
_TOO_MUCH = f"the question, context and access guidance come to more than {_INPUT_LIMIT:,} characters; pass less"


def run(given: argparse.Namespace) -> int:
    out = absolute(given.out)
    with session_of(common.writing_options(given, keep_cache=False)) as session:
        root, here = session.root_of(out.parent), session.root_of(Path.cwd())
        if not (root.is_relative_to(here) or here.is_relative_to(root)):
            raise UsageError(f"--out: {out} is outside {here}, so its citations could not point there")
        return summarize(ask(session, intake(session.root(out.parent), given)))


def ask(session: Session, brief: Brief) -> RunReport:
    """Every step leaves valid files behind."""
    root, run_id, name = session.root(brief.out.parent), session.options.run_id, session.name_of(brief.out)
    say(f"[1/5] Intake: run {run_id}; investigator {brief.investigator}, verifier {brief.verifier}")

    say("[2/5] Investigate")
    answer, by = investigate(root, brief)
    first_number, fixtures = _write_draft(root, brief, answer, by)
    say(f"      {plural(len(answer.claims), 'claim')} by {by}, written to {name}")

    root.look_again()
    session.open(brief.out).seat = brief.verifier
    claims = {f"claim-{number}": claim for number, claim in enumerate(answer.claims, first_number)}
    new = [item for item in session.items(brief.out) if item.name in claims]
    chosen = [item for item in new if claims[item.name].load_bearing]
    say(f"[3/5] Verify: {plural(len(chosen), 'load-bearing claim')}")
    try:
        for done in session.run(chosen):
            say(f"      claim {common.verdict_line(done.results[0])}")
    finally:  # After Ctrl-C too: what was paid for is kept.
        say("[4/5] Publish")
        publish_all(session)

    say("[5/5] Finalize")
    finalize(brief.out, since=first_number)
    for item in new:
        if item not in chosen:
            session.add(item.not_run("It is not load-bearing.", None))
    conclude(session)
    report = deliver(session, publishes=False)
    report.written = list(dict.fromkeys([name, *report.written]))
    if fixtures:
        report.written.append(plural(fixtures, "fixture"))
    if len(chosen) < len(new) or any(result.fault for result in report.results):
        report.advice.append(f"to verify the rest, run: investigate check --update {name}")
    say(f"\n{answer.text}\n")
    return report


def _write_draft(root: Root, brief: Brief, answer: Conclusion, by: Attribution) -> tuple[int, int]:
    """Returns the number of the first new row, and how many fixtures were written."""
    with mutex(evidence.lock_path_of(brief.out)):
        # The file may have been edited while the model worked, so the rows join what it says now.
        existing, first_number = _check_output(brief.out)
        texts: dict[Path, str] = {}  # The fixtures, and last the evidence file that cites them.
        rows = []
        for number, claim in enumerate(answer.claims, first_number):
            citation = _citation(brief, number, claim, texts)
            rows.append([str(number), escape_prose(claim.text), claim.level, citation, Verdict.NOT_CHECKED, ""])
        texts[brief.out] = _with_answer(existing, root, brief, answer, by, rows)
        if problems := load_evidence(brief.out, texts[brief.out]).problems:
            why = FormatError(*problems)
            raise InvestigateError(f"the answer would not make a valid file, so nothing was written:\n{why}")
        if brief.fixtures:
            brief.fixtures.mkdir(parents=True, exist_ok=True)
        replace_files(texts)
    return first_number, len(texts) - 1


def _with_answer(
    existing: str, root: Root, brief: Brief, answer: Conclusion, by: Attribution, rows: list[list[str]]
) -> str:
    depth = "#" if existing else ""
    body = [f"{depth}# {readable(squeeze(brief.question))}", ""]
    for paragraph in re.split(r"\n\s*\n", answer.text):
        body += ["<br>".join(_paragraph(line) for line in paragraph.split("\n")), ""]
    body += [*format_table([*evidence.REQUIRED, evidence.NOTE], rows), "", f"{depth}## Not checked", ""]
    body += [f"- {_paragraph(each)}" for each in answer.not_checked] or ["The investigator named nothing."]

    newline = newline_of(existing)
    document = evidence.parse(existing, brief.out.name)
    at = document.sections[0].start if document.sections else len(document.lines)
    head, tail = "".join(document.lines[:at]), "".join(document.lines[at:])
    head = with_blank_line(head, newline)
    added = redact(newline.join(body), root.seats.secrets)
    lines = split_lines(head + added + newline * (2 if tail else 1) + tail)
    matter = _front_matter(root, brief, by, front_matter.read(lines, brief.out.name))
    return "".join(front_matter.write(lines, matter, newline))


def _paragraph(text: str) -> str:
    """One line that cannot open a heading, a list or a table."""
    markdown = re.sub(r"^(\d*)([#+=.)-])", r"\1\\\2", readable(squeeze(text)))
    return markdown.replace("|", "&#124;") if markdown.count("|") >= 3 else markdown


def _citation(brief: Brief, number: int, claim: CheckedClaim, texts: dict[Path, str]) -> str:
    parts = [code(place) for place in claim.places]
    for probe, output in claim.probes:
        if probe.is_test:
            if code(probe.command) not in parts:
                parts.append(code(probe.command))
        elif brief.fixtures:
            suffixes = (f"-{n}" if n > 1 else "" for n in count(1))
            paths = (brief.fixtures / f"{brief.out.stem}-{number}{each}{FIXTURE_SUFFIX}" for each in suffixes)
            path = next(each for each in paths if each not in texts and not os.path.lexists(each))
            texts[path] = output
            link = Path(os.path.relpath(path.resolve(), brief.out.parent.resolve())).as_posix()
            parts.append(f"{code(probe.command)} → [{escape(path.name)}]({quote(link)})")
        else:
            parts.append(f"{code(probe.command)} → {_inline(probe, output)}")
    return "; ".join(parts)


def _inline(probe: Probe, output: Output) -> str:
    text = probe.expected or output.strip()
    if len(text) > _CELL_OUTPUT and not probe.expected:
        text = text[:_CELL_OUTPUT] + "..."
    return code(text) if says_something(text) else f"no output, exit code {output.exit_code}"


def _front_matter(root: Root, brief: Brief, by: Attribution, old: FrontMatter) -> FrontMatter:
    secrets = root.seats.secrets
    context = [old.context] if isinstance(old.context, str) else old.context or []
    earlier = [*old.earlier_investigators, old.investigator]
    fixtures = brief.fixtures and brief.fixtures.resolve().relative_to(root.tree.root).as_posix()
    return FrontMatter(
        question=old.question or redact(brief.question, secrets),
        context=list(dict.fromkeys([*context, *brief.context])) or None,
        access="\n\n".join(dict.fromkeys(filter(None, [old.access, redact(brief.access, secrets)]))) or None,
        fixtures=fixtures or old.fixtures,
        investigator=by,
        earlier_investigators=[each for each in dict.fromkeys(earlier) if each and each != by],
        run_id=root.options.run_id,
        imported_from=old.imported_from,
    )


def intake(root: Root, given: argparse.Namespace) -> Brief:
    """Refuses whatever is wrong before any request is made."""
    tree, out = root.tree, absolute(given.out)
    if not given.question.strip():
        raise UsageError("the question is blank")
    _check_output(out)
    if tree.git.ignores(str(out)):
        raise UsageError(f"--out: git ignores {out}, so pytest would never find it")
    if fixtures := None if given.fixtures is None else absolute(given.fixtures):
        _check_fixtures(tree, fixtures, out)
    access = given.access or ""
    if os.path.isfile(access):
        access = _read(Path(access), "--access", root)
    elif re.fullmatch(r"[\w./~-]+\.(?:md|txt|rst)", access):
        raise UsageError(f"--access: {access} does not exist")
    elif os.path.isdir(access):
        raise UsageError(f"--access: {access} is a folder; give a file, or the guidance itself")
    context, size = {}, len(given.question) + len(access)
    for path in (each for named in given.context for each in _context_files(absolute(named), root)):
        name = path.relative_to(tree.root).as_posix() if path.is_relative_to(tree.root) else path.name
        while name in context:
            name += "'"
        context[name] = text = _read(path, "--context", root)
        if (size := size + len(text)) > _INPUT_LIMIT:
            break
    if size > _INPUT_LIMIT:
        raise UsageError(_TOO_MUCH)
    return Brief(given.question.strip(), out, context, access.strip(), fixtures, *common.choose_seats(root))


def _check_output(out: Path) -> tuple[str, int]:
    """The text of the evidence file that is there, if any, and the first free claim number."""
    common.check_markdown_path(out)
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
    if tree.git.ignores(str(real / f"claim-1{FIXTURE_SUFFIX}")):
        raise UsageError(f"--fixtures: git ignores {fixtures}, so citations of it would be broken")
    common.check_writable(real / "claim-1", "--fixtures")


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
    if path.stat().st_size > 4 * _INPUT_LIMIT:  # No character takes more than four bytes.
        raise UsageError(_TOO_MUCH)
    try:
        return read_text(path).removeprefix(BOM).replace("\r\n", "\n")
    except FormatError as error:
        raise UsageError(f"{option}: {error}") from None
