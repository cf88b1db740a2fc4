"""Which processes are below this one, on Linux."""

import os
from collections.abc import Iterator


def children() -> list[int]:
    return [pid for pid in _everyone() if field(pid, "PPid") == os.getpid()]


def group_members(group: int) -> list[int]:
    return [pid for pid in _everyone() if field(pid, "NSpgid") == group]


def is_descendant(pid: int) -> bool:
    while pid := field(pid, "PPid"):
        if pid == os.getpid():
            return True
    return False


def field(pid: int, name: str) -> int:
    """A number from the status of a process or thread; 0 if it is gone."""
    try:
        with open(f"/proc/{pid}/status", "rb") as status:
            return next((int(line.split()[1]) for line in status if line.startswith(f"{name}:".encode())), 0)
    except OSError:
        return 0


def _everyone() -> Iterator[int]:
    return (int(name) for name in os.listdir("/proc") if name.isdigit())
