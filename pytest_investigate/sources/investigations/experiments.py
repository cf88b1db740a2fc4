"""The experiments of an investigation as evidence."""

import glob
import json
import os
import posixpath
import re
from pathlib import Path

from pytest_investigate.core.footprint import Logged
from pytest_investigate.core.text import digest
from pytest_investigate.repository.definitions.modules import imported_files
from pytest_investigate.repository.source import Source
from pytest_investigate.repository.tree import Repository
from pytest_investigate.sources.investigations.model import Experiment
from pytest_investigate.sources.investigations.notebook import LOG

_FILES_OF_A_FOLDER = 200
_MODULES = 20
_LITERAL = re.compile(r"""(["'])([^"'\n]{2,200})\1""")


def logged(experiment: Experiment) -> Logged:
    fields = json.dumps(experiment.model_dump(exclude_none=True), sort_keys=True)
    return Logged(id=experiment.experiment_id, digest=digest(fields))


class ExperimentFiles:
    """``path`` is the investigation file's, from the root."""

    def __init__(self, repository: Repository, path: str) -> None:
        self._repository = repository
        self._path = path
        self._folder = posixpath.dirname(path)

    def of(self, experiment: Experiment) -> dict[str, Source | None]:
        """The files that an experiment names, the modules that its code imports, and the data that these name.

        None stands for a named file that is missing.
        """
        repository = self._repository
        found: dict[str, Source | None] = {}
        for written in experiment.files:
            missing = {posixpath.normpath(posixpath.join(self._folder, written)): None}
            found |= self._matching(written, pattern=False) or missing
        scripts = [source for source in list(found.values())[:1] if source and experiment.code_path]
        for script in scripts:
            scripts += [each for each in imported_files(repository, script) if each not in scripts][
                : _MODULES - len(scripts)
            ]
        found |= {script.path: script for script in scripts}
        command = experiment.command or ""
        mentions = [word for word in (command.split() if isinstance(command, str) else command) if "." in word]
        mentions += [each[2] for script in scripts for each in _LITERAL.finditer(script.text)]
        own = (f"{self._path}/", *(f"{script.path}/" for script in scripts[:1]))
        for written in dict.fromkeys(mentions):
            pattern = re.sub(r"\{[^}]*\}|%[sd]", "*", written.rpartition("=")[2])
            folders = (posixpath.normpath(posixpath.join(base, pattern)) + "/" for base in (self._folder, ""))
            # The folders of the log and of the script hold every other experiment too.
            if not re.search(r"\w\w", pattern) or any(path.startswith(each) for each in folders for path in own):
                continue
            found |= self._matching(written, pattern=False) or self._matching(pattern, pattern=True)
            # As in `Path(__file__).parent / "orders.csv"`.
            if len(namesakes := repository.by_name.get(posixpath.basename(written), [])) == 1 and "." in written:
                found |= self._matching(str(repository.root / namesakes[0]), pattern=False)
        return found

    def _matching(self, written: str, *, pattern: bool) -> dict[str, Source]:
        """From the log's folder or else the root. These files are readable even if git ignores them."""
        repository = self._repository
        for base in (repository.root / self._folder, repository.root):
            target = os.path.normpath(os.path.join(glob.escape(str(base)) if pattern else base, written))
            if "\0" in written or not Path(target).is_relative_to(
                glob.escape(str(repository.root)) if pattern else repository.root
            ):
                continue
            if pattern:
                paths = glob.glob(target, recursive=True) if re.search(r"[*?].*[./]\w|/[*?]", written) else []
            else:
                paths = glob.glob(f"{glob.escape(target)}/**", recursive=True) if os.path.isdir(target) else [target]
            found = {}
            for path in sorted(filter(os.path.isfile, paths))[:_FILES_OF_A_FOLDER]:
                name = Path(path).relative_to(repository.root).as_posix()
                if "__pycache__" not in name and not (name.endswith(LOG) and len(paths) > 1):
                    repository.admit(name)
                    found.update({name: source} if (source := repository.source(name)) else {})
            if found:
                return found
        return {}
