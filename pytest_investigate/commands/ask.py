"""``investigate ask``: from a question to a verified evidence file."""

import argparse
import os
import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from pytest_investigate.commands.common import absolute, say, session_of, summarize
from pytest_investigate.commands.finalize import finalize
from pytest_investigate.commands.intake import Brief, Question, check_output, intake
from pytest_investigate.commands.investigator import CheckedClaim, Conclusion, investigate
from pytest_investigate.commands.roles import progress, writing_options
from pytest_investigate.core.claim import Verdict
from pytest_investigate.core.errors import FormatError, InvestigateError, UsageError
from pytest_investigate.core.files import mutex, newline_of, replace_files
from pytest_investigate.core.finding import Attribution
from pytest_investigate.core.probe import FIXTURE_SUFFIX, Output, Probe, says_something
from pytest_investigate.core.result import RunReport
from pytest_investigate.core.text import plural, redact, split_lines, squeeze
from pytest_investigate.documents.inline import code, escape, escape_prose, readable
from pytest_investigate.documents.tables import format_table
from pytest_investigate.engine.finish import conclude, deliver, publish_all
from pytest_investigate.engine.root import Root
from pytest_investigate.engine.session import Session
from pytest_investigate.sources.tables import evidence, front_matter
from pytest_investigate.sources.tables.front_matter import FrontMatter
from pytest_investigate.sources.tables.source import load_evidence, with_blank_line

#: Output that is longer than this is cited by its first lines.
_CELL_OUTPUT = 300


def run(given: argparse.Namespace) -> int:
    out = absolute(given.out)
    fixtures = absolute(given.fixtures) if given.fixtures is not None else None
    question = Question(given.question, out, [absolute(each) for each in given.context], given.access, fixtures)
    with session_of(writing_options(given, keep_cache=False)) as session:
        root, here = session.root_of(out.parent), session.root_of(Path.cwd())
        if not (root.is_relative_to(here) or here.is_relative_to(root)):
            raise UsageError(f"--out: {out} is outside {here}, so its citations could not point there")
        return summarize(ask(session, question))


def ask(session: Session, question: Question) -> RunReport:
    """Every step leaves valid files behind."""
    root, run_id, name = session.root(question.out.parent), session.options.run_id, session.name_of(question.out)
    brief = intake(root, question)
    say(f"[1/5] Intake: run {run_id}; investigator {brief.investigator}, verifier {brief.verifier}")

    say("[2/5] Investigate")
    answer, by = investigate(root, brief)
    brief, fixtures = _write_draft(root, brief, answer, by)
    say(f"      {plural(len(answer.drafts), 'claim')} by {by}, written to {name}")

    root.look_again()
    session.open(brief.out).seat = brief.verifier
    drafts = {f"claim-{number}": draft for number, draft in enumerate(answer.drafts, brief.first_number)}
    new = [item for item in session.items(brief.out) if item.name in drafts]
    chosen = [item for item in new if drafts[item.name].load_bearing]
    say(f"[3/5] Verify: {plural(len(chosen), 'load-bearing claim')}")
    try:
        for done in session.run(chosen):
            say(f"      claim {progress(done.results[0])}")
    finally:  # After Ctrl-C too: what was paid for is kept.
        say("[4/5] Publish")
        publish_all(session)

    say("[5/5] Finalize")
    finalize(brief.out, since=brief.first_number)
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


def _write_draft(root: Root, brief: Brief, answer: Conclusion, by: Attribution) -> tuple[Brief, int]:
    """Returns the brief with the numbers that the rows got, and how many fixtures were written."""
    with mutex(evidence.lock_path_of(brief.out)):
        # The file may have been edited while the model worked, so the rows join what it says now.
        existing, first_number = check_output(brief.out)
        brief = replace(brief, existing=existing, first_number=first_number)
        texts = _draft_files(root, brief, answer, by)
        if problems := load_evidence(brief.out, texts[brief.out]).problems:
            raise InvestigateError(
                f"the answer would not make a valid file, so nothing was written:\n{FormatError(*problems)}"
            )
        if brief.fixtures:
            brief.fixtures.mkdir(parents=True, exist_ok=True)
        replace_files(texts)
    return brief, len(texts) - 1


def _draft_files(root: Root, brief: Brief, answer: Conclusion, by: Attribution) -> dict[Path, str]:
    """The fixtures, and last the evidence file that cites them."""
    texts: dict[Path, str] = {}
    rows = [
        [
            str(number),
            escape_prose(draft.text),
            draft.level,
            _citation(brief, number, draft, texts),
            Verdict.NOT_CHECKED,
            "",
        ]
        for number, draft in enumerate(answer.drafts, brief.first_number)
    ]
    depth = "#" if brief.existing else ""
    body = [f"{depth}# {readable(squeeze(brief.question))}", ""]
    for paragraph in re.split(r"\n\s*\n", answer.text):
        body += ["<br>".join(_paragraph(line) for line in paragraph.split("\n")), ""]
    body += [*format_table([*evidence.REQUIRED, evidence.NOTE], rows), "", f"{depth}## Not checked", ""]
    body += [f"- {_paragraph(each)}" for each in answer.not_checked] or ["The investigator named nothing."]

    newline = newline_of(brief.existing)
    document = evidence.parse(brief.existing, brief.out.name)
    at = document.sections[0].start if document.sections else len(document.lines)
    head, tail = "".join(document.lines[:at]), "".join(document.lines[at:])
    head = with_blank_line(head, newline)
    added = redact(newline.join(body), root.seats.secrets)
    lines = split_lines(head + added + newline * (2 if tail else 1) + tail)
    matter = _front_matter(root, brief, by, front_matter.read(lines, brief.out.name))
    texts[brief.out] = "".join(front_matter.write(lines, matter, newline))
    return texts


def _paragraph(text: str) -> str:
    """One line that cannot open a heading, a list or a table."""
    markdown = re.sub(r"^(\d*)([#+=.)-])", r"\1\\\2", readable(squeeze(text)))
    return markdown.replace("|", "&#124;") if markdown.count("|") >= 3 else markdown


def _citation(brief: Brief, number: int, draft: CheckedClaim, texts: dict[Path, str]) -> str:
    parts = [code(place) for place in draft.places]
    for probe, output in draft.probes:
        if probe.is_test:
            if code(probe.command) not in parts:
                parts.append(code(probe.command))
        elif brief.fixtures:
            names = (f"{brief.out.stem}-{number}{f'-{n}' if n > 1 else ''}{FIXTURE_SUFFIX}" for n in range(1, 10_000))
            path = next(
                each for name in names if (each := brief.fixtures / name) not in texts and not os.path.lexists(each)
            )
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
