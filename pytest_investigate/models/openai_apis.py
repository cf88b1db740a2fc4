"""The two APIs of the OpenAI SDK: Responses for OpenAI and xAI, Chat Completions for local servers."""

from collections.abc import Sequence
from typing import Any

import openai

from pytest_investigate.core.text import digest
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

_CHAT_ENDINGS = {
    "stop": "",
    "tool_calls": "",
    "length": "was truncated (length)",
    "content_filter": "is a refusal (content_filter)",
}


class _OpenAI:
    def __init__(self, seat: Seat) -> None:
        self._seat = seat
        self._client = openai.OpenAI(
            api_key=seat.key or PLACEHOLDER_KEY,
            base_url=seat.base_url,
            timeout=openai.Timeout(seat.settings.timeout, connect=10),
            max_retries=0,
            default_headers=own_headers(seat, "OPENAI_API_KEY", openai.omit),
        )

    def _post(self, path: str, **body: Any) -> bytes:
        with translated(openai):
            return self._client.post(path, body={"model": self._seat.model, **body}, cast_to=bytes)


def _function(tool: ToolSpec) -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, "parameters": tool.schema, "strict": True}


def _tokens(usage: Any, sent: str, received: str) -> Tokens:
    total = count(usage, sent)
    # xAI leaves reasoning out of its output count, but not out of the total.
    output = max(count(usage, received), count(usage, "total_tokens") - total)
    details = f"{sent}_details"
    return Tokens(total, output, count(usage, details, "cached_tokens"), count(usage, details, "cache_write_tokens"))


class Responses(_OpenAI):
    def request(self, system: str, tools: Sequence[ToolSpec], history: list[Any]) -> bytes:
        return self._post(
            "/responses",
            tools=[{"type": "function", **_function(tool)} for tool in tools],
            instructions=system,
            input=history,
            max_output_tokens=self._seat.settings.max_tokens,
            store=False,
            include=["reasoning.encrypted_content"],
            prompt_cache_key=f"investigate-{digest(system)}",
        )

    def parse(self, reply: dict[str, Any]) -> Turn:
        model, tokens = reply.get("model"), _tokens(reply.get("usage"), "input_tokens", "output_tokens")
        if reply.get("status") == "incomplete":
            reason = (reply.get("incomplete_details") or {}).get("reason")
            what = "is a refusal" if reason == "content_filter" else "was truncated"
            return Turn(model, tokens, [], [], f"{what} ({reason})")
        if reply.get("status") != "completed":
            return Turn(model, tokens, [], [], f"ended with status {reply.get('status')!r}")
        calls, items = [], []
        for item in reply["output"]:
            if item["type"] == "message" and any(part["type"] == "refusal" for part in item["content"]):
                return Turn(model, tokens, [], [], "is a refusal")
            if item["type"] == "function_call":
                calls.append(Call(item["call_id"], item["name"], item["arguments"]))
            # Endpoints refuse a null status anywhere, and some refuse any on a reasoning item.
            unwanted = item["type"] == "reasoning" or item.get("status") is None
            items.append({key: value for key, value in item.items() if not (unwanted and key == "status")})
        return Turn(model, tokens, calls, items)

    def answers(self, answers: Sequence[Answer]) -> list[Any]:
        return [{"type": "function_call_output", "call_id": each.call.id, "output": each.text} for each in answers]


class Chat(_OpenAI):
    def request(self, system: str, tools: Sequence[ToolSpec], history: list[Any]) -> bytes:
        # OpenAI's own models refuse the older name of the cap, which is the only one that local servers know.
        is_openai = self._seat.vendor == "openai" or self._seat.model.startswith(("gpt-5", "gpt-6"))
        return self._post(
            "/chat/completions",
            tools=[{"type": "function", "function": _function(tool)} for tool in tools],
            messages=[{"role": "system", "content": system}, *history],
            **{"max_completion_tokens" if is_openai else "max_tokens": self._seat.settings.max_tokens},
        )

    def parse(self, reply: dict[str, Any]) -> Turn:
        model, tokens = reply.get("model"), _tokens(reply.get("usage"), "prompt_tokens", "completion_tokens")
        choice = reply["choices"][0]
        message, ending = choice["message"], choice.get("finish_reason")
        defect = _CHAT_ENDINGS.get(ending, f"ended with finish_reason {ending!r}")
        if defect or message.get("refusal"):
            return Turn(model, tokens, [], [], defect or "is a refusal")
        calls = [
            Call(each.get("id", ""), each["function"]["name"], each["function"]["arguments"])
            for each in message.get("tool_calls") or ()
        ]
        kept = {key: value for key, value in message.items() if value not in (None, [])}
        return Turn(model, tokens, calls, [{"role": "assistant", "content": None if calls else "", **kept}])

    def answers(self, answers: Sequence[Answer]) -> list[Any]:
        return [{"role": "tool", "tool_call_id": each.call.id, "content": each.text} for each in answers]
