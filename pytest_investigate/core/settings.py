"""The settings of one root: ``investigate.yaml`` with the flags laid over it."""

import re
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, field_validator

Tier = Literal["deep", "std"]
Gate = Literal["refuted", "stale", "broken", "regressed", "partial", "unverifiable", "unchecked"]
GATES: tuple[Gate, ...] = get_args(Gate)

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_one_or_many = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_commas = BeforeValidator(lambda value: re.findall(r"[^,\s]+", value) if isinstance(value, str) else value)


class _Closed(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class Models(_Closed):
    deep: Name
    std: Name


class SeatSettings(_Closed):
    """A seat as declared. One that has a built-in seat's name need only say what differs."""

    api: Literal["chat", "responses", "messages"] | None = None
    base_url: Annotated[str, Field(pattern=r"^https?://\S+$")] | None = None
    model: Name | None = None
    models: Models | None = None
    key_env: Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")] | None = None
    provider: Name | None = None
    vendor: Name | None = None
    fallback: Annotated[list[Name], _one_or_many] = []
    #: Seconds that one request may take.
    timeout: Annotated[float, Field(gt=0)] = 900
    #: Seconds of unbroken rate limiting or overload before the seat is given up.
    patience: Annotated[float, Field(ge=0)] = 30
    max_tokens: Annotated[int, Field(gt=0)] = 16_000


class ProbeSettings(_Closed):
    timeout: Annotated[float, Field(gt=0, le=86_400)] = 30
    network: bool = False
    env: Annotated[list[Name], _one_or_many] = []
    sandbox: bool = True


class Settings(_Closed):
    verifier: Name | None = None
    investigator: Name | None = None
    tier: Tier | None = None
    jobs: Annotated[int, Field(ge=1, le=1000)] = 16
    fail_on: Annotated[list[Gate], _commas] = ["refuted", "stale", "broken", "regressed"]
    paths: Annotated[list[Name], _one_or_many] = []
    exclude: Annotated[list[Name], _one_or_many] = []
    waive: dict[Name, Name] = {}
    max_requests: Annotated[int, Field(ge=0)] | None = None
    seats: dict[Name, SeatSettings] = {}
    probes: ProbeSettings = ProbeSettings()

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
