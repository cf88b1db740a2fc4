"""The few things that we ask git. Each answers None or nothing where git cannot."""

import os
import subprocess
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path


class Git:
    def __init__(self, folder: Path, environ: Mapping[str, str]) -> None:
        self.folder = folder
        # A git hook exports these for its own repository, which may not be the one in ``folder``.
        inherited = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
        self._environ = {name: value for name, value in environ.items() if name not in inherited}
        self._environ["GIT_OPTIONAL_LOCKS"] = "0"

    def output(self, *arguments: str) -> bytes | None:
        try:
            done = subprocess.run(
                ["git", "--literal-pathspecs", *arguments],
                cwd=self.folder,
                env=self._environ,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=False,
            )
        except OSError:
            return None
        return done.stdout if done.returncode == 0 else None

    def fields(self, *arguments: str, separator: str = "\n") -> list[str]:
        return [field for field in os.fsdecode(self.output(*arguments) or b"").split(separator) if field]

    @cached_property
    def folders(self) -> list[Path]:
        """The top of the work tree and the folders that hold its history; none outside a repository."""
        names = self.fields("rev-parse", "--show-toplevel", "--git-dir", "--git-common-dir")
        return [(self.folder / name).resolve() for name in names]

    @cached_property
    def has_history(self) -> bool:
        return self.fields("rev-parse", "--is-shallow-repository") == ["false"]

    @cached_property
    def remotes(self) -> list[str]:
        """The last part of each remote's address, which a fork shares with its origin."""
        lines = self.fields("config", "--get-regexp", r"^remote\..*\.url$")
        return [line.rstrip("/").rpartition("/")[2].removesuffix(".git").casefold() for line in lines]

    def versions(self, path: str) -> list[tuple[str, str]]:
        """Each commit that changed a file, newest first, with the file's path from the top at the time."""
        log = self.output("log", "--follow", "--name-only", "-z", "--format=%x01%H", "--", path) or b""
        entries = [entry.replace("\0\n", "\0").split("\0") for entry in os.fsdecode(log).split("\1")]
        return [(entry[0], entry[1]) for entry in entries if len(entry) > 1 and entry[1]]

    def content(self, name: str) -> bytes | None:
        return self.output("cat-file", "blob", name)

    def ignores(self, path: str) -> bool:
        return self.output("--no-literal-pathspecs", "check-ignore", "-q", "--", path) is not None
