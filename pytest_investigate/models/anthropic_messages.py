"""Anthropic's Messages API."""

from collections.abc import Sequence
from typing import Any

import anthropic

from pytest_investigate.models.adapter import (
    PLACEHOLDER_KEY,
    Answer,
    Call,
    Tokens,
    ToolSpec,
    Turn,
    count,
    own_headers,
)
from pytest_investigate.models.failures import translated
from pytest_investigate.models.seats import Seat

_ENDINGS = {
    "end_turn": "",
    "stop_sequence": "",
    "tool_use": "",
    "max_tokens": "was truncated (max_tokens)",
    "model_context_window_exceeded": "was truncated (model_context_window_exceeded)",
    "refusal": "is a refusal",
}


class Messages:
    def __init__(self, seat: Seat) -> None:
        self._seat = seat
        self._client = anthropic.Anthropic(
            api_key=seat.key or PLACEHOLDER_KEY,
            # The SDK adds /v1 itself, and local servers are usually written down with it.
            base_url=seat.base_url.rstrip("/").removesuffix("/v1"),
            timeout=anthropic.Timeout(seat.settings.timeout, connect=10),
            max_retries=0,
            default_headers=own_headers(seat, "ANTHROPIC_API_KEY", anthropic.omit),
            open_telemetry=False,
        )

    def request(self, system: str, tools: Sequence[ToolSpec], history: list[Any]) -> bytes:
        body = {
            "model": self._seat.model,
            "max_tokens": self._seat.settings.max_tokens,
            "tools": [
                {
                    "name": tool.name,
                    "description": tool.description,
                    "input_schema": tool.schema,
                    "strict": True,
                }
                for tool in tools
            ],
            # Tools and system are the same for every claim, so all claims share this cache entry.
            "system": [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
            "messages": history,
        }
        if len(history) > 1:  # Most claims take one request, and writing to the cache costs extra.
            body["cache_control"] = {"type": "ephemeral"}
        with translated(anthropic):
            return self._client.post("/v1/messages", body=body, cast_to=bytes)

    def parse(self, reply: dict[str, Any]) -> Turn:
        usage, ending = reply.get("usage"), reply.get("stop_reason")
        read, written = count(usage, "cache_read_input_tokens"), count(usage, "cache_creation_input_tokens")
        tokens = Tokens(count(usage, "input_tokens") + read + written, count(usage, "output_tokens"), read, written)
        if defect := _ENDINGS.get(ending or "", f"ended with stop_reason {ending!r}"):
            return Turn(reply.get("model"), tokens, [], [], defect)
        content = reply["content"]
        calls = [Call(each["id"], each["name"], each["input"]) for each in content if each["type"] == "tool_use"]
        return Turn(reply.get("model"), tokens, calls, [{"role": "assistant", "content": content}] if content else [])

    def answers(self, answers: Sequence[Answer]) -> list[Any]:
        results = [
            {
                "type": "tool_result",
                "tool_use_id": each.call.id,
                "content": each.text,
                "is_error": each.is_error,
            }
            for each in answers
        ]
        return [{"role": "user", "content": results}]
