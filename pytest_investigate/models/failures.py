"""What a failed request means: wait, try another seat, or give up on this claim."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from pytest_investigate.core.errors import Fault
from pytest_investigate.core.text import shorten

#: Providers send these as 429 or 400, and no amount of waiting helps.
_OUT_OF_MONEY = re.compile(
    r"(?i)insufficient_quota|spend(?:ing)?[_ ]?limit|usage[_ ]limit|credit[_ ]balance|current quota"
)
_BAD_KEY = re.compile(r"(?i)(?:incorrect|invalid)[_ ](?:x-)?api[_ -]key")


class SeatDown(Fault):
    """This seat cannot serve the request, but its fallback may."""


class SeatClosed(SeatDown):
    """No later request of this run can succeed either."""


class Hiccup(SeatDown):
    """A lost connection or a server error, which is worth a few more tries."""


class Busy(SeatDown):
    """A rate limit or an overload, which is worth waiting for."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


@contextmanager
def translated(sdk: ModuleType) -> Iterator[None]:
    """The SDKs' exceptions are never chained: they hold the request, and the request holds the key."""
    try:
        yield
    except sdk.APITimeoutError:
        raise SeatDown("the request timed out") from None
    except sdk.APIConnectionError as error:
        cause = error.__cause__
        detail = str(cause) if type(cause).__name__ == "ConnectError" else type(cause).__name__
        raise Hiccup(f"cannot connect ({shorten(detail, 120)})") from None
    except sdk.APIStatusError as error:
        raise _of_status(error.status_code, error.body, error.response.headers) from None


def _of_status(status: int, body: Any, headers: Any) -> Fault:
    detail = body.get("error", body) if isinstance(body, dict) else body
    text = detail.get("message") if isinstance(detail, dict) else detail
    message = f"HTTP {status}: {str(text or json.dumps(body))[:2000]}"
    # xAI only mentions credits, but so may a rate limit that says when to come back.
    no_credits = "credits" in message and "retry-after" not in headers
    if status == 402 or (status in (400, 403, 429) and (no_credits or _OUT_OF_MONEY.search(json.dumps(body)))):
        return SeatClosed(f"the quota is spent ({message})")
    if status == 401 or (status in (400, 403) and _BAD_KEY.search(json.dumps(body))):
        return SeatClosed(f"the key was refused ({message})")
    if status == 404:
        return SeatClosed(f"the model or the address is unknown ({message})")
    if status in (429, 503, 529):
        return Busy(message, _seconds(headers.get("retry-after-ms")) / 1000 or _seconds(headers.get("retry-after")))
    return Hiccup(message) if status >= 500 or status in (408, 409) else Fault(message)


def _seconds(header: str | None) -> float:
    return float(header) if header and re.fullmatch(r"\d+(?:\.\d+)?", header) else 0
