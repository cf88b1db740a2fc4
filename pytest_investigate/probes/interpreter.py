"""Which Python is the project's, and where its parts lie. Nothing is run to find out."""

import os
import re
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pytest_investigate.core.errors import Fault

#: What pre-commit and prek call the environment that they make for a hook, and activate.
_HOOK_ENVIRONMENT = re.compile(r"/(?:py_env-[^/]+|hooks/python-[^/]+)$")


@dataclass(frozen=True)
class Interpreter:
    #: With its links left as they are, since a virtual environment's Python is one.
    executable: Path

    @property
    def prefix(self) -> Path:
        return self.executable.parent.parent

    @property
    def is_virtual(self) -> bool:
        return (self.prefix / "pyvenv.cfg").is_file()

    @property
    def installations(self) -> list[Path]:
        """Its environment, and the Python that this was made from."""
        homes = re.findall(r"(?m)^home *= *(.+)", read_or_empty(self.prefix / "pyvenv.cfg"))
        return [self.prefix, self.executable.resolve().parent.parent, *(Path(home).parent for home in homes)]

    @property
    def site_folders(self) -> list[Path]:
        return sorted(self.prefix.glob("lib/*/*-packages"))

    @property
    def editable_folders(self) -> list[Path]:
        """What editable installs add to the import path."""
        found = []
        for site in self.site_folders:
            for file in sorted(site.glob("*.pth")):
                lines = read_or_empty(file).splitlines()
                found += [site / line for line in lines if line.strip() and not line.startswith(("#", "import"))]
            for finder in sorted(site.glob("__editable__*finder.py")):
                mapping = "".join(re.findall(r"(?m)^MAPPING\b.*", read_or_empty(finder)))
                found += [Path(package).parent for package in re.findall(r": '(/[^']+)'", mapping)]
        return [Path(os.path.realpath(folder)) for folder in found if os.path.isdir(folder)]


def project_interpreter(root: Path, setting: str | None, environ: Mapping[str, str]) -> Interpreter:
    programs, active, last_resort = environ.get("PATH"), environ.get("VIRTUAL_ENV"), sys.executable
    if active and "PRE_COMMIT" in environ and _HOOK_ENVIRONMENT.search(active):
        # It has none of the project's packages. What the user had is now second on PATH, and nowhere else.
        programs = os.pathsep.join(each for each in os.get_exec_path(environ) if Path(each) != Path(active, "bin"))
        active, last_resort = None, shutil.which("python3", path=programs) or last_resort
    if setting:
        return _named(root, setting, programs)
    # Conda's base is active in every shell, whatever the project.
    conda = environ.get("CONDA_PREFIX") if environ.get("CONDA_DEFAULT_ENV") != "base" else None
    for folder in filter(None, (active, conda, ".venv", "venv")):
        if os.path.isfile(executable := root / folder / "bin/python"):
            return Interpreter(executable)
    return Interpreter(Path(os.path.abspath(last_resort)))


def _named(root: Path, setting: str, programs: str | None) -> Interpreter:
    path = root / os.path.expanduser(setting)
    for candidate in (path / "bin/python", path, setting):
        if found := shutil.which(candidate, path=programs):
            return Interpreter(Path(os.path.abspath(found)))
    raise Fault(f"`probes.python` in investigate.yaml names {setting}, which is not a program on this machine")


def read_or_empty(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", "replace")
    except OSError:
        return ""
