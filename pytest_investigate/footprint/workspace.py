"""The public face of the recorder, for hooks."""

import os

from pytest_investigate.core.errors import Refused
from pytest_investigate.core.probe import Output
from pytest_investigate.footprint.recorder import Recorder
from pytest_investigate.repository.search import MATCH_LIMIT, Match


class Workspace:
    """What ``pytest_investigate_verify`` reads through. Paths are relative to the claim file's root.

    A verdict stays fresh until something that was read, searched for, listed or run here changes.
    """

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def read(self, path: str | os.PathLike[str], start: int | None = None, end: int | None = None) -> str:
        """A file's text, or its lines from ``start`` to ``end``, counted from 1 and inclusive.

        Raises FileNotFoundError for a file that is missing, ignored by git or secret.
        """
        source = self._recorder.open(path)
        lines = self._recorder.read(source, start, end)
        return source.text if lines == (1, len(source.lines)) else "\n".join(source.slice(lines)) + "\n"

    def search(self, pattern: str, glob: str = "", purpose: str = "") -> list[Match]:
        """The lines that match a regular expression, each with ``path``, ``line`` and ``text``.

        ``purpose="find"`` says that the search only finds its way, so that a witness may excuse other matches.
        """
        if purpose not in ("", "find", "rule_out"):
            raise Refused(f"the purpose of a search is 'find' or 'rule_out', not {purpose!r}")
        found = self._recorder.search(pattern, glob, "find" if purpose == "find" else "")
        if found.cut:
            raise Refused(f"{pattern!r} matches over {MATCH_LIMIT:,} lines; narrow the pattern or the glob")
        return list(found.matches)

    def files(self, glob: str = "") -> list[str]:
        """The paths that match a pattern in the style of ``.gitignore``."""
        return self._recorder.files(glob)

    def probe(self, command: str) -> Output:
        """All that a shell command prints in the sandbox: a string that also has an ``exit_code``."""
        return self._recorder.probe(command)
