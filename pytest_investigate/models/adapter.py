"""What the adapters of the three APIs share: their interface, their options and their transport."""

import inspect
import os
import re
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any, ClassVar, NamedTuple

from pytest_investigate.core.errors import Fault
from pytest_investigate.core.text import shorten
from pytest_investigate.models.budget import Tokens
from pytest_investigate.models.failures import (
    BadRequest,
    Rejected,
    SeatClosed,
    SeatDown,
    TransientError,
    fault_from_status,
)
from pytest_investigate.models.seats import Seat
from pytest_investigate.models.task import Call, Task, ToolResult

#: What reasoning models need for their thinking and their answer.
_DEFAULT_CAP = 25_000
_SMALLEST_CAP = 1_000
_CAP_NAMES = {"messages": "max_tokens", "responses": "max_output_tokens", "chat": "max_tokens"}
_TOO_HIGH = re.compile(r"(?i)context|too (?:large|high)|exceed|greater than|less than|at most|maximum|range|<=")
#: Servers that need no key still get one, or the SDK would send them a vendor's from the environment.
_PLACEHOLDER_KEY = "no-key"
_NETWORK_VARIABLES = {"ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"}


@dataclass(frozen=True)
class RequestOptions:
    """The parts of a request on which hosts differ. A host's refusal shows what it takes."""

    cap_name: str
    #: The most tokens in a reply. None leaves it to the server, which then allows what is left of its context.
    cap: int | None
    #: The API or the user insists on a cap.
    needs_cap: bool
    #: The optional fields that the host refuses.
    omitted: frozenset[str] = frozenset()

    @classmethod
    def of(cls, seat: Seat) -> "RequestOptions":
        name = _CAP_NAMES[seat.api]
        # OpenAI's own models refuse the older name, which is the only one that some local servers know.
        if seat.api == "chat" and seat.is_openai_model:
            name = "max_completion_tokens"
        cap = seat.settings.max_tokens
        return cls(name, cap or _DEFAULT_CAP, needs_cap=seat.api == "messages" or cap is not None)

    def optional(self, **fields: Any) -> dict[str, Any]:
        return {name: value for name, value in fields.items() if name not in self.omitted}

    def corrected(self, refusal: Rejected | BadRequest) -> "RequestOptions | None":
        """The options to try next, if the refusal is about these."""
        if isinstance(refusal, Rejected) and not refusal.fields <= self.omitted:
            return replace(self, omitted=self.omitted | refusal.fields)
        if self.cap is None:
            return None
        message = str(refusal)
        if re.search(rf"\b(?:{self.cap_name}|{self.cap}|{self.cap:,})\b", message) and _TOO_HIGH.search(message):
            if not self.needs_cap:
                return replace(self, cap=None)
            return replace(self, cap=self.cap // 2) if self.cap // 2 >= _SMALLEST_CAP else None
        if self.cap_name == "max_tokens" and "max_completion_tokens" in message:
            return replace(self, cap_name="max_completion_tokens")
        return None


class Turn(NamedTuple):
    calls: Sequence[Call] = ()
    #: What to append to the history, exactly as it came.
    items: Sequence[Any] = ()
    #: Why the turn cannot be used, if it did not end in a way that is known to be good.
    defect: Fault | None = None


def count(usage: Any, *path: str) -> int:
    for key in path:
        usage = usage.get(key) if isinstance(usage, dict) else None
    return usage if type(usage) is int and usage > 0 else 0


def messages_tokens(usage: Any) -> Tokens:
    """Anthropic leaves the cached part out of its input count."""
    read, written = count(usage, "cache_read_input_tokens"), count(usage, "cache_creation_input_tokens")
    return Tokens(count(usage, "input_tokens") + read + written, count(usage, "output_tokens"), read, written)


class Adapter(ABC):
    """One seat's client, through a vendor's SDK. The two are built alike, and any supported version will do."""

    headers: ClassVar[Mapping[str, str]] = {}

    def __init__(self, seat: Seat, sdk: ModuleType, client: Callable[..., Any], base_url: str) -> None:
        self._model = seat.model
        self._sdk = sdk
        has_telemetry = "open_telemetry" in inspect.signature(client).parameters
        guard = _header_guard(seat, sdk.__name__.upper())
        try:
            # A redirect would take the key and the source to an address that nobody chose.
            http = sdk.DefaultHttpxClient(event_hooks={"request": [guard]}, follow_redirects=False)
        except Exception as error:  # Which kind depends on the variable, and on the version of httpx.
            raise SeatClosed(_setup_problem(error)) from None
        weakref.finalize(self, http.close)
        self._client = client(
            api_key=seat.key or _PLACEHOLDER_KEY,
            base_url=base_url,
            timeout=sdk.Timeout(seat.settings.timeout, connect=10),
            max_retries=0,
            default_headers=self.headers,
            http_client=http,
            **({"open_telemetry": False} if has_telemetry else {}),
        )

    @abstractmethod
    def request(self, task: Task[Any], history: list[Any], options: RequestOptions) -> bytes:
        """The body of the reply. A history is a plain list that only ever grows."""

    @abstractmethod
    def parse(self, reply: dict[str, Any]) -> Turn: ...

    @abstractmethod
    def tokens(self, usage: Any) -> Tokens: ...

    @abstractmethod
    def answers(self, answers: Sequence[ToolResult]) -> list[Any]: ...

    def _post(self, path: str, options: RequestOptions, **fields: Any) -> bytes:
        """The SDKs' exceptions are never chained: they hold the request, and the request holds the key."""
        body = {"model": self._model, **({options.cap_name: options.cap} if options.cap else {}), **fields}
        try:
            reply: bytes = self._client.post(path, body=body, cast_to=bytes)
        except self._sdk.APITimeoutError:
            raise SeatDown("the request timed out") from None
        except self._sdk.APIConnectionError as error:
            cause = error.__cause__
            detail = str(cause) if type(cause).__name__ == "ConnectError" else type(cause).__name__
            raise TransientError(f"cannot connect ({shorten(detail, 120)})") from None
        except self._sdk.APIStatusError as error:
            raise fault_from_status(error.status_code, error.body, error.response.headers) from None
        return reply


def _header_guard(seat: Seat, vendor: str) -> Callable[[Any], None]:
    """Add the seat's headers, and keep what the environment holds for the SDK's vendor from other hosts.

    This edits the finished request, because versions differ in what they read and in which header wins.
    """
    key, headers = seat.key or _PLACEHOLDER_KEY, seat.headers
    # A host that takes its key in a header of its own may refuse a placeholder beside it.
    has_own_key = not seat.key and any(re.search(r"(?i)key$|^authorization$", name) for name in headers)
    custom = os.environ.get(f"{vendor}_CUSTOM_HEADERS", "").split("\n")
    private = [line.partition(":")[0].strip() for line in custom if ":" in line]
    private += ["OpenAI-Organization", "OpenAI-Project"]

    def guard(request: Any) -> None:
        if seat.settings.key_env != f"{vendor}_API_KEY":
            for name in private:
                request.headers.pop(name, None)
        request.headers["Authorization"] = f"Bearer {key}"
        for name in ("Authorization", "X-Api-Key") if has_own_key else ():
            request.headers.pop(name, None)
        request.headers.update(headers)

    return guard


def _setup_problem(error: Exception) -> str:
    """A proxy's URL may hold a password, so neither the value nor the error's text is shown."""
    given = sorted(name for name, value in os.environ.items() if value and name.upper() in _NETWORK_VARIABLES)
    certificates = [name for name in given if name.startswith("SSL")]
    socks = [name for name in given if os.environ[name].startswith("socks")]
    if isinstance(error, ImportError) and socks:
        return f"{socks[0]} names a SOCKS proxy; install the package socksio, or unset it"
    if isinstance(error, OSError) and certificates:
        return f"the certificates of {' or '.join(certificates)} cannot be read; correct or unset it"
    return f"no connection can be set up ({type(error).__name__}); check {', '.join(given) or 'the proxy settings'}"
