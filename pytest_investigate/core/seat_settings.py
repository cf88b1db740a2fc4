"""A seat as ``investigate.yaml`` declares it."""

from typing import Annotated, Literal

from pydantic import Field

from pytest_investigate.core.setting_types import Closed, Name, one_or_many


class Models(Closed):
    deep: Name
    std: Name


class SeatSettings(Closed):
    """A seat as declared. One that has a built-in seat's name need only say what differs."""

    api: Literal["chat", "responses", "messages", "claude-code", "codex"] | None = None
    base_url: Annotated[str, Field(pattern=r"^https?://\S+$")] | None = None
    model: Name | None = None
    models: Models | None = None
    key_env: Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")] | None = None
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
