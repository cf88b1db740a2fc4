"""Taking earlier verdicts out of a probe's output.

The sandbox hides the files that hold them. What is left to catch is their names in a listing, the
complaints of a recursive search that met them, and git's copies of their lines.
"""

import re

from pytest_investigate.core.probe import FIXTURE_SUFFIX
from pytest_investigate.workspace.repository import Repository

_CACHE = ".investigate_cache"
_REFUSAL = re.compile(r"(?:[ef]?grep|rg|find|error|warning): .*: (?:Permission denied|Operation not permitted)")
#: What grep, git grep and ``cat -n`` put before a line.
_PREFIX = re.compile(r"^(?:[^\s|\"]*[:-]|\s*\d+\t)")
_OLD_VERDICT = re.compile(
    r"(?=.*\|\W*(?:documented|source-verified|runtime-tested)).*\|\W*(?:CONFIRMED|REFUTED|UNVERIFIABLE|NOT CHECKED)"
    r'|.*"verdict": "(?:CONFIRMED|REFUTED|UNVERIFIABLE)|.*Tally: confirmed=\d+;'
)
#: A shorter line, such as a closing brace, gives nothing away and could be anybody's.
_TELLING = 16


class Censor:
    def __init__(self, repository: Repository) -> None:
        veiled = repository.veiled()
        fixtures = [path for path in repository.listed if path.endswith(FIXTURE_SUFFIX)]
        self.files = [*veiled, *fixtures]
        self._lines = {line.strip() for lines in veiled.values() for line in lines if len(line.strip()) >= _TELLING}
        self._names = {path.rpartition("/")[2] for path in veiled if not repository.source(path)}
        self._names |= {_CACHE, *(path.rpartition("/")[2] for path in fixtures)}

    def clean(self, output: str) -> str:
        return "\n".join(line for line in output.split("\n") if not self._gives_away(line))

    def _gives_away(self, line: str) -> bool:
        if _REFUSAL.match(line):
            return any(name in line for name in (*self.files, *self._names, ".env"))
        bodies = {line.strip(), line[1:].strip(), _PREFIX.sub("", line).strip()}
        named = not self._names.isdisjoint(re.split(r"[\s:/]+", line))
        return named or not self._lines.isdisjoint(bodies) or bool(_OLD_VERDICT.match(line[:2000]))
