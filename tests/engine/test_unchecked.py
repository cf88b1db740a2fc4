"""What a claim counts as when no verifier judges it."""

from dataclasses import replace

import pytest

from pytest_investigate.core.claim import Claim, Expectation, Level, Verdict
from pytest_investigate.core.finding import Attribution
from pytest_investigate.core.probe import Output, Probe
from pytest_investigate.core.record import Recall, Record, State, is_reworded
from pytest_investigate.core.result import Obstacle
from pytest_investigate.engine import verifiers as builtin
from pytest_investigate.engine.gate import Judgement, beside, unchecked, why_not_acceptable
from pytest_investigate.probes.cited import ProbeRun

CLAIM = Claim("1", "It is so.", Level.SOURCE_VERIFIED, "a.py:1")
STRUCK = replace(CLAIM, expectation=Expectation(may_be_refuted="struck through"))
CONFIRMED = Record(
    claim=CLAIM.text,
    level=CLAIM.level,
    citation=CLAIM.citation,
    verdict=Verdict.CONFIRMED,
    note="",
    by=Attribution("acme", "rules"),
    run_id="r",
    at="2026-01-01",
)
REFUTED = replace(CONFIRMED, verdict=Verdict.REFUTED)
REFUTED_BY_A_PROBE = replace(REFUTED, by=Attribution("builtin", "probe"))
STALE = Recall(State.STALE)
WAITING = Obstacle.NO_VERIFIER


@pytest.mark.parametrize(
    ("recorded", "locked", "recall", "expected"),
    [
        ("NOT CHECKED", None, Recall(), Judgement(note="Why.", obstacle=WAITING)),
        ("CONFIRMED", CONFIRMED, STALE, Judgement(note="Why. It was CONFIRMED: Said.", obstacle=WAITING)),
        ("REFUTED", REFUTED, STALE, Judgement(note="Why. It was REFUTED: Said.", obstacle=WAITING)),
        ("REFUTED", REFUTED_BY_A_PROBE, Recall(), Judgement(note="Why. It was REFUTED: Said.", obstacle=WAITING)),
    ],
)
def test_the_lock_backs_what_the_file_says(recorded, locked, recall, expected):
    claim = replace(CLAIM, recorded=Verdict(recorded), recorded_note="Said.")
    assert unchecked(claim, locked, recall, "Why.", WAITING) == expected


@pytest.mark.parametrize("locked", [None, REFUTED])
def test_a_confirmation_that_no_lock_backs_is_not_checked(locked):
    judgement = unchecked(replace(CLAIM, recorded=Verdict.CONFIRMED), locked, Recall(), "Why.", WAITING)
    note = "Why. Recorded as CONFIRMED in the file, with no lock entry behind it."
    assert judgement == Judgement(note=note, origin="recorded", obstacle=WAITING)


@pytest.mark.parametrize(
    ("locked", "obstacle", "note", "remaining"),
    [
        (None, WAITING, "Recorded as REFUTED in the file.", None),
        (REFUTED, WAITING, "Recorded as REFUTED in the file.", None),
        (CONFIRMED, WAITING, "Recorded as REFUTED in the file, over the lock's CONFIRMED.", None),
        (None, Obstacle.BROKEN, "Why. Recorded as REFUTED in the file.", Obstacle.BROKEN),
    ],
)
def test_a_refutation_in_the_file_stands(locked, obstacle, note, remaining):
    judgement = unchecked(replace(CLAIM, recorded=Verdict.REFUTED), locked, Recall(), "Why.", obstacle)
    assert judgement == Judgement(verdict=Verdict.REFUTED, note=note, origin="recorded", obstacle=remaining)


@pytest.mark.parametrize(
    ("claim", "record", "fields", "expected"),
    [
        (CLAIM, CONFIRMED, {}, ""),
        (CLAIM, CONFIRMED, {"obstacle": Obstacle.BROKEN}, "Why."),
        (CLAIM, CONFIRMED, {"obstacle": Obstacle.FAULT}, "Why."),
        (CLAIM, CONFIRMED, {"origin": "builtin", "verdict": Verdict.CONFIRMED_IN_PART}, ""),
        (CLAIM, CONFIRMED, {"origin": "builtin", "verdict": Verdict.REFUTED}, "Why."),
        (STRUCK, CONFIRMED, {"origin": "builtin", "verdict": Verdict.REFUTED}, ""),
        (CLAIM, None, {"origin": "recorded", "verdict": Verdict.REFUTED}, "It is refuted."),
        (CLAIM, REFUTED, {}, "It is refuted."),
        (STRUCK, REFUTED, {}, ""),
        (CLAIM, replace(REFUTED, claim="Other words."), {}, ""),
    ],
)
def test_what_a_person_cannot_overrule(claim, record, fields, expected):
    assert why_not_acceptable(claim, Recall(State.STALE, record), Judgement(note="Why.", **fields)) == expected


@pytest.mark.parametrize(
    ("probe", "printed", "note"),
    [
        (Probe("c"), "4\n", 'The probe does not reproduce: it prints "4", not "3".'),
        (Probe("c"), "", 'The probe does not reproduce: it prints nothing, not "3".'),
        (Probe("t.py::t", is_test=True), "assert 0", "The test fails: assert 0"),
    ],
)
def test_one_probe_that_does_not_reproduce_refutes(probe, printed, note):
    good = ProbeRun(probe=Probe("g"), output=Output("1"), expected="1", reproduced=True)
    bad = ProbeRun(probe=probe, output=Output(printed), expected="3", reproduced=False)
    finding = builtin.check_probes([good, bad], self_checking=False)
    assert finding.verdict is Verdict.REFUTED
    assert finding.note == note
    assert list(finding.quotes) == printed.strip().splitlines()
    assert finding.model == "probe"


@pytest.mark.parametrize(("before", "expected"), [("It is  so.", False), ("It is `a  b`.", True)])
def test_white_space_rewords_only_a_claim_with_code(before, expected):
    assert is_reworded(replace(CLAIM, text=before.replace("  ", " ")), replace(CONFIRMED, claim=before)) == expected


def test_a_file_beside_a_claim_file_is_named_from_the_same_folder():
    assert beside("research/investigations.json", "../notes/a.json") == "notes/a.json"
