"""Counting requests, tokens and cost, and stopping at the cap."""

import threading
from pathlib import Path

from pytest_investigate.core.errors import Fault
from pytest_investigate.core.finding import Usage
from pytest_investigate.models.adapter import Tokens
from pytest_investigate.models.prices import price


class BudgetSpent(Fault):
    """The run has made its ``max_requests``."""


class Budget:
    def __init__(self, max_requests: int | None, ledger: Path | None = None) -> None:
        self._ledger = ledger
        self._limit = max_requests
        self._requests = 0
        self._turns: list[tuple[str, str, Tokens]] = []
        self._lock = threading.Lock()
        self.stopped = threading.Event()

    def admit(self) -> None:
        """Count one request, retries included, or refuse it."""
        with self._lock:
            if self.stopped.is_set():
                raise Fault("the run was stopped")
            if self._limit is not None and self._ticket() > self._limit:
                raise BudgetSpent("the run has used its `max_requests`; raise it in investigate.yaml, or run again")
            self._requests += 1

    def _ticket(self) -> int:
        """This request's number. Appending is atomic, so processes that share a ledger get different ones."""
        if not self._ledger:
            return self._requests + 1
        with self._ledger.open("ab", buffering=0) as stream:
            stream.write(b".")
            return stream.tell()

    def record(self, provider: str, model: str, tokens: Tokens) -> None:
        with self._lock:
            self._turns.append((provider, model, tokens))

    def usage(self) -> Usage:
        """Priced turn by turn, since long prompts have their own prices."""
        with self._lock:
            total, turns = Usage(self._requests), list(self._turns)
        for provider, model, tokens in turns:
            total.add(Usage(0, tokens.input, tokens.output, price(provider, model, tokens)))
        return total
