"""Writing an investigator's answer as an evidence file."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from urllib.parse import quote

from pytest_investigate.core.finding import Attribution
from pytest_investigate.core.markup import code, escape, escape_prose, readable
from pytest_investigate.core.probe import FIXTURE_SUFFIX, Output, Probe, says_something
from pytest_investigate.core.reading import newline_of
from pytest_investigate.core.text import redact, split_lines, squeeze
from pytest_investigate.core.verdict import Verdict
from pytest_investigate.sources.tables import evidence, front_matter
from pytest_investigate.sources.tables.rows import format_table
from pytest_investigate.sources.tables.writer import with_blank_line
from pytest_investigate.workflows.intake import Brief
from pytest_investigate.workflows.investigator import Answer, Draft

#: Output that is longer than this is cited by its first lines.
_CELL_OUTPUT = 300


def draft_files(
    brief: Brief, answer: Answer, by: Attribution, *, root: Path, run_id: str, secrets: Collection[str]
) -> dict[Path, str]:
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
    added = redact(newline.join(body), secrets)
    lines = split_lines(head + added + newline * (2 if tail else 1) + tail)
    matter = _front_matter(brief, by, front_matter.read(lines, brief.out.name), root, run_id, secrets)
    texts[brief.out] = "".join(front_matter.write(lines, matter, newline))
    return texts


def _paragraph(text: str) -> str:
    """One line that cannot open a heading, a list or a table."""
    markdown = re.sub(r"^(\d*)([#+=.)-])", r"\1\\\2", readable(squeeze(text)))
    return markdown.replace("|", "&#124;") if markdown.count("|") >= 3 else markdown


def _citation(brief: Brief, number: int, draft: Draft, texts: dict[Path, str]) -> str:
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


def _front_matter(
    brief: Brief,
    by: Attribution,
    old: front_matter.FrontMatter | None,
    root: Path,
    run_id: str,
    secrets: Collection[str],
) -> front_matter.FrontMatter:
    old = old or front_matter.FrontMatter()
    context = [old.context] if isinstance(old.context, str) else old.context or []
    earlier = [*old.earlier_investigators, old.investigator]
    fixtures = brief.fixtures and brief.fixtures.resolve().relative_to(root).as_posix()
    return front_matter.FrontMatter(
        question=old.question or redact(brief.question, secrets),
        context=list(dict.fromkeys([*context, *brief.context])) or None,
        access="\n\n".join(dict.fromkeys(filter(None, [old.access, redact(brief.access, secrets)]))) or None,
        fixtures=fixtures or old.fixtures,
        investigator=by,
        earlier_investigators=[each for each in dict.fromkeys(earlier) if each and each != by],
        run_id=run_id,
        imported_from=old.imported_from,
    )
