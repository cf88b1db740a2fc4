"""Reaching a model through its API, where we keep the history and take the turns."""

from collections.abc import Collection
from typing import Any

from pytest_investigate.core.errors import Fault
from pytest_investigate.models.budget import Budget
from pytest_investigate.models.connection import Connection
from pytest_investigate.models.dispatch import Dispatch
from pytest_investigate.models.runner import Runner
from pytest_investigate.models.seats import Seat


class ApiRunner(Runner):
    def __init__(self, seat: Seat, budget: Budget, secrets: Collection[str]) -> None:
        super().__init__(seat, budget, secrets)
        self._connection = Connection(seat, budget, secrets, self.health)

    def run(self, dispatch: Dispatch[Any]) -> None:
        history: list[Any] = [{"role": "user", "content": dispatch.opening}]
        for remaining in reversed(range(dispatch.task.turns)):
            turn = self._connection.send(dispatch.task.system, dispatch.specs, history)
            dispatch.models.append(turn.model.strip())
            history += turn.items
            answers = dispatch.answer(turn.calls)
            if dispatch.is_done:
                return
            if answers:
                history += self._connection.adapter.answers(answers)
            if not answers or remaining == 1:
                history.append({"role": "user", "content": dispatch.reminder})
        raise Fault(f"the model was still calling tools after {dispatch.task.turns} turns and submitted nothing")

    def stop(self) -> None:
        """A request ends with the process."""
