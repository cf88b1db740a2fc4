"""Running a coding agent on a task. Its tool calls are answered in the thread that waits for it."""

import json
import os
import queue
import re
import shutil
import threading
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from pytest_investigate.core.errors import Fault
from pytest_investigate.core.text import redact, shorten
from pytest_investigate.models.agents.mcp import ToolServer
from pytest_investigate.models.agents.program import ClaudeCode, Codex, Process, Program
from pytest_investigate.models.budget import Budget
from pytest_investigate.models.failures import Rejected, SeatClosed, SeatDown, TransientError, is_about_the_request
from pytest_investigate.models.runner import Runner
from pytest_investigate.models.seats import Seat
from pytest_investigate.models.task import Call, Dispatch, ToolResult

_PROGRAMS: dict[str, type[Program]] = {"claude-code": ClaudeCode, "codex": Codex}
#: We see its calls but not its turns, so each turn of a task is taken as this many calls.
_CALLS_PER_TURN = 4
#: How long a program may take, once its submission is accepted, to say what it used.
_SECONDS_TO_FINISH = 10
_SIGNED_OUT = re.compile(
    r"(?i)\b401\b|unauthorized|authentication|not (?:logged|signed) in|\b(?:log|sign) ?in\b|invalid api key"
)
_LIMITED = re.compile(
    r"(?i)\b(?:429|529)\b|rate.?limit|overloaded|(?:usage|your|hour|weekly) limit|quota|billing|credit"
)


class _PendingCall(NamedTuple):
    call: Call
    reply: queue.SimpleQueue[ToolResult]


class AgentRun:
    def __init__(self, seat: Seat, dispatch: Dispatch[Any], budget: Budget, secrets: Collection[str]) -> None:
        self._seat = seat
        self._dispatch = dispatch
        self._budget = budget
        self._secrets = secrets
        self._name = Path(seat.command[0]).name
        self._events: queue.SimpleQueue[_PendingCall | bytes | None] = queue.SimpleQueue()
        self._process: Process | None = None
        self._unanswered: list[_PendingCall] = []
        self._is_over = False
        self._last_line = ""
        self.program = _PROGRAMS[seat.api]()
        self.calls = 0

    def run(self, command: list[str], environment: dict[str, str]) -> None:
        with (
            TemporaryDirectory(prefix="investigate-agent-", ignore_cleanup_errors=True) as scratch,
            ToolServer(self._dispatch.task.all_tools, self._ask) as server,
        ):
            # It works in an empty folder, where it finds none of the repository's instructions or hooks.
            folder, system, prompt = (Path(scratch, name) for name in ("empty", "system.md", "prompt.md"))
            folder.mkdir()
            system.write_text(self._dispatch.task.system, "utf-8")
            prompt.write_text(self._dispatch.opening, "utf-8")
            arguments, more = self.program.launch(self._seat, system, server)
            environment = {**environment, **more, "PWD": str(folder)}
            try:
                self._process = Process([*command, *arguments], environment, folder, prompt, self._events.put)
            except OSError as error:
                raise SeatClosed(f"`{self._name}` cannot be started: {error.strerror}") from None
            try:
                self._follow()
            finally:
                self.stop()
                self._is_over = True
                for pending in self._unanswered:
                    pending.reply.put(_too_late(pending.call))
            if not self._dispatch.is_done:
                self._budget.check_running()
                raise self._failure(self._process, was_listed=server.was_listed or self.calls > 0)

    def stop(self) -> None:
        if self._process:
            self._process.kill()

    def _ask(self, call: Call) -> ToolResult:
        """In a thread of the server."""
        pending = _PendingCall(call, queue.SimpleQueue())
        self._unanswered.append(pending)
        self._events.put(pending)
        return _too_late(call) if self._is_over else pending.reply.get()

    def _follow(self) -> None:
        settings = self._seat.settings
        deadline = time.monotonic() + settings.timeout
        while not self.program.has_ended and self.program.retrying_for <= settings.patience:
            event = self._next_event(deadline)
            if event is None:
                return
            if isinstance(event, bytes):
                self._read(event)
            elif self._dispatch.is_done:
                event.reply.put(_too_late(event.call))
            else:
                event.reply.put(self._answer(event.call))
                seconds = min(_SECONDS_TO_FINISH, settings.timeout) if self._dispatch.is_done else settings.timeout
                deadline = time.monotonic() + seconds

    def _next_event(self, deadline: float) -> _PendingCall | bytes | None:
        self._budget.check_running()
        if (left := deadline - time.monotonic()) > 0:
            with suppress(queue.Empty):
                return self._events.get(timeout=min(left, threading.TIMEOUT_MAX))
        raise TransientError(
            f"`{self._name}` called no tool for {self._seat.settings.timeout:g} s (the seat's `timeout`)"
        )

    def _read(self, line: bytes) -> None:
        event = None
        with suppress(ValueError, RecursionError):
            event = json.loads(line)
        if isinstance(event, dict):
            self.program.read(event)
        elif line.strip():
            self._last_line = line.decode("utf-8", "replace")
        if self.program.foreign_tool:
            self._dispatch.accepted = None
            raise SeatClosed(
                f"`{self._name}` has a tool of its own turned on ({self.program.foreign_tool}), "
                "so what it reads cannot be recorded; use a version that the manual lists, or another seat"
            )

    def _answer(self, call: Call) -> ToolResult:
        self.program.recovered()
        self.calls += 1
        if self.calls > self._dispatch.task.turns * _CALLS_PER_TURN:
            raise Fault(f"the model was still calling tools after {self.calls - 1} calls and submitted nothing")
        [answer] = self._dispatch.answer([call])
        if not self._dispatch.is_done:
            self._budget.admit()  # The program sends each answer to its model.
        return answer

    def _failure(self, process: Process, *, was_listed: bool) -> Fault:
        has_failed = self.program.error or (not self.program.has_ended and process.exit_code() != 0)
        if was_listed and not has_failed:
            return Fault(f"`{self._name}` ended without calling {self._dispatch.task.submit.name}")
        said = redact(self.program.error or process.complaints().strip() or self._last_line, self._secrets)
        detail = f"(it said: {shorten(said[-300:], 300) or 'nothing'})"
        if _SIGNED_OUT.search(said):
            return SeatClosed(f"`{self._name}` is not signed in; run `{self._name} {self.program.login}` {detail}")
        if _LIMITED.search(said):
            return SeatClosed(f"`{self._name}` is rate-limited or out of quota; run again later {detail}")
        if is_about_the_request(said):
            return Fault(f"`{self._name}` was refused {detail}")
        if self.program.error:
            return Rejected(f"`{self._name}` got no answer from its model {detail}")
        if not was_listed:
            return SeatClosed(
                f"`{self._name}` never asked for our tools; check the seat's `command`, or update it {detail}"
            )
        return TransientError(
            f"`{self._name}` ended with exit code {process.exit_code()} and submitted nothing {detail}"
        )


def _too_late(call: Call) -> ToolResult:
    return ToolResult(call, "Error: the work has ended, and nothing more is recorded.", is_error=True)


class AgentRunner(Runner):
    def __init__(self, seat: Seat, budget: Budget, secrets: Collection[str], environ: Mapping[str, str]) -> None:
        super().__init__(seat, budget, secrets)
        self._environment = self._environment_from(environ)
        self._running: set[AgentRun] = set()
        #: The first task goes alone, so that a program that cannot work fails once.
        self._slots = threading.Semaphore(1)
        self._slots_to_open = seat.settings.jobs - 1
        name, *arguments = seat.command
        found = shutil.which(name, path=environ.get("PATH", ""))
        self._command = [os.path.abspath(found or name), *arguments]
        if os.name != "posix":
            self.health.close("coding agents are seats on Linux and macOS only; on Windows use WSL")
        elif not found:
            self.health.close(f"the program `{name}` was not found; install it, or set the seat's `command`")

    def run(self, dispatch: Dispatch[Any]) -> None:
        attempt = AgentRun(self.seat, dispatch, self.budget, self.secrets)
        with self._slots:
            if self.health.closed:
                raise SeatDown(self.health.cause)
            self.budget.admit()
            self._running.add(attempt)
            try:
                attempt.run(self._command, self._environment)
            except SeatDown as fault:
                if dispatch.is_done and dispatch.accepted is not None:  # It only hung after its work.
                    return
                if isinstance(fault, SeatClosed) or (self.health.answered_at is None and not attempt.calls):
                    self.health.close(str(fault))
                self.health.failed(str(fault))
                raise SeatDown(self.health.cause or str(fault)) from None
            finally:
                self._running.remove(attempt)
                if attempt.calls:
                    self.health.answered()
                dispatch.models += attempt.program.models
                model = (dispatch.models or [self.seat.model])[-1]
                self.budget.record(self.seat.provider, model, attempt.program.tokens)
                more, self._slots_to_open = self._slots_to_open, 0
                if more:
                    self._slots.release(more)

    def stop(self) -> None:
        """Those that wait get a slot in turn, and the budget refuses them."""
        for attempt in self._running.copy():
            attempt.stop()

    def _environment_from(self, environ: Mapping[str, str]) -> dict[str, str]:
        """A key in the environment would be billed in place of the user's plan, so only ``key_env`` passes one."""
        keys = _PROGRAMS[self.seat.api].key_variables
        kept = {
            name: value for name, value in environ.items() if name not in keys and value.strip() not in self.secrets
        }
        if self.seat.key:
            kept[keys[0]] = self.seat.key
        direct = ",".join(filter(None, [environ.get("no_proxy") or environ.get("NO_PROXY"), "127.0.0.1"]))
        return {**kept, "NO_PROXY": direct, "no_proxy": direct}
