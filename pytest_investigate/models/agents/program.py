"""What the runner needs to know of one coding agent."""

import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from pytest_investigate.models.adapter import Tokens
from pytest_investigate.models.agents.mcp import ToolServer
from pytest_investigate.models.seats import Seat


@dataclass
class Account:
    """What a program has said of its own work. None of it can give a verdict."""

    #: The model behind each reply that called a tool.
    models: list[str] = field(default_factory=list)
    tokens: Tokens = field(default_factory=Tokens)
    #: Its latest trouble with its model. It may still be trying again.
    error: str = ""
    #: A tool that it has or used and that is not ours, so that the footprint would miss what it read.
    foreign_tool: str = ""
    has_ended: bool = False
    #: Seconds from its first failed try to its next one. Silence is not counted: its model may be thinking.
    retrying_for: float = 0
    _failing_since: float = 0

    def failed(self, error: str, pause: float = 0) -> None:
        if not self.error:
            self._failing_since = time.monotonic()
        self.error = error
        self.retrying_for = time.monotonic() - self._failing_since + pause

    def recovered(self) -> None:
        self.error, self.retrying_for = "", 0


class Program(ABC):
    #: The variable from which it takes an API key.
    key_variable: ClassVar[str]
    #: Other variables that would outrank the user's sign-in.
    other_key_variables: ClassVar[tuple[str, ...]]
    #: What to add to its name to sign in.
    login: ClassVar[str]

    @abstractmethod
    def launch(self, seat: Seat, system: Path, server: ToolServer) -> tuple[list[str], dict[str, str]]:
        """Its arguments, and what to add to its environment. It gets the prompt on its standard input.

        ``system`` holds the system prompt, in a private folder that may take other files.
        """

    @abstractmethod
    def read(self, event: dict[str, Any], account: Account) -> None:
        """Take in one line of its output."""
