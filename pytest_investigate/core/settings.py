"""What a run is told: a root's ``investigate.yaml``, and the command line, whichever front end read it."""

import os
import re
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError, field_validator
from pydantic_core import ErrorDetails

from pytest_investigate.core.errors import FormatError, UsageError
from pytest_investigate.core.files import BOM, MEGABYTE, choices, complaint, dotted, load_yaml, read_text
from pytest_investigate.core.flags import COMMAND, Frontend

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
one_or_many = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
commas = BeforeValidator(lambda value: re.findall(r"[^,\s]+", value) if isinstance(value, str) else value)
_EXCLUSIVE = [
    ("check", "update"),
    ("check", "relocate"),
    ("offline", "refresh"),
    ("strict", "fail-on"),
    ("staged", "update"),
    ("staged", "relocate"),
]
_SETTINGS = ("fail-on", "verifier", "tier", "jobs", "witnesses")


class Closed(BaseModel):
    """Validators are slow to build, so our own values are made with ``model_construct``."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )


class TierModels(Closed):
    deep: Name
    std: Name


class SeatSettings(Closed):
    """A seat as declared. One that has a built-in seat's name need only say what differs."""

    api: Literal["chat", "responses", "messages", "claude-code", "codex"] | None = None
    base_url: Annotated[str, Field(pattern=r"^https?://\S+$")] | None = None
    model: Name | None = None
    models: TierModels | None = None
    key_env: Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")] | None = None
    #: More request headers. ``${NAME}`` in a value is that variable, which is then as secret as a key.
    headers: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]+$")], Name] = {}
    provider: Name | None = None
    vendor: Name | None = None
    fallback: Annotated[list[Name], one_or_many] = []
    #: For a coding agent: its executable, and any arguments that go before ours.
    command: Annotated[list[Name], one_or_many] = []
    #: For a coding agent: how many run at once.
    jobs: Annotated[int, Field(ge=1, le=1000)] = 4
    #: Seconds that one request may take, or a coding agent between two tool calls.
    timeout: Annotated[float, Field(gt=0)] = 900
    #: Seconds of unbroken rate limiting or overload before the seat is given up.
    patience: Annotated[float, Field(ge=0)] = 30
    max_tokens: Annotated[int, Field(gt=0)] | None = None


Tier = Literal["deep", "std"]
FailOn = Literal[
    "refuted", "stale", "contradicted", "broken", "regressed", "partial", "unverifiable", "unchecked", "accepted"
]
WitnessMode = Literal["stale", "always", "never"]
SecondOpinionOn = Literal["documents", "refuted", "all", "none"]
FAIL_ON: tuple[FailOn, ...] = get_args(FailOn)


class ProbeSettings(Closed):
    timeout: Annotated[float, Field(gt=0, le=86_400)] = 30
    network: bool = False
    env: Annotated[list[Name], one_or_many] = []
    sandbox: bool = True
    python: Name | None = None
    read: Annotated[list[Name], one_or_many] = []

    def read_paths(self, root: Path) -> list[Path]:
        """What ``read`` lists, with links followed."""
        return [Path(os.path.realpath(root / os.path.expanduser(path))) for path in self.read]

    def allows(self, root: Path, path: Path) -> bool:
        """Whether ``read`` lists a file or a folder around it."""
        return any(map(Path(os.path.realpath(path)).is_relative_to, self.read_paths(root)))


class ReviewSettings(Closed):
    #: How many of the passages that match a diff are suspects.
    suspects: Annotated[int, Field(ge=0, le=10_000)] = 40


class Settings(Closed):
    verifier: Name | None = None
    investigator: Name | None = None
    second_verifier: Name | None = None
    second_opinion: SecondOpinionOn = "documents"
    witnesses: WitnessMode = "stale"
    tier: Tier | None = None
    jobs: Annotated[int, Field(ge=1, le=1000)] = 16
    fail_on: Annotated[list[FailOn], commas] = ["refuted", "stale", "broken", "regressed"]
    paths: Annotated[list[Name], one_or_many] = []
    exclude: Annotated[list[Name], one_or_many] = []
    documents: Annotated[list[Name], one_or_many] = []
    references: Annotated[list[Name], one_or_many] | None = None
    waive: dict[Name, Name] = {}
    max_requests: Annotated[int, Field(ge=0)] | None = None
    seats: dict[Name, SeatSettings] = {}
    probes: ProbeSettings = ProbeSettings.model_construct()
    review: ReviewSettings = ReviewSettings.model_construct()

    @field_validator("waive", mode="before")
    @classmethod
    def _waivers_as_a_list(cls, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        waivers = {}
        for entry in value:
            match entry:
                case {"id": str(claim), "reason": reason} | {"claim": str(claim), "reason": reason}:
                    waivers[claim] = reason
                case dict() if len(entry) == 1 and "::" in str(*entry):
                    waivers.update(entry)
                case _:
                    raise ValueError("give each claim a reason, as in `evidence/auth.md::claim-3: why`")
        return waivers


SETTINGS_FILE = "investigate.yaml"


def find_root(folder: Path, called_from: Path) -> Path:
    """The root for a claim file in ``folder``."""
    for candidate in (folder, *folder.parents):
        if (candidate / SETTINGS_FILE).is_file() or (candidate / ".git").exists():
            return candidate
        if (misnamed := candidate / "investigate.yml").is_file() and candidate.name != "workflows":
            raise UsageError(f"{misnamed} is not read; rename it to {SETTINGS_FILE}")
    return called_from if folder.is_relative_to(called_from) else folder


def load_settings(root: Path, flags: Mapping[str, Any], text: str | None = None) -> Settings:
    """``text`` stands in for the file's."""
    path = root / SETTINGS_FILE
    try:
        if text is None:
            text = read_text(path, MEGABYTE).removeprefix(BOM) if path.is_file() else ""
        written = load_yaml(text, SETTINGS_FILE)
    except FormatError as error:
        raise UsageError(f"{root}/{error}") from None
    if not isinstance(written, dict | None):
        raise UsageError(f"{path}:1: the settings should be a mapping, as in `verifier: claude`")
    given = {key: value for key, value in (written or {}).items() if value is not None}
    try:
        return Settings.model_validate({**given, **flags}) if given or flags else Settings.model_construct()
    except ValidationError as error:
        lines = [
            _explain(each, "option" if each["loc"][0] in flags else f"{path}:{_line(text, each['loc'])}")
            for each in error.errors()
        ]
        raise UsageError("\n".join(lines)) from None


def _explain(error: ErrorDetails, place: str) -> str:
    location = error["loc"]
    if error["type"] == "missing":
        return f"{place}: `{dotted(location)}` is missing"
    if error["type"] != "extra_forbidden":
        return f"{place}: `{dotted(location)}`: {complaint(error)}"
    sections: list[type[BaseModel]] = [Settings, ProbeSettings, SeatSettings, TierModels]
    known = (ReviewSettings if location[:-1] == ("review",) else sections[len(location) - 1]).model_fields
    return f"{place}: unknown key `{dotted(location)}`. {choices(str(location[-1]), known)}"


def _line(text: str, location: Sequence[str | int]) -> int:
    node, line = yaml.compose(text, yaml.SafeLoader), 0
    for part in location:
        for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
            if key.value == part:
                node, line = value, key.start_mark.line
    return line + 1


@dataclass(frozen=True)
class Options:
    run_id: str
    #: Settings that override ``investigate.yaml``.
    flags: Mapping[str, Any] = field(default_factory=dict)
    frontend: Frontend = COMMAND
    default_tier: Tier = "std"
    offline: bool = False
    refresh: bool = False
    update: bool = False
    #: Fail if an update would change a file.
    locked: bool = False
    relocate: bool = False
    strict: bool = False
    #: Check the references of every document, unless the settings say which.
    references: bool = False
    #: Fail only what the work since the merge base with this ref caused.
    since: str | None = None
    review: bool = False
    staged: bool = False
    #: Judge again what is refuted and has no correction.
    corrections: bool = False
    keep_cache: bool = True
    reports: tuple[str, ...] = ()
    #: This process's number, and how many processes share ``max_requests``.
    share: tuple[int, int] = (0, 1)
    #: A folder in which those processes keep one count, if they can all reach it.
    ledger: str = ""
    #: Copied at the start, since tests patch the environment while claims are being verified.
    environ: Mapping[str, str] = field(default_factory=lambda: dict(os.environ), repr=False)


def choose_run_id(given: str | None) -> str:
    if given is not None and not re.fullmatch(r"[^\x00-\x1f\x7f]{1,100}", given.strip()):
        raise UsageError("a run id is one line of 1 to 100 characters")
    return given.strip() if given else secrets.token_hex(4)


def options_of(given: Mapping[str, Any], frontend: Frontend) -> Options:
    """``given`` has each name of ``core.flags``, with None for one that was not given."""
    for first, second in _EXCLUSIVE:
        if given[first] is not None and given[second] is not None:
            raise UsageError(f"{frontend.flag(first)} and {frontend.flag(second)} exclude each other")
    flags = {name.replace("-", "_"): given[name] for name in _SETTINGS if given[name] is not None}
    if given["strict"]:
        flags["fail_on"] = list(FAIL_ON)
    return Options(
        choose_run_id(given["run-id"]),
        flags,
        Frontend(is_pytest=frontend.is_pytest, since=given["since"]),
        offline=bool(given["offline"]),
        refresh=bool(given["refresh"]),
        update=bool(given["update"] or given["relocate"]),
        locked=bool(given["check"]),
        relocate=bool(given["relocate"]),
        strict=bool(given["strict"]),
        references=bool(given["references"] or given["review"]) or not frontend.is_pytest,
        review=bool(given["review"]),
        staged=bool(given["staged"]),
        since=given["since"],
        reports=tuple(given["report"] or ()),
    )
