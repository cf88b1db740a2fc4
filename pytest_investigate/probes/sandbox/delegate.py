"""System calls that the supervisor makes for a confined command, where they touch only what is the command's own.

The command can rewrite its memory while we look. So we act on our own copy of a path, and hand a call back
to the kernel only if Landlock will judge it, or if its arguments are plain numbers.
"""

import ctypes
import errno
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

from .processes import field, group_members, is_descendant

if TYPE_CHECKING:
    from seccompy.notify import Listener, Notification

#: For each call, where its arguments are: the open file or folder, the path, the new value, and the flags.
_FILE_CALLS: dict[str, tuple[int | None, int | None, int, int | None]] = {
    "chmod": (None, 0, 1, None),
    "fchmod": (0, None, 1, None),
    "fchmodat": (0, 1, 2, None),
    "fchmodat2": (0, 1, 2, 3),
    "chown": (None, 0, 1, None),
    "lchown": (None, 0, 1, None),
    "fchown": (0, None, 1, None),
    "fchownat": (0, 1, 2, 4),
    "utimensat": (0, 1, 2, 3),
    "truncate": (None, 0, 1, None),
}
METADATA_CALLS = [name for name in _FILE_CALLS if name != "truncate"]
SIGNAL_CALLS = ["kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo"]
#: The request for the other end of a new terminal.
TIOCGPTPEER = 0x5441
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW = -100, 0x100
_PATH_MAX, _TWO_TIMES = 4096, 32
_SHM = "/dev/shm/"


class Delegate:
    def __init__(self, listener: "Listener", writable: list[str], shm: str) -> None:
        self._listener = listener
        self._writable = tuple(folder + "/" for folder in (*writable, shm))
        #: Stands in for /dev/shm, which holds other programs' memory. The command cannot reach it by name.
        self._shm = shm
        self._libc = ctypes.CDLL(None, use_errno=True)

    def fileno(self) -> int:
        return self._listener.fileno()

    def answer(self) -> None:
        from seccompy.notify import RespFlag

        with suppress(OSError):  # The caller died, or was interrupted, while it waited.
            call = self._listener.recv()
            try:
                result = self._perform(call)
            except OSError as error:
                self._listener.respond(call.id, error=error.errno or errno.EPERM)
            except (ValueError, OverflowError):
                self._listener.respond(call.id, error=errno.EINVAL)
            else:
                flags = RespFlag.CONTINUE if result is None else RespFlag.NONE
                self._listener.respond(call.id, val=result or 0, flags=flags)

    def _perform(self, call: "Notification") -> int | None:
        """The call's result, or None to let the kernel go on with it."""
        from seccompy import syscall_name

        name = syscall_name(call.nr) or ""
        if name in SIGNAL_CALLS:
            _check_signal(_int(call.args[0]))
            return None
        if name in _FILE_CALLS:
            return self._change_file(name, call)
        if name == "ioctl":
            return self._open_terminal(call)
        return self._use_shared_memory(name, call)

    def _change_file(self, name: str, call: "Notification") -> int:
        folder_at, path_at, value_at, flags_at = _FILE_CALLS[name]
        folder = _AT_FDCWD if folder_at is None else _int(call.args[folder_at])
        path = _text(call, path_at) if path_at is not None and call.args[path_at] else ""
        stays = name == "lchown" or (flags_at is not None and call.args[flags_at] & _AT_SYMLINK_NOFOLLOW)
        value = call.args[value_at]
        with self._own_file(call.pid, folder, path, follow=not stays) as file:
            if "chmod" in name:
                os.chmod(file, value & 0o7777)
            elif "chown" in name:
                os.chown(file, _int(value), _int(call.args[value_at + 1]))
            elif name == "truncate":
                os.truncate(file, value)
            else:
                times = _memory(call.pid, value, _TWO_TIMES).ljust(_TWO_TIMES, b"\0") if value else None
                if self._libc.utimensat(_AT_FDCWD, file.encode(), times, 0):
                    raise OSError(ctypes.get_errno(), "utimensat")
        return 0

    @contextmanager
    def _own_file(self, pid: int, folder: int, path: str, *, follow: bool) -> Iterator[str]:
        """A name that keeps meaning the file that was checked, whatever the command renames or links meanwhile."""
        base = f"/proc/{pid}/cwd" if folder == _AT_FDCWD else f"/proc/{pid}/fd/{folder}"
        if path.startswith("/proc/self/"):
            path = path.replace("self", str(pid), 1)
        flags = os.O_PATH if follow or not path else os.O_PATH | os.O_NOFOLLOW
        handle = os.open(os.path.join(base, path) if path else base, flags)
        try:
            file = f"/proc/self/fd/{handle}"
            if not (os.readlink(file) + "/").startswith(self._writable):
                raise OSError(errno.EPERM, "not the command's own")
            yield file
        finally:
            os.close(handle)

    def _open_terminal(self, call: "Notification") -> int:
        """Allowing /dev/pts would also allow the terminal in which the user types."""
        import fcntl

        from seccompy.notify import pidfd_getfd, pidfd_open

        with ExitStack() as stack:
            stack.callback(os.close, process := pidfd_open(field(call.pid, "Tgid")))
            stack.callback(os.close, master := pidfd_getfd(process, _int(call.args[0])))
            peer = fcntl.ioctl(master, TIOCGPTPEER, os.O_RDWR | os.O_NOCTTY)
        return self._hand_over(call, peer, call.args[2])

    def _use_shared_memory(self, name: str, call: "Notification") -> int | None:
        indexes = {"link": (0, 1), "linkat": (1, 3), "unlink": (0,)}.get(name, (1,))
        try:
            paths = [_text(call, index) for index in indexes]
        except (OSError, OverflowError):
            return None
        if not all(path.startswith(_SHM) and "/" not in path.removeprefix(_SHM) for path in paths):
            return None
        files = [os.path.join(self._shm, path.removeprefix(_SHM)) for path in paths]
        if name == "openat":
            flags = call.args[2] & (os.O_CREAT | os.O_EXCL | os.O_TRUNC)
            return self._hand_over(call, os.open(files[0], os.O_RDWR | flags, 0o600), call.args[2])
        if name.startswith("link"):
            os.link(files[0], files[1])
        else:
            os.unlink(files[0])
        return 0

    def _hand_over(self, call: "Notification", descriptor: int, flags: int) -> int:
        try:
            return self._listener.addfd(call.id, descriptor, newfd_flags=flags & os.O_CLOEXEC)
        finally:
            os.close(descriptor)


def _check_signal(target: int) -> None:
    """0 is the caller's own group, -1 is everyone, and a lower number is another group."""
    if target == -1:
        raise OSError(errno.EPERM, "not the command's own")
    for pid in group_members(-target) if target < 0 else filter(None, [target]):
        if not is_descendant(pid):
            raise OSError(errno.EPERM if field(pid, "Tgid") else errno.ESRCH, "not the command's own")


def _int(argument: int) -> int:
    return ctypes.c_int(argument).value


def _text(call: "Notification", index: int) -> str:
    return os.fsdecode(_memory(call.pid, call.args[index], _PATH_MAX).partition(b"\0")[0])


def _memory(pid: int, address: int, size: int) -> bytes:
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)
