"""Start a command on Linux in a confined child, and stay to supervise it.

A fresh Python does this, because restricting a forked copy of a threaded program is not safe. It loads this
folder as a package of its own, to start quickly, which is why the imports here are relative.
"""

import ctypes
import errno
import json
import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NoReturn

from .supervisor import METADATA_CALLS, SIGNAL_CALLS, TIOCGPTPEER, Delegate, adopt_orphans, end_with_parent, supervise

if TYPE_CHECKING:
    from seccompy import ArgCmp, Filter

#: Ways into other processes, or around the other rules.
_FORBIDDEN = (
    "ptrace process_vm_readv process_vm_writev pidfd_getfd io_uring_setup keyctl add_key request_key unshare setns "
    "mount open_by_handle_at bpf shmget shmat msgget msgsnd semget mq_open utime utimes futimesat file_setattr"
)
#: Programs that copy files expect a file system without these.
_ATTRIBUTES = "setxattr lsetxattr fsetxattr setxattrat removexattr lremovexattr fremovexattr removexattrat"
#: The command has a session of its own, so /dev/tty can only be a terminal that it made.
_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom", "/dev/ptmx", "/dev/tty")
_X32 = 0x40000000
#: Requests that push input into a terminal or set a file's flags.
_IOCTLS = (0x5412, 0x40086602, 0x401C5820)
#: Requests that have the kernel signal a process when a file is ready.
_OWNER_FCNTLS, _OWNER_IOCTLS = (8, 15), (0x8901, 0x8902)
#: The versions of Landlock that learned to restrict each of these.
_TRUNCATION, _SIGNALS, _UNIX_SOCKETS = 3, 6, 9


def allowed(path: str, denied: set[str], split: set[str]) -> Iterator[str]:
    """Landlock can only allow, so a folder that holds something denied is allowed entry by entry."""
    if path not in split:
        yield path
        return
    with suppress(OSError):
        for entry in list(os.scandir(path)):
            if entry.path not in denied and not entry.is_symlink():
                yield from allowed(entry.path, denied, split)


def restrict_files(policy: dict[str, Any]) -> int:
    from landlockpy import AccessFS, AccessNet, Ruleset, Scope, abi_version, fs_for_abi, scope_for_abi

    abi: int = min(abi_version(), policy["highest_abi"])
    if abi < 1:
        raise OSError("this kernel has no Landlock")
    denied = set(policy["denied"])
    split = {path[:index] or "/" for path in denied for index, char in enumerate(path) if char == "/"}
    read = AccessFS.READ_FILE | AccessFS.EXECUTE
    use = AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE | AccessFS.IOCTL_DEV
    scoped = (Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET) & scope_for_abi(abi)
    with Ruleset(handled_fs=fs_for_abi(abi), handled_net=AccessNet.NONE, scoped=scoped) as rules:
        for top in set(policy["readable"]) - denied:
            if os.path.isdir(top):
                rules.allow_path(top, AccessFS.READ_DIR)
            for path in allowed(top, denied, split):
                with suppress(FileNotFoundError, PermissionError):
                    rules.allow_path(path, read)
        for device in filter(os.path.exists, _DEVICES):
            rules.allow_path(device, use)
        for folder in policy["writable"]:
            rules.allow_path(folder, fs_for_abi(abi) & ~(AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK))
        rules.restrict()
    return abi


def restrict_calls(network: bool, abi: int) -> None:
    from seccompy import ArgCmp, CmpOp, Filter

    rules = Filter()
    _refuse(rules, _FORBIDDEN, errno.EPERM)
    _refuse(rules, _ATTRIBUTES, errno.ENOTSUP)
    _refuse(rules, "prlimit64", errno.EPERM, ArgCmp(0, CmpOp.NE, 0), ArgCmp(2, CmpOp.NE, 0))
    if not network:
        _refuse(rules, "socket", errno.EACCES, ArgCmp(0, CmpOp.NE, socket.AF_UNIX))
    # A Unix socket reaches local daemons, such as Docker's, which can write anywhere.
    if abi < _UNIX_SOCKETS:
        _refuse(rules, "socket", errno.EACCES, _argument(0, socket.AF_UNIX))
        for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
            _refuse(rules, "socketpair", errno.EACCES, _argument(1, kind, 0xF))
    for request in _IOCTLS:
        _refuse(rules, "ioctl", errno.EPERM, _argument(1, request))
    rules.load()
    if abi < _SIGNALS:
        _cover_for_old_landlock(abi)


def _cover_for_old_landlock(abi: int) -> None:
    from seccompy import Filter

    rules = Filter()
    _refuse(rules, "pidfd_send_signal", errno.ENOSYS)
    for name, requests in (("fcntl", _OWNER_FCNTLS), ("ioctl", _OWNER_IOCTLS)):
        for request in requests:
            _refuse(rules, name, errno.EPERM, _argument(1, request))
    if abi < _TRUNCATION:
        _refuse(rules, "openat2", errno.ENOSYS)
        # Neither of these modes counts as writing, yet each empties the file.
        for mode in (os.O_RDONLY, os.O_ACCMODE):
            for name, index in (("open", 1), ("openat", 2)):
                _refuse(rules, name, errno.EACCES, _argument(index, os.O_TRUNC | mode, os.O_TRUNC | os.O_ACCMODE))
    rules.load()


def delegate_calls(abi: int, channel: socket.socket, policy: dict[str, Any]) -> None:
    """Send to the supervisor what Landlock cannot judge. If it cannot be asked, that is refused."""
    from seccompy import ArgCmp, CmpOp, Filter, FilterFlag, flag_supported

    guarded = list(METADATA_CALLS)
    if abi < _TRUNCATION:
        guarded.append("truncate")
    if abi < _SIGNALS:
        guarded += SIGNAL_CALLS
    patient = FilterFlag.WAIT_KILLABLE_RECV
    flags = FilterFlag.NEW_LISTENER | patient
    rules = Filter(flags=flags if flag_supported(flags) else FilterFlag.NEW_LISTENER)
    for number in _numbers(" ".join(guarded)):
        rules.notify(number)
        rules.errno(number | _X32, errno.EPERM)
    # Landlock judges these in any case. The supervisor only adds files of its own, and reports what it sees.
    rules.notify("ioctl", args=[_argument(1, TIOCGPTPEER)])
    rules.notify("openat", args=[_argument(2, os.O_RDWR, os.O_ACCMODE)])
    flags_unset = os.O_ACCMODE | os.O_PATH | (0 if policy["hides_names"] else os.O_DIRECTORY)
    for name, index in (("open", 1), ("openat", 2)) if policy["watched"] or policy["substitutes"] else ():
        for number in _numbers(name):
            rules.notify(number, args=[_argument(index, os.O_RDONLY, flags_unset)])
    rules.notify("exit_group", args=[ArgCmp(0, CmpOp.NE, 0)])
    for number in _numbers("link linkat unlink unlinkat"):
        rules.notify(number)
    try:
        listener = rules.load()
    except OSError:  # A process can have one supervisor, and a container's may have come first.
        rules = Filter()
        _refuse(rules, " ".join(guarded), errno.EPERM)
        rules.load()
    else:
        assert listener
        with listener:
            socket.send_fds(channel, [b"."], [listener.fileno()])


def _numbers(names: str) -> Iterator[int]:
    from seccompy import syscall_nr

    for name in names.split():
        with suppress(KeyError, ValueError):  # Not every architecture has every call.
            yield syscall_nr(name)


def _refuse(rules: "Filter", names: str, error: int, *conditions: "ArgCmp") -> None:
    for number in _numbers(names):
        for each in (number, number | _X32):
            rules.errno(each, error, args=list(conditions) or None)


def _argument(index: int, value: int, mask: int = 0xFFFFFFFF) -> "ArgCmp":
    from seccompy import ArgCmp, CmpOp

    return ArgCmp(index, CmpOp.MASKED_EQ, value, mask=mask)


def drop_capabilities() -> None:
    """Root could otherwise read the keys out of its parent's environment in /proc."""
    version_3 = 0x20080522
    header, nothing = (ctypes.c_uint32 * 2)(version_3, 0), (ctypes.c_uint32 * 6)()
    if ctypes.CDLL(None, use_errno=True).capset(header, nothing):
        raise OSError(ctypes.get_errno(), "cannot drop capabilities")


def _become(command: list[str], policy: dict[str, Any], channel: socket.socket) -> NoReturn:
    os.setsid()
    end_with_parent()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    abi = restrict_files(policy)
    restrict_calls(policy["network"], abi)
    delegate_calls(abi, channel, policy)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(command[0], command)


def main(policy_file: str, *command: str) -> NoReturn:
    with open(policy_file, "rb") as stream:
        policy = json.load(stream)
    sys.path += policy["libraries"]
    # Both libraries would import much, and start a program, to find the C library, which is loaded already.
    stand_in: Any = SimpleNamespace(find_library=lambda name: None)
    sys.modules["ctypes.util"] = vars(ctypes)["util"] = stand_in
    try:
        from seccompy.notify import Listener

        drop_capabilities()
        adopt_orphans()
        ours, theirs = socket.socketpair()
        if (child := os.fork()) == 0:
            _become(list(command), policy, theirs)
        theirs.close()
        descriptors = socket.recv_fds(ours, 1, 1)[1]
        delegate = Delegate(Listener(descriptors[0]), policy) if descriptors else None
    except Exception as error:
        print(f"the sandbox could not be set up: {error}", file=sys.stderr, flush=True)
        os._exit(126)
    os._exit(supervise(child, delegate))
