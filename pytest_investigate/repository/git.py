"""The few things that we ask git. Each answers None or nothing where git cannot."""

import os
import re
import shlex
import shutil
import subprocess
import threading
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

#: A git hook exports the first group for its own repository. The rest change what a path or a diff means.
_IGNORED_VARIABLES = frozenset(
    {
        *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"),
        *("GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_LITERAL_PATHSPECS"),
        *("GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF"),
    }
)
#: Whatever a user can configure that would change the output that we read.
_SETTINGS = {
    "blame.blankBoundary": "false",
    "blame.showRoot": "true",
    "color.diff": "false",
    "color.grep": "false",
    "color.status": "false",
    "color.ui": "false",
    "core.quotePath": "false",
    "diff.algorithm": "myers",
    "diff.context": "3",
    "diff.dstPrefix": "b/",
    "diff.indentHeuristic": "true",
    "diff.interHunkContext": "0",
    "diff.mnemonicPrefix": "false",
    "diff.noPrefix": "false",
    "diff.orderFile": "/dev/null",
    "diff.relative": "false",
    "diff.renameLimit": "1000",
    "diff.renames": "true",
    "diff.srcPrefix": "a/",
    "diff.submodule": "short",
    "diff.suppressBlankEmpty": "false",
    "format.pretty": "medium",
    "grep.column": "false",
    "grep.fullName": "false",
    "grep.lineNumber": "false",
    "grep.patternType": "basic",
    "i18n.logOutputEncoding": "UTF-8",
    "log.abbrevCommit": "false",
    "log.date": "default",
    "log.decorate": "false",
    "log.diffMerges": "separate",
    "log.follow": "false",
    "log.showRoot": "true",
    "log.showSignature": "false",
    "status.branch": "false",
    "status.relativePaths": "true",
    "status.showUntrackedFiles": "normal",
    "submodule.recurse": "false",
}
_GIT = (
    "git",
    "--literal-pathspecs",
    *(part for name, value in _SETTINGS.items() for part in ("-c", f"{name}={value}")),
)
#: For the settings that no value turns off.
_PLAIN_DIFF = ("--no-ext-diff", "--no-textconv")
_FLAGS = {
    "blame": ("--no-textconv", "--no-ignore-revs-file"),
    "diff": _PLAIN_DIFF,
    "log": _PLAIN_DIFF,
    "show": _PLAIN_DIFF,
}
_FOUND = re.compile(rb"[0-9a-f]+ (\w+) (\d+)\n")


class Git:
    def __init__(self, folder: Path, environ: Mapping[str, str]) -> None:
        self.folder = folder
        self.environ = {name: value for name, value in environ.items() if name not in _IGNORED_VARIABLES}
        self.environ.update(GIT_OPTIONAL_LOCKS="0", GIT_TERMINAL_PROMPT="0", LANGUAGE="en")
        self._objects = _ObjectReader(folder, self.environ)
        weakref.finalize(self, self._objects.close)

    @staticmethod
    def command(*arguments: str) -> list[str]:
        """The command line that gives the same output under any user's configuration."""
        return [*_GIT, arguments[0], *_FLAGS.get(arguments[0], ()), *arguments[1:]]

    def _run(self, arguments: Sequence[str]) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(
            self.command(*arguments),
            cwd=self.folder,
            env=self.environ,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )

    def output(self, *arguments: str) -> bytes | None:
        try:
            done = self._run(arguments)
        except (OSError, ValueError):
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
    def why_unusable(self) -> str:
        """A clause that can follow "because"; empty when git can read the repository."""
        if self.folders:
            return ""
        if not shutil.which("git", path=self.environ.get("PATH")):
            return "git is not installed"
        try:
            complaint = os.fsdecode(self._run(["rev-parse", "--show-toplevel"]).stderr).strip()
        except OSError as error:
            return f"git cannot be run: {error.strerror}"
        if owned := re.search(r"(?:dubious ownership in repository at |unsafe repository \()'(.*)'", complaint):
            mend = f"git config --global --add safe.directory {shlex.quote(owned[1])}"
            return f"git refuses a repository that another user owns (dubious ownership); if you trust it, run: {mend}"
        if "not a git repository (or any" in complaint:
            return "there is no git repository"
        return "git says: " + complaint.partition("\n")[0].removeprefix("fatal: ")

    @cached_property
    def has_history(self) -> bool:
        return self.fields("rev-parse", "--is-shallow-repository") == ["false"]

    @cached_property
    def remotes(self) -> list[str]:
        """The last part of each remote's address, which a fork shares with its origin."""
        lines = self.fields("config", "--get-regexp", r"^remote\..*\.url$")
        return [line.rstrip("/").rpartition("/")[2].removesuffix(".git").casefold() for line in lines]

    def content(self, name: str) -> bytes | None:
        """A file's bytes, by its object id or as ``COMMIT:PATH``."""
        if not self.folders:
            return None
        if re.search(r"[\r\n\0]", name):  # The batch reads one name a line.
            return self.output("cat-file", "blob", name)
        return self._objects.blob(name)

    def ignores(self, path: str) -> bool:
        return self.output("--no-literal-pathspecs", "check-ignore", "-q", "--", path) is not None

    def close(self) -> None:
        """End the process behind :meth:`content` now, and not when this object is collected."""
        self._objects.close()


class _ObjectReader:
    """One ``git cat-file --batch``, started when it is first needed and shared by all threads."""

    def __init__(self, folder: Path, environ: Mapping[str, str]) -> None:
        self._folder = folder
        self._environ = environ
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.RLock()

    def blob(self, name: str) -> bytes | None:
        with self._lock:
            try:
                return self._ask(name)
            except (OSError, EOFError):  # Some names, such as a path above the top, make git exit.
                self.close()
                return None
            except BaseException:  # After Ctrl-C, the rest of this answer would pass for the next one.
                self.close()
                raise

    def _ask(self, name: str) -> bytes | None:
        if self._process is None:
            self._process = subprocess.Popen(
                Git.command("cat-file", "--batch"),
                cwd=self._folder,
                env=self._environ,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        questions, answers = self._process.stdin, self._process.stdout
        assert questions
        assert answers
        questions.write(os.fsencode(name) + b"\n")
        questions.flush()
        if not (header := answers.readline()):
            raise EOFError
        if not (found := _FOUND.fullmatch(header)):
            return None
        data = answers.read(int(found[2]))
        if answers.read(1) != b"\n":
            raise EOFError
        return data if found[1] == b"blob" else None

    def close(self) -> None:
        if process := self._process:
            process.kill()  # First, so that a thread that is waiting for an answer lets go of the lock.
        with self._lock:
            if process := self._process:
                self._process = None
                with suppress(OSError), process:
                    process.kill()
