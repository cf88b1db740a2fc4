"""The committed store of verdicts, one file beside each claim file."""

import json
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from pytest_investigate.core.errors import FormatError, Problem
from pytest_investigate.core.paths import GENERATOR
from pytest_investigate.core.reading import BOM, MEGABYTE, dotted, read_text
from pytest_investigate.core.record import Record
from pytest_investigate.core.verdict import Verdict

FORMAT = 1
_LIMIT = 200 * MEGABYTE
_MEND = "restore it from git, or delete it to verify every claim again"


@cache
def _records() -> TypeAdapter[dict[str, Record]]:
    return TypeAdapter(dict[str, Record])


def read_lock(path: Path) -> dict[str, Record]:
    """The stored verdicts by claim; none if there is no lock."""
    if not path.exists():
        return {}
    text = read_text(path, _LIMIT).removeprefix(BOM)

    def refuse(line: int, message: str) -> FormatError:
        return FormatError(Problem(path.name, line, message))

    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        if conflict := re.search(r"(?m)^<{7}", text):
            message = "the lock has a merge conflict; keep either side, then run pytest --investigate-update"
            raise refuse(text.count("\n", 0, conflict.start()) + 1, message) from None
        cause = getattr(error, "msg", error)
        raise refuse(getattr(error, "lineno", 1), f"the lock is not valid JSON ({cause}); {_MEND}") from None
    version = content.get("format") if isinstance(content, dict) else None
    if type(version) is int and version > FORMAT:
        raise refuse(1, f"the lock has format {version} and this release reads {FORMAT}; upgrade {GENERATOR}")
    if version != FORMAT:
        raise refuse(1, f"the lock has no valid `format` number; {_MEND}")
    try:
        return load_records(content.get("claims"))
    except ValueError as error:
        raise refuse(1, f"the lock is corrupt ({error}); {_MEND}") from None


def load_records(content: Any) -> dict[str, Record]:
    try:
        records = _records().validate_python(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{dotted(('claims', *first['loc']))}: {first['msg']}") from None
    for key, record in records.items():
        if record.verdict is Verdict.NOT_CHECKED or not (record.by.provider and record.by.model):
            raise ValueError(f"claims.{key} has no verdict or no attribution")
    return records


def dump_record(record: Record) -> dict[str, Any]:
    dumped: dict[str, Any] = _records().dump_python({"": record}, mode="json", exclude_defaults=True)[""]
    if record.footprint:  # The tag is a default too, and must stay.
        pairs = zip(record.footprint, dumped["footprint"], strict=True)
        dumped["footprint"] = [{"kind": dependency.kind, **fields} for dependency, fields in pairs]
    return dumped


def render_lock(records: Mapping[str, Record], newline: str = "\n") -> str:
    """One block a claim and one line a fact, so that a merge of different claims is clean."""

    def compact(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False)

    def member(name: str, value: Any) -> str:
        if name in ("anchors", "footprint"):
            return f'      "{name}": [\n' + ",\n".join(f"        {compact(each)}" for each in value) + "\n      ]"
        return f'      "{name}": {compact(value)}'

    blocks = []
    for key in sorted(records, key=lambda key: (len(key) if key.isdigit() else 0, key)):
        members = ",\n".join(member(name, value) for name, value in dump_record(records[key]).items())
        blocks.append(f"    {compact(key)}: {{\n{members}\n    }}")
    claims = "{\n" + ",\n".join(blocks) + "\n  }" if blocks else "{}"
    text = f'{{\n  "format": {FORMAT},\n  "generator": "{GENERATOR}",\n  "claims": {claims}\n}}\n'
    return text.replace("\n", newline)
