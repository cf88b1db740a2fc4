"""What a probe has to know about the files that it runs among."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol


class _File(Protocol):
    text: str


class _Git(Protocol):
    @property
    def folders(self) -> list[Path]: ...
    def fields(self, *arguments: str, separator: str = ...) -> list[str]: ...
    def ignores(self, path: str) -> bool: ...


class ProjectFiles(Protocol):
    """The part of ``repository.tree.Repository`` that this package uses, which it may not import."""

    root: Path
    environ: Mapping[str, str]

    @property
    def git(self) -> _Git: ...
    @property
    def listed(self) -> list[str]: ...
    def filtered(self) -> Mapping[str, list[str]]: ...
    def source(self, path: str) -> _File | None: ...
