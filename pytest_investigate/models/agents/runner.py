"""Reaching a model through a coding agent: one process for each task, a few at a time."""

import os
import shutil
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pytest_investigate.core.errors import Fault
from pytest_investigate.models.agents.attempt import Attempt
from pytest_investigate.models.agents.claude_code import ClaudeCode
from pytest_investigate.models.agents.codex import Codex
from pytest_investigate.models.agents.program import Program
from pytest_investigate.models.budget import Budget
from pytest_investigate.models.dispatch import Dispatch
from pytest_investigate.models.failures import SeatClosed, SeatDown
from pytest_investigate.models.runner import Runner
from pytest_investigate.models.seats import Seat

_PROGRAMS: dict[str, Program] = {"claude-code": ClaudeCode(), "codex": Codex()}


class AgentRunner(Runner):
    def __init__(self, seat: Seat, budget: Budget, secrets: Collection[str], environ: Mapping[str, str]) -> None:
        super().__init__(seat, budget, secrets)
        self._program = _PROGRAMS[seat.api]
        self._environment = self._environment_from(environ)
        self._running: set[Attempt] = set()
        #: The first task goes alone, so that a program that cannot work fails once.
        self._places = 1
        self._changed = threading.Condition()
        name, *arguments = seat.command
        found = shutil.which(name, path=environ.get("PATH", ""))
        self._command = [os.path.abspath(found or name), *arguments]
        if os.name != "posix":
            self.health.close("coding agents are seats on Linux and macOS only; on Windows use WSL")
        elif not found:
            self.health.close(f"the program `{name}` was not found; install it, or set the seat's `command`")
        elif not seat.usable:
            self.health.close(f"it has no key; set {seat.key_env}")

    def run(self, dispatch: Dispatch[Any]) -> None:
        attempt = Attempt(self.seat, self._program, dispatch, self.budget, self.secrets)
        with self._place(attempt):
            self.budget.admit()
            try:
                attempt.run(self._command, self._environment)
            except SeatDown as fault:
                if dispatch.is_done and dispatch.accepted:  # It only hung after its work.
                    return
                if isinstance(fault, SeatClosed) or (self.health.answered_at is None and not attempt.calls):
                    self.health.close(str(fault))
                self.health.failed(str(fault))
                raise SeatDown(self.health.cause or str(fault)) from None
            finally:
                if attempt.calls:
                    self.health.answered()
                dispatch.models += attempt.account.models
                self.budget.record(
                    self.seat.provider, (dispatch.models or [self.seat.model])[-1], attempt.account.tokens
                )

    def stop(self) -> None:
        with self._changed:
            for attempt in self._running:
                attempt.stop()
            self._changed.notify_all()

    @contextmanager
    def _place(self, attempt: Attempt) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: len(self._running) < self._places or self.budget.stopped.is_set())
            if self.budget.stopped.is_set():
                raise Fault("the run was stopped")
            if self.health.closed:
                raise SeatDown(self.health.cause)
            self._running.add(attempt)
        try:
            yield
        finally:
            with self._changed:
                self._running.remove(attempt)
                self._places = self.seat.settings.jobs
                self._changed.notify_all()

    def _environment_from(self, environ: Mapping[str, str]) -> dict[str, str]:
        """A key in the environment would be billed in place of the user's plan, so only ``key_env`` passes one."""
        keys = (self._program.key_variable, *self._program.other_key_variables)
        kept = {
            name: value for name, value in environ.items() if name not in keys and value.strip() not in self.secrets
        }
        if self.seat.key:
            kept[self._program.key_variable] = self.seat.key
        direct = ",".join(filter(None, [environ.get("no_proxy") or environ.get("NO_PROXY"), "127.0.0.1"]))
        return {**kept, "NO_PROXY": direct, "no_proxy": direct}
