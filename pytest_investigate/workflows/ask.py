"""``investigate ask``: from a question to a verified evidence file, in five steps."""

from dataclasses import replace

from pytest_investigate.core.errors import FormatError, InvestigateError
from pytest_investigate.core.files import mutex, replace_files
from pytest_investigate.core.finding import Attribution
from pytest_investigate.core.result import Result, RunReport
from pytest_investigate.core.text import plural, shorten
from pytest_investigate.sources.tables import evidence
from pytest_investigate.verify.judge import Judge
from pytest_investigate.verify.project import Dossier, Project
from pytest_investigate.workflows.drafting import draft_files
from pytest_investigate.workflows.intake import Brief, Question, check_output, intake
from pytest_investigate.workflows.investigator import Answer, investigate
from pytest_investigate.workflows.publish import finalize, publish
from pytest_investigate.workflows.standalone import Plugins, Say, judge_all


def ask(project: Project, question: Question, name: str, say: Say) -> RunReport:
    """``name`` is how the user wrote the output's path. Every step leaves valid files behind."""
    brief = intake(project, question)
    plugins = Plugins(project)
    say(f"[1/5] Intake: run {project.options.run_id}; investigator {brief.investigator}, verifier {brief.verifier}")

    say("[2/5] Investigate")
    answer, by = investigate(project, brief, say)
    brief, written = _write_draft(project, brief, answer, by)
    say(f"      {plural(len(answer.drafts), 'claim')} by {by}, written to {name}")

    project.look_again()
    dossier = Dossier(project, brief.out, name)
    dossier.seat = brief.verifier
    drafts = {str(number): draft for number, draft in enumerate(answer.drafts, brief.first_number)}
    new = [claim for claim in dossier.file.claims if claim.id in drafts]
    chosen = [claim for claim in new if drafts[claim.id].load_bearing]
    say(f"[3/5] Verify: {plural(len(chosen), 'load-bearing claim')}")
    results: dict[str, Result] = {}
    try:
        for result in judge_all(dossier, chosen, plugins):
            results[result.key] = result
            say(f"      claim {result.key}: {result.reason}. {shorten(result.note, 300)}")
    finally:  # After Ctrl-C too: what was paid for is kept.
        say("[4/5] Publish")
        published = publish(dossier, results.values())

    say("[5/5] Finalize")
    finalize(brief.out, since=brief.first_number)
    judge = Judge(dossier, plugins.hook.pytest_investigate_verify)
    report = RunReport(project.options.run_id, usage=project.models.budget.usage(), warnings=project.models.closures())
    report.results = [results.get(claim.key) or judge.pass_over(claim, "It is not load-bearing.") for claim in new]
    report.written = [name, *(dossier.beside(path.name) for path in published if path != brief.out)]
    report.written += [plural(written, "fixture")] * bool(written)
    if len(results) < len(new) or any(result.fault for result in results.values()):
        report.advice.append(f"to verify the rest, run: pytest --investigate-update {name}")
    plugins.hook.pytest_investigate_finalize(results=report.results, tally=report.tally)
    say(f"\n{answer.text}\n")
    return report


def _write_draft(project: Project, brief: Brief, answer: Answer, by: Attribution) -> tuple[Brief, int]:
    """Returns the brief with the numbers that the rows got, and how many fixtures were written."""
    with mutex(evidence.lock_path_of(brief.out)):
        # The file may have been edited while the model worked, so the rows join what it says now.
        existing, first_number = check_output(brief.out)
        brief = replace(brief, existing=existing, first_number=first_number)
        texts = draft_files(project, brief, answer, by)
        if problems := evidence.load_evidence(brief.out, texts[brief.out]).problems:
            raise InvestigateError(
                f"the answer would not make a valid file, so nothing was written:\n{FormatError(*problems)}"
            )
        if brief.fixtures:
            brief.fixtures.mkdir(parents=True, exist_ok=True)
        replace_files(texts)
    return brief, len(texts) - 1
