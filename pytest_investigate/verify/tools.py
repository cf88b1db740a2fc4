"""The tools that every role has: read, search, list and probe."""

from typing import Annotated

from pydantic import BaseModel, Field, WithJsonSchema

from pytest_investigate.core.errors import Fault, Refused
from pytest_investigate.core.probe import Output
from pytest_investigate.footprint.recorder import Recorder
from pytest_investigate.models.loop import Tool
from pytest_investigate.repository.display import Display
from pytest_investigate.verify import searching

_READ_LINES = 400
_READ_BUDGET = 24_000
_FILES_SHOWN = 300


class Read(BaseModel):
    """Read lines of a file, at most 400 at a time."""

    path: str
    start: int | None = Field(None, description="First line, from 1.")
    end: int | None = Field(None, description="Last line, or 0 for the end of the file.")


class Search(BaseModel):
    """Find the lines of the repository that match a regular expression. Ignored and .env files are left out."""

    pattern: str
    glob: str | None = Field(None, description="Such as src/**/*.py, or empty for all files.")
    purpose: Annotated[str | None, WithJsonSchema({"type": "string", "enum": ["rule_out", "find"]})] = Field(
        None, description="find only if it merely finds your way, and no new match could change the verdict."
    )


class Files(BaseModel):
    """List the files that match a glob, or all of them for an empty one."""

    glob: str | None = None


class Probe(BaseModel):
    """Run a shell command in the root, read-only and offline; $TMPDIR is writable. The output must be the
    same on every run."""

    command: str


class Toolbox:
    def __init__(self, recorder: Recorder, display: Display) -> None:
        self._recorder = recorder
        self._display = display
        #: Each command that ran, with what it printed.
        self.ran: dict[str, Output] = {}

    @property
    def tools(self) -> list[Tool[str]]:
        return [
            Tool("read", Read, self._read),
            Tool("search", Search, self._search),
            Tool("files", Files, self._files),
            Tool("probe", Probe, self._probe),
        ]

    def _read(self, arguments: Read) -> str:
        source = self._recorder.open(arguments.path)
        start, count = max(arguments.start or 1, 1), len(source.lines)
        end = min(arguments.end, count + 1) if arguments.end and arguments.end > 0 else count + 1
        first, last = self._recorder.read(source, start, min(end, start + _READ_LINES - 1))
        shown = self._display.lines(source, range(first, last + 1), _READ_BUDGET)
        more = f"\n[cut: go on from line {last + 1}]" if last < min(end, count) else ""
        return f"{source.path}, {count} lines\n{shown}{more}"

    def _search(self, arguments: Search) -> str:
        recorder, glob = self._recorder, arguments.glob or ""
        found = recorder.search(arguments.pattern, glob, "find" if arguments.purpose == "find" else "")
        if not recorder.searcher.files(glob, recorder.without_documents):
            but = " but documents, which are no evidence here" if recorder.searcher.files(glob) else ""
            raise Refused(f"no file matches the glob {arguments.glob!r}{but}, so nothing was searched")
        return searching.shown(found, recorder, self._display)

    def _files(self, arguments: Files) -> str:
        return self._display.evidence(listing(self._recorder.files(arguments.glob or "")))

    def _probe(self, arguments: Probe) -> str:
        try:
            output = self.ran[arguments.command] = self._recorder.probe(arguments.command)
        except Fault as fault:  # The model's own command failed, and it may try another.
            raise Refused(str(fault)) from None
        return self._display.output(arguments.command, output, own=True)


def listing(paths: list[str]) -> str:
    rows = paths[:_FILES_SHOWN]
    if len(paths) > _FILES_SHOWN:
        rows.append(f"[cut: {_FILES_SHOWN} of {len(paths):,} files are shown; narrow the glob]")
    return "\n".join(rows) or "No files."
