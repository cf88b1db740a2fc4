"""What tokens cost, in US dollars. An unknown price is None, never zero."""

import re

from pytest_investigate.models.adapter import Tokens
from pytest_investigate.models.seats import Seat

#: Our name for a provider, and the one that genai-prices has.
_PRICED_PROVIDERS = {"anthropic": "anthropic", "openai": "openai", "xai": "x-ai"}
_DATE = re.compile(r"-\d{4}-?\d\d-?\d\d$")
_ORDINARY_PROMPT = 20_000


def estimate(seat: Seat, input_tokens: int, output_tokens: int) -> float | None:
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
        try:
            usage = genai_prices.Usage(
                input_tokens=tokens.input,
                output_tokens=tokens.output,
                cache_read_tokens=tokens.cache_read,
                cache_write_tokens=tokens.cache_write,
            )
            return float(genai_prices.calc_price(usage, name, provider_id=_PRICED_PROVIDERS[provider]).total_price)
        except (LookupError, ValueError):
            continue
    return None
