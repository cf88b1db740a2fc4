import json

import pytest

from support import research
from support.site import probe_row, row
from support.witnesses import refactor, witnessing_hook

CLAIM = "facts.md::claim-1"


def accept(site, *targets):
    return site.command("accept", *(targets or [CLAIM]), "--why", "Only the order changed.")


@pytest.fixture
def stale(site):
    site.evidence(row(1), row(2, "A refund is negative.", "shop.py:9"))
    site.hook("workspace.search('RATE', 's*.py')" + " if claim.id == '1' else None")
    site.run("--update")
    site.commit()
    site.git("config", "user.name", "The Author")
    refactor(site)
    site.calls()


def test_a_stale_failure_shows_the_diff_and_both_ways_on(site, stale):
    out = site.run("--offline").out
    assert "+    return round(RATE * amount, 2)" in out
    assert "pytest --investigate-update" in out
    assert f"investigate accept {CLAIM} --why" in out


def test_the_verdict_is_kept_and_the_files_are_current(site, stale, run):
    assert accept(site).code == 0
    ran = run("--offline", "--locked")
    assert ran.code == 0
    assert ran.column("kept_by") == ["person", None]
    assert ran.claims["1"]["provider"] == "acme"
    assert f"Accepted: {CLAIM}, by The Author: Only the order changed." in ran.out


def test_nothing_but_that_verdict_changes(site, stale):
    before = json.loads(site.read("facts.lock.json"))["claims"]
    accept(site, "facts.md")
    after = json.loads(site.read("facts.lock.json"))["claims"]
    assert after["2"] == before["2"]
    assert after["1"]["at"] == before["1"]["at"]
    assert site.git("diff", "--name-only").split() == ["facts.lock.json", "shop.py"]


@pytest.mark.parametrize(("name", "old", "new"), [("rates.py", "0.03", "0.04"), ("shop.py", "-amount", "-RATE")])
def test_the_whole_footprint_is_renewed(site, stale, name, old, new):
    accept(site)
    site.edit(name, old, new)
    assert site.run("--offline").claims["1"]["stale"]


def test_the_next_update_with_a_verifier_judges_it_again(site, stale):
    accept(site)
    site.run()
    assert site.calls() == []
    site.run("--update")
    assert site.calls() == ["1"]
    assert "accepted" not in site.read("facts.lock.json")


def test_a_team_can_refuse_it(site, stale, run):
    accept(site)
    assert run("--offline", "--fail-on=accepted").claims["1"]["outcome"] == "failed"
    assert run("--offline", "--strict").claims["1"]["outcome"] == "failed"


def test_reworded_claims_lose_their_verdict(site, stale):
    site.edit("facts.md", "3%", "three percent")
    assert "NOT CHECKED" in accept(site).out
    ran = site.run("--offline", "--locked")
    assert ran.code == 0
    assert ran.claims["1"]["verdict"] == "NOT CHECKED"
    assert "three percent. | source-verified | shop.py:5 | NOT CHECKED |" in site.read("facts.md")


def refuted(site):
    site.evidence()
    site.hook(verdicts={"1": "REFUTED"})
    site.run("--update")
    refactor(site)
    return "It is refuted"


def broken(site):
    site.evidence()
    site.hook()
    site.run("--update")
    (site.path / "shop.py").unlink()
    return "Broken citation"


def witness_fails(site):
    site.evidence()
    witnessing_hook(site)
    site.run("--update")
    site.edit("rates.py", "0.03", "0.04")
    return "Its witness fails"


def probe_fails(site):
    site.evidence(probe_row(1, "cat rates.py", "RATE = 0.03", claim="The rate is 3%."))
    site.hook()
    site.run("--update")
    site.edit("rates.py", "0.03", "0.04")
    return "probe"


def never_judged(site):
    site.evidence()
    return "no verdict to keep"


@pytest.mark.parametrize("prepare", [refuted, broken, witness_fails, probe_fails, never_judged])
def test_what_cannot_be_accepted(site, prepare):
    why = prepare(site)
    before = site.files()
    ran = accept(site)
    assert ran.code == 1
    assert why in ran.out
    assert site.files() == before


def test_a_refuted_claim_can_be_corrected_with_no_key(site):
    refuted(site)
    site.edit("facts.md", "3%", "three percent")
    accept(site)
    assert site.run("--offline").claim["outcome"] == "skipped"


@pytest.mark.parametrize("arguments", [["facts.md::claim-9", "--why=x"], [CLAIM, "--why= "], [CLAIM]])
def test_bad_usage(site, arguments):
    site.evidence()
    assert site.command("accept", *arguments).code == 2


def test_a_statement_is_accepted_by_its_id_or_its_section(site, reader):
    first = site.check("--update").report["claims"][0]["id"]
    site.edit("rates.py", "0.03", "3 / 100")
    accept(site, first)
    assert site.check("--offline").column("kept_by") == ["person", None, None]
    accept(site, "README.md::#fees", "README.md::#refunds")
    assert site.check("--offline", "--locked").code == 0


@pytest.mark.parametrize(
    ("rates", "home"), [("FEE = 0.03\n", "rates.py"), ("from settings import FEE as RATE\n", "settings.py")]
)
def test_a_statement_whose_code_was_renamed_rests_on_what_took_its_place(site, reader, rates, home):
    site.check("--update")
    site.write({"rates.py": rates, "settings.py": "FEE = 0.03\n"})
    assert site.command("accept", "README.md", "--why=Renamed.").code == 0
    site.edit(home, "0.03", "0.04")
    assert site.check("--offline").column("stale") == [True] * 3


def test_one_that_would_rest_on_nothing_is_refused(site, reader):
    site.check("--update")
    (site.path / "rates.py").unlink()
    assert "The files that it rested on are gone" in site.command("accept", "README.md", "--why=Moved.").out


def test_the_counter_evidence_of_an_investigation_stays_in_the_footprint(site):
    site.write(research.with_experiment())
    site.write({"experiments.jsonl": research.experiment() + research.experiment("e2", query_id=None, summary="Six.")})
    site.hook(verdicts={"c1": {"supporting": ["e1"], "counter": ["e2"], "confidence": 0.7}})
    site.run("--update")
    site.edit("count.py", "print(", "print(0 + ")
    assert accept(site, "investigations.json").code == 0
    site.edit("experiments.jsonl", "Six.", "None.")
    assert site.run("--offline").claim["stale"]
