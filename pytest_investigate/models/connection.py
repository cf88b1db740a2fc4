"""The connection to one seat: its client, its retries, and whether it is still worth calling."""

import random
import threading
import time
from collections.abc import Collection, Sequence
from typing import Any

from tenacity import RetryCallState, Retrying, retry_if_exception_type

from pytest_investigate.core.errors import Fault
from pytest_investigate.core.text import redact, shorten
from pytest_investigate.models.adapter import Adapter, ToolSpec, Turn, decode_reply
from pytest_investigate.models.budget import Budget, BudgetSpent
from pytest_investigate.models.failures import Busy, Hiccup, SeatClosed, SeatDown
from pytest_investigate.models.seats import Seat

_HICCUP_ATTEMPTS = 3
#: Requests in a row that may end in a hiccup, with no answer between them, before the seat is given up.
_HICCUPS_IN_A_ROW = 32
#: While other requests get through, one request waits up to this many times the seat's patience.
_LONGEST_WAIT = 10


class Connection:
    def __init__(self, seat: Seat, budget: Budget, secrets: Collection[str]) -> None:
        self.seat = seat
        self._budget = budget
        self._secrets = secrets
        self._adapter: Adapter | None = None
        self._connecting = threading.Lock()
        self._answered_at = 0.0
        self._hiccups = 0
        #: Why no more requests are sent.
        self.closed = ""
        if not seat.usable:
            self.closed = f"it has no key; set {seat.key_env}"
        elif not (seat.key.isascii() and seat.key.isprintable()):
            self.closed = f"{seat.key_env} holds characters that no key has; set it again"

    @property
    def cause(self) -> str:
        """Why it is closed, without the provider's own words: the run's one warning has those."""
        return self.closed.partition(" (HTTP")[0]

    @property
    def adapter(self) -> Adapter:
        with self._connecting:
            self._adapter = self._adapter or _connect(self.seat)
            return self._adapter

    def send(self, system: str, tools: Sequence[ToolSpec], history: list[Any]) -> Turn:
        """A turn that ended well and names its model."""
        retrying = Retrying(
            retry=retry_if_exception_type((Busy, Hiccup)),
            wait=_pause,
            stop=self._gives_up,
            sleep=self._sleep,
            reraise=True,
        )
        try:
            return self._read(retrying(self._attempt, system, tools, history))
        except BudgetSpent:
            raise
        except Fault as fault:
            message = shorten(redact(str(fault), self._secrets), 400)
            self._hiccups += isinstance(fault, Hiccup)
            starved = isinstance(fault, Busy) and time.monotonic() - self._answered_at > self.seat.settings.patience
            if starved:
                message = f"still rate-limited or overloaded at the deadline ({message})"
            if starved or isinstance(fault, SeatClosed) or self._hiccups >= _HICCUPS_IN_A_ROW:
                self.closed = self.closed or message
            raise (SeatDown(self.cause or message) if isinstance(fault, SeatDown) else Fault(message)) from None

    def _attempt(self, system: str, tools: Sequence[ToolSpec], history: list[Any]) -> bytes:
        if self.closed:
            raise SeatClosed(self.closed)
        adapter = self.adapter
        self._budget.admit()
        return adapter.request(system, tools, history)

    def _read(self, body: bytes) -> Turn:
        self._answered_at, self._hiccups = time.monotonic(), 0
        # Before anything is shortened, which could leave half a key behind.
        reply = decode_reply(redact(body.decode("utf-8", "replace"), self._secrets))
        try:
            turn = self.adapter.parse(reply)
        except (LookupError, TypeError, AttributeError):
            raise Fault(f"the reply is not one of the {self.seat.api} API: {shorten(str(reply), 160)}") from None
        self._budget.record(self.seat.provider, str(turn.model or self.seat.model), turn.tokens)
        if turn.defect:
            raise Fault(f"the reply {turn.defect}")
        if not isinstance(turn.model, str) or not turn.model.strip():
            raise Fault("the reply has no model id, so a verdict could not be attributed")
        return turn

    def _sleep(self, seconds: float) -> None:
        self._budget.stopped.wait(seconds)

    def _gives_up(self, state: RetryCallState) -> bool:
        error = state.outcome.exception() if state.outcome else None
        if not isinstance(error, Busy):
            return state.attempt_number >= _HICCUP_ATTEMPTS
        patience, now = self.seat.settings.patience, time.monotonic()
        silence = now - max(state.start_time, self._answered_at)
        return (
            silence >= patience or error.retry_after > 2 * patience or now - state.start_time > patience * _LONGEST_WAIT
        )


def _pause(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    backoff = min(0.25 * 2.0 ** min(state.attempt_number - 1, 8), 4) * random.uniform(0.75, 1.25)
    return max(backoff, error.retry_after if isinstance(error, Busy) else 0)


def _connect(seat: Seat) -> Adapter:
    """Each SDK takes seconds to import, so only the one that is needed is, and only then."""
    if seat.api == "messages":
        from pytest_investigate.models.anthropic_messages import Messages

        return Messages(seat)
    from pytest_investigate.models.openai_apis import Chat, Responses

    return Responses(seat) if seat.api == "responses" else Chat(seat)
