"""The tool loop, through the real SDKs, on each API."""

import json

import pytest

from pytest_investigate.engine.lock import read_lock
from support.model_server import APIS, Raw, Reply, call, error, verdict
from support.site import row


@pytest.fixture(params=APIS)
def server(request, new_server, site):
    server = new_server()
    site.settings(seats={"local": server.seat(request.param)})
    return server


def test_most_claims_take_one_request(site, server):
    site.evidence()
    ran = site.run("--update")
    [request] = server.requests
    assert ran.code == 0
    assert ran.claim["provider"] == "local"
    assert ran.claim["model"] == "mock-20261201"
    assert "5>    return round(amount * RATE, 2)" in request.opening
    assert "RATE = 0.03" in request.opening
    assert "Verifier: local/mock-20261201, 1 claim." in site.read("facts.md")
    assert "1 request, 1,000 tokens in, 20 out, cost unknown" in ran.out.replace(" (10 cached)", "")


def test_tools_are_answered_and_recorded(site, server):
    def script(request):
        if request.is_first:
            wanted = [("read", {"path": "shop.py", "start": 8, "end": 0}), ("search", {"pattern": "^RATE", "glob": ""})]
            return Reply([*wanted, ("files", {"glob": "*.py"}), ("probe", {"command": "wc -l < shop.py"})])
        return verdict(request, "confirmed IN PART", quotes=["9|    return -amount", "rates.py:1: RATE = 0.03", "9"])

    server.script = script
    site.evidence()
    assert site.run("--update").claim["verdict"] == "CONFIRMED in part"
    assert server.requests[1].results == [
        "shop.py, 9 lines\n8|def refund(amount):\n9|    return -amount",
        "rates.py:1: RATE = 0.03",
        "rates.py\nshop.py",
        "9\n[exit code 0]",
    ]
    footprint = read_lock(site.path / "facts.lock.json").verdicts["1"].footprint
    assert {each.kind for each in footprint} == {"code", "search", "files", "probe"}


def test_each_bad_reply_fails_its_own_claim_and_no_other(site, server, short_pauses):
    def quoting(*quotes):
        return lambda request: verdict(request, quotes=list(quotes))

    bad = {
        "never called submit_verdict": lambda request: Reply(text="CONFIRMED"),
        "the reply is empty": lambda request: Raw("{}"),
        "not a JSON object: '<html>": lambda request: Raw("<html>Log in</html>", headers={"Content-Type": "text/html"}),
        "not a JSON object: '{": lambda request: Raw('{"model": "m", '),
        "reports an error": lambda request: Raw('{"error": {"message": "upstream"}}'),
        "seat local: the reply ": lambda request: Raw(
            '{"model": "m", "stop_reason": "tool_use", "status": "completed"}'
        ),
        "was truncated": lambda request: Reply(verdict(request).calls, ending="truncated"),
        "is a refusal": lambda request: Reply(verdict(request).calls, ending="refused"),
        "'aborted'": lambda request: Reply(verdict(request).calls, ending="aborted"),
        "unknown verdict 'PROBABLY'": lambda request: verdict(request, "PROBABLY"),
        "unknown verdict 'NOT CHECKED'": lambda request: verdict(request, "NOT CHECKED"),
        "needs at least one quote": quoting(),
        "CONFIRMED needs at least": quoting(" "),
        "'return 42' is not in the evidence": quoting("round(amount", "return 42"),
        "'e' is not in the evidence": quoting("e"),
        "is not in the evidence you were shown": lambda request: verdict(request, quotes=[request.claim]),
        "no model id": lambda request: Reply(verdict(request).calls, model=None),
        "still calling tools after 12 turns": lambda request: call("files", glob=""),
        "submit once and on its own": lambda request: Reply(verdict(request).calls + verdict(request, "REFUTED").calls),
        "HTTP 400: too long": lambda request: error(400, "too long"),
    }
    scripts = [*bad.values(), verdict]
    server.script = lambda request: scripts[int(request.claim.split()[1])](request)
    site.evidence(*(row(index + 1, f"Case {index} holds.") for index in range(len(scripts))))
    *faults, sound = site.run("--update", "--fail-on=").report["claims"]
    for claim, cause in zip(faults, bad, strict=True):
        assert claim["verdict"] == "NOT CHECKED", claim
        assert claim["outcome"] == "failed", claim
        assert cause in claim["note"], claim
    assert sound["outcome"] == "passed"
    assert list(json.loads(site.read("facts.lock.json"))["claims"]) == [str(len(scripts))]
    assert len(list(site.path.glob(".investigate_cache/*.json"))) == 1


def test_the_model_may_correct_itself(site, server):
    replies = [lambda request: Reply(text="Fine."), lambda request: verdict(request, quotes=["invented"]), verdict]
    server.script = lambda request: replies[len(server.requests) - 1](request)
    site.evidence()
    assert site.run().claim["outcome"] == "passed"
    assert "'invented' is not in the evidence" in server.requests[2].results[0]


def test_a_switch_of_model_is_attributed(site, server):
    def script(request):
        return call("files", glob="") if request.is_first else Reply(verdict(request).calls, model="stand-in")

    server.script = script
    site.evidence()
    assert site.run("--update").claim["model"] == "stand-in"
    assert "local/stand-in (switched from mock-20261201)" in site.read("facts.md")
