"""The one tool loop: a model works with tools until code accepts what it submits."""

import json
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from pytest_investigate.core.errors import Fault, Refused
from pytest_investigate.core.finding import Attribution
from pytest_investigate.core.text import redact, shorten
from pytest_investigate.models.adapter import Answer, Call, ToolSpec
from pytest_investigate.models.budget import Budget
from pytest_investigate.models.connection import Connection
from pytest_investigate.models.failures import SeatDown
from pytest_investigate.models.seats import Seat, Seats

Value = TypeVar("Value")
#: How often a model may end without submitting, or submit something unacceptable, and go on.
_CORRECTIONS = 2
_CALLS_PER_TURN = 16


@dataclass(frozen=True)
class Tool(Generic[Value]):
    """``run`` gets validated arguments, and raises Refused to send the model a correction."""

    name: str
    #: Its docstring describes the tool to the model.
    arguments: type[BaseModel]
    run: Callable[[Any], Value]


@dataclass(frozen=True)
class Task(Generic[Value]):
    system: str
    opening: str
    tools: Sequence[Tool[str]]
    submit: Tool[Value]
    turns: int


class Models:
    """All use of models in one root during one run."""

    def __init__(self, seats: Seats, budget: Budget) -> None:
        self.seats = seats
        self.budget = budget
        self._connections: dict[str, Connection] = {}
        self._lock = threading.Lock()

    def perform(self, seat: Seat, make_task: Callable[[], Task[Value]]) -> tuple[Value, Attribution]:
        """Each fallback starts on a fresh task, since no API can continue another's conversation."""
        failures: list[str] = []
        for each in self.seats.chain(seat):
            with self._lock:
                connection = self._connections.setdefault(each.name, Connection(each, self.budget, self.seats.secrets))
            try:
                if connection.closed:
                    raise SeatDown(connection.cause)
                value, models = self._converse(connection, make_task())
            except Fault as fault:
                failures.append(f"seat {each.name}: {fault}")
                if isinstance(fault, SeatDown):
                    continue
                break
            return value, _attribution(each, seat, models)
        raise Fault("; ".join(failures))

    def closures(self) -> list[str]:
        return [
            f"Seat {name} got no more requests: {connection.closed}"
            for name, connection in self._connections.items()
            if connection.closed
        ]

    def _converse(self, connection: Connection, task: Task[Value]) -> tuple[Value, list[str]]:
        tools: list[Tool[Any]] = [*task.tools, task.submit]
        specs = [_spec(tool.name, tool.arguments) for tool in tools]
        history: list[Any] = [self._from_user(task.opening)]
        models: list[str] = []
        corrections = 0
        for remaining in range(task.turns - 1, -1, -1):
            turn = connection.send(task.system, specs, history)
            models.append(turn.model.strip())
            history += turn.items
            answers = []
            objection = "" if turn.calls else f"the model answered in prose and never called {task.submit.name}"
            for index, call in enumerate(turn.calls):
                try:
                    if call.name != task.submit.name:
                        answers.append(Answer(call, self._clean(_use(task.tools, call, index)), False))
                    elif len(turn.calls) > 1:
                        raise Refused("submit once and on its own, after you have seen the other calls' results")
                    else:
                        return task.submit.run(_arguments(task.submit, call)), models
                except Refused as refusal:
                    answers.append(Answer(call, self._clean(f"Error: {refusal}"), True))
                    if call.name == task.submit.name:
                        objection = f"{task.submit.name} was refused: {refusal}"
            corrections += bool(objection)
            if corrections > _CORRECTIONS:
                raise Fault(shorten(objection, 600))
            history += connection.adapter.answers(answers) if answers else []
            if not answers or remaining == 1:
                history.append(self._from_user(f"Call {task.submit.name} now. Nothing else is recorded."))
        raise Fault(f"the model was still calling tools after {task.turns} turns and submitted nothing")

    def _clean(self, text: str) -> str:
        return redact(text, self.seats.secrets).encode("utf-8", "backslashreplace").decode()

    def _from_user(self, text: str) -> dict[str, str]:
        return {"role": "user", "content": self._clean(text)}


def _use(tools: Sequence[Tool[str]], call: Call, index: int) -> str:
    if index >= _CALLS_PER_TURN:
        raise Refused(f"at most {_CALLS_PER_TURN} calls are run in one turn")
    for tool in tools:
        if tool.name == call.name:
            return tool.run(_arguments(tool, call))
    raise Refused(f"there is no tool {call.name!r}; use {', '.join(tool.name for tool in tools)}")


def _arguments(tool: Tool[Any], call: Call) -> BaseModel:
    text = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
    try:
        return tool.arguments.model_validate_json(text)
    except ValidationError as error:
        complaints = [
            f"{'.'.join(map(str, each['loc'])) or 'arguments'}: {each['msg'].removeprefix('Value error, ')}"
            for each in error.errors()[:8]
        ]
        raise Refused("; ".join(complaints)) from None


@cache
def _spec(name: str, arguments: type[BaseModel]) -> ToolSpec:
    schema = arguments.model_json_schema()
    description = " ".join(schema.pop("description").split())
    return ToolSpec(name, description, _portable(schema, schema.get("$defs", {})))


def _portable(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Strict modes refuse bounds, defaults and optional properties. Those are checked here instead."""
    own = {key: schema[key] for key in ("description",) if key in schema}
    if "$ref" in schema:
        target = _portable(definitions[schema["$ref"].rpartition("/")[2]], definitions)
        return {key: value for key, value in target.items() if key != "description"} | own
    if "anyOf" in schema:
        return _portable(schema["anyOf"][0], definitions) | own
    portable = {key: schema[key] for key in ("type", "enum") if key in schema} | own
    if "items" in schema:
        portable["items"] = _portable(schema["items"], definitions)
    if "properties" in schema:
        properties = {name: _portable(each, definitions) for name, each in schema["properties"].items()}
        portable |= {"properties": properties, "required": list(properties), "additionalProperties": False}
    return portable


def _attribution(seat: Seat, asked: Seat, models: list[str]) -> Attribution:
    route = [f"fallback from seat {asked.name}"] if seat is not asked else []
    if earlier := [model for model in dict.fromkeys(models) if model != models[-1]]:
        route.append(f"switched from {', '.join(earlier)}")
    # An alias may come back with a date after it, and that is no switch.
    if not any(model.startswith(seat.model) for model in models):
        route.append(f"requested {seat.model}")
    if seat.detour:
        route.append(f"via {seat.detour}")
    vendor = "" if seat.vendor == seat.provider else seat.vendor
    return Attribution(seat.provider, shorten(models[-1], 200), vendor, "; ".join(route))
