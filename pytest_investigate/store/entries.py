"""Verdicts and readings as JSON values."""

import json
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from pytest_investigate.core.reading import dotted
from pytest_investigate.core.record import Reading, Record
from pytest_investigate.core.text import digest
from pytest_investigate.core.verdict import Verdict

Entry = TypeVar("Entry")


@cache
def _records() -> TypeAdapter[dict[str, Record]]:
    return TypeAdapter(dict[str, Record])


@cache
def _readings() -> TypeAdapter[dict[str, Reading]]:
    return TypeAdapter(dict[str, Reading])


def load_records(content: Any) -> dict[str, Record]:
    """Raises ValueError, as ``load_readings`` does."""
    records = _validated(_records(), content, "claims")
    for key, record in records.items():
        if record.verdict is Verdict.NOT_CHECKED or not (record.by.provider and record.by.model):
            raise ValueError(f"claims.{key} has no verdict or no attribution")
        if "seal" in content[key] and content[key]["seal"] != _seal(content[key]):
            records[key] = replace(record, mixed=True)
    return records


def load_readings(content: Any) -> dict[str, Reading]:
    return _validated(_readings(), content, "passages") if content != {} else {}


def dump_record(record: Record) -> dict[str, Any]:
    dumped: dict[str, Any] = _records().dump_python({"": record}, mode="json", exclude_defaults=True)[""]
    if record.footprint:  # The tag is a default too, and must stay.
        pairs = zip(record.footprint, dumped.pop("footprint"), strict=True)
        footprint = [{"kind": dependency.kind, **fields} for dependency, fields in pairs]
        dumped |= {"seal": _seal({**dumped, "footprint": footprint}), "footprint": footprint}
    return dumped


def dump_reading(reading: Reading) -> dict[str, Any]:
    dumped: dict[str, Any] = _readings().dump_python({"": reading}, mode="json", exclude_defaults=True)[""]
    return dumped


def _seal(dumped: dict[str, Any]) -> str:
    """Git merges line by line, and could join one verdict to the footprint of another. This shows it."""
    return digest(json.dumps([dumped.get(name) for name in ("claim", "verdict", "footprint")], sort_keys=True))


def _validated(adapter: TypeAdapter[dict[str, Entry]], content: Any, name: str) -> dict[str, Entry]:
    try:
        return adapter.validate_python(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{dotted((name, *first['loc']))}: {first['msg']}") from None
