"""Finding a root and reading its ``investigate.yaml``."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from pytest_investigate.core.errors import FormatError, UsageError
from pytest_investigate.core.reading import BOM, MEGABYTE, choices, complaint, dotted, load_yaml, read_text
from pytest_investigate.core.seat_settings import Models, SeatSettings
from pytest_investigate.core.settings import ProbeSettings, Settings

SETTINGS_FILE = "investigate.yaml"


def find_root(folder: Path, called_from: Path) -> Path:
    """The root for a claim file in ``folder``."""
    for candidate in (folder, *folder.parents):
        if (candidate / SETTINGS_FILE).is_file() or (candidate / ".git").exists():
            return candidate
        if (misnamed := candidate / "investigate.yml").is_file() and candidate.name != "workflows":
            raise UsageError(f"{misnamed} is not read; rename it to {SETTINGS_FILE}")
    return called_from if folder.is_relative_to(called_from) else folder


def load_settings(root: Path, flags: Mapping[str, Any]) -> Settings:
    path = root / SETTINGS_FILE
    try:
        text = read_text(path, MEGABYTE).removeprefix(BOM) if path.is_file() else ""
        written = load_yaml(text, SETTINGS_FILE)
    except FormatError as error:
        raise UsageError(f"{root}/{error}") from None
    if not isinstance(written, dict | None):
        raise UsageError(f"{path}:1: the settings should be a mapping, as in `verifier: claude`")
    given = {key: value for key, value in (written or {}).items() if value is not None}
    try:
        return Settings.model_validate({**given, **flags})
    except ValidationError as error:
        lines = [
            _explain(each, "option" if each["loc"][0] in flags else f"{path}:{_line(text, each['loc'])}")
            for each in error.errors()
        ]
        raise UsageError("\n".join(lines)) from None


def _explain(error: ErrorDetails, place: str) -> str:
    location = error["loc"]
    if error["type"] == "missing":
        return f"{place}: `{dotted(location)}` is missing"
    if error["type"] != "extra_forbidden":
        return f"{place}: `{dotted(location)}`: {complaint(error)}"
    sections: list[type[BaseModel]] = [Settings, ProbeSettings, SeatSettings, Models]
    known = sections[len(location) - 1].model_fields
    return f"{place}: unknown key `{dotted(location)}`. {choices(str(location[-1]), known)}"


def _line(text: str, location: Sequence[str | int]) -> int:
    node, line = yaml.compose(text, yaml.SafeLoader), 0
    for part in location:
        for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
            if key.value == part:
                node, line = value, key.start_mark.line
    return line + 1
