import json

import pytest

from pytest_investigate.core.settings import Settings
from pytest_investigate.models.seats import Seats
from support.model_server import APIS, Reply, error, verdict
from support.site import row

KEYS = {"claude": "ANTHROPIC", "grok": "XAI", "gpt": "OPENAI"}
ALL_KEYS = {f"{vendor}_API_KEY": f"dummy-{vendor}-secret" for vendor in KEYS.values()}


def test_rotation_is_deterministic_and_prefers_another_vendor():
    seats = Seats(Settings(), "std", ALL_KEYS)

    def picks(**options):
        return [seats.choose(None, "verifier", f"run-{number}", **options).name for number in range(30)]

    assert picks() == picks()
    assert set(picks()) == set(KEYS)
    assert set(picks(avoid="anthropic")) == {"grok", "gpt"}
    assert Seats(Settings(), "std", {"XAI_API_KEY": "k"}).choose(None, "verifier", "r", "xai").name == "grok"
    assert Seats(Settings(), "std", {"XAI_API_KEY": " "}).choose(None, "verifier", "r") is None


@pytest.mark.parametrize(
    ("seat", "tier", "api", "model"),
    [
        ("claude", "deep", "messages", "claude-opus-5-5"),
        ("grok", "std", "responses", "grok-4.3"),
        ("gpt", "std", "responses", "gpt-6.2-sol"),
    ],
)
def test_built_in_seats(site, new_server, monkeypatch, seat, tier, api, model):
    server = new_server(lambda request: Reply(verdict(request).calls, model=model))
    monkeypatch.setenv(f"{KEYS[seat]}_API_KEY", "dummy")
    monkeypatch.setenv(f"{KEYS[seat]}_BASE_URL", server.seat(api)["base_url"])
    site.evidence()
    ran = site.run("-q", f"--investigate-tier={tier}")
    assert [(request.api, request.body["model"]) for request in server.requests] == [(api, model)]
    assert f"verifier {seat} ({model} at 127.0.0.1" in ran.out.split("\n")[0]
    assert f"{KEYS[seat].lower()}/{model} (via 127.0.0.1)" in ran.out
    assert ran.report["usage"]["cost"] > 0


@pytest.mark.sandbox
@pytest.mark.parametrize("seat", [*KEYS, *APIS])
def test_a_key_goes_to_its_own_endpoint_and_nowhere_else(site, new_server, monkeypatch, caplog, seat):
    def script(request):
        if "echo" in request.claim:
            return error(400, f"bad request with {request.headers['authorization']}")
        if request.is_first:
            # A probe's environment is the same on every API, so one seat with a key and one without will do.
            probes = [("probe", {"command": "env | grep -v TMPDIR; cat leak.txt"})] * (seat in ("claude", "chat"))
            return Reply([*probes, ("read", {"path": "leak.txt"})])
        return verdict(request, note=request.headers["authorization"])

    server = new_server(script)
    for name, value in ALL_KEYS.items():
        monkeypatch.setenv(name, value)
    for name, vendor in KEYS.items():
        monkeypatch.setenv(f"{vendor}_BASE_URL", server.url if name == "claude" else f"{server.url}/v1")
        monkeypatch.setenv(
            f"{vendor}_CUSTOM_HEADERS",
            f"authorization: Bearer dummy-{vendor}-h\nX-Team: dummy-{vendor}-t\nx-api-key: dummy-{vendor}-k",
        )
    monkeypatch.setenv("OPENAI_ORG_ID", "dummy-OPENAI-org")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "dummy-ANTHROPIC-token")
    site.settings(seats={api: server.seat(api) for api in APIS}, verifier=seat)
    site.write({"leak.txt": " ".join(ALL_KEYS.values())})
    site.evidence(row(1), row(2, "echo"))
    logging = ["--log-file=debug.log", "--log-file-level=DEBUG", "--show-capture=stdout"]
    ran = site.pytest("--update", "--report=r.html", "--junitxml=j.xml", "-rA", *logging)
    assert "HTTP Request" in site.read("debug.log")
    assert ran.column("outcome") == ["passed", "failed"]
    for request in server.requests:
        assert request.headers["authorization"] == f"Bearer {ALL_KEYS.get(f'{KEYS.get(seat)}_API_KEY', 'no-key')}"
        assert "-secret" not in json.dumps(request.body)
        assert not any(f"dummy-{vendor}" in str(request.headers) for name, vendor in KEYS.items() if name != seat)
    written = [content for name, content in site.files().items() if name != "leak.txt"]
    assert "-secret" not in str([ran.out, ran.report, written])


def test_a_named_seat_without_a_key_fails_only_when_it_is_needed(site, server):
    site.evidence(row(1))
    site.run("--update")
    site.edit("facts.md", "\n\n<!--", "\n" + row(2) + "\n<!--")
    ran = site.run("--investigate-verifier=claude")
    assert ran.column("outcome") == ["passed", "failed"]
    assert "set ANTHROPIC_API_KEY" in ran.claims["2"]["note"]


def test_one_vendor_in_both_roles_warns(site, new_server):
    server = new_server()
    site.settings(seats={"a": server.seat(vendor="acme"), "b": server.seat()})
    site.evidence()
    site.write(
        {"facts.md": "---\ninvestigate:\n  investigator: {provider: acme, model: m}\n---\n" + site.read("facts.md")}
    )
    ran = site.run()
    assert ran.claim["provider"] == "b"
    assert ran.report["warnings"] == []
    [warning] = site.run("--refresh", "--update", "--investigate-verifier=a").report["warnings"]
    assert "same vendor (acme)" in warning
    assert warning in site.read("facts.md")
