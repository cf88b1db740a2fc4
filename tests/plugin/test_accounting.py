"""No claim that a run was asked for may vanish from it."""

import pytest

from support.site import probe_row, row

RULES = {
    "collect_ignore_glob": {"conftest.py": 'collect_ignore_glob = ["docs/*"]\n'},
    "collect_ignore": {"conftest.py": 'collect_ignore = ["docs"]\n', "docs/conftest.py": "1/0\n"},
    "norecursedirs": {"pytest.ini": "[pytest]\nnorecursedirs = docs\n"},
    "ignore hook": {
        "conftest.py": "def pytest_ignore_collect(collection_path):\n    return collection_path.suffix == '.md'\n"
    },
    "skip in setup": {"conftest.py": "import pytest\ndef pytest_runtest_setup():\n    pytest.skip('no database')\n"},
    "skip marker": {"conftest.py": "def pytest_itemcollected(item):\n    item.add_marker('skip')\n"},
    "dropped": {
        "conftest.py": "def pytest_collection_modifyitems(items):\n"
        "    items[:] = [i for i in items if i.name == 'test_a']\n"
    },
    "deselected": {
        "conftest.py": "def pytest_collection_modifyitems(config, items):\n"
        "    config.hook.pytest_deselected(items=[i for i in items if i.name != 'test_a'])\n"
        "    items[:] = [i for i in items if i.name == 'test_a']\n"
    },
}


@pytest.fixture
def project(site):
    site.write({"test_a.py": "def test_a(): pass\n"})
    site.evidence(probe_row(1, "echo a", "a"), name="docs/e.md")


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_for_the_projects_tests_leaves_a_claim_not_checked(site, project, rule):
    site.write(RULES[rule])
    lenient = site.pytest()
    assert lenient.code == 0
    assert lenient.claim["verdict"] == "NOT CHECKED"
    assert site.pytest("--strict").code == 1
    assert site.pytest("--strict", "-k", "test_a").report["claims"] == []


@pytest.mark.parametrize("rule", ["collect_ignore_glob", "skip in setup"])
def test_the_same_under_xdist(site, project, rule):
    site.write(RULES[rule])
    ran = site.pytest("--strict", "-n1", subprocess=True)
    assert ran.code == 1
    assert ran.claim["verdict"] == "NOT CHECKED"


@pytest.mark.parametrize(
    "selection", [["-k", "test_a"], ["-m", "not claim"], ["--deselect=docs/e.md::claim-1"], ["--ignore=docs/e.md"]]
)
def test_the_users_own_selection_leaves_it_out_without_a_word(site, project, selection):
    site.evidence(probe_row(1, "echo a", "a"), name="test_a.md")
    ran = site.pytest("--strict", *selection)
    assert ran.code == 0
    assert "docs/e.md::claim-1" not in ran.column("id")


def test_a_claim_that_is_left_out_keeps_its_place_in_the_published_tally(site, project):
    site.evidence(probe_row(1, "echo a", "a"), probe_row(2, "echo b", "b"), name="docs/e.md")
    site.pytest("--update")
    site.write({"conftest.py": "def pytest_collection_modifyitems(items):\n    items[0].add_marker('skip')\n"})
    assert site.pytest("--check", "-m", "claim").code == 0


def test_an_xfail_marker_excuses_a_failure_unless_the_run_is_strict(site):
    site.evidence(probe_row(1, "echo a", "b"))
    site.write({"conftest.py": "def pytest_itemcollected(item):\n    item.add_marker('xfail')\n"})
    assert site.pytest().code == 0
    assert site.pytest("--strict").code == 1


def test_a_run_that_a_conftest_ends_early_counts_the_rest(site, project):
    site.write({"conftest.py": "import pytest\ndef pytest_runtestloop():\n    pytest.exit('enough', 0)\n"})
    ran = site.pytest("--strict")
    assert ran.code == 1
    assert ran.claim["note"] == "pytest ended before it ran."


def test_the_claim_of_a_crashed_worker_is_a_fault(site):
    site.evidence(row(1), row(2))
    site.hook("if claim.id == '2':\n    import os; os._exit(1)")
    ran = site.pytest("-n1", "--jobs=1", "-x", "-k", "claim-2", subprocess=True)
    assert ran.code == 1
    assert ran.claim["fault"]
    assert ran.report["tally"]["not checked"] == 1


def test_a_claim_that_pytest_timeout_cuts_off_is_a_fault(site):
    site.evidence()
    site.hook("import time; time.sleep(60)")
    ran = site.pytester.runpytest_subprocess("-p", "pytest_timeout", "--timeout=1", "--investigate-report=r.json")
    assert ran.ret == 1
    assert '"fault": true' in site.read("r.json")


def test_a_lock_without_its_file_fails_a_check_even_if_it_is_the_last(site):
    site.evidence(probe_row(1, "echo a", "a"))
    site.pytest("--update")
    (site.path / "facts.md").unlink()
    ran = site.pytest("--check")
    assert ran.code == 1
    assert "facts.lock.json:1: this lock has no evidence file; move it with its file, or delete it" in ran.out
