"""Seats: the declared names for an API, an endpoint and two models."""

import difflib
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from pytest_investigate.core.errors import UsageError
from pytest_investigate.core.finding import BUILTIN
from pytest_investigate.core.seat_settings import Models, SeatSettings
from pytest_investigate.core.settings import Settings, Tier
from pytest_investigate.core.text import digest

_BUILT_IN = {
    "claude": SeatSettings(
        api="messages",
        base_url="https://api.anthropic.com",
        models=Models(deep="claude-opus-5-5", std="claude-sonnet-5-5"),
        key_env="ANTHROPIC_API_KEY",
        provider="anthropic",
    ),
    "grok": SeatSettings(
        api="responses",
        base_url="https://api.x.ai/v1",
        models=Models(deep="grok-4.7", std="grok-4.3"),
        key_env="XAI_API_KEY",
        provider="xai",
    ),
    "gpt": SeatSettings(
        api="responses",
        base_url="https://api.openai.com/v1",
        models=Models(deep="gpt-6.3-astra", std="gpt-6.2-sol"),
        key_env="OPENAI_API_KEY",
        provider="openai",
    ),
}
#: The seats that are coding agents, and the program of each.
_AGENTS = {"claude-code": "claude", "codex": "codex"}
_VENDOR_PREFIXES = ("ANTHROPIC_", "OPENAI_", "XAI_")
HOW_TO_GET_A_SEAT = (
    "set ANTHROPIC_API_KEY, OPENAI_API_KEY or XAI_API_KEY, or declare a local server under `seats` in investigate.yaml"
)


@dataclass(frozen=True)
class Seat:
    name: str
    api: str
    base_url: str
    model: str
    provider: str
    vendor: str
    key_env: str | None
    settings: SeatSettings
    #: The host, when a built-in seat is pointed away from its vendor.
    detour: str = ""
    key: str = field(default="", repr=False)

    @property
    def usable(self) -> bool:
        return bool(self.key) or self.key_env is None

    def __str__(self) -> str:
        return f"{self.name} ({self.model} at {urlsplit(self.base_url).netloc.rpartition('@')[2]})"


class Seats:
    """Every seat of one root, at one tier."""

    def __init__(self, settings: Settings, tier: Tier, environ: Mapping[str, str]) -> None:
        self._path = environ.get("PATH", "")
        names = dict.fromkeys([*_BUILT_IN, *settings.seats])
        self._seats = {name: _seat(name, settings.seats.get(name), tier, environ) for name in names}
        for seat in self._seats.values():
            for name in seat.settings.fallback:
                self.get(name, f"fallback of seat {seat.name}")
        for role, chosen in (("verifier", settings.verifier), ("investigator", settings.investigator)):
            if chosen:
                self.get(chosen, role)
        keyed = {seat.key_env for seat in self._seats.values() if seat.key_env}
        keyed |= {name for name in environ if name.startswith(_VENDOR_PREFIXES) and name.endswith(("KEY", "TOKEN"))}
        if exposed := sorted(keyed.intersection(settings.probes.env)):
            raise UsageError(f"`probes.env` names {exposed[0]}, and probes never get a key; remove it")
        #: Values that must reach no probe, report or other vendor.
        self.secrets = frozenset(environ[name].strip() for name in keyed if environ.get(name, "").strip())

    def get(self, name: str, role: str) -> Seat:
        if name not in self._seats:
            close = difflib.get_close_matches(name, self._seats, n=1)
            hint = f" (did you mean {close[0]}?)" if close else ""
            raise UsageError(f"unknown seat {name!r} as {role}{hint}. Choose from: {', '.join(self._seats)}")
        return self._seats[name]

    def choose(self, named: str | None, role: str, run_id: str, avoid: str = "") -> Seat | None:
        """The named seat, or one that has its key and preferably is not of the vendor ``avoid``."""
        if named:
            return self.get(named, role)
        usable = [seat for seat in self._seats.values() if seat.usable]
        candidates = [seat for seat in usable if seat.vendor.casefold() != avoid.casefold()] or usable
        return candidates[int(digest(run_id, role), 16) % len(candidates)] if candidates else None

    def suggestion(self) -> str:
        """To go after HOW_TO_GET_A_SEAT and a semicolon, if a coding agent is installed. It is only looked for."""
        for name, program in _AGENTS.items():
            if shutil.which(program, path=self._path):
                return f"`{program}` is on PATH, so the seat `{name}` can judge with no key if you name it"
        return ""

    def chain(self, seat: Seat) -> list[Seat]:
        """The seat, then its fallbacks and theirs."""
        seats = [seat]
        for each in seats:
            seats += [self._seats[name] for name in each.settings.fallback if self._seats[name] not in seats]
        return seats


def _seat(name: str, declared: SeatSettings | None, tier: Tier, environ: Mapping[str, str]) -> Seat:
    changes = {key: getattr(declared, key) for key in declared.model_fields_set} if declared else {}
    built_in = _BUILT_IN.get(name)
    if built_in and built_in.key_env:
        variable = built_in.key_env.replace("API_KEY", "BASE_URL")
        changes = {"base_url": environ.get(variable, "").strip() or built_in.base_url, **changes}
    settings = (built_in or SeatSettings()).model_copy(update=changes)
    model = settings.model or (getattr(settings.models, tier) if settings.models else None)
    if not (settings.api and settings.base_url and model):
        given = {"api": settings.api, "base_url": settings.base_url, "model": model}
        missing = ", ".join(f"`{key}`" for key, value in given.items() if not value)
        raise UsageError(f"seat {name} in investigate.yaml needs {missing}")
    if declared and declared.model and declared.models:
        raise UsageError(f"seat {name} in investigate.yaml has both `model` and `models`; keep one")
    provider = settings.provider or name
    if provider == BUILTIN:
        raise UsageError(f"seat {name}: the provider `{BUILTIN}` is reserved for the built-in checks")
    try:
        host = urlsplit(settings.base_url).hostname or ""
    except ValueError as error:
        raise UsageError(f"seat {name} has an invalid base URL: {error}") from None
    return Seat(
        name=name,
        api=settings.api,
        base_url=settings.base_url,
        model=model,
        provider=provider,
        vendor=settings.vendor or provider,
        key_env=settings.key_env,
        settings=settings,
        detour=host if built_in and host != urlsplit(built_in.base_url or "").hostname else "",
        key=environ.get(settings.key_env or "", "").strip(),
    )
