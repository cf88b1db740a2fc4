"""What a model is asked to do, and running its tool calls until code accepts what it submits."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from pytest_investigate.core.errors import Fault, Refused
from pytest_investigate.core.text import digest, redact, shorten, squeeze

Value = TypeVar("Value")


@dataclass(frozen=True)
class Tool(Generic[Value]):
    """``run`` gets validated arguments, and raises Refused to send the model a correction."""

    name: str
    #: Its docstring describes the tool to the model.
    arguments: type[BaseModel]
    run: Callable[[Any], Value]

    @property
    def description(self) -> str:
        return squeeze(self.arguments.__doc__ or "")

    @property
    def schema(self) -> dict[str, Any]:
        """Closed objects with every property required: the subset that all providers accept."""
        return _schema(self.arguments)

    def call(self, given: Any) -> Value:
        """``given`` is an object, or the JSON text of one."""
        return self.run(_validated(self.arguments, given))


@dataclass(frozen=True)
class Task(Generic[Value]):
    system: str
    opening: str
    tools: Sequence[Tool[str]]
    #: Its value is the task's, and is never None.
    submit: Tool[Value]
    turns: int

    @property
    def all_tools(self) -> list[Tool[Any]]:
        return [*self.tools, self.submit]

    @property
    def prefix_key(self) -> str:
        """The same for tasks that begin alike, and so can share an entry in the provider's cache."""
        return digest(self.system, *(tool.name for tool in self.all_tools))


class Call(NamedTuple):
    id: str
    name: str
    arguments: Any


class ToolResult(NamedTuple):
    call: Call
    text: str
    is_error: bool


class Improvable(Refused):
    """A submission is acceptable as ``value``, but the model gets one chance to better it.

    ``value`` stands if nothing better comes. A task's second Improvable is accepted at once.
    """

    def __init__(self, message: str, value: Any) -> None:
        super().__init__(message)
        self.value = value


_HOW_TO_OMIT = "To give none, leave its texts empty."


@cache
def _schema(arguments: type[BaseModel]) -> dict[str, Any]:
    schema = arguments.model_json_schema()
    del schema["description"]
    return _portable(schema, schema.get("$defs", {}))


def _portable(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Strict modes refuse bounds, defaults, unions and optional properties. ``_validated`` checks those instead."""
    own = {"description": schema["description"]} if "description" in schema else {}
    if "$ref" in schema:
        target = _portable(definitions[schema["$ref"].rpartition("/")[2]], definitions)
        return {key: value for key, value in target.items() if key != "description"} | own
    if "anyOf" in schema:
        portable = _portable(schema["anyOf"][0], definitions) | own
        if portable["type"] == "object":
            portable["description"] = f"{portable.get('description', '')} {_HOW_TO_OMIT}".lstrip()
        return portable
    portable = {key: schema[key] for key in ("type", "enum") if key in schema} | own
    if "items" in schema:
        portable["items"] = _portable(schema["items"], definitions)
    if "properties" in schema:
        properties = {name: _portable(each, definitions) for name, each in schema["properties"].items()}
        portable |= {"properties": properties, "required": list(properties), "additionalProperties": False}
    return portable


def _validated(arguments: type[BaseModel], given: Any) -> BaseModel:
    if isinstance(given, str):
        try:
            given = json.loads(given.strip() or "{}")
        except (ValueError, RecursionError) as error:
            raise Refused(f"arguments: invalid JSON ({error})") from None
    if isinstance(given, dict):
        properties = _schema(arguments)["properties"]
        given = {key: value for key, value in given.items() if not _is_omitted(value, properties.get(key, {}))}
    try:
        return arguments.model_validate_json(json.dumps(given))
    except ValidationError as error:
        complaints = [
            f"{'.'.join(map(str, each['loc'])) or 'arguments'}: {each['msg'].removeprefix('Value error, ')}"
            for each in error.errors()[:8]
        ]
        raise Refused("; ".join(complaints)) from None


def _is_omitted(value: Any, schema: dict[str, Any]) -> bool:
    """Whether an optional object was left empty. A strict mode makes the model pick from each enum even then."""
    if not schema.get("description", "").endswith(_HOW_TO_OMIT):
        return False
    if not isinstance(value, dict):
        return not value
    return not any(value.get(key) for key, each in schema["properties"].items() if "enum" not in each)


#: How often a model may end without submitting, or submit something unacceptable, and go on.
_CORRECTIONS = 2
_CALLS_PER_TURN = 16


class Dispatch(Generic[Value]):
    """One attempt at a task. A Fault from any method ends it."""

    def __init__(self, task: Task[Value], secrets: Collection[str]) -> None:
        self.task = task
        self._secrets = secrets
        self._corrections = 0
        self.opening = self._clean(task.opening)
        self.reminder = f"Call {task.submit.name} now. Nothing else is recorded."
        #: The best submission so far. The model may still improve on it until ``is_done``.
        self.accepted: Value | None = None
        self.is_done = False
        #: The id of the model behind each reply, as far as it is known.
        self.models: list[str] = []

    def answer(self, calls: Sequence[Call]) -> list[ToolResult]:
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
                answers.append(ToolResult(call, self._clean(text), is_error=False))
            except Refused as refusal:
                answers.append(ToolResult(call, self._clean(f"Error: {refusal}"), is_error=True))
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
            self.accepted = self.task.submit.call(call.arguments)
        except Improvable as improvable:
            is_first = self.accepted is None
            self.accepted = improvable.value
            if is_first:
                raise
        self.is_done = True
        return "Recorded. Your work is done: say nothing more."

    def _use(self, call: Call, index: int) -> str:
        if index >= _CALLS_PER_TURN:
            raise Refused(f"at most {_CALLS_PER_TURN} calls are run in one turn")
        for tool in self.task.tools:
            if tool.name == call.name:
                return tool.call(call.arguments)
        raise Refused(f"there is no tool {call.name!r}; use {', '.join(each.name for each in self.task.all_tools)}")

    def _clean(self, text: str) -> str:
        return redact(text, self._secrets).encode("utf-8", "backslashreplace").decode()
