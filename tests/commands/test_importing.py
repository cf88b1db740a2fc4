import os

import pytest

from pytest_investigate.sources.recognition import verdict_filter
from pytest_investigate.sources.tables.source import read_evidence
from pytest_investigate.tree.tree import Tree

IMPORT = ("import", "audit.md", "--out", "facts.md")


def table(header, *rows):
    return "\n".join([f"| {header} |", "|---" * (header.count("|") + 1) + "|", *(f"| {row} |" for row in rows), ""])


@pytest.mark.parametrize(
    "header",
    [
        "Claim | Evidence | Status",
        "**Finding** | Evidence (file:line) | Verdict",
        "Hypothesis | File | Result",
        "Plan claim | Verified against | Status",
        "Claim | Where | Verified",
    ],
)
def test_real_headers(site, header):
    site.write({"audit.md": "\ufeff" + table(header, "It has `a|b`. | `shop.py:5` | ✅ mostly").replace("\n", "\r\n")})
    assert site.command(*IMPORT).code == 0
    assert "| 1 | It has `a\\|b`. | source-verified | `shop.py:5` | NOT CHECKED |  | ✅ mostly |" in site.read(
        "facts.md"
    )
    site.hook()
    assert site.run().claim["claim"] == "It has `a|b`."


def test_several_tables_are_numbered_through_and_nothing_is_lost(site):
    first = table("# | Claim | Evidence | Owner", "C7 | One. | a.py | ops", "C9 | Two. |  | dev", "C10 |  | b.py | ")
    site.write(
        {
            "audit.md": "\n".join(
                ["## A\n", first, table("Name | Age", "x | 1"), table("Finding | Where", "Three. | README.md")]
            )
        }
    )
    ran = site.command(*IMPORT)
    file = read_evidence(site.path / "facts.md")
    assert [(claim.id, claim.text, claim.level) for claim in file.claims] == [
        ("1", "One.", "source-verified"),
        ("2", "Two.", "source-verified"),
        ("3", "Three.", "documented"),
    ]
    assert "| C9 | dev |" in site.read("facts.md")
    assert all(
        notice in ran.out for notice in ("audit.md:7: this row has no claim", "audit.md:9: this table has no claim")
    )


def test_ambiguous_columns_are_taken_as_options(site):
    site.write({"audit.md": table("Claim | Finding | File | Evidence", "a | b | c.py | d.py")})
    assert "claim column is ambiguous; choose with --claim-column from: `Claim`, `Finding`" in site.command(*IMPORT).out
    assert "--citation-column" in site.command(*IMPORT, "--claim-column=finding").out
    assert site.command(*IMPORT, "--claim-column=finding", "--citation-column=4").code == 0
    [claim] = read_evidence(site.path / "facts.md").claims
    assert claim.text == "b"
    assert claim.citation == "d.py"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "cannot be read"),
        ({"audit.md": "Prose.\n"}, "It has no table"),
        ({"audit.md": table("What | How", "a | b")}, "audit.md:1 has: What, How"),
        ({"audit.md": table("Claim | Evidence", "a | b | c")}, "audit.md:3: the row has 3 cells"),
        ({"audit.md": table("Claim | Evidence", "a | b") + "\n| c | d |\n"}, "audit.md:5: this row is cut off"),
        ({"audit.md": "No | Claim | Evidence\n-|-\na | b\n"}, "audit.md:1: the header has 3 cells"),
        ({"audit.md": table("Claim | Evidence", "a | b"), "facts.md": "Mine."}, "is not overwritten"),
    ],
)
def test_refusals(site, files, cause):
    site.write(files)
    before = site.files()
    ran = site.command(*IMPORT)
    assert ran.code == 2, ran.out
    assert cause in ran.out, ran.out
    assert site.files() == before, ran.out


def test_links_still_work_and_a_summary_table_is_left_out(site):
    claims = table("Claim | Evidence", "A. | [x](../../shop.py#L5)", "B. | [y][r]")
    site.write(
        {
            "docs/a/audit.md": f"{claims}\n{table('Finding | Severity', 'A. | low')}\n[r]: notes.txt\n",
            "docs/a/notes.txt": "n",
        }
    )
    assert (
        "no table of audit.md has a column 'Clam'"
        in site.command("import", "docs/a/audit.md", "--out=o.md", "--claim-column=Clam").out
    )
    assert "has no citation column" in site.command("import", "docs/a/audit.md", "--out=o.md").out
    assert [claim.citation for claim in read_evidence(site.path / "o.md").claims] == [
        "[x](shop.py#L5)",
        "[y](docs/a/notes.txt)",
    ]


def imported(site, text, *options):
    site.write({"audit.md": text})
    ran = site.command(*IMPORT, *options)
    assert ran.code == 0, ran.out
    return read_evidence(site.path / "facts.md").claims


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Spec claim | Code evidence", "{claim} | {place}"),
        ("Claim ID | What the README claims | Claim type | Evidence for claim", "C1 | {claim} | fact | {place}"),
        ("Claim | Claim text | Proof", "C-001 | {claim} | {place}"),
        ("Doc claim | Where | Code reality", "{claim} | README.md:3 | {place}"),
        ("Finding | Evidence | File", "{claim} | It rounds. | {place}"),
        ("Claim / assumption | Seen at", "{claim} | {place}"),
        ("Theory | Status | Evidence", "{claim} | open | {place}"),
        ("Item | Evidence | Owner", "{claim} | {place} | ops"),
        ("Aussage | Beleg | Ergebnis", "{claim} | {place} | confirmed"),
        ("Claim | File | Line", "{claim} | `shop.py` | 5"),
    ],
)
def test_columns_are_found_by_their_words_and_their_cells(site, header, cells):
    [claim] = imported(site, table(header, cells.format(claim="The fee is 3%.", place="`shop.py:5`")))
    assert claim.text == "The fee is 3%."
    assert claim.citation == "`shop.py:5`"


def test_a_list_of_files_holds_no_claims(site):
    site.write({"audit.md": table("File | Purpose", "shop.py | It holds the fees.")})
    assert "audit.md:1 has: File, Purpose (no claim column)" in site.command(*IMPORT).out


def test_each_choice_of_a_column_counts(site):
    text = table("What | How", "One. | a.py") + "\n" + table("How | Which", "b.py | Two.")
    assert [claim.text for claim in imported(site, text, "--claim-column=What", "--claim-column=Which")] == [
        "One.",
        "Two.",
    ]


def test_claims_with_no_citation_are_left_to_the_verifier(site):
    imported(site, table("Claim | Owner", "The fee is 3%. | ops"))
    site.hook()
    assert site.run().claim["outcome"] == "passed"


@pytest.mark.parametrize("status", ["RULED OUT", "refuted", "❌ **False** — it is 4%", "Wrong (see above)", "❌", "No"])
@pytest.mark.parametrize("text", ["The fee is 3%.", "It takes ~3 s~", "~~The fee is 3%.~~"])
def test_a_row_that_was_found_false_is_struck_through(site, status, text):
    [claim] = imported(site, table("Claim | Evidence | Status", f"{text} | shop.py:5 | {status}"))
    assert claim.expectation.must_be_refuted
    assert claim.text == text.removeprefix("~~").replace(".~~", ".")


@pytest.mark.parametrize("status", ["confirmed", "not ruled out", "~~refuted~~ holds", "Not verified", "No change", ""])
def test_any_other_row_is_not(site, status):
    [claim] = imported(site, table("Claim | Evidence | Status", f"It is. | shop.py:5 | {status}"))
    assert not claim.expectation.must_be_refuted


@pytest.mark.parametrize(
    ("header", "status"),
    [
        ("Claim | Status", "partly false"),
        ("Claim | Status", "false, fixed"),
        ("Finding | Result", "FAIL"),
        ("Claim | Verified", "no"),
    ],
)
def test_a_doubtful_status_is_left_to_the_user(site, header, status):
    site.write({"audit.md": table(header, f"It is. | {status}")})
    assert f"audit.md:3: if `{status}` means that claim 1 is false" in site.command(*IMPORT).out
    assert "~~" not in site.read("facts.md")


def test_a_heading_can_be_the_verdict(site):
    rows = table("Hypothesis | Evidence", "It is. | shop.py:5")
    claims = imported(site, f"## Ruled out\n\n{rows}\n## Not ruled out\n\n{rows}")
    assert [bool(claim.expectation.must_be_refuted) for claim in claims] == [True, False]


def test_the_old_verdicts_are_hidden_and_the_rest_of_the_document_is_not(site):
    claims = table("Was | Urteil", "The fee is 3%. | widerlegt")
    rest = table("Setting | Default", "rate | 0.03")
    summary = table("ID | Outcome", "1 | wrong")
    site.write({"docs/audit.md": f"Fees are rounded.\n\n{claims}\nSo it is ruled out.\n\n{summary}\n{rest}"})
    site.write({"docs/other.md": summary})
    site.command("import", "docs/audit.md", "--out=evidence/facts.md", "--claim-column=Was")
    tree = Tree(site.path, verdict_filter(lambda: tree), os.environ)
    assert tree.source("docs/audit.md").text == "Fees are rounded." + "\n" * 12 + rest
    assert tree.source("docs/other.md").text == summary
    assert "widerlegt" not in tree.source("evidence/facts.md").text


def test_every_kind_of_path_works_from_the_new_folder(site):
    cells = ["[x](../app/(shop)/a b.py:1)", "`../shop.py:5`, notes.txt and rates.py", "[x](../app/)", "[x](<../app>)"]
    site.write({"docs/audit.md": table("Claim | Evidence", *(f"It is. | {cell}" for cell in cells))})
    site.write({"app/(shop)/a b.py": "A = 1\n", "docs/notes.txt": "n", "other/notes.txt": "n"})
    site.command("import", "docs/audit.md", "--out=out/deep/facts.md")
    site.hook()
    ran = site.run()
    assert ran.code == 0
    assert ran.column("citation") == [
        "[x](../../app/%28shop%29/a%20b.py:1)",
        "`../../shop.py:5`, ../../docs/notes.txt and rates.py",
        "[x](../../app/)",
        "[x](<../../app>)",
    ]
