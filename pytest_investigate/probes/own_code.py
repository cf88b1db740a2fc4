"""Where the project's own code is imported from, and which modules are its own."""

import json
import os
import posixpath
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from pytest_investigate.core.paths import is_environment
from pytest_investigate.probes.interpreter import Interpreter, read_or_empty
from pytest_investigate.probes.project_files import ProjectFiles

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
_DECLARED_NAME = re.compile(r"""(?m)(?:^\s*|setup\()name\s*=\s*["']?([\w.-]+)""")
_LAYOUTS = ("src", "lib", "python", "")


class OwnCode:
    def __init__(self, repository: ProjectFiles, python: Interpreter) -> None:
        self._repository = repository
        self._python = python
        self._listed = frozenset(repository.listed)

    @cached_property
    def import_folders(self) -> list[str]:
        """From the root. They go first, or an installed copy would answer for code that has changed since."""
        inherited = self._repository.environ.get("PYTHONPATH", "").split(os.pathsep)
        paths = [*(self._repository.root / entry for entry in inherited if entry), *self._python.editable_folders]
        folders = [folder for path in paths if (folder := self._inside(path))]
        for project, files in self._installs:
            # The tree's copy of a package with compiled parts would not import.
            if not any(file.endswith(".so") for file in files):
                folders += [folder for name in _top_names(files) if (folder := self._folder_of(name, project))]
        if "src/__init__.py" not in self._listed and any(self._repository.root.glob("src/*/__init__.py")):
            folders.append("src")
        return list(dict.fromkeys(folders))

    @cached_property
    def installed_names(self) -> list[str]:
        """The project's modules of which the environment holds a copy."""
        return sorted({name for _, files in self._installs for name in _top_names(files)})

    def has_python_module(self, module: str) -> bool:
        """Whether the top of ``module`` is, or once was, a module of the repository."""
        name = module.partition(".")[0]
        if name in self.installed_names:
            return True
        folders = tuple(posixpath.normpath(f"{folder}/{name}") + "/" for folder in (".", *self.import_folders))
        if name != module and any(path.startswith(folders) and path.endswith(".py") for path in self._listed):
            return True
        patterns = (f":(glob)**/{name}.py", f":(glob)**/{name}/__init__.py")
        log = ("--no-literal-pathspecs", "log", "--relative", "--format=", "--name-only", "--diff-filter=AD")
        for path in (*self._listed, *self._repository.git.fields(*log, "--no-renames", "--", *patterns)):
            parent, last = posixpath.split(path.removesuffix("/__init__.py").removesuffix(".py"))
            if last == name and path.endswith(".py") and posixpath.join(parent, "__init__.py") not in self._listed:
                return True
        return False

    def has_node_module(self, specifier: str) -> bool:
        if "node_modules/" in specifier:
            return False
        if specifier.startswith((".", "/", "#")) or specifier.endswith((".js", ".mjs", ".cjs", ".ts")):
            return True
        # A workspace's package that is there, and yet not found, has only not been installed.
        return any(specifier.startswith(name + "/") for name in self._node_packages)

    @cached_property
    def _node_packages(self) -> list[str]:
        names = []
        for path in self._listed:
            if posixpath.basename(path) == "package.json":
                with suppress(ValueError, KeyError, TypeError):
                    names.append(str(json.loads(read_or_empty(self._repository.root / path))["name"]))
        return names

    @cached_property
    def _installs(self) -> list[tuple[str, list[str]]]:
        """The folder of each project of this repository that is installed, and the files that were installed."""
        projects = {}
        for path in sorted(self._listed, key=len, reverse=True):
            if posixpath.basename(path) in _MANIFESTS:
                for name in _DECLARED_NAME.findall(read_or_empty(self._repository.root / path))[:1]:
                    projects[_normal(name)] = posixpath.dirname(path) or "."
        installs = []
        for info in (info for site in self._python.site_folders for info in sorted(site.glob("*.dist-info"))):
            origins = re.findall(r'"file://([^"]+)"', read_or_empty(info / "direct_url.json"))
            built_from = self._inside(Path(unquote(origins[0]))) if origins else None
            if project := built_from or projects.get(_normal(info.name.partition("-")[0])):
                files = [line.partition(",")[0] for line in read_or_empty(info / "RECORD").splitlines()]
                installs.append((project, files))
        return installs

    def _folder_of(self, name: str, project: str) -> str | None:
        for layout in _LAYOUTS:
            folder = posixpath.normpath(posixpath.join(project, layout))
            path = self._repository.root / folder / name
            if path.is_dir() or path.with_suffix(".py").is_file():
                return folder
        return None

    def _inside(self, path: Path) -> str | None:
        """``path`` from the root, if it is one of the project's own folders."""
        root, path = self._repository.root, path.resolve()
        if not path.is_dir() or not path.is_relative_to(root):
            return None
        folder = path.relative_to(root)
        return None if any(is_environment(root / each) for each in folder.parents[:-1]) else folder.as_posix()


def _top_names(files: list[str]) -> list[str]:
    names = {file.partition("/")[0].removesuffix(".py") for file in files if file.endswith(".py")}
    return sorted(name for name in names if name.isidentifier() and not name.startswith(("__editable", "_editable")))


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()
