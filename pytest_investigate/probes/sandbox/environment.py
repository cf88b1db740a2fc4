"""The environment of a probe: built from nothing, and the same on every machine as far as it can be."""

import os
import shlex
import sys
from collections.abc import Collection, Mapping
from pathlib import Path

from pytest_investigate.core.settings import ProbeSettings
from pytest_investigate.probes.interpreter import Interpreter
from pytest_investigate.probes.sandbox.job import Job

_INHERITED = (
    *("PYTHONPATH", "VIRTUAL_ENV", "CONDA_PREFIX", "NODE_PATH", "JAVA_HOME", "GOROOT", "LD_LIBRARY_PATH"),
    *("RUSTUP_TOOLCHAIN", "PYENV_VERSION"),
)
_FIXED = {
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
    "UV_NO_SYNC": "1",
    "PYTEST_INVESTIGATE_PROBE": "1",
}
#: Where tools would write inside the project. TOX_ENV_DIR moves pytest's cache, with or without tox.
_CACHES = ("RUFF_CACHE_DIR", "MYPY_CACHE_DIR", "CARGO_TARGET_DIR", "HYPOTHESIS_STORAGE_DIRECTORY", "TOX_ENV_DIR")
#: Toolchains that would look for themselves in the probe's empty home.
HOMES = {"RUSTUP_HOME": ".rustup", "GOMODCACHE": "go/pkg/mod", "PYENV_ROOT": ".pyenv", "ASDF_DATA_DIR": ".asdf"}


def home_folder(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("HOME") or os.path.expanduser("~")).resolve()


def toolchain_homes(environ: Mapping[str, str]) -> dict[str, str]:
    return {name: environ.get(name, str(home_folder(environ) / folder)) for name, folder in HOMES.items()}


def environment(
    job: Job,
    python: Interpreter,
    environ: Mapping[str, str],
    settings: ProbeSettings,
    secrets: Collection[str],
    scratch: Path,
    support: Path,
) -> dict[str, str]:
    """``scratch`` is the probe's own folder, and ``support`` one for what it is not meant to come across."""
    passed = {name: environ[name] for name in (*_INHERITED, *settings.env) if name in environ}
    passed = {name: value for name, value in passed.items() if value not in secrets}
    node_programs = [folder / "node_modules/.bin" for folder in (job.folder, *job.folder.parents)]
    programs = [_python_folder(python, support), *filter(os.path.isdir, node_programs)]
    variables = {
        **_FIXED,
        "HOME": str(scratch),
        "TMPDIR": str(scratch),
        **{name: str(support / name.lower()) for name in _CACHES},
        "COVERAGE_FILE": str(support / ".coverage"),
        **toolchain_homes(environ),
        **passed,
        "PATH": os.pathsep.join([*map(str, programs), environ.get("PATH", os.defpath)]),
    }
    if imports := [*(str(job.folder / folder) for folder in job.imports), *filter(None, [passed.get("PYTHONPATH")])]:
        variables["PYTHONPATH"] = os.pathsep.join(imports)
    if python.is_virtual:
        variables["VIRTUAL_ENV"] = variables["UV_PROJECT_ENVIRONMENT"] = str(python.prefix)
    return variables


def _python_folder(python: Interpreter, support: Path) -> Path:
    """A folder in which ``python`` is the project's."""
    beside = python.executable.with_name("python")
    if beside.exists() and beside.samefile(python.executable):
        return beside.parent
    (support / "bin").mkdir()
    for name in ("python", "python3"):
        (support / "bin" / name).write_text(f'#!/bin/sh\nexec {shlex.quote(str(python.executable))} "$@"\n', "utf-8")
        (support / "bin" / name).chmod(0o755)
    return support / "bin"
