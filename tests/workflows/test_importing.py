import pytest

from pytest_investigate.sources.tables.source import read_evidence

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
