"""Rate limits, outages and spent quotas."""

import pytest

from support.model_server import APIS, error, verdict
from support.site import row

pytestmark = pytest.mark.usefixtures("short_pauses")


@pytest.fixture
def claims(site):
    site.evidence(*(row(number) for number in range(1, 7)))


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    "failure",
    [error(529, "overloaded"), error(429, "wait", retry_after="3600"), error(500, "oops")],
    ids=["529", "429", "500"],
)
def test_an_unavailable_seat_falls_back(site, new_server, claims, api, failure):
    down, up = new_server(lambda request: failure), new_server()
    site.settings(verifier="a", seats={"a": down.seat(api, patience=0.05, fallback=["b"]), "b": up.seat()})
    assert site.run("--update").column("provider") == ["b"] * 6
    assert "b/mock-20261201 (fallback from seat a), 6 claims" in site.read("facts.md")


def test_only_a_declared_seat_is_fallen_back_on(site, new_server, claims):
    other = new_server()
    with new_server() as gone:
        site.settings(verifier="a", seats={"a": gone.seat(), "b": other.seat()})
    ran = site.run()
    assert set(ran.column("outcome")) == {"failed"}
    assert other.requests == []
    assert "cannot connect" in ran.claims["1"]["note"]


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (error(401, "who?"), "the key was refused"),
        (error(402, "pay"), "the quota is spent"),
        (error(429, "no", "insufficient_quota"), "the quota is spent"),
        (error(429, "no", "enforced_spend_limit_reached"), "the quota is spent"),
        (error(429, "Your team has used all its credits"), "the quota is spent"),
        (error(400, "You have reached your specified API usage limits"), "the quota is spent"),
    ],
)
def test_a_bad_key_or_a_spent_quota_stops_the_calls(site, new_server, claims, api, failure, cause):
    server = new_server(lambda request: failure)
    site.settings(seats={"a": server.seat(api)})
    ran = site.run("--jobs=1")
    [warning] = ran.report["warnings"]
    assert len(server.requests) == 1
    assert set(ran.column("outcome")) == {"failed"}
    assert cause in warning
    assert ran.out.count("(HTTP 4") == 1


def test_what_max_requests_leaves_unchecked_fails(site, server, claims):
    site.settings(seats={"local": server.seat()}, max_requests=4)
    ran = site.run()
    assert len(server.requests) == 4
    assert sorted(ran.column("outcome")) == ["failed"] * 2 + ["passed"] * 4
    assert "max_requests" in ran.out
    assert site.run().code == 0
    assert len(server.requests) == 6


def test_a_rate_limit_that_mentions_credits_is_waited_for(site, server, claims):
    limited = error(429, "Add credits to raise your limit", "rate_limit_error", retry_after="0")
    server.script = lambda request: limited if len(server.requests) == 1 else verdict(request)
    assert site.run().code == 0
