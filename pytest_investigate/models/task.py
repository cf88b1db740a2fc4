"""What a model is asked to do: the tools that it may use, and the one with which it ends."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from pytest_investigate.core.errors import Refused

Value = TypeVar("Value")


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


class Improvable(Refused):
    """A submission is acceptable as ``value``, but the model gets one chance to better it.

    ``value`` stands if nothing better comes. A task's second Improvable is accepted at once.
    """

    def __init__(self, message: str, value: Any) -> None:
        super().__init__(message)
        self.value = value
