"""Having a task done: by the seat that was asked, or by its fallbacks. What does it is imported with the first."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from pytest_investigate.core.errors import Fault
from pytest_investigate.core.finding import Attribution
from pytest_investigate.core.text import shorten
from pytest_investigate.models.budget import Budget, BudgetSpent
from pytest_investigate.models.failures import SeatDown
from pytest_investigate.models.seats import Seat, Seats

if TYPE_CHECKING:
    from pytest_investigate.models.runner import Runner
    from pytest_investigate.models.task import Task, Value


class Models:
    """All use of models in one root during one run."""

    def __init__(self, seats: Seats, budget: Budget) -> None:
        self.seats = seats
        self.budget = budget
        self._runners: dict[str, Runner] = {}
        self._lock = threading.Lock()

    def perform(self, seat: Seat, make_task: Callable[[], Task[Value]]) -> tuple[Value, Attribution]:
        """Each fallback starts on a fresh task, since no API can continue another's conversation."""
        failures: list[str] = []
        for each in self.seats.chain(seat):
            try:
                value, models = self._attempt(each, make_task)
            except Fault as fault:
                failures.append(f"seat {each.name}: {fault}")
                if isinstance(fault, BudgetSpent):
                    raise BudgetSpent("; ".join(failures)) from None
                if not isinstance(fault, SeatDown):
                    break
            else:
                return value, _attribution(each, seat, models)
        raise Fault("; ".join(failures))

    def closures(self) -> list[str]:
        with self._lock:
            reasons = {name: runner.health.closed for name, runner in self._runners.items()}
        return [f"Seat {name} got no more requests: {reason}" for name, reason in reasons.items() if reason]

    def close(self) -> None:
        """Send nothing more, and end every program that was started."""
        self.budget.stopped.set()
        with self._lock:
            runners = list(self._runners.values())
        for runner in runners:
            runner.stop()

    def _attempt(self, seat: Seat, make_task: Callable[[], Task[Value]]) -> tuple[Value, list[str]]:
        from pytest_investigate.models.task import Dispatch

        with self._lock:
            runner = self._runners[seat.name] = self._runners.get(seat.name) or self._new_runner(seat)
        if runner.health.closed:
            raise SeatDown(runner.health.cause)
        dispatch = Dispatch(make_task(), self.seats.secrets)
        try:
            runner.run(dispatch)
        except Fault:
            if dispatch.accepted is None:
                raise
        if dispatch.accepted is None:
            raise Fault(f"the model ended without calling {dispatch.task.submit.name}")
        return dispatch.accepted, dispatch.models

    def _new_runner(self, seat: Seat) -> Runner:
        if not seat.is_agent:
            from pytest_investigate.models.runner import ApiRunner

            return ApiRunner(seat, self.budget, self.seats.secrets)
        from pytest_investigate.models.agents.runner import AgentRunner

        return AgentRunner(seat, self.budget, self.seats.secrets, self.seats.environ)


def _attribution(seat: Seat, asked: Seat, models: list[str]) -> Attribution:
    route = []
    if seat.name != asked.name:
        route.append(f"fallback from seat {asked.name}")
    if not models:
        route.append("as requested; the program names no model")
        models = [seat.model]
    if earlier := [model for model in dict.fromkeys(models) if model != models[-1]]:
        route.append(f"switched from {', '.join(earlier)}")
    # An alias may come back with a date after it, or an agent's as a whole id, and that is no switch.
    if not any(seat.model in model if seat.is_agent else model.startswith(seat.model) for model in models):
        route.append(f"requested {seat.model}")
    if seat.other_host:
        route.append(f"via {seat.other_host}")
    vendor = "" if seat.vendor == seat.provider else seat.vendor
    return Attribution(seat.provider, shorten(models[-1], 200), vendor, "; ".join(route))
