"""What a probe may read and write, and the command that enforces that on each platform."""

import json
import os
import re
import sys
import threading
from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from pytest_investigate.core.paths import CACHE_FOLDER, is_environment, is_secret
from pytest_investigate.core.settings import ProbeSettings
from pytest_investigate.probes.failures import SHELL_NAME
from pytest_investigate.probes.interpreter import Interpreter
from pytest_investigate.probes.sandbox.job import Job, cargo_downloads, home_folder, toolchain_homes
from pytest_investigate.tree.git import Git
from pytest_investigate.tree.storage import list_files
from pytest_investigate.tree.tree import Tree

#: What programs need in order to run, even if git ignores it. docs/sandbox.md has the same list.
_INSTALLED = re.compile(r"node_modules|__pypackages__|.*\.(?:egg|dist)-info")
_BUILD_FOLDERS = ("build", "dist", "target")
_NEEDED_FILE = re.compile(
    r".*\.(?:so(?:\.\d+)*|dylib|node|wasm)|_*version_*\.(?:pyi?|[jt]s)|VERSION"
    r"|\.python-version|Cargo\.lock|uv\.lock|\.gitignore|\.git"
)
#: Files that a program may try to read and do without. No claim is about them, unless its probe names them.
INCIDENTAL = re.compile(
    r"(?:^|[/ '])(?:__pycache__|htmlcov|\.(?:git|\w+_cache|[tn]ox|hypothesis|coverage|idea|vscode|DS_Store))"
    r"(?:[/:']|$)"
)

#: What git needs of its own folder in order to read history.
_HISTORY = re.compile(r"objects|refs|packed-refs|(?!FETCH)\w*HEAD|index|sharedindex\..*|shallow|info|commondir|gitdir")
_HARMLESS_SETTING = re.compile(
    r"core\.(?:repositoryformatversion|filemode|bare|logallrefupdates|worktree|ignorecase|precomposeunicode|symlinks"
    r"|autocrlf|eol|sparsecheckout\w*)|(?:extensions|index|gc|pull|push)\.\w+|lfs\.repositoryformatversion"
    r"|user\.(?:name|email)|remote\..+\.(?:url|fetch|promisor|partialclonefilter)|submodule\.(?:.+\.)?(?:url|active)"
    r"|branch\..+\.(?:remote|merge|rebase|vscode-merge-base)"
)
_URL = re.compile(r"://(?:\S*@)?([^\s?]*)\S*")
_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store", "/snap", "/proc"),
    *("/sys/devices/system/cpu", "/sys/fs/cgroup", "/sys/kernel/mm", "/run/systemd/resolve"),
    *("/System", "/Library", "/Applications/Xcode.app", "/private/var/db", "/private/var/select"),
)
_SYSTEM_FOLDERS = tuple(path + "/" for path in _SYSTEM)
_SYSTEM_SECRETS = ("/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/environment")
#: Toolchains that are installed in the home folder, without the files where they keep tokens.
_IN_HOME = (".cargo/bin", ".nvm/versions")
#: The newest version of Landlock that is used. The tests lower it to stand in for older kernels.
HIGHEST_ABI = 11
_LAUNCH = "import sys; sys.path.append(sys.argv[1]); from sandbox.launcher import main; main(*sys.argv[2:])"


class PrivateFiles:
    """All paths are absolute. ``files`` are the project's, and ``opened`` may be read with all that they hold."""

    def __init__(self, git: Git, files: set[str], opened: Collection[Path]) -> None:
        self._git = git
        self._files = files
        self._folders = {path[:index] for path in files for index, char in enumerate(path) if char == "/"}
        self._opened = set(map(str, opened))
        #: The files and folders that a probe may not read.
        self.denied: set[str] = set()
        #: For some of those, a text without credentials that a probe gets in their place.
        self.substitutes: dict[str, str] = {}
        #: When each folder that was looked through had last changed.
        self._changed_at: dict[str, int] = {}

    @property
    def is_outdated(self) -> bool:
        """Whether a file has come or gone since, as when the user's tests write one."""
        return any(_changed_at(folder) != then for folder, then in self._changed_at.items())

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        self._changed_at[folder] = _changed_at(folder)
        try:
            return list(os.scandir(folder))
        except OSError:
            return []

    def add_work_tree(self, top: Path) -> None:
        """Deny what lies below ``top``, is not one of the project's files and is not needed to run them."""
        self._folders.add(str(top))
        self.denied.update(self._denied_in(str(top), is_open=any(map(top.is_relative_to, self._opened))))

    def _denied_in(self, folder: str, *, is_open: bool) -> list[str]:
        entries, found = self._entries(folder), []
        for entry in entries:
            path, name = entry.path, entry.name
            may_read = is_open or path in self._opened
            if is_secret(name) and os.path.isfile(path):
                found.append(os.path.realpath(path))
            elif entry.is_symlink():  # Its target is judged where it lies.
                continue
            elif not entry.is_dir():
                found += [] if may_read or self._is_public(path) else [path]
            elif name == ".git" and (may_read or folder in self._folders):
                self.add_git_folder(path)
            elif name in (".git", CACHE_FOLDER):  # The history of an ignored clone holds its files.
                found.append(path)
            elif not (_INSTALLED.fullmatch(name) or (path not in self._folders and is_environment(path))):
                is_built = name in _BUILD_FOLDERS and folder in self._folders and path not in self._folders
                found += self._denied_in(path, is_open=may_read or is_built)
        is_all_denied = found and folder not in self._folders and found == [entry.path for entry in entries]
        return [folder] if is_all_denied else found

    def _is_public(self, path: str) -> bool:
        """Bytecode holds the strings of its source, so it is as private as that is."""
        path = re.sub(r"/__pycache__(/[^./]+)[^/]*\.pyc$", r"\1.py", path)
        return path in self._files or bool(_NEEDED_FILE.fullmatch(os.path.basename(path)))

    def add_git_folder(self, folder: str) -> None:
        """Allow history and nothing else, also for the submodules and work trees that it holds."""
        is_repository = os.path.exists(os.path.join(folder, "HEAD"))
        for entry in self._entries(folder):
            path, name = entry.path, entry.name
            if path in self._opened or (is_repository and _HISTORY.fullmatch(name)):
                continue
            if entry.is_dir() and (name in ("modules", "worktrees") or not is_repository):
                self.add_git_folder(path)
            elif name in ("config", "config.worktree"):
                self._add_settings(os.path.realpath(path))
            elif name in ("logs", "FETCH_HEAD"):
                for file in filter(Path.is_file, [Path(path), *Path(path).rglob("*")]):
                    self._substitute(str(file), _without_credentials(_read(file)))
            elif name != "reftable" or self._reflog_has_credentials(folder):
                self.denied.add(path)

    def add_other_settings(self) -> None:
        """The system's and the user's settings, and the files that any settings include."""
        origins = self._git.fields("config", "--list", "--show-origin", "--name-only", "-z", separator="\0")
        top = next(iter(self._git.folders), self._git.folder)
        files = {os.path.realpath(top / each.removeprefix("file:")) for each in origins if each.startswith("file:")}
        own = {str(folder / name) for folder in self._git.folders[1:] for name in ("config", "config.worktree")}
        for path in files - own:
            self._substitute(path, "")

    def add_stashes(self, top: Path) -> None:
        """`git stash --all` puts ignored files among git's objects, where they cannot be denied one by one."""
        git = Git(top, self._git.environ)
        stashes = map(str.split, git.fields("stash", "list", "--format=%P"))
        for untracked in (parents[2] for parents in stashes if len(parents) == 3):
            ignored = git.fields("ls-files", "-ciz", "--exclude-standard", f"--with-tree={untracked}", separator="\0")
            if not all(self._is_public(os.path.join(top, name)) for name in ignored):
                self.denied.update({str(git.folders[2] / "objects")} - self._opened)

    def _add_settings(self, path: str) -> None:
        settings = [each.partition("\n") for each in self._git.fields("config", "-lz", "--file", path, separator="\0")]
        lines, is_harmless = [], not re.search("[#;]", _read(path))  # A comment may hold an old token.
        for key, has_value, value in settings:
            is_kept = bool(_HARMLESS_SETTING.fullmatch(key)) and _without_credentials(key) == key
            is_harmless = is_harmless and is_kept and _without_credentials(value) == value
            if is_kept:
                section, *middle, name = key.split(".")
                header = f"{section} {_quoted('.'.join(middle))}" if middle else section
                shown = _quoted(_without_credentials(value)) if has_value else "true"
                lines.append(f"[{header}]\n\t{name} = {shown}\n")
            elif re.fullmatch(r"include(?:if\..*)?\.path", key):
                self._substitute(os.path.realpath(Path(path).parent / os.path.expanduser(value)), "")
        if not (settings and is_harmless):
            self._substitute(path, "".join(lines))

    def _substitute(self, path: str, text: str) -> None:
        if path not in self._files and path not in self._opened and text != _read(path):
            self.denied.add(path)
            self.substitutes[path] = text

    def _reflog_has_credentials(self, folder: str) -> bool:
        """A reftable holds the reflog along with the refs, compressed, so it is allowed whole or not at all."""
        log = "\n".join(self._git.fields(f"--git-dir={folder}", "log", "--walk-reflogs", "--all", "--format=%gs"))
        return _without_credentials(log) != log


def _without_credentials(text: str) -> str:
    return _URL.sub(r"://\1", text)


def _quoted(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)


def _changed_at(folder: str) -> int:
    try:
        return os.stat(folder).st_mtime_ns
    except OSError:
        return 0


def _read(path: str | Path) -> str:
    try:
        return os.fsdecode(Path(path).read_bytes())
    except OSError:
        return ""


@dataclass(frozen=True)
class Policy:
    readable: list[str]
    #: Files and folders inside the readable ones. A readable path inside one of these wins.
    denied: list[str]
    writable: list[str]
    network: bool
    #: The denied paths that the supervisor reports when the command tries to open them.
    watched: list[str] = field(default_factory=list)
    #: The text that it hands over in place of some denied files.
    substitutes: dict[str, str] = field(default_factory=dict)
    #: Whether it hands over an empty folder in place of a watched one.
    hides_names: bool = False


class Access:
    """What may be read."""

    def __init__(self, tree: Tree, settings: ProbeSettings, python: Interpreter) -> None:
        self._tree = tree
        self._root = root = tree.root
        self._network = settings.network
        home = home_folder(tree.environ)
        self._top = top = next((folder for folder in tree.git.folders[:1] if folder != home), root)
        self._toolchain, self._asked_for = _toolchain(tree, python, top), settings.read_paths(root)
        paths = {*_real(map(Path, _SYSTEM)), *self._toolchain, *self._asked_for, root, top, *tree.git.folders[1:]}
        self._readable = sorted(str(path) for path in paths if os.path.exists(path))
        self._secret = [*_secret_paths(self._readable), *{str(home)} - {str(root), home.anchor}]
        self._looking = threading.Lock()
        self._private = self._find_private_files()

    def _find_private_files(self) -> PrivateFiles:
        tree, top = self._tree, self._top
        # Listed anew, since the run may have written files of its own by now.
        files = {os.path.join(top, name) for name in list_files(top, tree.environ)}
        files.update(os.path.join(tree.root, name) for name in tree.listed)
        inside = [path for path in self._toolchain if path.is_relative_to(top)]
        installed = [path for path in inside if not any(file.startswith(f"{path}/") for file in files)]
        private = PrivateFiles(tree.git, files, [*self._asked_for, *installed])
        private.add_work_tree(top)
        for folder in {*tree.git.folders[1:], *(Path(path, ".git") for path in self._readable)} - {top / ".git"}:
            private.add_git_folder(str(folder))
        private.add_other_settings()
        private.add_stashes(top)
        return private

    def policy(self, job: Job, writable: list[Path]) -> Policy:
        with self._looking:
            if self._private.is_outdated:
                self._private = self._find_private_files()
            private = self._private
        readable, never = self._readable, [*private.denied, *self._secret]
        denied = [*never, *(str(job.folder / path) for path in (CACHE_FOLDER, *job.hidden))]
        if job.folder != self._root:
            # Whatever still leads from a copy to the real source must fail, not answer for the copy.
            outside = [path for path in readable if not Path(path).is_relative_to(self._root)]
            readable = [*outside, str(job.folder), *map(str, job.lent)]
            denied += [str(self._root), *(str(self._root / path) for path in job.hidden)]
            denied += [path.replace(str(self._root), str(job.folder), 1) for path in never]
        writable = [*writable, job.folder] if job.writable else writable
        watched = [path for path in private.denied if self._matters(path, job, private)]
        return Policy(
            readable, denied, list(map(str, writable)), self._network, watched, private.substitutes, job.hides_names
        )

    def _matters(self, path: str, job: Job, private: PrivateFiles) -> bool:
        """Whether a command that cannot read ``path`` may give a wrong answer for that reason."""
        name = os.path.relpath(path, self._root)
        is_incidental = INCIDENTAL.search(name) or is_secret(name) or path in private.substitutes
        return not is_incidental or name in job.command


def _toolchain(tree: Tree, python: Interpreter, top: Path) -> list[Path]:
    environ, root = tree.environ, tree.root
    home = home_folder(environ)
    commands = [Path(entry) for entry in environ.get("PATH", "").split(os.pathsep) if os.path.isabs(entry)]
    objects = tree.git.fields("count-objects", "-v")  # A clone may borrow those of another.
    toolchain = [
        *map(Path, (sys.prefix, sys.base_prefix, *toolchain_homes(environ).values())),
        *(Path(entry) for entry in sys.path if os.path.isabs(entry) and not Path(entry).resolve().is_relative_to(top)),
        *python.installations,
        *python.site_folders,
        *python.editable_folders,
        *cargo_downloads(environ),
        *(Path(line.removeprefix("alternate: ")) for line in objects if line.startswith("alternate: ")),
        *(home / name for name in _IN_HOME),
        *(folder / "node_modules" for folder in (root, *root.parents)),
        *(part for folder in commands for part in _with_libraries(folder)),
        *(part for folder in _real(commands) for part in _linked_programs(folder)),
    ]
    # No accident of PATH or sys.path may open the home folder, or everything around the project.
    inner = (home / ".local/share", root)
    return [path for path in _real(toolchain) if not any(each.is_relative_to(path) for each in inner)]


def _real(paths: Iterable[Path]) -> set[Path]:
    return {Path(os.path.realpath(path)) for path in set(paths)}


def _with_libraries(programs: Path) -> list[Path]:
    return [programs, programs.parent / "lib", programs.parent / "libexec"]


def _linked_programs(folder: Path) -> Iterator[Path]:
    """What the links in a folder of PATH need in order to run, as pipx, uv and npm make them."""
    try:
        links = [entry.path for entry in os.scandir(folder) if entry.is_symlink() and "/" in os.readlink(entry)]
    except OSError:
        return
    for program in map(os.path.realpath, links):
        if program.startswith(_SYSTEM_FOLDERS) or not os.path.isfile(program) or not os.access(program, os.X_OK):
            continue
        yield (path := Path(program))
        if "node_modules" in path.parts:
            yield Path(*path.parts[: path.parts.index("node_modules") + 1])
        elif is_environment(path.parent.parent):
            yield from Interpreter(path.with_name("python")).installations
        elif path.parent.name == "bin":
            yield from _with_libraries(path.parent)


def _secret_paths(readable: Collection[str]) -> list[str]:
    found = list(_SYSTEM_SECRETS)
    for folder in filter(os.path.isdir, set(readable) - {"/proc"}):
        found += [str(path) for path in Path(folder).glob(".env*") if path.is_file() and is_secret(path.name)]
    return [os.path.realpath(path) for path in found if os.path.exists(path)]


def confining_prefix(policy: Policy, private: Path) -> list[str] | None:
    """What to put before a command. ``private`` is a folder that the command cannot reach."""
    if sys.platform == "darwin":
        (private / "profile.sb").write_text(macos_profile(policy), "utf-8")
        return ["/usr/bin/sandbox-exec", "-f", str(private / "profile.sb")]
    if sys.platform != "linux":
        return None
    for name in ("shm", "empty"):
        (private / name).mkdir()
    extras = {"libraries": _libraries(), "private": str(private), "shell_name": SHELL_NAME, "highest_abi": HIGHEST_ABI}
    (private / "policy.json").write_text(json.dumps(asdict(policy) | extras), "utf-8")
    # Isolated and without site, so that nothing of the project's runs before the confinement.
    return [sys.executable, "-I", "-S", "-c", _LAUNCH, str(Path(__file__).parents[1]), str(private / "policy.json")]


@cache
def _libraries() -> list[str]:
    """Where the launcher finds what it imports. Under pytest's import hook, that is slow to look up."""
    specs = [find_spec(name) for name in ("landlockpy", "seccompy")]
    return [str(Path(spec.origin).parents[1]) for spec in specs if spec and spec.origin]


def macos_profile(policy: Policy) -> str:
    """In this language the last matching rule wins, so deeper paths come later."""

    def subpath(path: str) -> str:
        return f"(subpath {json.dumps(path, ensure_ascii=False)})"

    reads = [(path, "allow") for path in policy.readable] + [(path, "deny") for path in policy.denied]
    rules = [
        "(version 1)",
        "(deny default)",
        "(allow process-fork process-exec sysctl-read file-read-metadata)",
        "(allow signal process-info* (target same-sandbox))",
        '(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))',
        '(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))',
        '(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))',
        *(f"({verb} file-read-data {subpath(path)})" for path, verb in sorted(reads, key=lambda rule: len(rule[0]))),
        *(f"(allow file-read* file-write* {subpath(path)})" for path in policy.writable),
    ]
    if policy.network:
        rules.append('(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))')
        rules.append("(allow network-bind network-inbound (local ip))")
    return "\n".join(rules) + "\n"
