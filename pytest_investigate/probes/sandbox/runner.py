"""Starting a confined command, bounding its time and output, and leaving nothing behind."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from pytest_investigate.core.errors import Fault, ProbesUnavailable
from pytest_investigate.core.settings import ProbeSettings
from pytest_investigate.core.text import decode, shorten
from pytest_investigate.probes.project_files import ProjectFiles
from pytest_investigate.probes.sandbox import policy
from pytest_investigate.probes.sandbox.platforms import confining_prefix

OUTPUT_LIMIT = 1_000_000
#: Probes are bound by the processor, and more at once would only push each other past the time limit.
_SLOTS = max(4, 2 * (os.cpu_count() or 1))


class Sandbox:
    def __init__(self, repository: ProjectFiles, settings: ProbeSettings, secrets: Collection[str]) -> None:
        self._repository = repository
        self._settings = settings
        self._secrets = secrets
        self._shell = shutil.which("bash", path=repository.environ.get("PATH")) or "/bin/sh"
        self._epilogue = _PIPELINE_FAULTS if self._shell.endswith("bash") else ""
        self._readable = policy.readable_paths(repository)
        self._denied = policy.secret_paths(repository, self._readable)
        self._slots = threading.BoundedSemaphore(_SLOTS)
        self._running: dict[subprocess.Popen[bytes], Path] = {}
        self._closed = False
        self._defect = self._self_test() if settings.sandbox else None

    def run(self, command: str, name: str, hidden: Collection[str]) -> tuple[str, int]:
        """The output and the exit code. ``hidden`` are files of the repository that it may not read."""
        if self._defect:
            raise ProbesUnavailable(
                f"probes are not run, because this machine has no working sandbox ({self._defect}). "
                "To run them unconfined, set `probes: {sandbox: false}` in investigate.yaml"
            )
        with self._slots:
            return self._run(command, name, hidden, self._settings.timeout)

    def close(self) -> None:
        self._closed = True
        for process, private in list(self._running.items()):
            _kill(process)
            shutil.rmtree(private, ignore_errors=True)

    def _self_test(self) -> str | None:
        """Some kernels accept the rules and ignore them, and some mounts refuse even the allowed reads."""
        with tempfile.TemporaryDirectory(prefix="investigate-") as outside:
            target = Path(outside, "written")
            command = f'ls . >/dev/null && echo >"$TMPDIR/x" && echo ok; echo 2>&- >{shlex.quote(str(target))}'
            try:
                output, _ = self._run(command, "self-test", (), 60)
            except Fault as fault:
                return str(fault)
            if target.exists():
                return "a write outside it succeeded"
        return None if output.startswith("ok\n") else shorten(output, 200) or "a read inside it failed"

    def _run(self, command: str, name: str, hidden: Collection[str], timeout: float) -> tuple[str, int]:
        root = self._repository.root
        with tempfile.TemporaryDirectory(prefix="investigate-", ignore_cleanup_errors=True) as folder:
            private = Path(folder).resolve()
            scratch = private / "tmp"
            scratch.mkdir()
            prefix: list[str] | None = []
            if self._settings.sandbox:
                denied = [
                    *self._denied,
                    str(root / ".investigate_cache"),
                    *(str(root / path) for path in hidden),
                ]
                prefix = confining_prefix(
                    policy.Policy(self._readable, denied, str(scratch), self._settings.network), private
                )
            if prefix is None:
                raise Fault("only Linux and macOS have one")
            environment = policy.environment(self._repository.environ, self._settings, self._secrets, str(scratch))
            try:
                process = subprocess.Popen(
                    [*prefix, self._shell, "-c", _WATCHDOG, name, command + self._epilogue],
                    cwd=root,
                    env=environment,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    start_new_session=True,
                )
            except (OSError, ValueError) as error:
                raise Fault(f"the probe `{shorten(command, 100)}` could not start: {error}") from None
            self._running[process] = private
            try:
                data = self._collect(process, command, timeout)
            finally:
                del self._running[process]
        text = decode(data).replace(str(scratch), "$TMPDIR").replace(f"{root}/", "").replace(str(root), ".")
        return text, process.returncode

    def _collect(self, process: "subprocess.Popen[bytes]", command: str, timeout: float) -> bytes:
        kept = bytearray()

        def drain() -> None:
            assert process.stdout
            with process.stdout as stream:
                kept.extend(stream.read(OUTPUT_LIMIT))
                if stream.read(1):
                    del kept[kept.rfind(b"\n") + 1 or len(kept) :]
                    kept.extend(b"\n[cut: the output is longer than %d bytes]\n" % OUTPUT_LIMIT)
                while stream.read(OUTPUT_LIMIT):
                    pass

        reader = threading.Thread(target=drain, daemon=True)
        reader.start()
        try:
            process.wait(0 if self._closed else timeout)
        except subprocess.TimeoutExpired:
            raise Fault(
                f"the probe `{shorten(command, 100)}` timed out after {timeout:g} s; "
                "raise `probes.timeout` in investigate.yaml if it needs longer"
            ) from None
        finally:
            _kill(process)
            process.wait()
            assert process.stdin
            process.stdin.close()
            reader.join(5)
        return bytes(kept)


#: Our end of the probe's input closes when we die, however we die, and the probe then ends too.
_WATCHDOG = 'exec 9<&0 </dev/null; ( (read -r _ <&9; kill -9 0) >/dev/null 2>&1 & ); exec 9<&-; eval "shift; $1"'
#: A command that is killed in the middle of a pipeline would otherwise leave no trace. 141 is a closed pipe.
_PIPELINE_FAULTS = (
    "\n\n_last=$? _all=${PIPESTATUS[*]}\n"
    "for _each in $_all; do case $_each in 13[0-9] | 143) exit $_each;; esac; done; exit $_last"
)


def _kill(process: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
