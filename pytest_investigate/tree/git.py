"""What we ask git. Each question answers None or nothing where git cannot, and a stream raises GitError."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pytest_investigate.core.errors import UsageError
from pytest_investigate.core.paths import is_secret
from pytest_investigate.core.text import decode

#: The modes of a tree's entries.
SYMLINK, SUBMODULE, EXECUTABLE = "120000", "160000", "100755"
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
_DIFF = ("--no-color", *_PLAIN_DIFF, "--no-relative", "--ignore-submodules", "--format=%x01%H %s")
_PATCH = (*_DIFF, "-p", "-U0", "--no-renames", "--no-prefix", "--full-index")
_PATCH_HEAD = re.compile(rb"\nindex (\w+)\.\.(\w+).*\n--- (?:/dev/null\n\+\+\+ )?([^\t\n]+)")
#: More paths than this might not fit on a command line.
_MOST_PATHS = 200
_UNSHALLOW = "run `git fetch --unshallow`, or set `fetch-depth: 0` for actions/checkout"


class GitError(Exception):
    """Git stopped partway. The message is its own."""


class Commit(NamedTuple):
    #: None for the edits that are not committed yet.
    id: str | None
    subject: str = ""


UNCOMMITTED = Commit(None)


class Change(NamedTuple):
    """A file that a commit added (A), deleted (D), modified (M) or renamed (R)."""

    status: str
    old_path: str
    path: str
    old_blob: str
    #: How much of a renamed file is the same, in percent.
    similarity: int = 0


class Patch(NamedTuple):
    """The lines that a commit changed in one file."""

    commit: Commit
    path: str
    old_blob: str
    new_blob: str
    body: bytes

    @property
    def removed(self) -> bytes:
        return b"\n".join(re.findall(rb"\n-(.*)", self.body))

    @property
    def added(self) -> bytes:
        return b"\n".join(re.findall(rb"\n\+(.*)", self.body))

    def hunks(self) -> Iterator[tuple[list[str], list[str]]]:
        """The lines removed and added in each place."""
        for hunk in decode(self.body).split("\n@@"):
            yield re.findall(r"\n-(.*)", hunk), re.findall(r"\n\+(.*)", hunk)


class Git:
    def __init__(self, folder: Path, environ: Mapping[str, str]) -> None:
        self.folder = folder
        self.environ = {name: value for name, value in environ.items() if name not in _IGNORED_VARIABLES}
        self.environ.update(GIT_OPTIONAL_LOCKS="0", GIT_TERMINAL_PROMPT="0", LANGUAGE="en")
        self._hook_index = environ.get("GIT_INDEX_FILE", "")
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

    def records(self, *arguments: str, separator: bytes, stdin: Iterable[str] = ()) -> Generator[bytes]:
        """A command's output, piece by piece. Closing this ends the command. Pathspecs may be patterns here."""
        with tempfile.TemporaryFile() as request, tempfile.TemporaryFile() as stderr:
            request.writelines(os.fsencode(f"{line}\n") for line in stdin)
            request.seek(0)
            command = self.command("--no-literal-pathspecs", *arguments)
            with subprocess.Popen(
                command,
                bufsize=1 << 16,
                cwd=self.folder,
                env=self.environ,
                stdin=request,
                stdout=subprocess.PIPE,
                stderr=stderr,
            ) as process:
                assert process.stdout
                try:
                    rest = b""
                    # A long record is read in growing pieces, since each piece is searched from its start.
                    while chunk := process.stdout.read(max(1 << 9, len(rest))):
                        *records, rest = (rest + chunk).split(separator)
                        yield from records
                    yield rest
                    if process.wait():
                        stderr.seek(0)
                        raise GitError(decode(stderr.read()).strip().rpartition("\n")[2] or "git failed")
                finally:
                    process.kill()

    def changes(
        self, command: str, *arguments: str, stdin: Iterable[str] = ()
    ) -> Generator[tuple[Commit, list[Change]]]:
        """The files that each commit of a ``log`` changed, or those of a ``diff-index``."""
        options = (*_DIFF, "--raw", "-z", "--no-abbrev")
        with closing(self.records(command, *options, *arguments, separator=b"\1", stdin=stdin)) as records:
            yield UNCOMMITTED, list(_changes(next(records)))
            for record in records:
                header, _, rest = record.partition(b"\0")
                yield _header(header), list(_changes(rest.lstrip(b"\n")))

    def patches(self, command: str, *arguments: str, stdin: Iterable[str] = ()) -> Generator[Patch]:
        """Those of a ``log``, a ``diff-tree`` or a ``diff-index``. A rename is a deletion and an addition."""
        commit = UNCOMMITTED
        with closing(self.records(command, *_PATCH, *arguments, separator=b"\ndiff --git ", stdin=stdin)) as records:
            for record in records:
                body, *headers = (b"\n" + record).split(b"\n\1")
                head, _, hunks = body.partition(b"\n@@")
                if found := _PATCH_HEAD.search(head):
                    yield Patch(commit, os.fsdecode(found[3]), found[1].decode(), found[2].decode(), hunks)
                if headers:
                    commit = _header(headers[-1].partition(b"\n")[0])

    def at(self, folder: Path) -> "Git":
        """For another folder of the same repository."""
        return Git(folder, self.environ | {"GIT_INDEX_FILE": self._hook_index})

    @cached_property
    def staged(self) -> "Git":
        """One that reads the index that is being committed. `git commit -a` gives its hooks a temporary one."""
        git = Git(self.folder, self.environ)
        if self._hook_index and self.folders:
            index = (self.folders[0] / self._hook_index).resolve()
            if index.parent == self.folders[1]:
                git.environ["GIT_INDEX_FILE"] = str(index)
        return git

    @cached_property
    def folders(self) -> list[Path]:
        """The top of the work tree and the folders that hold its history; none outside a repository."""
        names = self.fields("rev-parse", "--show-toplevel", "--git-dir", "--git-common-dir") if self.has_dot_git else ()
        return [(self.folder / name).resolve() for name in names]

    @property
    def has_dot_git(self) -> bool:
        """Without one, git need not be asked."""
        folder = self.folder.resolve()
        return any(os.path.lexists(each / ".git") for each in (folder, *folder.parents))

    @cached_property
    def why_unusable(self) -> str:
        """A clause that can follow "because"; empty when git can read the repository."""
        if self.folders:
            return ""
        if not shutil.which("git", path=self.environ.get("PATH")):
            return "git is not installed"
        if not self.has_dot_git:
            return "there is no git repository"
        try:
            complaint = os.fsdecode(self._run(["rev-parse", "--show-toplevel"]).stderr).strip()
        except OSError as error:
            return f"git cannot be run: {error.strerror}"
        if owned := re.search(r"(?:dubious ownership in repository at |unsafe repository \()'(.*)'", complaint):
            mend = f"git config --global --add safe.directory {shlex.quote(owned[1])}"
            return f"git refuses a repository that another user owns (dubious ownership); if you trust it, run: {mend}"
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


def _header(header: bytes) -> Commit:
    name, _, subject = decode(header).partition(" ")
    return Commit(name, subject.strip())


def _changes(raw: bytes) -> Iterator[Change]:
    fields = iter(os.fsdecode(raw).split("\0"))
    for entry in fields:
        if entry.startswith(":"):
            _, _, old_blob, _, status = entry.split()
            old_path = next(fields, "")
            path = next(fields, "") if status[0] in "RC" else old_path
            yield Change(status[0], old_path, path, old_blob, int(status[1:] or 0))


def pathspecs(paths: Iterable[str]) -> list[str]:
    """Few enough patterns for a command line, which match at least these paths."""
    unique = set(paths)
    while len(unique) > _MOST_PATHS and any("/" in path for path in unique):
        depth = max(path.count("/") for path in unique)
        unique = {path.rpartition("/")[0] if path.count("/") == depth else path for path in unique}
    return [f":(literal){path}" for path in sorted(unique)] if len(unique) <= _MOST_PATHS else ["."]


def merge_base(git: Git, ref: str) -> str:
    """Raises a UsageError that says how to get what is missing."""
    if git.why_unusable:
        raise UsageError(f"there is no history to compare with, because {git.why_unusable}")
    if not (commit := _commit(git, ref)):
        is_remote = ref.partition("/")[0] in ("origin", *git.fields("remote"))
        remote, _, branch = ref.partition("/") if is_remote else ("origin", "", ref)
        message = f"git knows no commit {ref!r}"
        if git.fields("check-ref-format", "--branch", branch):
            fetch = shlex.join(["git", "fetch", remote, f"{branch}:refs/remotes/{remote}/{branch}"])
            message += f". For a branch, run `{fetch}` and name {remote}/{branch}"
        raise UsageError(message if git.has_history else f"{message}. The clone is shallow, so {_UNSHALLOW}")
    heads = filter(None, (_commit(git, name) for name in ("HEAD", "MERGE_HEAD")))
    if found := git.fields("merge-base", commit, *heads):
        return found[0]
    if git.has_history:
        raise UsageError(f"{ref} and this branch have no commit in common")
    raise UsageError(f"this shallow clone does not reach back to where the branch left {ref}; {_UNSHALLOW}")


def write_out(git: Git, commit: str, folder: Path) -> None:
    """The files of ``git.folder`` at a commit. Unlike a checkout, this runs no filter and no hook."""
    links = {}
    for entry in git.fields("ls-tree", "-r", "-z", commit, separator="\0"):
        about, name = entry.split("\t", 1)
        mode, _, blob = about.split()
        if is_secret(name) or ".." in name.split("/") or (data := git.content(blob)) is None:
            continue
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if mode == SYMLINK:
            links[folder / name] = os.fsdecode(data)
        else:
            (folder / name).write_bytes(data)
            (folder / name).chmod(0o755 if mode == EXECUTABLE else 0o644)
    for link, target in links.items():  # Last, so that nothing is written through one.
        link.symlink_to(target)


def _commit(git: Git, ref: str) -> str:
    return next(iter(git.fields("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")), "")


class Version(NamedTuple):
    commit: str
    #: The file's path then, from the top of the repository.
    path: str


class Versions:
    def __init__(self, git: Git, path: str) -> None:
        self._git = git
        self._top = Git(git.folders[0], git.environ)
        self._path = Path(os.path.relpath((git.folder / path).resolve(), git.folders[0])).as_posix()
        self._parents: dict[Version, list[Version]] = {}
        self._renamed: dict[Version, list[Version]] = {}

    def latest(self) -> list[Version]:
        """The version in HEAD and, while a merge is under way, the one that it brings."""
        return [version for head in ("HEAD", "MERGE_HEAD") for version in self._load(head, self._path)]

    def before(self, version: Version) -> Iterator[Version]:
        """The versions that this one was made from. Those under another name come last: they cost more to find."""
        yield from self._parents[version]
        if version not in self._renamed:
            self._renamed[version] = list(self._under_other_names(version))
        yield from self._renamed[version]

    def content(self, version: Version) -> bytes:
        return self._git.content(f"{version.commit}:{version.path}") or b""

    def _load(self, commit: str, path: str) -> list[Version]:
        """The last version up to ``commit``, if there is one. Git skips the commits that left the file alone."""
        lines = self._top.fields("rev-list", "--parents", "--topo-order", commit, "--", path)
        graph = [[Version(each, path) for each in line.split()] for line in lines]
        self._parents.update((version, parents) for version, *parents in graph)
        return graph[0][:1] if graph else []

    def _under_other_names(self, version: Version) -> Iterator[Version]:
        for parent in self._top.fields("rev-parse", f"{version.commit}^@"):
            if self._git.content(f"{parent}:{version.path}") is not None:
                continue
            compared = (parent, version.commit, "--", version.path)
            match self._top.fields("diff", "--follow", "--name-status", "-z", *compared, separator="\0"):
                case [_, old, _]:
                    yield from self._load(parent, old)
