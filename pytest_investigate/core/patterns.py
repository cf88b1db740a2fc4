"""Patterns of the settings, in the style of ``.gitignore``."""

from collections.abc import Iterable
from pathlib import Path

from pathspec import GitIgnoreSpec

from pytest_investigate.core.errors import UsageError


class Patterns:
    def __init__(self, written: Iterable[str], settings_file: Path) -> None:
        try:
            self._spec = GitIgnoreSpec.from_lines(map(_pattern, written))
        except ValueError as error:
            raise UsageError(f"{settings_file}: {error}") from None

    def match(self, path: str) -> bool:
        return self._spec.match_file(path)


def _pattern(written: str) -> str:
    if written in (".", "./"):
        return "*"
    return written.removeprefix(".") if written.startswith("./") else written
