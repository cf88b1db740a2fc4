"""Seats: the declared names for an API, an endpoint and two models."""

import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from pytest_investigate.core.errors import UsageError
from pytest_investigate.core.files import choices
from pytest_investigate.core.finding import BUILTIN
from pytest_investigate.core.settings import SeatSettings, Settings, Tier, TierModels
from pytest_investigate.core.text import digest


def _hosted(provider: str, api: str, base_url: str, *, deep: str, std: str) -> SeatSettings:
    models, key_env = TierModels.model_construct(deep=deep, std=std), f"{provider.upper()}_API_KEY"
    return SeatSettings.model_construct(provider=provider, api=api, base_url=base_url, models=models, key_env=key_env)


_BUILT_IN = {
    "claude": _hosted(
        "anthropic", "messages", "https://api.anthropic.com", deep="claude-opus-5-5", std="claude-sonnet-5-5"
    ),
    "grok": _hosted("xai", "responses", "https://api.x.ai/v1", deep="grok-4.7", std="grok-4.3"),
    "gpt": _hosted("openai", "responses", "https://api.openai.com/v1", deep="gpt-6.3-astra", std="gpt-6.2-sol"),
    "claude-code": SeatSettings.model_construct(api="claude-code"),
    "codex": SeatSettings.model_construct(api="codex"),
}
#: What a seat has by default when its ``api`` is a coding agent.
_AGENTS = {
    "claude-code": SeatSettings.model_construct(
        command=["claude"], models=TierModels.model_construct(deep="opus", std="sonnet"), vendor="anthropic"
    ),
    "codex": SeatSettings.model_construct(command=["codex"], models=_BUILT_IN["gpt"].models, vendor="openai"),
}
_VENDOR_PREFIXES = ("ANTHROPIC_", "OPENAI_", "XAI_")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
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
    settings: SeatSettings
    #: The host, when a built-in seat is pointed away from its vendor.
    other_host: str = ""
    #: The value of each variable that its key and its headers name; empty if that is not set.
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    #: A coding agent's executable, and the arguments that go before ours.
    command: tuple[str, ...] = ()

    @property
    def is_agent(self) -> bool:
        return self.api in _AGENTS

    @property
    def is_openai_model(self) -> bool:
        return self.vendor == "openai" or self.model.startswith(("gpt-5", "gpt-6"))

    @property
    def anthropic_url(self) -> str:
        """Anthropic's clients add /v1, and local servers are usually written down with it too."""
        return self.base_url.rstrip("/").removesuffix("/v1")

    @property
    def key(self) -> str:
        return self.variables.get(self.settings.key_env or "", "")

    @property
    def headers(self) -> dict[str, str]:
        written = self.settings.headers.items()
        return {name: _VARIABLE.sub(lambda found: self.variables[found[1]], value) for name, value in written}

    @property
    def missing(self) -> str:
        """The variables that must be set before it can be used."""
        return " and ".join(name for name, value in self.variables.items() if not value)

    @property
    def usable(self) -> bool:
        return not self.missing

    def __str__(self) -> str:
        if self.is_agent:
            return f"{self.name} ({self.model} through {self.command[0]})"
        return f"{self.name} ({self.model} at {urlsplit(self.base_url).netloc.rpartition('@')[2]})"


class Seats:
    """Every seat of one root, at one tier."""

    def __init__(self, settings: Settings, tier: Tier, environ: Mapping[str, str], root: Path = Path()) -> None:
        self.environ = environ
        names = dict.fromkeys([*_BUILT_IN, *settings.seats])
        self._seats = {name: _seat(name, settings.seats.get(name), tier, environ, root) for name in names}
        for seat in self._seats.values():
            for name in seat.settings.fallback:
                self.get(name, f"fallback of seat {seat.name}")
        for role in ("verifier", "second_verifier", "investigator"):
            if chosen := getattr(settings, role):
                self.get(chosen, role)
        keyed = {name for seat in self._seats.values() for name in seat.variables}
        keyed |= {name for name in environ if name.startswith(_VENDOR_PREFIXES) and name.endswith(("KEY", "TOKEN"))}
        if exposed := sorted(keyed.intersection(settings.probes.env)):
            raise UsageError(f"`probes.env` names {exposed[0]}, and probes never get a key; remove it")
        #: Values that must reach no probe, report or other vendor.
        self.secrets = frozenset(environ[name].strip() for name in keyed if environ.get(name, "").strip())

    def get(self, name: str, role: str) -> Seat:
        if name not in self._seats:
            raise UsageError(f"unknown seat {name!r} as {role}; {choices(name, self._seats)}")
        return self._seats[name]

    def choose(self, named: str | None, role: str, run_id: str, avoid: str = "") -> Seat | None:
        """The named seat, or one that has its key, preferably not of the vendor ``avoid``, and never an agent."""
        if named:
            return self.get(named, role)
        usable = [seat for seat in self._seats.values() if seat.usable and not seat.is_agent]
        candidates = [seat for seat in usable if seat.vendor.casefold() != avoid.casefold()] or usable
        return candidates[int(digest(run_id, role), 16) % len(candidates)] if candidates else None

    def suggestion(self) -> str:
        """To go after HOW_TO_GET_A_SEAT and a semicolon. A coding agent is only looked for."""
        for seat in self._seats.values():
            if seat.missing and (seat.name not in _BUILT_IN or seat.missing != _BUILT_IN[seat.name].key_env):
                return f"your seat `{seat.name}` needs {seat.missing}"
        for name, defaults in _AGENTS.items():
            [program] = defaults.command
            if shutil.which(program, path=self.environ.get("PATH", "")):
                return f"`{program}` is on PATH, so the seat `{name}` can judge with no key if you name it"
        return ""

    def chain(self, seat: Seat) -> list[Seat]:
        """The seat, then its fallbacks and theirs."""
        seats = [seat]
        for each in seats:
            seats += [self._seats[name] for name in each.settings.fallback if self._seats[name] not in seats]
        return seats


def _settings(name: str, declared: SeatSettings | None, environ: Mapping[str, str]) -> SeatSettings:
    """What was declared, over what is built in."""
    changes = {key: getattr(declared, key) for key in declared.model_fields_set} if declared else {}
    defaults = _BUILT_IN.get(name, SeatSettings.model_construct())
    api = changes.get("api", defaults.api)
    if api in _AGENTS:
        defaults = _AGENTS[api].model_copy(update={"api": api})
        changes["command"] = changes.get("command") or defaults.command
        if api == "claude-code":  # It obeys the variable, so attribution has to know.
            changes.setdefault("base_url", environ.get("ANTHROPIC_BASE_URL", "").strip() or None)
    elif defaults.key_env:
        variable = defaults.key_env.replace("API_KEY", "BASE_URL")
        changes = {"base_url": environ.get(variable, "").strip() or defaults.base_url, **changes}
    misplaced = {"max_tokens", "headers"} if api in _AGENTS else {"command", "jobs"}
    if api and (keys := sorted(misplaced.intersection(changes))):
        raise UsageError(f"seat {name} in investigate.yaml has `{keys[0]}`, which the api `{api}` does not take")
    return defaults.model_copy(update=changes)


def _seat(name: str, declared: SeatSettings | None, tier: Tier, environ: Mapping[str, str], root: Path) -> Seat:
    settings = _settings(name, declared, environ)
    base_url = settings.base_url or ""
    model = settings.model or (getattr(settings.models, tier) if settings.models else None)
    if not (settings.api and (base_url or settings.api in _AGENTS) and model):
        given = {"api": settings.api, "base_url": base_url or settings.command, "model": model}
        missing = ", ".join(f"`{key}`" for key, value in given.items() if not value)
        raise UsageError(f"seat {name} in investigate.yaml needs {missing}")
    if declared and declared.model and declared.models:
        raise UsageError(f"seat {name} in investigate.yaml has both `model` and `models`; keep one")
    provider = settings.provider or name
    if provider == BUILTIN:
        raise UsageError(f"seat {name}: the provider `{BUILTIN}` is reserved for the built-in checks")
    try:
        host = urlsplit(base_url).hostname or ""
    except ValueError as error:
        raise UsageError(f"seat {name} has an invalid base URL: {error}") from None
    command = list(settings.command)
    if command and "/" in command[0]:  # A bare name is looked for on PATH, and a path starts at the root.
        command[0] = str(root.absolute() / os.path.expanduser(command[0]))
    built_in = _BUILT_IN.get(name)
    variables = filter(None, [settings.key_env, *_VARIABLE.findall(" ".join(settings.headers.values()))])
    return Seat(
        name=name,
        api=settings.api,
        base_url=base_url,
        model=model,
        provider=provider,
        vendor=settings.vendor or provider,
        settings=settings,
        other_host=host if built_in and host != urlsplit(built_in.base_url or "").hostname else "",
        variables={variable: environ.get(variable, "").strip() for variable in variables},
        command=tuple(command),
    )
