"""The two APIs of the OpenAI SDK: Responses for OpenAI and xAI, Chat Completions for local servers."""

import json
import re
from collections.abc import Sequence
from typing import Any

import openai

from pytest_investigate.core.errors import Fault
from pytest_investigate.models.adapter import (
    Call,
    RequestOptions,
    ToolResult,
    ToolSpec,
    Transport,
    Turn,
    count,
    prefix_key,
    refusal,
    truncated,
)
from pytest_investigate.models.budget import Tokens
from pytest_investigate.models.failures import MalformedReply
from pytest_investigate.models.seats import Seat


class _OpenAI:
    def __init__(self, seat: Seat) -> None:
        self._seat = seat
        self._transport = Transport(openai, openai.OpenAI, seat, seat.base_url, {})

    def _post(self, path: str, options: RequestOptions, **body: Any) -> bytes:
        return self._transport.post(path, {"model": self._seat.model, **options.cap_field, **body})


def _function(tool: ToolSpec, options: RequestOptions) -> dict[str, Any]:
    strict = options.optional(strict=True)
    return {"name": tool.name, "description": tool.description, "parameters": tool.schema, **strict}


def _tokens(usage: Any, sent: str, received: str) -> Tokens:
    total = count(usage, sent)
    # xAI leaves reasoning out of its output count, but not out of the total.
    output = max(count(usage, received), count(usage, "total_tokens") - total)
    details = f"{sent}_details"
    return Tokens(total, output, count(usage, details, "cached_tokens"), count(usage, details, "cache_write_tokens"))


class Responses(_OpenAI):
    def request(self, system: str, tools: Sequence[ToolSpec], history: list[Any], options: RequestOptions) -> bytes:
        return self._post(
            "/responses",
            options,
            tools=[{"type": "function", **_function(tool, options)} for tool in tools],
            instructions=system,
            input=history,
            store=False,
            include=["reasoning.encrypted_content"],
            **options.optional(prompt_cache_key=f"investigate-{prefix_key(system, tools)}"),
        )

    def parse(self, reply: dict[str, Any]) -> Turn:
        model, tokens = reply.get("model"), _tokens(reply.get("usage"), "input_tokens", "output_tokens")
        if reply.get("status") == "incomplete":
            reason = (reply.get("incomplete_details") or {}).get("reason")
            return Turn(model, tokens, [], [], refusal(reason) if reason == "content_filter" else truncated(reason))
        if reply.get("status") != "completed":
            return Turn(model, tokens, [], [], MalformedReply(f"the reply ended with status {reply.get('status')!r}"))
        calls, items = [], []
        for item in reply["output"]:
            if item["type"] == "message" and any(part["type"] == "refusal" for part in item["content"]):
                return Turn(model, tokens, [], [], refusal())
            if item["type"] == "function_call":
                calls.append(Call(item["call_id"], item["name"], item["arguments"]))
            # Endpoints refuse a null status anywhere, and some refuse any on a reasoning item.
            unwanted = item["type"] == "reasoning" or item.get("status") is None
            items.append({key: value for key, value in item.items() if not (unwanted and key == "status")})
        return Turn(model, tokens, calls, items)

    def answers(self, answers: Sequence[ToolResult]) -> list[Any]:
        return [{"type": "function_call_output", "call_id": each.call.id, "output": each.text} for each in answers]


class Chat(_OpenAI):
    def request(self, system: str, tools: Sequence[ToolSpec], history: list[Any], options: RequestOptions) -> bytes:
        return self._post(
            "/chat/completions",
            options,
            tools=[{"type": "function", "function": _function(tool, options)} for tool in tools],
            messages=[{"role": "system", "content": system}, *history],
        )

    def parse(self, reply: dict[str, Any]) -> Turn:
        model, tokens = reply.get("model"), _tokens(reply.get("usage"), "prompt_tokens", "completion_tokens")
        choice = reply["choices"][0]
        message, ending = choice["message"], choice.get("finish_reason")
        calls = [
            Call(each.get("id", ""), each["function"]["name"], each["function"]["arguments"])
            for each in message.get("tool_calls") or ()
        ]
        if defect := refusal() if message.get("refusal") else _chat_defect(ending, calls):
            return Turn(model, tokens, [], [], defect)
        kept = {key: value for key, value in message.items() if value not in (None, [])}
        return Turn(model, tokens, calls, [{"role": "assistant", "content": None if calls else "", **kept}])

    def answers(self, answers: Sequence[ToolResult]) -> list[Any]:
        return [{"role": "tool", "tool_call_id": each.call.id, "content": each.text} for each in answers]


def _chat_defect(ending: Any, calls: list[Call]) -> Fault | None:
    """Local servers have their own words for a good ending, or none. After one of those the calls must be whole."""
    word = str(ending).lower()
    if word in ("stop", "tool_calls"):
        return None
    if re.search(r"length|max_|limit|truncat", word):
        return truncated(ending)
    if re.search(r"filter|safety|refus|sensitive|block|prohibit|recitation|guardrail", word):
        return refusal(ending)
    has_failed = re.search(r"error|fail|abort|cancel|time|malformed|insufficient|incomplete|repetition", word)
    if has_failed or not all(_is_whole(call.arguments) for call in calls):
        return MalformedReply(f"the reply ended with finish_reason {ending!r}")
    return None


def _is_whole(arguments: Any) -> bool:
    try:
        return isinstance(json.loads(arguments) if isinstance(arguments, str) else arguments, dict)
    except (ValueError, RecursionError):
        return False
