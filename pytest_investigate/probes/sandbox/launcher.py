"""Confine this process on Linux, then become the command.

Run as a script, with the policy as JSON in the file named by the first argument. A fresh process
does this because restricting a forked copy of a threaded program is not safe.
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
from typing import Any

#: Landlock does not cover metadata. These report success, or `touch` and `cp` would fail everywhere.
_IGNORED = (
    "chmod fchmod fchmodat fchmodat2 chown lchown fchown fchownat utime utimes futimesat utimensat "
    "setxattr lsetxattr fsetxattr setxattrat removexattr lremovexattr fremovexattr removexattrat file_setattr"
)
#: Ways out of the process group, into other processes, or around the other rules.
_FORBIDDEN = (
    "setsid setpgid ptrace process_vm_readv process_vm_writev pidfd_getfd io_uring_setup keyctl add_key "
    "request_key unshare setns mount open_by_handle_at bpf shmget shmat msgget msgsnd semget mq_open"
)
_SIGNALLING = "tkill pidfd_send_signal rt_sigqueueinfo"
_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
_X32 = 0x40000000
#: Requests that push input into a terminal or set a file's flags.
_IOCTLS = (0x5412, 0x40086602, 0x401C5820)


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
    from landlockpy import AccessFS, AccessNet, Ruleset, Scope, abi_version, fs_for_abi

    abi = abi_version()
    if abi < 1:
        raise OSError("this kernel has no Landlock")
    denied = set(policy["denied"])
    split = {path[:index] or "/" for path in denied for index, char in enumerate(path) if char == "/"}
    read = AccessFS.READ_FILE | AccessFS.EXECUTE
    with Ruleset(handled_net=AccessNet.NONE, scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET) as rules:
        for top in policy["readable"]:
            if os.path.isdir(top):
                rules.allow_path(top, AccessFS.READ_DIR)
            for path in allowed(top, denied, split):
                with suppress(FileNotFoundError, PermissionError):
                    rules.allow_path(path, read)
        for device in filter(os.path.exists, _DEVICES):
            rules.allow_path(device, AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE)
        for folder in policy["writable"]:
            rules.allow_path(folder, fs_for_abi(abi) & ~(AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK))
        rules.restrict()
    return abi


def restrict_calls(network: bool, abi: int) -> None:
    from seccompy import AUDIT_ARCH_X86_64, ArgCmp, CmpOp, Filter, audit_arch, syscall_nr

    rules = Filter()

    def refuse(names: str, error: int, *conditions: ArgCmp) -> None:
        for name in names.split():
            try:
                number = syscall_nr(name)
            except (KeyError, ValueError):  # Not every architecture has every call.
                continue
            for each in (number, number | _X32) if audit_arch() == AUDIT_ARCH_X86_64 else (number,):
                rules.errno(each, error, args=list(conditions) or None)

    def argument(index: int, value: int, mask: int = 0xFFFFFFFF) -> ArgCmp:
        return ArgCmp(index, CmpOp.MASKED_EQ, value, mask=mask)

    refuse(_IGNORED, 0)
    refuse(_FORBIDDEN, errno.EPERM)
    # A Unix socket reaches local daemons, such as Docker's, which can write anywhere.
    refuse("socket", errno.EACCES, *([argument(0, socket.AF_UNIX)] if network else []))
    refuse("socketpair", errno.EACCES, argument(1, socket.SOCK_DGRAM, 0xF))
    for request in _IOCTLS:
        refuse("ioctl", errno.EPERM, argument(1, request))
    if abi < 3:  # Landlock learned about truncation in its third version,
        refuse("truncate", errno.EACCES)
        refuse("openat2", errno.ENOSYS)
        refuse("open", errno.EACCES, argument(1, os.O_TRUNC, os.O_TRUNC | os.O_ACCMODE))
        refuse("openat", errno.EACCES, argument(2, os.O_TRUNC, os.O_TRUNC | os.O_ACCMODE))
    if abi < 6:  # and about signals in its sixth.
        refuse(_SIGNALLING + " kill tgkill", errno.EPERM)
    rules.load()


def drop_capabilities() -> None:
    """Root could otherwise read the keys out of its parent's environment in /proc."""
    version_3 = 0x20080522
    header, nothing = (ctypes.c_uint32 * 2)(version_3, 0), (ctypes.c_uint32 * 6)()
    if ctypes.CDLL(None, use_errno=True).capset(header, nothing):
        raise OSError(ctypes.get_errno(), "cannot drop capabilities")


def main() -> None:
    with open(sys.argv[1], "rb") as stream:
        policy = json.load(stream)
    sys.path += policy["libraries"]
    try:
        import seccompy  # noqa: F401  # While it can still be read.

        drop_capabilities()
        restrict_calls(policy["network"], restrict_files(policy))
    except Exception as error:
        print(f"the sandbox could not be set up: {error}", file=sys.stderr)
        sys.exit(126)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(sys.argv[2], sys.argv[2:])


if __name__ == "__main__":
    main()
