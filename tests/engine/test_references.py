import pytest

from support.site import row


@pytest.fixture
def renamed(site):
    """Returns the commit that broke the README."""
    site.write({"README.md": "# Shop\n\nSee [the rates](tools/rates.py).\n", "tools/rates.py": "RATE = 1\n"})
    site.commit()
    site.git("mv", "tools/rates.py", "tools/prices.py")
    site.commit()
    return site.git("rev-parse", "HEAD").strip()


def test_a_broken_reference_names_its_line_its_commit_and_the_new_name(site, renamed, run):
    ran = run("--references")
    assert ran.code == 1
    assert ran.report["references"] == [
        {
            "file": "README.md",
            "line": 3,
            "text": "tools/rates.py",
            "kind": "link",
            "removed_in": renamed,
            "suggestion": "tools/prices.py",
            "outcome": "failed",
        }
    ]
    assert "README.md::references" in ran.out
    assert renamed[:10] in ran.out
    assert sum(ran.report["tally"].values()) == 0


def test_the_command_needs_no_flag_and_says_what_a_model_would_cost(site, renamed):
    ran = site.check()
    assert ran.code == 1
    assert "run: investigate check README.md" in ran.out
    assert "roughly $" in ran.out


def test_pytest_without_the_flag_runs_as_before(site, renamed):
    site.evidence(row(1))
    site.hook()
    assert site.run().code == 0


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({"references": ["*.md"]}, 1),
        ({"references": ["docs/"]}, 0),
        ({"references": ["*.md"], "exclude": ["README.md"]}, 0),
        ({"references": ["*.md"], "fail_on": ["refuted"]}, 0),
        ({"references": ["*.md"], "waive": {"README.md::references": "Next week."}}, 0),
        ({"references": ["docs/"], "documents": ["README.md"]}, 1),
    ],
)
def test_the_settings_work_under_both_front_ends(site, renamed, run, settings, code):
    site.write({"docs/guide.md": "# Guide\n"})
    site.settings(**settings)
    assert run().code == code


def test_a_changelog_is_passed_over_unless_it_is_named(site, run):
    site.write({"README.md": "# Shop\n", "docs/archive/old.md": "[x](gone.md)\n"})
    site.commit()
    assert run("--references").code == 0
    assert run("--references", "docs/archive").code == 1
    site.settings(references=["docs/archive/"])
    assert run().code == 1


def test_a_symbol_fails_only_a_strict_run(site, run):
    site.write({"README.md": "Call `compute_fee()`.\n", "fees.py": "def compute_fee():\n    pass\n"})
    site.commit()
    site.edit("fees.py", "compute_fee", "charge")
    ran = run("--references")
    assert ran.code == 0
    assert ran.report["references"][0]["outcome"] == "xfailed"
    assert "README.md:1" in ran.out
    assert run("--references", "--strict").code == 1


def test_a_flood_in_one_folder_gets_its_exclude_line(site):
    site.write({f"docs/wiki/{number}.md": f"[x](gone{number}.md)\n" for number in range(25)})
    site.commit()
    assert 'exclude: ["docs/wiki/"]' in site.check().out


def test_a_document_that_cannot_be_read_is_named(site, run):
    site.write({"README.md": "# Shop\n".encode("utf-16-le")})
    ran = run("--references")
    assert ran.code == 0
    assert "README.md:1" in ran.report["warnings"][0]
    assert run("--references", "--strict").code == 1


def test_our_own_report_is_no_document(site):
    site.write({"README.md": "# Shop\n"})
    site.check("--report=report.md")
    assert "References: 0 checked in 1 document, none broken." in site.check().out


def test_workers_report_them_too(site, renamed):
    assert len(site.pytest("--references", "-n2", subprocess=True).report["references"]) == 1


def test_a_team_that_has_chosen_its_documents_is_not_invited_again(site, renamed):
    site.settings(references=["*.md"])
    assert "have a model check" not in site.check().out


def test_the_summary_counts_what_was_checked_and_passed_over(site):
    site.write({"README.md": "[a](shop.py) and [b](rates.py)\n", "CHANGELOG.md": "[c](gone.py)\n"})
    assert "References: 2 checked in 1 document, none broken.\nPassed over: 1 document" in site.check().out
    assert "\n  CHANGELOG.md\n" in site.check("-v").out


def test_a_submodules_documents_are_not_ours_unless_named(site):
    site.write({"README.md": "[a](lib/README.md)\n", "lib/README.md": "[b](gone.md)\n"})
    for arguments in (["init", "-b", "other"], ["add", "-A"], ["commit", "-m", "work"]):
        site.git("-C", "lib", *arguments)
    site.commit()
    assert site.check("--since=main").code == 0
    assert site.check("lib").code == 1


def test_a_commit_hook_judges_the_index(site):
    site.write({"README.md": "[a](shop.py)\n"})
    site.commit()
    site.write({"notes.md": "[b](gone.md)\n"})
    assert site.check("--staged").code == 0
    site.git("rm", "--cached", "shop.py")
    assert site.check("--staged").code == 1


@pytest.mark.parametrize("files", [{}, {"README.md": "[a](shop.py)\n"}])
def test_a_commit_hook_passes_a_first_commit(site, files):
    site.write(files)
    site.git("init")
    site.git("add", "-A")
    assert site.check("--staged", "--offline", "--since=HEAD").code == 0


def test_a_name_like_a_node_id_is_still_a_document(site, run):
    site.write({"::a[b.md": "[a](gone.md)\n", "pytest.ini": "[pytest]\ntestpaths = tests\n", "tests/keep": ""})
    assert [each["file"] for each in run("--references").report["references"]] == ["::a[b.md"]


def test_such_a_name_leads_pytest_to_no_other_tests(site):
    site.write({"[a]/b.md": "[a](../shop.py)\n", "pytest.ini": "[pytest]\ntestpaths = tests\n", "tests/keep": ""})
    site.write({"test_outside.py": "def test_it(): assert False\n"})
    assert "1 passed in" in site.pytest("--references").out


@pytest.mark.parametrize("is_tracked", [True, False])
def test_settings_that_are_not_staged_excuse_nothing_in_a_commit(site, is_tracked):
    site.write({"README.md": "# A\n", **({"investigate.yaml": "jobs: 1\n"} if is_tracked else {})})
    site.commit()
    site.write({"README.md": "[a](gone.md)\n"})
    site.git("add", "README.md")
    site.settings(exclude=["README.md"])
    assert site.check("--staged").code == 1
    site.git("add", "investigate.yaml")
    assert site.check("--staged").code == 0
