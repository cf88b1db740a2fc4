"""Waiting for a confined command on Linux, and ending all that it started. This stays outside the confinement."""

import ctypes
import os
import select
import signal
from contextlib import suppress

from .delegate import Delegate
from .processes import children

_SET_PDEATHSIG, _SET_CHILD_SUBREAPER = 1, 36
_STDIN = 0


def adopt_orphans() -> None:
    """Whatever the command starts then stays below us, even in a session of its own."""
    _control(_SET_CHILD_SUBREAPER, 1)


def end_with_parent() -> None:
    _control(_SET_PDEATHSIG, signal.SIGKILL)


def _control(option: int, value: int) -> None:
    if ctypes.CDLL(None, use_errno=True).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))):
        raise OSError(ctypes.get_errno(), "cannot supervise the command")


def supervise(child: int, delegate: Delegate | None) -> int:
    """The exit code, as a shell gives it. Our input closes when the run stops us or dies, however it dies."""
    woken, wake = os.pipe2(os.O_NONBLOCK)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    events = select.poll()
    for descriptor in (_STDIN, woken, *([delegate.fileno()] if delegate else [])):
        events.register(descriptor, select.POLLIN)
    try:
        while (code := _reap(child)) is None:
            ready = dict(events.poll())
            if _STDIN in ready:
                return 128 + signal.SIGKILL
            if woken in ready:
                os.read(woken, 4096)
            if delegate and ready.get(delegate.fileno(), 0) & select.POLLIN:
                delegate.answer()
        return code if code >= 0 else 128 - code
    finally:
        _end_all()


def _reap(child: int) -> int | None:
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == child:
            return os.waitstatus_to_exitcode(status)
        if not pid:
            return None


def _end_all() -> None:
    """Each child that dies leaves its own children to us, until there is none."""
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            for pid in children():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
                    if (group := os.getpgid(pid)) != os.getpgrp():
                        os.killpg(group, signal.SIGKILL)
            os.waitpid(-1, 0)
