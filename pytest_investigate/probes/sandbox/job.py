"""What the sandbox is asked to run, and how that ended."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Job:
    #: For the shell, which has the folder for notes in ``$_notes``.
    command: str
    #: What messages call it.
    name: str
    #: The root, or a copy of it.
    folder: Path
    #: The folders that Python imports from first, and the files that cannot be read, both from ``folder``.
    imports: Sequence[str] = ()
    hidden: Sequence[str] = ()
    #: All of the real root that a copy may read.
    lent: Sequence[Path] = ()
    #: Keep standard output apart.
    split: bool = False
    #: The folder is a copy that will be thrown away.
    writable: bool = False


@dataclass(frozen=True)
class Ended:
    text: str
    exit_code: int
    stdout: str | None
    #: The files that the command left in the folder for notes.
    notes: Mapping[str, str]
