import pytest

from support.research import claim, everything, investigation
from support.site import row

VERDICTS = ["CONFIRMED", "CONFIRMED in part", "REFUTED", "UNVERIFIABLE", None]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], "passed xfailed failed skipped skipped failed"),
        (["--fail-on=partial,unchecked"], "passed failed xfailed skipped failed failed"),
        (["--fail-on=unverifiable"], "passed xfailed xfailed failed skipped skipped"),
        (["--strict"], "passed failed failed failed failed failed"),
    ],
)
def test_the_outcome_table(site, arguments, expected):
    site.evidence(*map(row, range(1, 6)), row(6, citation="gone.py:1"))
    site.hook(verdicts=dict(enumerate(VERDICTS, 1)))
    ran = site.pytest(*arguments)
    assert ran.column("outcome") == expected.split()
    for outcome in set(expected.split()):
        assert f"{expected.split().count(outcome)} {outcome}" in ran.out.strip().split("\n")[-1]
    assert "\nTally: confirmed=1; confirmed in part=1; refuted=1; unverifiable=1; not checked=2.\n" in ran.out


def test_striking_a_claim_through_turns_it_round_for_free(site):
    site.evidence(row(1, "It is so."), row(2, "It is so."))
    site.hook(verdicts={"1": "REFUTED"})
    site.run("--update")
    site.edit("facts.md", "It is so.", "~~It is so.~~")
    ran = site.run("--strict")
    assert ran.column("outcome") == ["xfailed", "failed"]
    assert ran.column("origin") == ["reused"] * 2


def test_a_waiver_is_named(site):
    site.evidence()
    site.hook(verdicts={"1": "REFUTED"})
    site.settings(waive={"facts.md::claim-1": "The model misreads it.", "facts.md::claim-9": "Old."})
    ran = site.run()
    assert ran.code == 0
    assert ran.claim["verdict"] == "REFUTED"
    assert ran.claim["outcome"] == "xfailed"
    assert "Waived: facts.md::claim-1 (REFUTED): The model misreads it." in ran.out
    assert ran.report["warnings"] == ["`waive` names facts.md::claim-9, and there is no such claim."]


@pytest.mark.parametrize("status", ["active", "paused", "resolved", "saturated"])
@pytest.mark.parametrize(
    ("role", "refuted"),
    [
        ("main", "failed"),
        ("robustness", "failed"),
        ("alternative_explanation", "xfailed"),
        ("artifact_check", "xfailed"),
    ],
)
def test_roles(site, status, role, refuted):
    site.write(
        {"investigations.json": everything(investigation([claim(f"c{n}", role) for n in range(5)], status=status))}
    )
    site.hook(verdicts={f"c{number}": verdict for number, verdict in enumerate(VERDICTS)})
    ran = site.run("--update")
    assert ran.column("outcome") == ["passed", "xfailed", refuted, "skipped", "skipped"]
    assert any("rival" in warning for warning in ran.report["warnings"]) == (role == "alternative_explanation")
    for each in ("supported", "weakened", "refuted", "inconclusive", "pending"):
        assert site.read("investigations.json").count(f'"status": "{each}"') == 1
    assert site.run().claims["c2"]["outcome"] == ("xfailed" if status in ("resolved", "saturated") else refuted)


@pytest.mark.parametrize("verdict", VERDICTS[:3])
def test_an_artifact_check_fails_when_it_undermines_the_main_claim(site, verdict):
    site.write({"investigations.json": everything(investigation([claim(), claim("c2", "artifact_check")]))})
    site.hook(verdicts={"c2": {"verdict": verdict, "undermines": True}})
    for _ in range(2):
        ran = site.run()
        assert ran.column("outcome") == ["passed", "failed"]
    assert "Investigation I1 (active): Slow sales" in ran.out
    assert "Stands: c1. The main claim is undermined by c2." in ran.out


def test_a_retired_investigation_is_skipped(site):
    site.write({"investigations.json": everything(investigation([claim(status="refuted")], status="retired"))})
    site.hook()
    ran = site.run("--strict")
    assert ran.code == 0
    assert ran.claim["outcome"] == "skipped"
    assert site.calls() == []


@pytest.mark.parametrize(
    ("role", "outcome"),
    [
        ("main", "failed"),
        ("robustness", "failed"),
        ("alternative_explanation", "xfailed"),
        ("artifact_check", "xfailed"),
    ],
)
def test_only_a_claim_that_should_hold_can_regress(site, role, outcome):
    site.write({"investigations.json": everything(investigation([claim("c1", role)]))})
    site.hook()
    site.run("--update")
    site.tell({"c1": "CONFIRMED in part"})
    assert site.run("--refresh").claim["outcome"] == outcome
    assert site.run("--refresh", "--fail-on=refuted").claim["outcome"] == "xfailed"
