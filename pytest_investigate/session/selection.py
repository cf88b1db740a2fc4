"""The items that paths and node ids name, for a run that pytest did not begin."""

import os
from collections.abc import Sequence
from pathlib import Path

from pytest_investigate.core.errors import UsageError
from pytest_investigate.session.discovery import discover
from pytest_investigate.session.items import Item
from pytest_investigate.session.session import Session
from pytest_investigate.sources.recognition import is_twin


def select(session: Session, targets: Sequence[str]) -> list[Item]:
    parsed = [_parse(session, target) for target in targets] or [(session.top, "")]
    found = {path: session.items(path) for path in discover(session, [path for path, _ in parsed])}
    chosen: set[Item] = set()
    for start, name in parsed:
        within = [item for path, items in found.items() if path.is_relative_to(start) for item in items]
        named = [item for item in within if not name or is_within(item.name, name) or is_within(name, item.name)]
        if name and not named:
            known = ", ".join(item.name for item in within[:10]) or "no items"
            raise UsageError(f"{session.name_of(start)}::{name} is not there; that file has: {known}")
        if not named and start.is_file() and not is_twin(start, found):
            raise UsageError(f"{session.name_of(start)} is neither a claim file nor a document")
        chosen.update(named)
    return [item for items in found.values() for item in items if item in chosen]


def is_within(name: str, outer: str) -> bool:
    return f"{name}::".startswith(f"{outer}::")


def _parse(session: Session, target: str) -> tuple[Path, str]:
    """Reports name files from the top, so a node id that was copied from one works in a subfolder too."""
    written, _, name = target.partition("::")
    for base in (session.here, session.top) if name else (session.here,):
        if os.path.exists(path := Path(os.path.abspath(base / written))):
            return path, name
    raise UsageError(f"{written} does not exist")
