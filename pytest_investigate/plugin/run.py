"""The state of one pytest run."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

import pytest

from pytest_investigate.core.config import find_root
from pytest_investigate.core.finding import Usage
from pytest_investigate.core.result import Result, RunError
from pytest_investigate.verify.project import Dossier, Options, Project


class Run:
    def __init__(self, config: pytest.Config, options: Options) -> None:
        self.config = config
        self.options = options
        self.projects: dict[Path, Project] = {}
        self.dossiers: dict[str, Dossier] = {}
        #: What the items came to, by node id. Under xdist the controller has them all.
        self.results: dict[str, Result] = {}
        self.errors: list[RunError] = []
        self.warnings: list[str] = []
        #: What xdist's workers spent, and the seats that they gave up.
        self.remote_usage = Usage()
        self.remote_warnings: list[str] = []
        self.root_of: Callable[[Path], Path] = cache(lambda folder: find_root(folder, config.invocation_params.dir))

    def project(self, root: Path) -> Project:
        if root not in self.projects:
            self.projects[root] = Project(root, self.options)
        return self.projects[root]

    def name_of(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.config.rootpath)).as_posix()

    def dossier(self, path: Path) -> Dossier:
        name = self.name_of(path)
        if name not in self.dossiers:
            self.dossiers[name] = Dossier(self.project(self.root_of(path.parent)), path, name)
        return self.dossiers[name]

    def usage(self) -> Usage:
        total = Usage()
        for usage in (
            self.remote_usage,
            *(project.models.budget.usage() for project in self.projects.values()),
        ):
            total.add(usage)
        return total

    def closures(self) -> list[str]:
        return [
            *self.remote_warnings,
            *(each for project in self.projects.values() for each in project.models.closures()),
        ]

    def close(self) -> None:
        for project in self.projects.values():
            project.close()
