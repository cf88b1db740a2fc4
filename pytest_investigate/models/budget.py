"""Counting requests, tokens and cost, and stopping at the cap."""

import threading
from collections import defaultdict
from pathlib import Path

from pytest_investigate.core.errors import Fault
from pytest_investigate.core.finding import Usage
from pytest_investigate.models.adapter import Tokens

_PRICED_PROVIDERS = {"anthropic": "anthropic", "openai": "openai", "xai": "x-ai"}


class Budget:
    def __init__(self, max_requests: int | None, ledger: Path | None = None) -> None:
        self._ledger = ledger
        self._limit = max_requests
        self._requests = 0
        self._turns: dict[tuple[str, str], list[Tokens]] = defaultdict(list)
        self._lock = threading.Lock()
        self.stopped = threading.Event()

    def admit(self) -> None:
        """Count one request, retries included, or refuse it."""
        with self._lock:
            if self.stopped.is_set():
                raise Fault("the run was stopped")
            if self._limit is not None and self._ticket() > self._limit:
                raise Fault("the run has used its `max_requests`; raise it in investigate.yaml, or run again")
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
            self._turns[provider, model].append(tokens)

    def usage(self) -> Usage:
        with self._lock:
            total = Usage(self._requests)
            for (provider, model), turns in self._turns.items():
                sent, received = sum(each.input for each in turns), sum(each.output for each in turns)
                total.add(Usage(0, sent, received, _cost(provider, model, turns)))
            return total


def _cost(provider: str, model: str, turns: list[Tokens]) -> float | None:
    """Turn by turn, since long prompts have their own prices. An unknown price is not zero."""
    if provider not in _PRICED_PROVIDERS:
        return None
    import genai_prices  # Slow to import.

    try:
        return sum(
            float(
                genai_prices.calc_price(
                    genai_prices.Usage(
                        input_tokens=each.input,
                        output_tokens=each.output,
                        cache_read_tokens=each.cache_read,
                        cache_write_tokens=each.cache_write,
                    ),
                    model,
                    provider_id=_PRICED_PROVIDERS[provider],
                ).total_price
            )
            for each in turns
        )
    except (LookupError, ValueError):
        return None
