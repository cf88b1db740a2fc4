import subprocess

import pytest

from support.site import probe_row, row
from support.witnesses import SCRIPT, refactor, witnessing_hook

SINCE = "--since=main"


def branch(site):
    site.commit()
    site.git("checkout", "-b", "work")


@pytest.fixture
def stale(site, server):
    site.evidence(row(1), row(2, "A refund is negative.", "shop.py:9"))
    site.run("--update")
    site.edit("rates.py", "0.03", "0.04")
    branch(site)
    server.requests.clear()


def test_what_was_stale_is_inherited_and_not_paid_for(site, stale, server, run):
    ran = run(SINCE, "--locked")
    assert ran.code == 0
    assert ran.column("outcome") == ["xfailed", "passed"]
    assert server.requests == []
    assert "Inherited: 1" in ran.out


def test_a_run_of_inherited_claims_alone_is_green(site, stale, run):
    assert run(SINCE, "--offline", "--strict", "facts.md::claim-1").code == 0


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("rates.py", "0.04", "0.05"),
        ("shop.py", "2)", "3)"),
        ("facts.md", "3%", "5%"),
        ("facts.md", "shop.py:5", "gone.py:5"),
    ],
)
def test_a_further_change_makes_it_ours_even_uncommitted(site, stale, name, old, new):
    site.edit(name, old, new)
    assert site.check(SINCE, "--offline").claims["1"]["outcome"] == "failed"


def test_what_the_branch_made_stale_fails(site, stale, run):
    site.edit("shop.py", "-amount", "0")
    site.commit()
    assert run(SINCE, "--offline").column("outcome") == ["xfailed", "failed"]


def test_what_main_did_since_is_not_ours(site, stale):
    site.git("checkout", "main")
    site.edit("rates.py", "0.04", "0.09")
    site.commit()
    site.git("checkout", "work")
    assert site.check(SINCE, "--offline").code == 0


def test_a_renamed_file_inherits_too(site, stale):
    site.git("mv", "facts.md", "notes.md")
    site.git("mv", "facts.lock.json", "notes.lock.json")
    assert site.check(SINCE, "--offline", "--locked").code == 0


def test_a_deleted_lock_is_ours(site, stale):
    (site.path / "facts.lock.json").unlink()
    site.git("clean", "-dfX")
    assert site.check(SINCE, "--offline", "--strict").column("outcome") == ["failed", "failed"]


def test_a_refuted_claim_and_a_broken_citation_are_inherited(site, run):
    site.evidence(row(1), row(2, citation="gone.py:1"))
    site.hook(verdicts={"1": "REFUTED"})
    site.run("--update")
    branch(site)
    ran = run(SINCE, "--offline", "--locked")
    assert ran.code == 0
    assert ran.column("outcome") == ["xfailed", "xfailed"]


def test_a_citation_that_the_branch_broke_is_ours(site):
    site.evidence(row(1, citation="rates.py:1"))
    branch(site)
    (site.path / "rates.py").unlink()
    assert site.check(SINCE, "--offline").claim["outcome"] == "failed"


def test_a_refuted_that_the_branch_typed_is_ours(site):
    site.evidence()
    branch(site)
    site.evidence(row(1, verified="REFUTED"))
    assert site.check(SINCE, "--offline").code == 1


def test_a_probe_runs_at_the_merge_base_too(site):
    site.write({"a.txt": "2\n", "b.txt": "1\n"})
    site.evidence(probe_row(1, "cat a.txt", "1"), probe_row(2, "cat b.txt", "1"))
    branch(site)
    assert site.check(SINCE, "--locked").code == 0
    site.write({"b.txt": "2\n"})
    assert site.check(SINCE).column("outcome") == ["xfailed", "failed"]


def test_a_witness_that_the_branch_broke_is_ours(site):
    site.evidence()
    site.write({"switch.txt": "on"})
    witnessing_hook(site, script=SCRIPT + "assert open('switch.txt').read() == 'on'\n")
    site.run("--update")
    refactor(site)
    branch(site)
    site.write({"switch.txt": "off"})
    assert site.check(SINCE, "--offline").code == 1


def test_a_witness_that_failed_before_is_inherited(site):
    site.evidence()
    witnessing_hook(site)
    site.run("--update")
    site.edit("rates.py", "0.03", "0.04")
    branch(site)
    assert site.check(SINCE, "--offline").code == 0


def test_an_acceptance_of_the_branch_is_ours(site, stale):
    site.command("accept", "facts.md::claim-1", "--why", "Near enough.")
    assert site.check(SINCE, "--offline", "--fail-on=accepted").code == 1


def test_a_fault_is_never_inherited(site):
    site.evidence()
    site.hook("raise ValueError")
    branch(site)
    assert site.run(SINCE).code == 1


def test_an_old_falsehood_that_is_first_read_on_the_branch_is_inherited(site, reader, run):
    site.edit("README.md", "3%", "4%")
    branch(site)
    assert run(SINCE, "--update").code == 0
    site.edit("README.md", "100%", "4%")
    assert run(SINCE).column("outcome") == ["xfailed", "passed", "failed"]


def test_a_strict_run_asks_only_for_the_new_passages_to_be_read(site, reader):
    branch(site)
    assert site.check(SINCE, "--offline", "--strict").code == 0
    site.edit("README.md", "100%", "90%")
    assert site.check(SINCE, "--offline", "--strict").code == 1


def test_only_new_broken_references_fail(site, run):
    site.write({"README.md": "[a](gone.md)\n\n[b](rates.py)\n"})
    branch(site)
    site.git("mv", "README.md", "GUIDE.md")
    assert run(SINCE, "--references").code == 0
    site.git("rm", "rates.py")
    site.edit("GUIDE.md", "[a]", "[c](gone.md)\n\n[a]")
    outcomes = [each["outcome"] for each in run(SINCE, "--references").report["references"]]
    assert outcomes == ["xfailed", "failed", "failed"]


def test_a_lock_that_was_already_without_its_file_is_overlooked(site, stale):
    site.write({"old.lock.json": site.read("facts.lock.json")})
    assert site.check(SINCE, "--offline", "--locked").code == 1
    site.commit()
    assert site.check("--since=HEAD", "--offline", "--locked").code == 0


@pytest.mark.parametrize("ref", ["origin/nothing", "nothing"])
def test_an_unknown_branch_is_to_be_fetched(site, stale, ref):
    ran = site.check(f"--since={ref}")
    assert ran.code == 2
    assert "`git fetch origin nothing:refs/remotes/origin/nothing` and name origin/nothing" in ran.out


@pytest.mark.parametrize("ref", ["HEAD~30", "--all", ""])
def test_an_unknown_ref_that_is_no_branch_is_a_usage_error(site, stale, ref):
    ran = site.check(f"--since={ref}")
    assert ran.code == 2
    assert ran.out.strip().endswith(f"git knows no commit {ref!r}")


def test_a_shallow_clone_says_how_to_fetch(site, stale, tmp_path, monkeypatch):
    site.write({"more.txt": ""})
    site.commit()
    command = ["git", "clone", "-q", "--depth=1", "--no-single-branch", site.path.as_uri(), tmp_path / "clone"]
    subprocess.run(command, check=True)
    monkeypatch.chdir(tmp_path / "clone")
    ran = site.check("--since=origin/main")
    assert ran.code == 2
    assert "git fetch --unshallow" in ran.out


def test_a_dead_link_stays_inherited_after_an_unstaged_move(site):
    site.write({"README.md": "[a](gone.md)\n"})
    branch(site)
    (site.path / "README.md").rename(site.path / "GUIDE.md")
    assert site.check(SINCE, "--references").code == 0


def test_a_stale_claim_stays_inherited_after_an_unstaged_move(site, stale):
    for suffix in (".md", ".lock.json"):
        (site.path / f"facts{suffix}").rename(site.path / f"notes{suffix}")
    assert site.check(SINCE, "--offline", "--locked").code == 0


@pytest.mark.parametrize(("more", "code"), [("", 0), ("\n[c](gone.md)", 1), (" [c](gone.md)", 1)])
def test_copies_of_a_dead_link_are_counted_however_they_are_wrapped(site, more, code):
    site.write({"README.md": "[a](gone.md) [b](gone.md)\n"})
    branch(site)
    site.write({"README.md": f"[a](gone.md)\n[b](gone.md){more}\n"})
    assert site.check(SINCE, "--references").code == code


@pytest.mark.parametrize(("old", "new"), [("| 1 |", "| 7 |"), ("The fee is 3%.", "Our fee is 3%.")])
def test_a_renumbered_or_reworded_row_is_still_checked(site, old, new):
    site.evidence()
    site.hook()
    site.run("--update")
    site.commit()
    site.edit("facts.md", old, new)
    assert site.check("--offline", "--since=HEAD").report["warnings"] == []
