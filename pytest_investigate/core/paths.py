"""POSIX paths within a tree, whose own folder is the empty path: their parts, their kinds, and patterns for them."""

import os
import posixpath
import re
from collections.abc import Iterable
from pathlib import Path

from pathspec import GitIgnoreSpec

from pytest_investigate.core.errors import UsageError

#: How a lock or a report says that we wrote it.
GENERATOR = "pytest-investigate"
CACHE_FOLDER = ".investigate_cache"
#: Where the locks of documents lie, so that no site generator publishes them.
LOCK_FOLDER = ".investigate"
#: Never part of a project, whether or not anybody remembered to ignore them.
FOREIGN_FOLDERS = frozenset({".git", ".hg", ".svn", "__pycache__", "node_modules"})
ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta/history")
_SECRET = re.compile(r"(?i)(?:\.env(?:rc|[._-].*)?|.*\.env)(?<!\.example)(?<!\.sample)(?<!\.template)")
_TEST = re.compile(
    r"(?:^|/)(?:(?:tests|specs?|__tests__|__mocks__|e2e|testdata)/|(?:test_[^/]*|tests?|conftest)\.\w+$)"
    r"|(?:^|src/)test/|(?:[._](?:test|spec)|[a-z]Tests?)\.\w+$"
)


def join(*parts: str) -> str:
    """The normalised path. A part that begins with a slash does not start afresh."""
    path = posixpath.normpath("/".join(filter(None, parts)).lstrip("/"))
    return "" if path == "." else path


def ancestors(path: str) -> list[str]:
    """The folders that hold a path, the nearest first."""
    parts = path.split("/")
    return ["/".join(parts[:count]) for count in reversed(range(len(parts)))]


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/") if folder else path.partition("/")[0] != ".."


def relative(path: str, folder: str) -> str:
    return posixpath.relpath(f"/{path}", f"/{folder}") if folder else path


def relative_name(path: Path, folder: Path) -> str:
    """With slashes. It is asked for every file of a tree, and nearly all lie inside the folder."""
    name, prefix = str(path), f"{folder}{os.sep}"
    inside = name.startswith(prefix) and ".." not in name
    return (name.removeprefix(prefix) if inside else os.path.relpath(name, folder)).replace(os.sep, "/")


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def is_secret(path: str) -> bool:
    return bool(_SECRET.fullmatch(path.rpartition("/")[2]))


def is_environment(folder: str | Path) -> bool:
    return any(os.path.exists(os.path.join(folder, mark)) for mark in ENVIRONMENT_MARKS)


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


def is_document(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown", ".mdx", ".mdc", ".rst"))
