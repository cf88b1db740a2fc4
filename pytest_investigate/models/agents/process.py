"""A program that cannot outlive us, and neither can its children."""

import os
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

#: Leads the process group, and kills it when its input closes. That happens even if we are killed.
_WATCHDOG = ("/bin/sh", "-c", "read -r _; kill -KILL 0")


class Process:
    """``on_line`` gets each line of the output in another thread, and then None."""

    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        folder: Path,
        prompt: Path,
        on_line: Callable[[bytes | None], None],
    ) -> None:
        self._errors = prompt.with_name("stderr")
        self._killing = threading.Lock()
        self._is_killed = False
        self._watchdog = subprocess.Popen(_WATCHDOG, stdin=subprocess.PIPE, env={}, process_group=0)
        try:
            with prompt.open("rb") as given, self._errors.open("wb") as errors:
                self._program = subprocess.Popen(
                    command,
                    stdin=given,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    cwd=folder,
                    env=environment,
                    process_group=self._watchdog.pid,
                )
        except BaseException:
            self._watchdog.communicate()
            raise
        threading.Thread(target=self._read, args=(on_line,), daemon=True).start()
        threading.Thread(target=self._wait, daemon=True).start()

    def kill(self) -> None:
        """Only once: when the watchdog is gone, its number may become another's."""
        with self._killing:
            if not self._is_killed:
                self._is_killed = True
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._watchdog.pid, signal.SIGKILL)
                self._program.kill()
                self._watchdog.communicate()

    def exit_code(self) -> int:
        return self._program.wait()

    def complaints(self) -> str:
        return self._errors.read_text("utf-8", "replace")

    def _wait(self) -> None:
        """A child that it leaves behind would keep the output open."""
        self._program.wait()
        self.kill()

    def _read(self, on_line: Callable[[bytes | None], None]) -> None:
        assert self._program.stdout
        with self._program.stdout as lines:
            for line in lines:
                on_line(line)
        self._program.wait()
        on_line(None)
