"""The settings of one root: ``investigate.yaml`` with the flags laid over it."""

from typing import Annotated, Any, Literal, get_args

from pydantic import Field, field_validator

from pytest_investigate.core.seat_settings import SeatSettings
from pytest_investigate.core.setting_types import Closed, Name, commas, one_or_many

Tier = Literal["deep", "std"]
FailOn = Literal["refuted", "stale", "broken", "regressed", "partial", "unverifiable", "unchecked", "accepted"]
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
