"""Taking earlier verdicts out of a probe's output.

The sandbox hides the files that hold them. What is left to catch is their names in a listing, the
complaints of a recursive search that met them, and git's copies of their lines.
"""

import re

from pytest_investigate.core.paths import CACHE_FOLDER
from pytest_investigate.core.probe import FIXTURE_SUFFIX, without_colour
from pytest_investigate.probes.project_files import ProjectFiles

_REFUSAL = re.compile(r"(?:[ef]?grep|rg|find|error|warning): .*: (?:Permission denied|Operation not permitted)")
#: What grep, git grep and ``cat -n`` put before a line.
_PREFIX = re.compile(r"^(?:[^\s|\"]*[:-]|\s*\d+\t)")
_OLD_VERDICT = re.compile(
    r"(?=.*\|\W*(?:documented|source-verified|runtime-tested)).*\|\W*(?:CONFIRMED|REFUTED|UNVERIFIABLE|NOT CHECKED)"
    r'|.*"verdict": "(?:CONFIRMED|REFUTED|UNVERIFIABLE)|.*Tally: confirmed=\d+;'
)
#: A table's row or a lock's note. Other lines of our files could just as well be lines of the source.
_TELLING = re.compile(r'(?:\|.*){4}|"note": ')


class OutputFilter:
    def __init__(self, repository: ProjectFiles) -> None:
        self._repository = repository
        filtered = repository.filtered()
        fixtures = [path for path in repository.listed if path.endswith(FIXTURE_SUFFIX)]
        self.files = [*filtered, *fixtures]
        self._lines = {line.strip() for lines in filtered.values() for line in lines if _TELLING.search(line)}
        self._names = {path.rpartition("/")[2] for path in filtered if not repository.source(path)}
        self._names |= {CACHE_FOLDER, *(path.rpartition("/")[2] for path in fixtures)}

    def hidden_from(self, cited_command: str) -> list[str]:
        """An author may mean the prose around a table: by naming its file, or by searching for its words."""
        searches = re.findall(r"""(?:grep|rg)\s+(?:-\S+\s+)*("[^"]*"|'[^']*'|\S+)""", cited_command)
        terms = [re.findall(r"\w+", each.casefold()) for search in searches for each in search.split("|")]

        def is_meant(path: str) -> bool:
            if not (source := self._repository.source(path)):
                return False
            lines = source.text.casefold().split("\n")
            found = any(words and all(word in line for word in words) for words in terms for line in lines)
            return path.rpartition("/")[2] in cited_command or (found and not path.endswith(FIXTURE_SUFFIX))

        return [path for path in self.files if not is_meant(path)]

    def clean(self, output: str) -> str:
        return "\n".join(line for line in output.split("\n") if not self._gives_away(without_colour(line)))

    def refusals(self, output: str) -> str:
        """The complaints about hidden files that :meth:`clean` takes out, other than those of a search."""
        lines = re.findall(r"(?m)^(?:PermissionError|Error: EACCES|[\w.-]+): .*[Pp]ermission denied.*", output)
        return "\n".join(line for line in lines if not _REFUSAL.match(line) and self._gives_away(line))

    def _gives_away(self, line: str) -> bool:
        if _REFUSAL.match(line):
            return any(name in line for name in (*self.files, *self._names, ".env"))
        bodies = {line.strip(), line[1:].strip(), _PREFIX.sub("", line).strip()}
        named = not self._names.isdisjoint(re.split(r"[\s:/]+", line))
        return named or not self._lines.isdisjoint(bodies) or bool(_OLD_VERDICT.match(line[:2000]))
