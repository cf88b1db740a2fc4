"""Starting a confined command, bounding its time and output, and leaving nothing behind."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import IO

from pytest_investigate.core.errors import Fault, ProbesUnavailable
from pytest_investigate.core.paths import is_secret
from pytest_investigate.core.settings import ProbeSettings
from pytest_investigate.core.text import decode, shorten
from pytest_investigate.probes.failures import SHELL_NAME
from pytest_investigate.probes.interpreter import Interpreter, read_or_empty
from pytest_investigate.probes.sandbox.job import Ended, Job, environment
from pytest_investigate.probes.sandbox.policy import Access, confining_prefix
from pytest_investigate.tree.tree import Tree

OUTPUT_LIMIT = 1_000_000
#: Probes are bound by the processor, and more at once would only push each other past the time limit.
_SLOTS = max(4, 2 * (os.cpu_count() or 1))
#: Where there is no supervisor. Our end of the probe's input closes however we die, and the probe then ends too.
_WATCHDOG = "exec 9<&0 </dev/null; ( (read -r _ <&9; kill -9 0) >/dev/null 2>&1 & ); exec 9<&-; "
#: Some kernels accept the rules and ignore them, and some mounts refuse even the allowed reads. So the shell tries
#: both before each command, and goes on only after it has printed ``_CONFINED``.
_SELF_TEST = (
    'if true 2>&- >"$3"; then echo "a write outside it succeeded"; exit; fi; '
    'true <"$4" && true >"$2/../written" && echo confined || exit; '
)
_CONFINED = b"confined\n"
_EVALUATE = '_notes=$2; eval "set --; $1"'


class Sandbox:
    def __init__(self, tree: Tree, settings: ProbeSettings, secrets: Collection[str], python: Interpreter) -> None:
        self._tree = tree
        self._settings = settings
        self._secrets = secrets
        self._python = python
        self._shell = shutil.which("bash", path=tree.environ.get("PATH")) or "/bin/sh"
        self.has_bash = Path(self._shell).stem == "bash"
        self._is_supervised = settings.sandbox and sys.platform == "linux"
        self._access = Access(tree, settings, python) if settings.sandbox else None
        self._slots = threading.BoundedSemaphore(_SLOTS)
        self._running: dict[subprocess.Popen[bytes], Path] = {}
        self._closed = False

    def run(self, job: Job) -> Ended:
        with self._slots:
            return self._run(job)

    def close(self) -> None:
        self._closed = True
        for process, private in list(self._running.items()):
            self._stop(process)
            shutil.rmtree(private, ignore_errors=True)

    def _sample_file(self, job: Job) -> Path:
        """One that the command must be able to read."""
        names = (each for each in self._tree.listed if not (is_secret(each) or each[0] == "." or each in job.hidden))
        paths = (job.folder / name for name in names)
        return next((path for path in paths if not path.is_symlink() and os.access(path, os.R_OK)), job.folder)

    def _run(self, job: Job) -> Ended:
        try:
            with tempfile.TemporaryDirectory(prefix="investigate-", ignore_cleanup_errors=True) as folder:
                private = Path(folder).resolve()
                process = self._spawn(job, private)
                self._running[process] = private
                try:
                    streams = self._collect(process, job)
                finally:
                    del self._running[process]
                notes = _read_notes(private / "support/notes")
                denied, crashed = (read_or_empty(private / name).split("\0")[:-1] for name in ("denied", "crashed"))
        except (OSError, ValueError) as error:
            raise Fault(f"{job.name} could not start: {error}") from None
        if self._settings.sandbox:
            if not streams[0].startswith(_CONFINED):
                raise _unavailable(shorten(decode(b"".join(streams)), 200) or "it did not start")
            streams[0] = streams[0].removeprefix(_CONFINED)

        def portable(data: bytes) -> str:
            text = decode(data).replace(str(private / "tmp"), "$TMPDIR").replace(str(private), "$TMPDIR/..")
            for root in (job.folder, self._tree.root):
                text = text.replace(f"{root}/", "").replace(str(root), ".")
            return text

        texts = [portable(stream) for stream in streams]
        stdout = texts[0] if job.split else None
        said = {name: portable(notes[name]) for name in notes}
        denied = sorted({os.path.relpath(path, self._tree.root) for path in denied})
        return Ended("".join(texts), process.returncode, stdout, said, denied, crashed)

    def _spawn(self, job: Job, private: Path) -> "subprocess.Popen[bytes]":
        scratch, support = private / "tmp", private / "support"
        for folder in (scratch, support, support / "notes"):
            folder.mkdir()
        prefix = confining_prefix(self._access.policy(job, [scratch, support]), private) if self._access else []
        if prefix is None:
            raise _unavailable("only Linux and macOS have one")
        environ = self._tree.environ
        script = _SELF_TEST if self._settings.sandbox else ""
        script += _EVALUATE if self._is_supervised else _WATCHDOG + _EVALUATE
        arguments: list[str | Path] = [job.command, support / "notes", private / "outside", self._sample_file(job)]
        return subprocess.Popen(
            [*prefix, self._shell, "-c", script, SHELL_NAME, *arguments],
            cwd=job.folder,
            env=environment(job, self._python, environ, self._settings, self._secrets, scratch, support),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if job.split else subprocess.STDOUT,
            start_new_session=True,
        )

    def _collect(self, process: "subprocess.Popen[bytes]", job: Job) -> list[bytes]:
        timeout = self._settings.timeout
        kept = {stream: bytearray() for stream in (process.stdout, process.stderr) if stream}
        readers = [threading.Thread(target=_drain, args=each, daemon=True) for each in kept.items()]
        waiter = threading.Thread(target=process.wait, daemon=True)  # With a timeout, `wait` polls every 50 ms.
        for thread in (*readers, waiter):
            thread.start()
        try:
            waiter.join(0 if self._closed else timeout)
            if waiter.is_alive():
                remedy = "raise `probes.timeout` in investigate.yaml if it needs longer"
                raise Fault(f"{job.name} timed out after {timeout:g} s; {remedy}")
        finally:
            self._stop(process)
            for reader in readers:
                reader.join(5)
        return [bytes(data) for data in kept.values()]

    def _stop(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin
        process.stdin.close()
        if self._is_supervised:  # Only the supervisor can find all that the command started.
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
        elif sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()


def _unavailable(why: str) -> ProbesUnavailable:
    return ProbesUnavailable(
        f"probes are not run, because this machine has no working sandbox ({why}). "
        "To run them unconfined, set `probes: {sandbox: false}` in investigate.yaml"
    )


def _drain(stream: IO[bytes], kept: bytearray) -> None:
    with stream:
        kept.extend(stream.read(OUTPUT_LIMIT))
        if stream.read(1):
            del kept[kept.rfind(b"\n") + 1 or len(kept) :]
            kept.extend(b"\n[cut: the output is longer than %d bytes]\n" % OUTPUT_LIMIT)
        while stream.read(OUTPUT_LIMIT):
            pass


def _read_notes(folder: Path) -> dict[str, bytes]:
    """The probe wrote this folder, so a link in it could lead to what the probe may not read."""
    notes = {}
    with suppress(OSError):
        for path in sorted(folder.iterdir()):
            if path.is_file() and path.resolve() == path:
                with path.open("rb") as stream:
                    notes[path.name] = stream.read(OUTPUT_LIMIT)
    return notes
