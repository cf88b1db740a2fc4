"""The two APIs of the OpenAI SDK: Responses for OpenAI and xAI, Chat Completions for local servers."""

import json
import re
from collections.abc import Sequence
from typing import Any, ClassVar

import openai

from pytest_investigate.core.errors import Fault
from pytest_investigate.models.adapter import Adapter, RequestOptions, Turn, count
from pytest_investigate.models.budget import Tokens
from pytest_investigate.models.failures import MalformedReply, refusal, truncated
from pytest_investigate.models.seats import Seat
from pytest_investigate.models.task import Call, Task, Tool, ToolResult


class _OpenAI(Adapter):
    #: What the API calls its counts of input and of output.
    counts: ClassVar[tuple[str, str]]

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat, openai, openai.OpenAI, seat.base_url)

    def tokens(self, usage: Any) -> Tokens:
        sent, received = self.counts
        total = count(usage, sent)
        # xAI leaves reasoning out of its output count, but not out of the total.
        output = max(count(usage, received), count(usage, "total_tokens") - total)
        cached = (count(usage, f"{sent}_details", name) for name in ("cached_tokens", "cache_write_tokens"))
        return Tokens(total, output, *cached)


def _function(tool: Tool[Any], options: RequestOptions) -> dict[str, Any]:
    strict = options.optional(strict=True)
    return {"name": tool.name, "description": tool.description, "parameters": tool.schema, **strict}


class Responses(_OpenAI):
    counts = ("input_tokens", "output_tokens")

    def request(self, task: Task[Any], history: list[Any], options: RequestOptions) -> bytes:
        return self._post(
            "/responses",
            options,
            tools=[{"type": "function", **_function(tool, options)} for tool in task.all_tools],
            instructions=task.system,
            input=history,
            store=False,
            include=["reasoning.encrypted_content"],
            **options.optional(prompt_cache_key=f"investigate-{task.prefix_key}"),
        )

    def parse(self, reply: dict[str, Any]) -> Turn:
        if reply.get("status") == "incomplete":
            reason = (reply.get("incomplete_details") or {}).get("reason")
            return Turn(defect=refusal(reason) if reason == "content_filter" else truncated(reason))
        if reply.get("status") != "completed":
            return Turn(defect=MalformedReply(f"the reply ended with status {reply.get('status')!r}"))
        calls, items = [], []
        for item in reply["output"]:
            if item["type"] == "message" and any(part["type"] == "refusal" for part in item["content"]):
                return Turn(defect=refusal())
            if item["type"] == "function_call":
                calls.append(Call(item["call_id"], item["name"], item["arguments"]))
            # Endpoints refuse a null status anywhere, and some refuse any on a reasoning item.
            unwanted = item["type"] == "reasoning" or item.get("status") is None
            items.append({key: value for key, value in item.items() if not (unwanted and key == "status")})
        return Turn(calls, items)

    def answers(self, answers: Sequence[ToolResult]) -> list[Any]:
        return [{"type": "function_call_output", "call_id": each.call.id, "output": each.text} for each in answers]


class Chat(_OpenAI):
    counts = ("prompt_tokens", "completion_tokens")

    def request(self, task: Task[Any], history: list[Any], options: RequestOptions) -> bytes:
        tools = [{"type": "function", "function": _function(tool, options)} for tool in task.all_tools]
        messages = [{"role": "system", "content": task.system}, *history]
        return self._post("/chat/completions", options, tools=tools, messages=messages)

    def parse(self, reply: dict[str, Any]) -> Turn:
        choice = reply["choices"][0]
        message, ending = choice["message"], choice.get("finish_reason")
        calls = [
            Call(each.get("id", ""), each["function"]["name"], each["function"]["arguments"])
            for each in message.get("tool_calls") or ()
        ]
        if defect := refusal() if message.get("refusal") else _chat_defect(ending, calls):
            return Turn(defect=defect)
        kept = {key: value for key, value in message.items() if value not in (None, [])}
        return Turn(calls, [{"role": "assistant", "content": None if calls else "", **kept}])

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
