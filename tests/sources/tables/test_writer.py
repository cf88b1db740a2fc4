"""Properties of the writer. The seed is fixed in conftest.py."""

from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pytest_investigate.core.claim import Level, Tally, Verdict
from pytest_investigate.core.finding import Attribution
from pytest_investigate.core.probe import says_something
from pytest_investigate.core.record import Record
from pytest_investigate.documents.citations import parse_citation
from pytest_investigate.documents.inline import code, escape_prose
from pytest_investigate.documents.tables import format_row
from pytest_investigate.sources.tables.evidence import SUMMARY_END, SUMMARY_START
from pytest_investigate.sources.tables.source import load_evidence, with_verdicts
from support.site import HEADER, row

PIECES = ["|", "\\|", "\\", "\n", "\r\n", "`", "``", " ", "<br>", "<b>", "</code>", "&amp;", "&#10;", "*", "_", "~~"]
PIECES += ["![a](b)", "$", "é", "x", "\t", "\u2028", " → ", SUMMARY_START, SUMMARY_END]
hostile = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)
SHAPES = {
    "plain": HEADER + row(1) + row(2),
    "no note column": "|Claim #|Claim|Level|Citation|Verified|\n|-|-|-|-|-|\n|1|a|documented|b||\n|2|a|documented|b||",
    "no outer pipes": "Claim # | Claim | Level | Verified | Citation\n-|-|-|-|-\n1 | a | documented | | b.py\n",
    "note first": "|Verification note|Claim #|Claim|Level|Citation|Verified|\n|-|-|-|-|-|-|\n"
    "||1|`a|b`|documented|b.py||\n",
}


def published(text, note):
    file = load_evidence(Path("facts.md"), text)
    assert not file.problems
    claim = file.claims[0]
    record = Record(
        claim=claim.text,
        level=claim.level,
        citation=claim.citation,
        verdict=Verdict.REFUTED,
        note=note,
        by=Attribution("acme", note),
        run_id="r",
        at="2026-01-01",
    )
    return with_verdicts(text, {claim: record}, file.summary([record], Tally.of([record.verdict])))


def without_ticks(text):
    """A note is written with its code in backticks, and a renderer trims the spaces inside those."""
    return text.replace("`", "").replace(" ", "").strip()


def rendered_cells(text):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    return [tokens[index + 1].children for index, token in enumerate(tokens) if token.type == "td_open"]


@given(
    hostile, st.sampled_from(list(SHAPES.values())), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\ufeff"])
)
def test_a_note_reads_back_and_publishing_twice_changes_nothing(note, shape, newline, bom):
    text = published(bom + shape.replace("\n", newline), note)
    file = load_evidence(Path("facts.md"), text)
    assert file.problems == []
    assert without_ticks(file.claims[0].recorded_note) == without_ticks(note)
    assert file.claims[0].recorded == Verdict.REFUTED
    assert published(text, note) == text
    assert text.startswith("\ufeff") == bool(bom)
    assert text.count("\n") == text.count(newline)


@given(hostile)
def test_a_note_stays_text(note):
    cells = rendered_cells(published(SHAPES["plain"], note))
    assert len(cells) == 12
    assert all(token.type in ("text", "code_inline") or token.content == "<br>" for token in cells[5])
    if note.isprintable():
        assert without_ticks("".join(token.content for token in cells[5])) == without_ticks(note)


@given(hostile, hostile)
def test_a_probe_reads_back(command, output):
    assume(says_something(output))
    cell = f"{code('echo ' + command)} → {code(output)}"
    text = HEADER + format_row(["1", "a", "runtime-tested", cell, "", ""]) + "\n"
    [claim] = load_evidence(Path("facts.md"), published(text, "note")).claims
    [probe] = parse_citation(claim.citation, Level.RUNTIME_TESTED).probes
    assert probe.command == "echo " + command
    assert probe.expected == output
    assert {token.content for token in rendered_cells(text)[3] if token.type == "html_inline"} <= {
        "<code>",
        "</code>",
        "<br>",
    }


@given(hostile)
def test_a_claim_reads_back_and_is_never_struck_by_accident(words):
    text = HEADER + format_row(["1", escape_prose(f"~~{words}~~"), "documented", "a.py", "", ""]) + "\n"
    [claim] = load_evidence(Path("facts.md"), text).claims
    assert claim.text == f"~~{words}~~"
    assert not claim.expectation.may_be_refuted
    assert all(token.type in ("text", "code_inline") or token.content == "<br>" for token in rendered_cells(text)[1])


def test_nothing_else_changes_by_a_byte():
    before = (
        "Intro  \n\n"
        + HEADER
        + "|1|a  |documented|b.py|  NOT CHECKED   | |  \n"
        + row(2, verified="✅ confirmed")
        + "\nEnd\t\n"
    )
    after = published(before, "why")
    assert after.startswith(before.replace("NOT CHECKED   | |", "REFUTED       | why |") + "\n" + SUMMARY_START)


@pytest.mark.parametrize("name", ["investigate:summary", "keelson:generated:investigate-verification-summary"])
def test_the_section_is_replaced_where_it_stands(name):
    old = f"<!-- {name}:start -->\n<<<<<<< a\nTally: x\n=======\nTally: y\n>>>>>>> b\n<!-- {name}:end -->\n"
    text = published(old + "\n" + SHAPES["plain"], "why")
    assert text.startswith(SUMMARY_START + "\n## Verification summary\n")
    assert text.count("Tally:") == 1
    assert "keelson" not in text
    assert "<<<" not in text


def test_a_note_is_readable_in_the_raw_file():
    assert "| `__init__` sets it if n < 3. |" in published(SHAPES["plain"], "__init__ sets it if n < 3.")


def test_a_note_that_an_earlier_release_escaped_is_left_alone():
    escaped = r"\`\_\_init\_\_\` sets \_a"
    assert escaped in published(HEADER + row(1, verified="REFUTED", note=escaped), "`__init__` sets _a")
