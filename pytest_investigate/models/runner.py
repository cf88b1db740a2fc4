"""What every way of reaching a model has in common."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Any

from pytest_investigate.models.budget import Budget
from pytest_investigate.models.dispatch import Dispatch
from pytest_investigate.models.health import Health
from pytest_investigate.models.seats import Seat


class Runner(ABC):
    """One seat during one run. Many threads use it at once."""

    def __init__(self, seat: Seat, budget: Budget, secrets: Collection[str]) -> None:
        self.seat = seat
        self.budget = budget
        self.secrets = secrets
        self.health = Health()

    @abstractmethod
    def run(self, dispatch: Dispatch[Any]) -> None:
        """Let the model work until the dispatch is done, or raise a Fault."""

    @abstractmethod
    def stop(self) -> None:
        """End at once whatever would outlive this process."""
