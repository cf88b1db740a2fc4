"""Anthropic's Messages API."""

from collections.abc import Sequence
from typing import Any, ClassVar

import anthropic

from pytest_investigate.models.adapter import Adapter, RequestOptions, Turn, messages_tokens
from pytest_investigate.models.budget import Tokens
from pytest_investigate.models.failures import MalformedReply, refusal, truncated
from pytest_investigate.models.seats import Seat
from pytest_investigate.models.task import Call, Task, ToolResult


class Messages(Adapter):
    #: The requests are written for this version, whichever one the installed SDK would ask for.
    headers: ClassVar = {"anthropic-version": "2026-10-21"}

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat, anthropic, anthropic.Anthropic, seat.anthropic_url)

    def request(self, task: Task[Any], history: list[Any], options: RequestOptions) -> bytes:
        strict, cached = options.optional(strict=True), options.optional(cache_control={"type": "ephemeral"})
        tools = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.schema, **strict}
            for tool in task.all_tools
        ]
        # The first mark ends the prefix that all conversations share, and the second marks this one so far.
        system = [{"type": "text", "text": task.system, **cached}]
        return self._post("/v1/messages", options, tools=tools, system=system, messages=history, **cached)

    def parse(self, reply: dict[str, Any]) -> Turn:
        ending = reply.get("stop_reason")
        if ending in ("max_tokens", "model_context_window_exceeded"):
            return Turn(defect=truncated(ending))
        if ending == "refusal":
            return Turn(defect=refusal((reply.get("stop_details") or {}).get("category")))
        if ending not in ("end_turn", "stop_sequence", "tool_use"):
            return Turn(defect=MalformedReply(f"the reply ended with stop_reason {ending!r}"))
        content = reply["content"]
        calls = [Call(each["id"], each["name"], each["input"]) for each in content if each["type"] == "tool_use"]
        return Turn(calls, [{"role": "assistant", "content": content}] if content else [])

    def tokens(self, usage: Any) -> Tokens:
        return messages_tokens(usage)

    def answers(self, answers: Sequence[ToolResult]) -> list[Any]:
        results = [
            {"type": "tool_result", "tool_use_id": each.call.id, "content": each.text, "is_error": each.is_error}
            for each in answers
        ]
        return [{"role": "user", "content": results}]
