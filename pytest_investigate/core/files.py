"""Replacing files so that a crash or a full disk leaves the old content."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_investigate.core.text import digest

if TYPE_CHECKING:
    from filelock import BaseFileLock


def mutex(path: Path, purpose: str = "write") -> "BaseFileLock":
    """A lock between this user's processes that leaves nothing in the repository."""
    from filelock import FileLock  # A run that writes nothing need not import it.

    name = digest(str(Path.home()), str(path.resolve()), purpose)
    return FileLock(Path(tempfile.gettempdir(), f"investigate-{name}.lock"))


def replace_files(texts: Mapping[Path, str], *, durable: bool = True) -> None:
    """Write every text in full before any file is replaced. Symlinks and modes are kept."""
    staged: dict[Path, Path] = {}
    try:
        for path, text in texts.items():
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            staged[target] = draft = target.with_name(f".investigate-{uuid.uuid4().hex}.tmp")
            with draft.open("wb") as stream:
                stream.write(text.encode("utf-8", "backslashreplace"))
                if durable:
                    stream.flush()
                    os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, draft)
        for target, draft in staged.items():
            draft.replace(target)
    finally:
        for draft in staged.values():
            draft.unlink(missing_ok=True)
