"""What became of one claim in one run, and of the run as a whole."""

from dataclasses import dataclass, field
from typing import Literal

from pytest_investigate.core.finding import Attribution, Usage
from pytest_investigate.core.record import Record
from pytest_investigate.core.verdict import Tally, Verdict

Outcome = Literal["passed", "failed", "xfailed", "skipped"]
Origin = Literal["verified", "reused", "builtin", "recorded", "none"]


@dataclass(slots=True, kw_only=True)
class Result:
    """Hooks may rely on the attributes that share a name with a field of the JSON report."""

    id: str
    #: The claim's name in its lock.
    key: str
    #: The claim file, and the file and line that hold the claim, from the top of the run.
    file: str
    location: str
    line: int
    claim: str
    level: str
    citation: str
    verdict: Verdict = Verdict.NOT_CHECKED
    note: str = ""
    origin: Origin = "none"
    outcome: Outcome = "skipped"
    #: Why the outcome is what it is, in a few words.
    reason: str = ""
    stale: bool = False
    broken: bool = False
    fault: bool = False
    #: NOT CHECKED only because no hook or model was there to ask.
    wants_verifier: bool = False
    waiver: str = ""
    changes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    #: The verdict of this run in its stored form, and whether an update may write it.
    record: Record | None = None
    publishable: bool = False
    #: The verdict in the lock, if this run's is weaker.
    regressed_from: Verdict | None = None
    #: For an investigation's claim: its role, and the investigation's id, name and status.
    role: str = ""
    investigation: tuple[str, str, str] | None = None

    @property
    def by(self) -> Attribution | None:
        return self.record.by if self.record else None

    @property
    def provider(self) -> str | None:
        return self.by.provider if self.by else None

    @property
    def model(self) -> str | None:
        return self.by.model if self.by else None

    @property
    def quotes(self) -> tuple[str, ...]:
        return self.record.quotes if self.record else ()


@dataclass(frozen=True, slots=True)
class RunError:
    """Something that fails the run and is not one claim's doing."""

    message: str
    file: str = ""
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}" if self.file else self.message


@dataclass
class RunReport:
    run_id: str
    results: list[Result] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    errors: list[RunError] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    #: The files that were written, and what the user should do next.
    written: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)

    @property
    def tally(self) -> Tally:
        return Tally.of(result.verdict for result in self.results)

    def by_file(self) -> dict[str, list[Result]]:
        files: dict[str, list[Result]] = {}
        for result in self.results:
            files.setdefault(result.file, []).append(result)
        return files

    def all_warnings(self) -> list[str]:
        of_claims = (warning for result in self.results for warning in result.warnings)
        return list(dict.fromkeys([*self.warnings, *of_claims]))
