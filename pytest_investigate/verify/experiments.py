"""The experiments of an investigation as evidence."""

import json
import os
import posixpath
import re
from pathlib import Path

from pytest_investigate.core.footprint import Absent, Logged
from pytest_investigate.core.investigation import Experiment
from pytest_investigate.core.text import digest
from pytest_investigate.verify.project import Dossier
from pytest_investigate.workspace.places import Spot
from pytest_investigate.workspace.recorder import Recorder
from pytest_investigate.workspace.source import Source

_FILES_OF_A_FOLDER = 200


def logged(experiment: Experiment) -> Logged:
    fields = json.dumps(experiment.model_dump(exclude_none=True), sort_keys=True)
    return Logged(id=experiment.experiment_id, digest=digest(fields))


def files_of(dossier: Dossier, experiment: Experiment) -> dict[str, Source | None]:
    """The files that an experiment names, and the data that its code or command names in turn."""
    repository = dossier.project.repository
    found: dict[str, Source | None] = {}

    def add(written: str, *, required: bool) -> None:
        paths = [posixpath.normpath(posixpath.join(folder, written)) for folder in (dossier.folder, "")]
        paths = [Path(os.path.relpath(path, repository.root)).as_posix() if path[0] == "/" else path for path in paths]
        for path in paths:
            if required and path != "." and not path.startswith("..") and os.path.isdir(repository.root / path):
                inside = sorted(each for each in (repository.root / path).rglob("*") if each.is_file())
                for each in inside[:_FILES_OF_A_FOLDER]:
                    add(str(each), required=False)
                return
            repository.admit(path)
            if source := repository.source(path):
                found[path] = source
                return
        if required:
            found[paths[0]] = None

    for written in experiment.files:
        add(written, required=True)
    code = next(iter(found.values()), None) if experiment.code_path else None
    literals = re.findall(r"""["']([\w./ -]{1,200}\.\w+)["']""", code.text if code else "")
    for written in dict.fromkeys([*literals, *re.findall(r"[\w./-]+\.\w+", experiment.command or "")]):
        add(written, required=False)
        # As in `Path(__file__).parent / "data" / "orders.csv"`.
        if len(namesakes := repository.by_name.get(posixpath.basename(written), [])) == 1:
            add(str(repository.root / namesakes[0]), required=False)
    return found


def rest_on(dossier: Dossier, experiment: Experiment, recorder: Recorder) -> None:
    recorder.note(logged(experiment))
    for path, source in files_of(dossier, experiment).items():
        if source:
            recorder.saw(Spot(source, None))
        else:
            recorder.note(Absent(path=path))
