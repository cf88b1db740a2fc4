"""What a probe may read and write, and the command that enforces that on each platform."""

import json
import os
import sys
import threading
from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from pytest_investigate.core.paths import CACHE_FOLDER, is_environment, is_secret
from pytest_investigate.core.settings import ProbeSettings
from pytest_investigate.probes.causes import SHELL_NAME
from pytest_investigate.probes.interpreter import Interpreter
from pytest_investigate.probes.sandbox.job import Job, cargo_downloads, home_folder, toolchain_homes
from pytest_investigate.probes.sandbox.private import INCIDENTAL, PrivateFiles
from pytest_investigate.tree.storage import list_files
from pytest_investigate.tree.tree import Tree

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store", "/snap", "/proc"),
    *("/sys/devices/system/cpu", "/sys/fs/cgroup", "/sys/kernel/mm", "/run/systemd/resolve"),
    *("/System", "/Library", "/Applications/Xcode.app", "/private/var/db", "/private/var/select"),
)
_SYSTEM_FOLDERS = tuple(path + "/" for path in _SYSTEM)
_SYSTEM_SECRETS = (
    "/etc/shadow",
    "/etc/shadow-",
    "/etc/gshadow",
    "/etc/gshadow-",
    "/etc/ssh",
    "/etc/environment",
)
#: Toolchains that are installed in the home folder, without the files where they keep tokens.
_IN_HOME = (".cargo/bin", ".nvm/versions")
#: The newest version of Landlock that is used. The tests lower it to stand in for older kernels.
HIGHEST_ABI = 11
_LAUNCH = "import sys; sys.path.append(sys.argv[1]); from sandbox.launcher import main; main(*sys.argv[2:])"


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
