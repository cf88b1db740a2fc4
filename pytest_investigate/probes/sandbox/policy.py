"""What a probe may read, and the environment that it gets."""

import os
import sys
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from pytest_investigate.core.paths import FOREIGN_FOLDERS, is_environment, is_secret
from pytest_investigate.core.settings import ProbeSettings
from pytest_investigate.probes.project_files import ProjectFiles

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store", "/snap", "/proc"),
    *("/sys/devices/system/cpu", "/sys/fs/cgroup", "/sys/kernel/mm", "/run/systemd/resolve"),
    *("/System", "/Library", "/Applications/Xcode.app", "/private/var/db", "/private/var/select"),
)
_SYSTEM_SECRETS = (
    "/etc/shadow",
    "/etc/shadow-",
    "/etc/gshadow",
    "/etc/gshadow-",
    "/etc/ssh",
    "/etc/environment",
)
#: Toolchains that are installed in the home folder, without the files where they keep tokens.
_IN_HOME = (".rustup", ".cargo/bin", ".cargo/registry", "go/pkg/mod", ".pyenv", ".nvm/versions", ".asdf")
_INHERITED = (
    "PYTHONPATH",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "NODE_PATH",
    "JAVA_HOME",
    "GOROOT",
    "LD_LIBRARY_PATH",
)


@dataclass(frozen=True)
class Policy:
    readable: list[str]
    #: Files and folders inside the readable ones. A readable path inside one of these wins.
    denied: list[str]
    writable: str
    network: bool


def readable_paths(repository: ProjectFiles) -> list[str]:
    environ = repository.environ
    home = _home(environ)
    commands = [Path(entry) for entry in environ.get("PATH", "").split(os.pathsep) if os.path.isabs(entry)]
    toolchain = [
        *map(Path, (*_SYSTEM, sys.prefix, sys.base_prefix)),
        *(Path(entry) for entry in sys.path if os.path.isabs(entry)),
        *(home / name for name in _IN_HOME),
        *commands,
        *(folder.parent / name for folder in commands for name in ("lib", "libexec")),
    ]
    # No accident of PATH or sys.path may open the home folder, or everything around the project.
    inner = (home, repository.root)
    safe = [path for path in map(Path.resolve, toolchain) if not any(each.is_relative_to(path) for each in inner)]
    system = [Path(path).resolve() for path in _SYSTEM]
    paths = {*system, *safe, repository.root, *repository.git.folders[1:]}
    paths.update(top for top in repository.git.folders[:1] if top != home)
    return sorted(str(path) for path in paths if path.exists())


def secret_paths(repository: ProjectFiles, readable: Collection[str]) -> list[str]:
    home = _home(repository.environ)
    top = next((folder for folder in repository.git.folders[:1] if folder != home), repository.root)
    found = [*_SYSTEM_SECRETS, *_secrets_below(top)]
    for folder in filter(os.path.isdir, set(readable) - {"/proc"}):
        found += [str(path) for path in Path(folder).glob(".env*") if path.is_file() and is_secret(path.name)]
    if home != repository.root and home != Path(home.anchor):
        found.append(str(home))
    return [os.path.realpath(path) for path in found if os.path.exists(path)]


def _secrets_below(top: Path) -> Iterator[str]:
    for folder, folders, files in os.walk(top):
        yield from (os.path.join(folder, name) for name in files if is_secret(name))
        yield from (os.path.join(folder, name) for name in folders if name == ".investigate_cache")
        folders[:] = [
            name for name in folders if name not in FOREIGN_FOLDERS and not is_environment(os.path.join(folder, name))
        ]


def _home(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("HOME") or os.path.expanduser("~")).resolve()


def environment(
    environ: Mapping[str, str], settings: ProbeSettings, secrets: Collection[str], scratch: str
) -> dict[str, str]:
    """Built from nothing, and the same on every machine as far as it can be."""
    passed = {name: environ[name] for name in (*_INHERITED, *settings.env) if name in environ}
    home = _home(environ)
    return {
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), environ.get("PATH", os.defpath)]),
        "HOME": scratch,
        "TMPDIR": scratch,
        "LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
        "TZ": "UTC",
        "NO_COLOR": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONUNBUFFERED": "1",
        "GIT_OPTIONAL_LOCKS": "0",
        # The user's own git settings are out of reach, and CI often checks out as another user.
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": "safe.directory",
        "GIT_CONFIG_VALUE_0": "*",
        "RUSTUP_HOME": environ.get("RUSTUP_HOME", str(home / ".rustup")),
        "GOMODCACHE": environ.get("GOMODCACHE", str(home / "go/pkg/mod")),
        "PYTEST_INVESTIGATE_PROBE": "1",
        **{name: value for name, value in passed.items() if value not in secrets},
    }
