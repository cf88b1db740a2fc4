"""Running a model's tool calls, however the model is reached, until code accepts what it submits."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Generic

from pytest_investigate.core.errors import Fault, Refused
from pytest_investigate.core.text import redact, shorten
from pytest_investigate.models.adapter import Answer, Call
from pytest_investigate.models.schemas import spec, validated
from pytest_investigate.models.task import Improvable, Task, Tool, Value

#: How often a model may end without submitting, or submit something unacceptable, and go on.
_CORRECTIONS = 2
_CALLS_PER_TURN = 16


@dataclass(frozen=True)
class Accepted(Generic[Value]):
    value: Value


class Dispatch(Generic[Value]):
    """One attempt at a task. A Fault from any method ends it."""

    def __init__(self, task: Task[Value], secrets: Collection[str]) -> None:
        self.task = task
        self._secrets = secrets
        self._corrections = 0
        tools: list[Tool[Any]] = [*task.tools, task.submit]
        self.specs = [spec(tool.name, tool.arguments) for tool in tools]
        self.opening = self._clean(task.opening)
        self.reminder = f"Call {task.submit.name} now. Nothing else is recorded."
        #: The best submission so far. The model may still improve on it until ``is_done``.
        self.accepted: Accepted[Value] | None = None
        self.is_done = False
        #: The id of the model behind each reply, as far as it is known.
        self.models: list[str] = []

    def answer(self, calls: Sequence[Call]) -> list[Answer]:
        """Run the calls of one turn. A turn with none is prose."""
        submit = self.task.submit.name
        objection = ""
        if not calls:
            self.is_done = self.accepted is not None
            objection = f"the model answered in prose and never called {submit}"
        answers = []
        for index, call in enumerate(calls):
            try:
                text = self._submit(call, len(calls)) if call.name == submit else self._use(call, index)
                answers.append(Answer(call, self._clean(text), is_error=False))
            except Refused as refusal:
                answers.append(Answer(call, self._clean(f"Error: {refusal}"), is_error=True))
                if call.name == submit and not isinstance(refusal, Improvable):
                    objection = f"{submit} was refused: {refusal}"
        if objection:
            self._corrections += 1
            if self._corrections > _CORRECTIONS:
                raise Fault(shorten(objection, 600))
        return answers

    def _submit(self, call: Call, calls_in_turn: int) -> str:
        if calls_in_turn > 1:
            raise Refused("submit once and on its own, after you have seen the other calls' results")
        try:
            self.accepted = Accepted(_run(self.task.submit, call))
        except Improvable as improvable:
            is_first = self.accepted is None
            self.accepted = Accepted(improvable.value)
            if is_first:
                raise
        self.is_done = True
        return "Recorded. Your work is done: say nothing more."

    def _use(self, call: Call, index: int) -> str:
        if index >= _CALLS_PER_TURN:
            raise Refused(f"at most {_CALLS_PER_TURN} calls are run in one turn")
        for tool in self.task.tools:
            if tool.name == call.name:
                return _run(tool, call)
        raise Refused(f"there is no tool {call.name!r}; use {', '.join(each.name for each in self.specs)}")

    def _clean(self, text: str) -> str:
        return redact(text, self._secrets).encode("utf-8", "backslashreplace").decode()


def _run(tool: Tool[Value], call: Call) -> Value:
    return tool.run(validated(tool.name, tool.arguments, call.arguments))
