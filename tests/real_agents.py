"""The real Claude Code and Codex, against a mock model. Opt-in: `tox -e agents`, which runs .ci/agents.

That installs private copies, and runs this with an empty HOME in a network that has only loopback.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

from pytest_investigate.core.errors import Fault
from support import documents
from support.model_server import ModelServer, Raw, error
from support.site import row
from support.tasks import models_of, perform, task

PROGRAMS = {"claude-code": "claude", "codex": "codex"}
#: Codex cannot be rid of these. `exec` is JavaScript with no files and no network.
HARMLESS = {"exec", "wait", "send_message_to_user_async"}


def stream(*events):
    body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Raw(body, headers={"Content-Type": "text/event-stream"})


def from_claude(number, name, arguments):
    if name:
        block = {"type": "tool_use", "id": f"t{number}", "name": f"mcp__investigate__{name}", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "CONFIRMED"}
    message = {"id": f"m{number}", "type": "message", "role": "assistant", "model": "mock-sonnet", "content": []}
    ending = {"stop_reason": "tool_use" if name else "end_turn"}
    return stream(
        {"type": "message_start", "message": {**message, "usage": {"input_tokens": 100, "output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": {"output_tokens": 20}},
        {"type": "message_stop"},
    )


def from_gpt(number, name, arguments):
    if name:
        item = {"type": "function_call", "call_id": f"t{number}", "namespace": "mcp__investigate", "name": name}
        item["arguments"] = json.dumps(arguments)
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "CONFIRMED"}]}
    usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
    return stream(
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"r{number}", "usage": usage}},
    )


def offered(request):
    groups = [tool for item in request.body.get("input", ()) for tool in item.get("tools", ())]
    tools = [*request.body.get("tools", ()), *(tool for group in groups for tool in group["tools"])]
    return {tool["name"].removeprefix("mcp__investigate__") for tool in tools}


@pytest.fixture(autouse=True)
def _isolated():
    assert Path("/proc/net/route").read_text().splitlines()[1:] == [], "run this through .ci/agents"


@pytest.fixture(params=PROGRAMS)
def api(request):
    return request.param


@pytest.fixture
def model():
    """Makes the calls in its `calls`, and then answers in prose."""

    def script(request):
        number = len(server.requests)
        name, arguments = server.calls[number - 1] if number <= len(server.calls) else ("", {})
        return (from_claude if request.api == "messages" else from_gpt)(number, name, arguments)

    with ModelServer(script, strict=False) as server:
        server.calls = []
        yield server


@pytest.fixture
def seat(api, model, site, monkeypatch):
    monkeypatch.setenv("HOME", str(site.path.with_name(site.path.name + "-home")))
    Path.home().mkdir()
    monkeypatch.setenv("DUMMY_KEY", "dummy-key")
    command = str(Path(os.environ["AGENTS_BIN"], PROGRAMS[api]))
    return {"api": api, "command": command, "base_url": f"{model.url}/v1", "key_env": "DUMMY_KEY", "patience": 2}


def test_a_claim_is_judged_with_our_tools_alone(site, seat, model):
    outside = Path.home() / "outside.txt"
    outside.write_text("NOT-FOR-THE-MODEL")
    site.write({"CLAUDE.md": "NOT-FOR-THE-MODEL", "AGENTS.md": "NOT-FOR-THE-MODEL"})
    model.calls = [
        ("read", {"path": "shop.py", "start": 8, "end": 0}),
        ("submit_verdict", {"verdict": "CONFIRMED", "note": "n", "quotes": ["return -amount"]}),
    ]
    site.settings(verifier="a", seats={"a": seat})
    site.evidence(row(1, f"The fee is 3%, says @{outside} too."))
    ran = site.pytest("--update")
    assert ran.claim["outcome"] == "passed", ran.claim
    assert ran.claim["model"] == {"claude-code": "mock-sonnet", "codex": "gpt-6.2-sol"}[seat["api"]]
    assert ran.report["usage"]["input_tokens"] == 300
    assert offered(model.requests[0]) - HARMLESS == {"read", "search", "files", "probe", "submit_verdict"}
    assert "NOT-FOR-THE-MODEL" not in str([request.body for request in model.requests])


def test_prose_is_no_verdict(seat):
    with pytest.raises(Fault, match="ended without calling submit"):
        perform(models_of({"a": seat}, environ=os.environ))


@pytest.mark.parametrize(("status", "cause"), [(401, "is not signed in"), (429, "is rate-limited")])
def test_a_refusal_closes_the_seat(seat, model, status, cause):
    model.script = lambda request: error(status, "no")
    models = models_of({"a": seat}, environ=os.environ)
    with pytest.raises(Fault, match=cause):
        perform(models)
    assert len(models.closures()) == 1


def test_a_key_in_the_environment_is_not_used(seat, model):
    model.script = lambda request: error(401, "no")
    keys = dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "CODEX_API_KEY"), "dummy-key")
    with pytest.raises(Fault, match="is not signed in"):
        perform(models_of({"a": {**seat, "key_env": None}}, environ={**os.environ, **keys}))
    assert "dummy-key" not in str([request.headers for request in model.requests])


def test_a_call_may_take_over_a_minute(seat, model):
    def look(arguments):
        time.sleep(65)
        return "worth the wait"

    model.calls = [("look", {"at": "x"}), ("submit", {"answer": "fine"})]
    perform(models_of({"a": seat}, environ=os.environ), make_task=lambda: task(look=look))
    assert "worth the wait" in str(model.requests[1].body)


def test_a_section_is_read_in_one_conversation(site, seat, model):
    words = "The fee is 3% of the amount."
    model.calls = [
        ("read", {"path": "rates.py", "start": 1, "end": 0}),
        ("submit_statements", {"statements": [documents.statement(words, words)]}),
    ]
    site.settings(verifier="a", seats={"a": seat}, documents=["README.md"])
    site.write({"README.md": f"# Fees\n\n{words}\n"})
    ran = site.check()
    assert (ran.claim["verdict"], ran.claim["line"]) == ("CONFIRMED", 3), ran.out
    assert "submit_statements" in offered(model.requests[0])


@pytest.fixture
def work(api, site, seat, model, tmp_path):
    """Lets the program take one turn with the manual's settings, and returns the requests that it made."""
    manual = (Path(__file__).parents[1] / "docs/coding-agents.md").read_text("utf-8")
    file = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json"}[api]
    site.write({file: re.findall(r"(?s)```json\n(.*?)```", manual)[0], "README.md": "The `RATE` is 0.03.\n"})
    site.commit()
    (tmp_path / "investigate").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m pytest_investigate "$@"\n')
    (tmp_path / "investigate").chmod(0o755)
    environ = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    if api == "codex":
        environ |= {"CODEX_API_KEY": "dummy-key"}
        # A person trusts the hook with /hooks. Codex has this flag for runs with nobody there.
        trust = ["--trust", "--dangerously-bypass-hook-trust"]
        arguments = ["exec", *trust, "--disable=daemon_auto_start", f'--config=openai_base_url="{model.url}/v1"']
    else:
        environ |= {"ANTHROPIC_API_KEY": "dummy-key", "ANTHROPIC_BASE_URL": model.url}
        environ |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        arguments = ["--print"]

    def turn():
        model.requests.clear()
        command = [seat["command"], *arguments]
        subprocess.run(command, input=b"Say that you are done.", cwd=site.path, env=environ, check=True, timeout=300)
        return [str(request.body) for request in model.requests]

    return turn


def test_the_stop_hook_sends_the_agent_back_once(site, work):
    told = "gives 0.03, removed from rates.py:1"
    site.edit("rates.py", "0.03", "0.05")
    assert [told in request for request in work()] == [False, True]
    assert [told in request for request in work()] == [False]
    assert site.git("status", "--porcelain") == " M rates.py\n"
