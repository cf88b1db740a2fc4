import pytest

from pytest_investigate.commands.calibrate import known_claims
from support import fake_agent
from support.model_server import Reply, error, verdict

KNOWN = {each.claim: each for each in known_claims()}
FALSE = [each.name for each in KNOWN.values() if not each.holds]
TRUE = [each.name for each in KNOWN.values() if each.holds]


def oracle(mistakes=()):
    """A model that is right, except for the verdicts that it is given by the claim's name."""

    def script(request):
        known = KNOWN[request.claim]
        word = dict(mistakes).get(known.name, "CONFIRMED" if known.holds else "REFUTED")
        return verdict(request, word) if word else Reply(text="Hm.")

    return script


@pytest.fixture
def few_claims(monkeypatch):
    """Four true claims and two false ones, where it takes no more."""
    few = [each for each in KNOWN.values() if each.name in (*TRUE[:4], *FALSE[:2])]
    monkeypatch.setattr("pytest_investigate.commands.calibrate.known_claims", lambda: few)


def test_a_seat_that_is_always_right_is_fit_and_sees_neither_labels_nor_the_users_files(site, server):
    server.script = oracle()
    site.evidence()
    before = site.files()
    ran = site.command("calibrate")
    assert ran.code == 0
    assert "Right: 30 of 30. False confirmations: 0. Misses: 0. Faults: 0." in ran.out
    assert "Spent: 30 requests" in ran.out
    assert site.files() == before
    for request in server.requests:
        assert KNOWN[request.claim].why not in request.opening
        assert "shop.py" not in request.opening


@pytest.mark.parametrize(
    ("mistakes", "code", "line"),
    [
        ({FALSE[0]: "CONFIRMED in part"}, 1, "FALSE CONFIRMATION: A `loan_days` argument"),
        ({TRUE[0]: "REFUTED", TRUE[1]: "CONFIRMED in part", FALSE[0]: "UNVERIFIABLE"}, 0, "Misses: 3."),
        (dict.fromkeys(TRUE[:4], "REFUTED"), 1, "MISS: A `Policy` made"),
        ({TRUE[0]: ""}, 1, "FAULT on 1 claim: seat local: the model answered in prose"),
    ],
)
def test_what_makes_a_seat_unfit(site, server, few_claims, mistakes, code, line):
    server.script = oracle(mistakes)
    ran = site.command("calibrate")
    assert line in ran.out
    assert ran.code == code


def test_a_fallback_earns_the_seat_nothing(site, new_server):
    down, spare = new_server(lambda request: error(401, "who?")), new_server(oracle())
    site.settings(seats={"a": down.seat(fallback=["b"]), "b": spare.seat()})
    ran = site.command("calibrate", "--verifier", "a")
    assert ran.code == 1
    assert "FAULT on 30 claims: seat a: the key was refused" in ran.out
    assert spare.requests == []


def test_an_agent_that_confirms_everything_is_unfit(site, few_claims):
    play = "agent.connect(); agent.call('submit_verdict', verdict='CONFIRMED', note='n', quotes=[agent.quote])"
    fake_agent.install(site.path / "tools", play)
    site.settings(seats={"codex": {"command": "tools/fake-agent"}})
    ran = site.command("calibrate", "--verifier", "codex")
    assert "False confirmations: 2." in ran.out
    assert ran.code == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "no seat is usable"), (["--verifier=gpt"], "set OPENAI_API_KEY"), (["--verifier=gtp"], "unknown seat")],
)
def test_without_a_seat_it_is_a_usage_error(site, monkeypatch, arguments, message):
    monkeypatch.setenv("PATH", str(site.path))
    ran = site.command("calibrate", *arguments)
    assert message in ran.out
    assert ran.code == 2
