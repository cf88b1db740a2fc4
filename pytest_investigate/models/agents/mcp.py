"""The little of MCP that serving tools takes: JSON-RPC over HTTP, on loopback, behind a token."""

import json
import secrets
import threading
from collections.abc import Callable, Sequence
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from pytest_investigate.models.task import Call, Tool, ToolResult

NAME = "investigate"
_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26")
_LARGEST_REQUEST = 8_000_000
_READ_ONLY = {"readOnlyHint": True, "openWorldHint": False}


class ToolServer(ThreadingTCPServer):
    """Serves one attempt at one task, for as long as its ``with`` block lasts."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, tools: Sequence[Tool[Any]], answer: Callable[[Call], ToolResult]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/mcp"
        self.token = secrets.token_urlsafe(32)
        #: Whether the program came to see the tools.
        self.was_listed = False
        self._tools = [
            {"name": tool.name, "description": tool.description, "inputSchema": tool.schema, "annotations": _READ_ONLY}
            for tool in tools
        ]
        self._answer = answer
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A program that is killed hangs up in mid-reply."""

    def respond(self, method: Any, parameters: Any) -> dict[str, Any]:
        result: dict[str, Any]
        match method, parameters:
            case "initialize", {"protocolVersion": version}:
                result = {
                    "protocolVersion": version if version in _VERSIONS else _VERSIONS[0],
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": NAME, "version": "1"},
                }
            case "ping", _:
                result = {}
            case "tools/list", _:
                self.was_listed = True
                result = {"tools": self._tools}
            case "tools/call", {"name": str(name)}:
                answer = self._answer(Call("", name, parameters.get("arguments") or {}))
                result = {"content": [{"type": "text", "text": answer.text}], "isError": answer.is_error}
            case "initialize" | "tools/call", _:
                return {"error": {"code": -32602, "message": "Invalid params"}}
            case _:
                return {"error": {"code": -32601, "message": "Method not found"}}
        return {"result": result}


class _Handler(BaseHTTPRequestHandler):
    server: ToolServer

    def do_POST(self) -> None:
        offered = self.headers.get("Authorization", "").encode()
        if not secrets.compare_digest(offered, f"Bearer {self.server.token}".encode()):
            return self.send_error(HTTPStatus.UNAUTHORIZED)
        match self._read():
            case {"id": identity, "method": method} as request:
                reply = {"jsonrpc": "2.0", "id": identity, **self.server.respond(method, request.get("params"))}
                return self._send(HTTPStatus.OK, json.dumps(reply).encode())
            case dict():  # A notification.
                return self._send(HTTPStatus.ACCEPTED, b"")
        return self.send_error(HTTPStatus.BAD_REQUEST)

    def do_GET(self) -> None:
        """We have no stream of events to offer."""
        self.send_error(HTTPStatus.METHOD_NOT_ALLOWED)

    def _read(self) -> Any:
        try:
            length = int(self.headers.get("Content-Length", ""))
            return json.loads(self.rfile.read(length)) if 0 < length <= _LARGEST_REQUEST else None
        except (ValueError, RecursionError):
            return None

    def _send(self, status: HTTPStatus, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *arguments: Any) -> None:
        """The terminal belongs to the run."""
