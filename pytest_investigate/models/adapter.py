"""What the tool loop needs of an API, and what the three adapters share."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from pytest_investigate.core.errors import Fault
from pytest_investigate.core.text import shorten
from pytest_investigate.models.seats import Seat

#: Servers that need no key still get one, or the SDK would send them a vendor's from the environment.
PLACEHOLDER_KEY = "no-key"


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    #: A flat, closed object with every property required: the subset that all providers accept.
    schema: Mapping[str, Any]


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    #: An object, or the JSON text of one.
    arguments: Any


@dataclass(frozen=True)
class Answer:
    call: Call
    text: str
    is_error: bool


@dataclass(frozen=True)
class Tokens:
    #: All input, the cached part included.
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


@dataclass(frozen=True)
class Turn:
    model: Any
    tokens: Tokens
    calls: list[Call]
    #: What to append to the history, exactly as it came.
    items: list[Any]
    #: Why the turn cannot be used, if it did not end in a way that is known to be good.
    defect: str = ""


class Adapter(Protocol):
    """One seat's client. Histories are plain lists that only ever grow."""

    def request(self, system: str, tools: Sequence[ToolSpec], history: list[Any]) -> bytes: ...
    def parse(self, reply: dict[str, Any]) -> Turn: ...
    def answers(self, answers: Sequence[Answer]) -> list[Any]: ...


def decode_reply(body: str) -> dict[str, Any]:
    """Neither SDK checks what comes with a 200, so the adapters read the JSON themselves."""
    try:
        reply = json.loads(body)
    except (ValueError, RecursionError):
        reply = None
    if not isinstance(reply, dict):
        raise Fault(f"the reply is not a JSON object: {shorten(body, 120)!r}")
    if reply.get("error"):
        raise Fault(f"the reply reports an error: {shorten(json.dumps(reply['error']), 300)}")
    if not reply:
        raise Fault("the reply is empty: {}")
    return reply


def count(usage: Any, *path: str) -> int:
    for key in path:
        usage = usage.get(key) if isinstance(usage, dict) else None
    return usage if type(usage) is int and usage > 0 else 0


def own_headers(seat: Seat, vendor_key: str, omit: Any) -> dict[str, Any]:
    """Headers that keep what the environment holds for one vendor away from every other host."""
    headers: dict[str, Any] = {}
    if seat.key_env != vendor_key:
        custom = os.environ.get(vendor_key.replace("API_KEY", "CUSTOM_HEADERS"), "")
        names = [line.partition(":")[0].strip() for line in custom.split("\n") if ":" in line]
        headers = dict.fromkeys([*names, "OpenAI-Organization", "OpenAI-Project"], omit)
    headers = {name: value for name, value in headers.items() if name.lower() != "authorization"}
    return {**headers, "Authorization": f"Bearer {seat.key or PLACEHOLDER_KEY}"}
