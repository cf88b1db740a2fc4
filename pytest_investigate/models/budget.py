"""Counting requests, tokens and US dollars, and stopping at the cap. An unknown price is None, never zero."""

import re
import threading
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pytest_investigate.core.errors import Fault
from pytest_investigate.core.finding import Usage
from pytest_investigate.models.seats import Seat

#: Our name for a provider, and the one that genai-prices has.
_PRICED_PROVIDERS = {"anthropic": "anthropic", "openai": "openai", "xai": "x-ai"}
_DATE = re.compile(r"-\d{4}-?\d\d-?\d\d$")
_ORDINARY_PROMPT = 20_000


class Tokens(NamedTuple):
    """Named as in genai-prices. The input includes its cached parts."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


def estimate_cost(seat: Seat, input_tokens: int, output_tokens: int) -> float | None:
    """The cost of so many tokens in all, spread over ordinary requests: one huge prompt has a higher price."""
    requests = input_tokens // _ORDINARY_PROMPT + 1
    each = price(seat.provider, seat.model, Tokens(input_tokens // requests, output_tokens // requests))
    return None if each is None else each * requests


def price(provider: str, model: str, tokens: Tokens) -> float | None:
    """The cost of one request. A dated id that the price list lacks costs what its alias does."""
    if provider not in _PRICED_PROVIDERS:
        return None
    import genai_prices  # Slow to import.

    for name in (model, _DATE.sub("", model)):
        with suppress(LookupError, ValueError):
            usage = genai_prices.Usage(**tokens._asdict())
            return float(genai_prices.calc_price(usage, name, provider_id=_PRICED_PROVIDERS[provider]).total_price)
    return None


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

    def check_running(self) -> None:
        if self.stopped.is_set():
            raise Fault("the run was stopped")

    def admit(self) -> None:
        """Count one request, retries included, or refuse it."""
        with self._lock:
            self.check_running()
            if self._limit is not None and self._next_number() > self._limit:
                raise BudgetSpent("the run has used its `max_requests`; raise it in investigate.yaml, or run again")
            self._requests += 1

    def _next_number(self) -> int:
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
            total.add(Usage(0, *tokens, price(provider, model, tokens)))
        return total
