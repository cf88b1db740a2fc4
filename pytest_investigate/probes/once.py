"""Doing a piece of work once, however many threads ask for it."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from pytest_investigate.core.errors import Fault

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class Once(Generic[Key, Value]):
    """A Fault is remembered as a value is."""

    def __init__(self) -> None:
        self._outcomes: dict[Key, Value | Fault] = {}
        self._locks: dict[Key, threading.Lock] = {}

    def get(self, key: Key, work: Callable[[], Value]) -> Value:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._outcomes:
                try:
                    self._outcomes[key] = work()
                except Fault as fault:
                    self._outcomes[key] = fault
        if isinstance(outcome := self._outcomes[key], Fault):
            raise type(outcome)(*outcome.args)
        return outcome
