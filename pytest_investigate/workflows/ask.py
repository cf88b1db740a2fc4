"""``investigate ask``: from a question to a verified evidence file, in five steps."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from pytest_investigate.core.errors import FormatError, InvestigateError
from pytest_investigate.core.files import mutex, replace_files
from pytest_investigate.core.finding import Attribution
from pytest_investigate.core.result import RunReport
from pytest_investigate.core.text import plural
from pytest_investigate.session.session import Session
from pytest_investigate.sources.tables import evidence
from pytest_investigate.sources.tables.source import load_evidence
from pytest_investigate.workflows.drafting import draft_files
from pytest_investigate.workflows.finalize import finalize
from pytest_investigate.workflows.intake import Brief, Question, check_output, intake
from pytest_investigate.workflows.investigator import Answer, investigate
from pytest_investigate.workflows.roles import Say, choose_seats, progress


def ask(session: Session, question: Question, say: Say) -> RunReport:
    """Every step leaves valid files behind."""
    root, run_id, name = session.root(question.out.parent), session.options.run_id, session.name_of(question.out)
    brief = intake(root.repository, question, lambda: choose_seats(root.seats, root.settings, run_id))
    say(f"[1/5] Intake: run {run_id}; investigator {brief.investigator}, verifier {brief.verifier}")

    say("[2/5] Investigate")
    answer, by = investigate(root.models, root.new_recorder, brief, say)
    draft = partial(draft_files, root=root.repository.root, run_id=run_id, secrets=root.seats.secrets)
    brief, fixtures = _write_draft(draft, brief, answer, by)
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
        session.publish()

    say("[5/5] Finalize")
    finalize(brief.out, since=brief.first_number)
    for item in new:
        if item not in chosen:
            session.add(item.not_run("It is not load-bearing.", None))
    report = session.finish()
    report.written = list(dict.fromkeys([name, *report.written]))
    if fixtures:
        report.written.append(plural(fixtures, "fixture"))
    if len(chosen) < len(new) or any(result.fault for result in report.results):
        report.advice.append(f"to verify the rest, run: investigate check --update {name}")
    say(f"\n{answer.text}\n")
    return report


def _write_draft(
    draft: Callable[[Brief, Answer, Attribution], dict[Path, str]], brief: Brief, answer: Answer, by: Attribution
) -> tuple[Brief, int]:
    """Returns the brief with the numbers that the rows got, and how many fixtures were written."""
    with mutex(evidence.lock_path_of(brief.out)):
        # The file may have been edited while the model worked, so the rows join what it says now.
        existing, first_number = check_output(brief.out)
        brief = replace(brief, existing=existing, first_number=first_number)
        texts = draft(brief, answer, by)
        if problems := load_evidence(brief.out, texts[brief.out]).problems:
            raise InvestigateError(
                f"the answer would not make a valid file, so nothing was written:\n{FormatError(*problems)}"
            )
        if brief.fixtures:
            brief.fixtures.mkdir(parents=True, exist_ok=True)
        replace_files(texts)
    return brief, len(texts) - 1
