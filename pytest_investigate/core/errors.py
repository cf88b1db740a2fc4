"""Errors that users see as a message, never as a traceback."""

from dataclasses import dataclass


class InvestigateError(Exception):
    """The message names the cause and, where there is one, the way to mend it."""


class UsageError(InvestigateError):
    """The command line or the settings are wrong, so nothing can start."""


class Fault(InvestigateError):
    """A verifier or a probe failed. It says nothing about the claim and is never stored."""


class ProbesUnavailable(Fault):
    """This machine has no working sandbox, and the settings do not waive it."""


class Refused(InvestigateError):
    """A request to the workspace, or a model's submission, that its sender can correct."""


@dataclass(frozen=True, slots=True)
class Problem:
    """One format error. ``file`` is the name of a claim file or of a file beside it."""

    file: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


class FormatError(InvestigateError):
    """A file cannot be used as it is."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = list(problems)
