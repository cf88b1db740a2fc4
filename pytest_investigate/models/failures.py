"""What a failed request means: wait, try another seat, or give up on this claim."""

import json
import re
from collections.abc import Mapping
from typing import Any

from pytest_investigate.core.errors import Fault
from pytest_investigate.core.text import shorten

#: Providers send these as 429 or 400, and no amount of waiting helps. The last two are Gemini's.
_OUT_OF_MONEY = re.compile(
    r"(?i)insufficient_quota|spend(?:ing)?[_ ]?limit|usage[_ ]limit|credit[_ ]balance|PerDay|limit: 0\b"
)
#: A spent quota for xAI and OpenAI, but a rate limit that says when to come back may use these words too.
_PERHAPS_OUT_OF_MONEY = re.compile(r"(?i)credits|current quota")
_BAD_KEY = re.compile(r"(?i)(?:incorrect|invalid)[_ ](?:x-)?api[_ -]key|api[_ ]key[_ ](?:not valid|invalid|expired)")
_WAIT = re.compile(r'(?i)(?:(?:retry|try again) (?:in|after) |"retryDelay": ")(\d+(?:\.\d+)?) ?(ms|s)')
#: Another claim's request may well get through.
_ABOUT_THE_REQUEST = re.compile(
    r"(?i)context[_ ](?:length|window|size|limit)|too (?:long|large|many tokens)|exceeds the max"
    r"|policy[_ ]violation|(?:content|usage|management)[_ ](?:polic|filter)|moderation|flagged|guardrail"
)
#: The fields that a request can do without, and the words in which a host refuses each.
_OPTIONAL_FIELDS = {
    "strict": r"\bstrict\b|structured[_ ]outputs",
    "cache_control": "cache_control",
    "prompt_cache_key": "prompt_cache_key",
}
#: No request will get through. Each pattern has what to do about it.
_ABOUT_THE_SEAT = {
    r"v1/responses|responses api": "this model has no tools on Chat Completions; set the seat's `api` to `responses`",
    r"enable-auto-tool-choice|--jinja|(?:does not|doesn't) support (?:tool|function)": (
        "the model or its server has no tool calling; turn that on, or choose another `model`"
    ),
    r"retention": "this model needs data retention that the account does not allow; choose another `model`",
    r"model_not_found|(?:invalid|unknown) model|not a valid model": "the model is unknown; check the seat's `model`",
    r"permission|\baccess to|(?:organi[sz]ation|account|project).{0,40}(?:disabled|suspended|deactivated|verified)"
    r"|unsupported_country|(?:region|location).{0,30}not supported": "the account may not use this model",
}


class SeatDown(Fault):
    """This seat cannot serve the request, but its fallback may."""


class SeatClosed(SeatDown):
    """No later request of this run can succeed either."""


class TransientError(SeatDown):
    """A lost connection or a server error, which is worth a few more tries."""

    attempts = 3


class MalformedReply(TransientError):
    """A reply that is cut short or malformed. It was probably paid for, so it gets fewer tries."""

    attempts = 2


class RateLimited(SeatDown):
    """A rate limit or an overload, which is worth waiting for."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Rejected(SeatDown):
    """A refusal whose words do not tell whether it concerns this request or all of them."""

    def __init__(self, message: str, fields: frozenset[str] = frozenset()) -> None:
        super().__init__(message)
        #: Those that it names, of the fields that a request can do without.
        self.fields = fields


class BadRequest(Fault):
    """A refusal of this request alone, for its size or its content."""


def is_about_the_request(refusal: str) -> bool:
    return bool(_ABOUT_THE_REQUEST.search(refusal))


def decode_reply(body: str) -> dict[str, Any]:
    """Neither SDK checks what comes with a 200, so the adapters read the JSON themselves."""
    try:
        reply = json.loads(body)
    except (ValueError, RecursionError):
        reply = None
    match reply:
        case {"error": error} | [{"error": error}] if error:
            raise _fault_from_reply(error)
        case {"choices": [{"error": error}, *_]} if error:
            raise _fault_from_reply(error)
    if not isinstance(reply, dict):
        raise MalformedReply(f"the reply is not a JSON object: {shorten(body, 120)!r}")
    if not reply:
        raise MalformedReply("the reply is empty: {}")
    return reply


def truncated(reason: Any) -> Fault:
    return MalformedReply(f"the reply was truncated ({reason}); raise the seat's `max_tokens` or the server's context")


def refusal(category: Any = None) -> Fault:
    """Not tried again, here or elsewhere."""
    return Fault("the reply is a refusal" + (f" (category: {shorten(str(category), 60)})" if category else ""))


def _fault_from_reply(error: Any) -> Fault:
    """Gateways have sent their 200 by the time that the provider fails, and put its status in the body."""
    fields, text = error if isinstance(error, dict) else {}, json.dumps(error)
    codes = [str(fields.get(key)) for key in ("code", "status", "status_code")]
    if given := [code for code in codes if re.fullmatch(r"[45]\d\d", code)]:
        status = int(given[0])
    elif _OUT_OF_MONEY.search(text) or re.search(r"(?i)rate[_ ]limit|overloaded|resource_exhausted", text):
        status = 429
    elif _BAD_KEY.search(text) or is_about_the_request(text) or "invalid_request" in text:
        status = 400
    else:
        status = 500
    return fault_from_status(status, {"error": error}, {}, label="HTTP 200, but the reply reports an error")


def fault_from_status(status: int, body: Any, headers: Mapping[str, str], label: str = "") -> Fault:
    whole = json.dumps(body)
    message = f"{label or f'HTTP {status}'}: {(_message_in(body) or whole)[:2000]}"
    wait = _retry_after(headers, whole)
    is_temporary = wait is not None or "PerMinute" in whole
    out_of_money = _OUT_OF_MONEY.search(whole) or (_PERHAPS_OUT_OF_MONEY.search(whole) and not is_temporary)
    if status == 402 or (status in (400, 403, 429) and out_of_money):
        return SeatClosed(f"the quota is spent ({message})")
    if status == 401 or (status in (400, 403) and _BAD_KEY.search(whole)):
        return SeatClosed(f"the key was refused ({message})")
    if 300 <= status < 400:
        return SeatClosed(f"the address has moved; correct the seat's `base_url` ({message} {headers.get('location')})")
    if status in (429, 503, 529):
        return RateLimited(message, wait or 0)
    fields = frozenset(name for name, words in _OPTIONAL_FIELDS.items() if re.search(words, whole, re.IGNORECASE))
    if fields and status in (400, 422) and not is_about_the_request(whole):
        return Rejected(message, fields)
    if status >= 500 or status in (408, 409):
        return TransientError(message)
    if status == 413 or is_about_the_request(whole):
        return BadRequest(message)
    # A firewall's page has all sorts of words on it, and may object to one claim's source.
    for pattern, advice in _ABOUT_THE_SEAT.items():
        if not isinstance(body, str) and re.search(pattern, whole, re.IGNORECASE):
            return SeatClosed(f"{advice} ({message})")
    if status == 404:
        return SeatClosed(f"the model or the address is unknown ({message})")
    return Rejected(message)


def _message_in(body: Any) -> str:
    match body:
        case [inner] | {"error": inner} | {"message": inner}:  # Gemini sends a list of one.
            return _message_in(inner)
        case str():
            return body
    return ""


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    """The seconds after which the server asks us to come back."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d+(?:\.\d+)?", headers.get(name, "")):
            return float(headers[name]) / per_second
    if found := _WAIT.search(body):
        return float(found[1]) / (1000 if found[2] == "ms" else 1)
    return 0 if "retry-after" in headers else None
