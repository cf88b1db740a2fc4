import subprocess
import sys

import pytest

from support.model_server import verdict
from support.site import HEADER, probe_row, row

TABLE = HEADER + probe_row(1, "echo a", "a")


def collected(site, *arguments):
    return [line for line in site.pytest("--collect-only", "-q", *arguments).out.split("\n") if "::" in line]


@pytest.fixture
def tree(site):
    site.write({"pytest.ini": "[pytest]\ntestpaths = tests\n", "tests/test_a.py": "def test_a(): pass\n"})
    site.write(dict.fromkeys(["top.md", "docs/deep/a.md", "tests/b.MD", "build/c.md", "tests/.notes/d.md"], TABLE))
    site.write(dict.fromkeys(["ignored/x.md", "env/x.md", "node_modules/x.md", "venv/x.md"], TABLE))
    site.write(
        dict.fromkeys(["docs/test_no.py", "build/test_no.py", "tests/.notes/test_no.py"], "def test_no(): 1/0\n")
    )
    site.write(
        {".gitignore": "ignored/\n", "env/pyvenv.cfg": "", "README.md": "| Claim | Verified |\n|-|-|\n| a | b |\n"}
    )


EVERYTHING = {
    f"{name}::claim-1" for name in ("top.md", "docs/deep/a.md", "tests/b.MD", "build/c.md", "tests/.notes/d.md")
}


@pytest.mark.parametrize("git", [False, True])
def test_claim_files_are_found_whatever_testpaths_says(site, tree, git):
    if git:
        site.commit()
    assert sorted(collected(site)) == sorted({*EVERYTHING, "tests/test_a.py::test_a"})
    assert set(collected(site, "-m", "claim", "--strict-markers")) == EVERYTHING


def test_they_are_found_from_a_subfolder(site, tree, monkeypatch):
    monkeypatch.chdir("tests")
    assert set(collected(site, "-m", "claim")) == EVERYTHING


def test_arguments_and_settings_narrow_the_search(site, tree):
    assert collected(site, "docs/deep") == ["docs/deep/a.md::claim-1"]
    assert collected(site, "ignored/x.md::claim-1") == ["ignored/x.md::claim-1"]
    assert set(collected(site, "-m", "claim", "--ignore=tests", "--ignore-glob=*/c.md")) == {
        "top.md::claim-1",
        "docs/deep/a.md::claim-1",
    }
    site.settings(paths=["./docs", "*.md"], exclude=["tests", "build/"])
    assert set(collected(site, "-m", "claim")) == {"top.md::claim-1", "docs/deep/a.md::claim-1"}


def test_finding_no_claim_file_is_a_usage_error(site):
    site.write({"README.md": "```\n" + TABLE + "```\n"})
    ran = site.pytest()
    assert ran.code == pytest.ExitCode.USAGE_ERROR
    assert "no claim file was found" in ran.out


def test_each_file_has_its_own_root(site):
    site.write({"sub/investigate.yaml": "fail_on: partial\n", "sub/data": "inner\n", "data": "outer\n"})
    site.evidence(probe_row(1, "cat data", "inner", "In."), name="sub/docs/facts.md")
    site.evidence(probe_row(1, "cat data", "outer", "Out."))
    assert site.pytest().column("outcome") == ["xfailed", "failed"]


def test_format_errors_are_one_item_and_sound_rows_still_run(site):
    site.evidence(row(1), row(2, level="hunch"), row(1))
    site.hook()
    before = site.files()
    ran = site.pytest("--update", "-m", "claim")
    assert ran.code == 1
    assert ran.column("outcome") == ["passed"]
    assert site.files() == before
    assert all(
        part in ran.out for part in ("FAILED facts.md::format", "facts.md:6: unknown level", "facts.md:7: claim 1")
    )
    assert site.pytest("--update", "-k", "claim-1").code == 1


def test_a_file_with_a_lock_cannot_lose_its_table_unnoticed(site):
    site.evidence()
    site.hook()
    site.pytest("--update")
    site.write({"facts.md": "# Facts\n"})
    assert "facts.md:1: no claim table can be read" in site.pytest().out


def test_without_the_flag_nothing_happens_and_little_is_imported(site):
    site.evidence()
    site.write(
        {"conftest.py": "def pytest_investigate_verify(claim): ...\ndef pytest_investigate_finalize(tally): ...\n"}
    )
    heavy = "{'pydantic', 'yaml', 'markdown_it', 'ast_grep_py', 'anthropic', 'openai', 'pytest_investigate.engine'}"
    site.write({"test_a.py": f"import sys\ndef test_a():\n    assert not {heavy} & set(sys.modules)\n"})
    out = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True).stdout
    assert "1 passed in" in out
    assert "Tally" not in out


def test_finalize_is_called_once(site):
    site.write({"facts.md": TABLE})
    site.write(
        {
            "conftest.py": "def pytest_investigate_finalize(results, tally):\n"
            "    print('END', [r.id for r in results], tally['confirmed'])\n"
        }
    )
    assert site.pytest().out.count("END ['facts.md::claim-1'] 1") == 1


def test_a_failure_is_readable(site, server):
    server.script = lambda request: verdict(request, "REFUTED", "It is 4%.")
    site.evidence(row(1), row(2, citation="anybody"))
    out = site.pytest("-k", "claim-1").out
    for line in (
        "facts.md:5",
        "Claim:    The fee is 3%.",
        "REFUTED: It is 4%.",
        "Quote:    return round(amount * RATE, 2)",
    ):
        assert f"\n{line}\n" in out
    assert "pytest_investigate/" not in out


def test_a_lock_without_its_file_is_pointed_out(site):
    site.write({"old.md": TABLE, "packages.lock.json": "{}"})
    site.pytest("--update")
    (site.path / "old.md").rename("new.md")
    assert site.pytest().report["warnings"] == ["old.lock.json has no evidence file; rename it to match, or delete it."]


def test_pytest_does_not_compile_our_modules_anew(site):
    test = "import sys\ndef test_it(): assert '@pytest_ar' not in vars(sys.modules['pytest_investigate.plugin.run'])\n"
    site.write({"test_it.py": test})
    site.evidence(probe_row(1, "echo a", "a"))
    assert site.pytest(subprocess=True).code == 0
