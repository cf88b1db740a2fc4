"""Running a task on one seat. For an API that means the conversation, the retries and when to give up."""

import random
import re
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from pytest_investigate.core.errors import Fault
from pytest_investigate.core.text import redact, shorten
from pytest_investigate.models.adapter import Adapter, RequestOptions, Turn
from pytest_investigate.models.budget import Budget, BudgetSpent
from pytest_investigate.models.failures import (
    BadRequest,
    MalformedReply,
    RateLimited,
    Rejected,
    SeatClosed,
    SeatDown,
    TransientError,
    decode_reply,
)
from pytest_investigate.models.seats import Seat
from pytest_investigate.models.task import Dispatch, Task

#: Requests in a row that may fail, with no answer between them, before the seat is given up.
_FAILURES_IN_A_ROW = 32
#: The same for a seat that has never answered, and rejects each request in the same words.
_REJECTIONS = 3
#: While other requests get through, one request waits up to this many times the seat's patience.
_LONGEST_WAIT = 10


class Health:
    """Whether a seat is still worth calling."""

    def __init__(self) -> None:
        #: Why no more requests are sent.
        self.closed = ""
        self.answered_at: float | None = None
        self._failures = 0
        #: When each rejection came, by its words.
        self._rejections: dict[str, list[float]] = {}
        self._in_flight: list[float] = []
        self._lock = threading.Lock()

    @property
    def cause(self) -> str:
        """Why it is closed, without the provider's own words: the run's one warning has those."""
        return re.split(r" \((?:HTTP|it said)", self.closed)[0]

    def close(self, why: str) -> None:
        self.closed = self.closed or why

    @contextmanager
    def requesting(self) -> Iterator[None]:
        started = time.monotonic()
        with self._lock:
            self._in_flight.append(started)
        try:
            yield
        finally:
            with self._lock:
                self._in_flight.remove(started)

    def answered(self) -> None:
        with self._lock:
            self.answered_at, self._failures = time.monotonic(), 0

    def failed(self, message: str) -> None:
        with self._lock:
            self._failures += 1
            if self._failures >= _FAILURES_IN_A_ROW:
                self.close(message)

    def rejected(self, message: str) -> None:
        """A rejection comes faster than an answer, so the seat stays open while an older request is under way."""
        self.failed(message)
        with self._lock:
            times = self._rejections.setdefault(re.sub(r"\w*\d\w*", "", message), [])
            times.append(time.monotonic())
            if self.answered_at is not None or len(times) < _REJECTIONS:
                return
            if not any(started < times[_REJECTIONS - 1] for started in self._in_flight):
                self.close(f"it rejects every request ({message})")


class Runner(ABC):
    """One seat during one run. Many threads use it at once."""

    def __init__(self, seat: Seat, budget: Budget, secrets: Collection[str]) -> None:
        self.seat = seat
        self.budget = budget
        self.secrets = secrets
        self.health = Health()
        if seat.missing:
            self.health.close(f"it has no key; set {seat.missing}")

    @abstractmethod
    def run(self, dispatch: Dispatch[Any]) -> None:
        """Let the model work until the dispatch is done, or raise a Fault."""

    @abstractmethod
    def stop(self) -> None:
        """End at once whatever would outlive this process."""


class ApiRunner(Runner):
    def __init__(self, seat: Seat, budget: Budget, secrets: Collection[str]) -> None:
        super().__init__(seat, budget, secrets)
        self._options = RequestOptions.of(seat)
        self._adapter: Adapter | None = None
        self._connecting = threading.Lock()
        #: For each prefix, set once its first request has been answered or has failed.
        self._first_replies: dict[str, threading.Event] = {}
        for name, value in {**seat.variables, **seat.headers}.items():
            if not (value.isascii() and value.isprintable()):
                self.health.close(f"{name} holds characters that no key has; set it again")

    def run(self, dispatch: Dispatch[Any]) -> None:
        history: list[Any] = [{"role": "user", "content": dispatch.opening}]
        for remaining in reversed(range(dispatch.task.turns)):
            turn, model = self._send(dispatch.task, history)
            dispatch.models.append(model)
            history += turn.items
            answers = dispatch.answer(turn.calls)
            if dispatch.is_done:
                return
            if answers:
                history += self.adapter.answers(answers)
            if not answers or remaining == 1:
                history.append({"role": "user", "content": dispatch.reminder})
        raise Fault(f"the model was still calling tools after {dispatch.task.turns} turns and submitted nothing")

    def stop(self) -> None:
        """A request that is under way ends with the process."""
        for first_reply in list(self._first_replies.values()):
            first_reply.set()

    @property
    def adapter(self) -> Adapter:
        with self._connecting:
            self._adapter = self._adapter or _connect(self.seat)
            return self._adapter

    def _send(self, task: Task[Any], history: list[Any]) -> tuple[Turn, str]:
        """A turn that ended well, and the model that it names."""
        # A provider's cache serves only requests that begin after the first reply, so one request goes first.
        replied = threading.Event()
        has_cache = self.seat.api != "chat" or self.seat.is_openai_model
        if has_cache and (first := self._first_replies.setdefault(task.prefix_key, replied)) is not replied:
            first.wait()
        try:
            return self._retry(task, history, replied)
        except BudgetSpent:
            raise
        except Fault as fault:
            message = shorten(redact(str(fault), self.secrets), 400)
            if isinstance(fault, SeatClosed):
                self.health.close(message)
            elif isinstance(fault, Rejected):
                self.health.rejected(message)
            elif isinstance(fault, TransientError):
                self.health.failed(message)
            raise (SeatDown(self.health.cause or message) if isinstance(fault, SeatDown) else Fault(message)) from None
        finally:
            replied.set()

    def _retry(self, task: Task[Any], history: list[Any], replied: threading.Event) -> tuple[Turn, str]:
        options, started = self._options, time.monotonic()
        attempts = failures = 0
        longest_asked = 0.0
        while True:
            attempts += 1
            try:
                reply = self._attempt(task, history, options)
            except (Rejected, BadRequest) as refusal:
                if not (corrected := options.corrected(refusal)):
                    raise
                options = corrected
                continue
            except TransientError as error:
                failures += 1
                if failures >= error.attempts:
                    raise
                pause = _backoff(attempts)
            except RateLimited as busy:
                longest_asked = max(longest_asked, busy.retry_after)
                self._check_patience(busy, started, longest_asked)
                pause = max(_backoff(attempts), busy.retry_after)
            else:
                # A lowered cap fits this request's length only.
                self._options = replace(options, cap=options.cap and self._options.cap)
                return reply
            replied.set()
            self.budget.stopped.wait(pause)

    def _check_patience(self, busy: RateLimited, started: float, longest_asked: float) -> None:
        """One wait that the server asked for is not held against it: a limit by the minute needs two."""
        patience, now = self.seat.settings.patience, time.monotonic()
        answered_at = self.health.answered_at
        asks_too_much = busy.retry_after > 2 * patience
        is_silent = now - max(started, answered_at or started) >= patience + longest_asked
        if not (asks_too_much or is_silent or now - started > (patience + longest_asked) * _LONGEST_WAIT):
            return
        if answered_at is None or now - answered_at > patience:
            raise SeatClosed(f"still rate-limited or overloaded at the deadline ({busy})")
        raise busy

    def _attempt(self, task: Task[Any], history: list[Any], options: RequestOptions) -> tuple[Turn, str]:
        if self.health.closed:
            raise SeatClosed(self.health.closed)
        with self.health.requesting():
            adapter = self.adapter
            self.budget.admit()
            return self._read(adapter.request(task, history, options))

    def _read(self, body: bytes) -> tuple[Turn, str]:
        # Before anything is shortened, which could leave half a key behind.
        reply = decode_reply(redact(body.decode("utf-8", "replace"), self.secrets))
        try:
            turn = self.adapter.parse(reply)
        except (LookupError, TypeError, AttributeError):
            shown = shorten(str(reply), 160)
            raise MalformedReply(f"the reply is not one of the {self.seat.api} API: {shown}") from None
        self.health.answered()
        model = reply.get("model")
        self.budget.record(self.seat.provider, str(model or self.seat.model), self.adapter.tokens(reply.get("usage")))
        if turn.defect:
            raise turn.defect
        if not isinstance(model, str) or not model.strip():
            raise Fault("the reply has no model id, so a verdict could not be attributed")
        return turn, model.strip()


def _backoff(attempts: int) -> float:
    return min(0.25 * 2.0 ** min(attempts - 1, 8), 4) * random.uniform(0.75, 1.25)


def _connect(seat: Seat) -> Adapter:
    """Each SDK takes seconds to import, so only the one that is needed is, and only then."""
    if seat.api == "messages":
        from pytest_investigate.models.anthropic_messages import Messages

        return Messages(seat)
    from pytest_investigate.models.openai_apis import Chat, Responses

    return Responses(seat) if seat.api == "responses" else Chat(seat)
