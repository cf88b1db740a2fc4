"""Reading and editing ``investigations.json``, ``current_investigation.json`` and their log."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from pytest_investigate.core.errors import FormatError, Problem
from pytest_investigate.core.files import BOM, CLAIM_FILE_LIMIT, MEGABYTE, dotted, newline_of, read_text
from pytest_investigate.core.text import split_lines
from pytest_investigate.sources.investigations import ALL, CURRENT, LOG, NAMES, model
from pytest_investigate.sources.investigations.json_text import JsonText, Location, parse_json
from pytest_investigate.sources.investigations.model import Experiment, Investigation, Investigations

_OUR_KEYS = {"claims", "query_bundle", "phenomenon", "adjudication_goal", "hypotheses", "investigation_id"}

#: New values by investigation id, then by the way down from it, with ids in place of indexes.
Edits = Mapping[str, Mapping[tuple[str, ...], Any]]


def has_our_shape(value: Any) -> bool:
    if isinstance(value, list):
        return any(isinstance(each, dict) and "query_bundle" in each for each in value)
    if not isinstance(value, dict):
        return False
    entries = [each for _, each in model.objects(value, "investigations")]
    return "active_investigation_id" in value or any(_OUR_KEYS & set(each) for each in [value, *entries])


class InvestigationCopy(NamedTuple):
    """One investigation, and where a file has it."""

    investigation: Investigation
    document: JsonText
    at: Location


@dataclass
class Notebook:
    """The investigation files of one folder, read together."""

    folder: Path
    documents: dict[str, JsonText] = field(default_factory=dict)
    #: Each investigation's entries by id; the one that counts comes first.
    entries: dict[str, list[InvestigationCopy]] = field(default_factory=dict)
    active: str | None = None
    log: dict[str, Experiment] | None = None
    problems: list[Problem] = field(default_factory=list)

    def edited(self, edits: Edits) -> dict[Path, str]:
        """The new text of both files, with every default written out."""
        values = {file: self._defaults(document) for file, document in self.documents.items()}
        for name, changes in edits.items():
            judged = _statements(self.entries[name][0].investigation)
            for investigation, document, at in self.entries[name]:
                places: dict[tuple[str, ...], Location] = {(): at}
                for key, index, part in investigation.parts():
                    # The copy that does not count may use an id for another statement.
                    if judged.get((key, part.id)) == part.text:
                        places[key, part.id] = (*at, key, index)
                for way, value in changes.items():
                    if way[:-1] in places:
                        values[document.file][(*places[way[:-1]], way[-1])] = value
        return {self.folder / file: document.setting(values[file]) for file, document in self.documents.items()}

    def _defaults(self, document: JsonText) -> dict[Location, Any]:
        """The values that a file leaves out."""
        parts: dict[Location, BaseModel] = {}
        for entry in (each for entries in self.entries.values() for each in entries if each.document is document):
            parts[entry.at] = entry.investigation
            parts |= {(*entry.at, key, index): part for key, index, part in entry.investigation.parts()}
        defaults = {
            (*at, key): value for at, part in parts.items() for key, value in part if key not in document.get(at)
        }
        if document.file == ALL and not self.problems and "active_investigation_id" not in document.value:
            defaults[("active_investigation_id",)] = self.active
        return defaults

    def overruled(self) -> list[str]:
        """What only the copy that does not count has, and so nobody would ever look at."""
        notices = []
        for winner, *losers in self.entries.values():
            for loser in losers:
                counts, other = winner.investigation, loser.investigation
                tied = counts.cycle_id == other.cycle_id
                known = _statements(counts)
                lost = [key[1] for key in _statements(other) if key not in known]
                if tied and other.status != counts.status:
                    lost.append(f"the status {other.status}")
                if lost:
                    notices.append(
                        f"{counts.id} is read from {winner.document.file}, which lacks what {loser.document.file} "
                        f"has: {', '.join(lost[:10])}. Make the two agree."
                    )
        return notices

    def made_current(self, name: str) -> dict[Path, str]:
        """Both files with ``name`` as the current investigation. The one it displaces is kept."""
        texts = {}
        if everything := self.documents.get(ALL):
            content = list(everything.value["investigations"])
            values: dict[Location, Any] = {}
            for winner, *losers in self.entries.values():
                if winner.document.file == CURRENT and losers:
                    values[losers[0].at] = _merged(everything.get(losers[0].at), winner.document.value)
                elif winner.document.file == CURRENT and winner.investigation.id != name:
                    values[("investigations",)] = [*content, winner.document.value]
            texts[self.folder / ALL] = everything.setting(values)
        entry = self.entries[name][0]
        value = entry.document.get(entry.at)
        if current := self.documents.get(CURRENT):
            kept = current.value if current.value["id"] == name else None
            texts[self.folder / CURRENT] = current.setting({(): _merged(kept, value)})
        else:
            dumped = json.dumps(value, indent=2, ensure_ascii=False) + "\n"
            texts[self.folder / CURRENT] = dumped.replace("\n", newline_of(entry.document.text))
        return texts


def _statements(investigation: Investigation) -> dict[tuple[str, str], str]:
    return {(key, part.id): part.text for key, _, part in investigation.parts()}


def _merged(old: Any, new: Any) -> Any:
    """``new``, with the keys that only ``old`` has."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {**old, **{key: _merged(old.get(key), value) for key, value in new.items()}}
    if isinstance(old, list) and isinstance(new, list):
        by_id = {str(each.get("id")): each for each in old if isinstance(each, dict) and "id" in each}
        return [_merged(by_id.get(str(each.get("id"))), each) if isinstance(each, dict) else each for each in new]
    return new


def read_notebook(path: Path, staged: Mapping[str, str | None] | None = None) -> Notebook:
    """The files beside ``path``, which itself is read whatever its shape. ``staged`` has other texts for some."""
    notebook = Notebook(path.parent)

    def read(name: str, limit: int) -> str | None:
        """None for a file that is absent."""
        if staged and name in staged:
            return staged[name]
        return read_text(path.with_name(name), limit) if path.with_name(name).exists() else None

    try:
        if (log := read(LOG, 200 * MEGABYTE)) is not None:
            _read_log(notebook, log)
    except FormatError as error:
        notebook.log, notebook.problems = {}, error.problems
    # With a damaged log, every reference to a lost line would be one more error.
    logged = None if notebook.problems else notebook.log
    for name in NAMES:
        try:
            if (text := read(name, CLAIM_FILE_LIMIT)) is None:
                continue
            document = JsonText(text, name)
        except FormatError as error:
            notebook.problems += error.problems
            continue
        if name != path.name and not has_our_shape(document.value):
            continue
        notebook.documents[name] = document
        complaints: list[model.Complaint] = []
        for at, value in _listed(document, complaints) if name == ALL else [((), document.value)]:
            if investigation := model.check_investigation(value, at, logged, complaints):
                entries = notebook.entries.setdefault(investigation.id, [])
                wins = not entries or (name == CURRENT and investigation.cycle_id >= entries[0].investigation.cycle_id)
                entries.insert(0 if wins else 1, InvestigationCopy(investigation, document, at))
        for at, message in complaints:
            notebook.problems.append(Problem(name, document.line(at), f"{dotted(at) or 'the top level'}: {message}"))
    _find_active(notebook)
    return notebook


def _listed(document: JsonText, complaints: list[model.Complaint]) -> Iterator[tuple[Location, Any]]:
    value = document.value
    listed = value.get("investigations") if isinstance(value, dict) else None
    # Each investigation is checked by itself, so that the sound ones still run.
    outer = {**value, "investigations": []} if isinstance(listed, list) else value
    model.validate(Investigations, outer, (), complaints)
    if isinstance(listed, list):
        complaints += model.misnamed_keys(Investigations, value, ())
        complaints += model.duplicates(model.objects(value, "investigations"))
        yield from ((("investigations", index), each) for index, each in enumerate(listed))


def _find_active(notebook: Notebook) -> None:
    values = {name: each.value for name, each in notebook.documents.items() if isinstance(each.value, dict)}
    current = values.get(CURRENT, {}).get("id")
    only = next(iter(notebook.entries)) if len(notebook.entries) == 1 else None
    notebook.active = active = values.get(ALL, {}).get("active_investigation_id", current or only)
    if ALL in values and isinstance(active, str):
        known = [each.get("id") for _, each in model.objects(values[ALL], "investigations")]
        if active not in [*known, current]:
            line = notebook.documents[ALL].line(("active_investigation_id",))
            message = f"active_investigation_id: no investigation has the id {active!r}"
            notebook.problems.append(Problem(ALL, line, message))


def _read_log(notebook: Notebook, text: str) -> None:
    notebook.log = {}
    for number, line in enumerate(split_lines(text.removeprefix(BOM)), 1):
        if not line.strip():
            continue
        complaints: list[model.Complaint] = []
        try:
            experiment = model.validate(Experiment, parse_json(line.strip(), LOG, number), (), complaints)
        except FormatError as error:
            notebook.problems += error.problems
            continue
        if experiment and notebook.log.setdefault(experiment.experiment_id, experiment) != experiment:
            complaints.append((("experiment_id",), f"duplicate id {experiment.experiment_id!r}; rename one"))
        for at, message in complaints:
            notebook.problems.append(Problem(LOG, number, f"{dotted(at[:1]) or 'the line'}: {message}"))


def append_to_log(folder: Path, record: Mapping[str, Any]) -> None:
    """The one write that does not use ``replace_files``: another program may have the log open for appending."""
    with (folder / LOG).open("a+b", buffering=0) as stream:
        stream.seek(0)
        data = stream.read()
        text = data.decode("utf-8-sig", "replace")
        gap = newline_of(text) if text and not text.endswith(("\n", "\r")) else ""
        line = (gap + json.dumps(record) + newline_of(text)).encode()
        try:
            while line:
                line = line[stream.write(line) :]
        except OSError as error:
            stream.truncate(len(data))
            raise OSError(error.errno, error.strerror, str(folder / LOG)) from None
