import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

from pytest_investigate.models.agents.mcp import ToolServer
from pytest_investigate.models.task import ToolResult

CALL = {"id": 7, "method": "tools/call", "params": {"name": "look"}}


@pytest.fixture
def tools():
    calls = []
    with ToolServer([], lambda call: calls.append(call) or ToolResult(call, "seen", False)) as server:
        server.calls = calls
        yield server


def post(server, message, token=None):
    body = message if isinstance(message, str) else json.dumps(message)
    with closing(HTTPConnection(*server.server_address, timeout=60)) as connection:
        connection.request(
            "POST", "/mcp", body, {"Authorization": f"Bearer {server.token if token is None else token}"}
        )
        reply = connection.getresponse()
        reply.body = reply.read()
    return reply


def test_a_call_is_answered(tools):
    result = {"content": [{"type": "text", "text": "seen"}], "isError": False}
    assert json.loads(post(tools, CALL).body) == {"jsonrpc": "2.0", "id": 7, "result": result}


@pytest.mark.parametrize("token", ["", "another", "é"])
def test_nothing_runs_without_the_token(tools, token):
    assert post(tools, CALL, token).status == 401
    assert tools.calls == []


@pytest.mark.parametrize(("message", "status"), [({"method": "notifications/initialized"}, 202), ("{", 400), ([], 400)])
def test_what_is_no_request_gets_no_result(tools, message, status):
    assert post(tools, message).status == status


@pytest.mark.parametrize(("method", "code"), [("resources/list", -32601), ("tools/call", -32602)])
def test_a_request_that_cannot_be_served_gets_an_error(tools, method, code):
    assert json.loads(post(tools, {"id": 1, "method": method}).body)["error"]["code"] == code
