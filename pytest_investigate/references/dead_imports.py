"""What history says of the imports that would fail."""

import itertools
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import closing

from pytest_investigate.core.reference import BrokenReference
from pytest_investigate.references.history import Commit, History, pathspecs
from pytest_investigate.references.imports import DeadImport
from pytest_investigate.references.moves import Moves
from pytest_investigate.references.words import successor


def explain(dead: Sequence[tuple[str, DeadImport]], history: History, moves: Moves) -> Iterator[BrokenReference]:
    removals = _removed_names({(each.places[0], each.text) for _, each in dead if not each.is_module}, history)

    def absent_places(each: DeadImport) -> list[str]:
        """A file that never existed costs a walk of all history, which a name's own removal spares."""
        is_explained = (each.places[0], each.text) in removals
        return [] if is_explained else [place for place in each.places if not history.tree.has(place)]

    moves.look_for(place for _, each in dead for place in absent_places(each))
    for file, each in dead:
        place = next(filter(moves.removal, absent_places(each)), "")
        commit, suggestion = removals.get((each.places[0], each.text), (moves.removal(place), None))
        is_moved = each.is_module and bool(place)
        if is_moved and (new := moves.new_name(place)):
            suggestion = _module_name(each.text, place, new)
        if commit or not each.needs_proof:
            yield BrokenReference(
                file=file,
                line=each.snippet.line,
                text=each.text,
                kind="import",
                message=each.message,
                removed_in=commit.id if commit else None,
                removed_by=commit.subject if commit else "",
                suggestion=suggestion,
                proven=is_moved and suggestion is not None,
            )


def _module_name(name: str, old: str, new: str) -> str | None:
    if "/" in name:  # A Go package.
        return name.removesuffix(old) + new if name.endswith(f"/{old}") else None
    base = old.removesuffix(".py").removesuffix(name.replace(".", "/"))
    stem = posixpath.splitext(new)[0].removesuffix("/__init__")
    package = name.partition(".")[0]
    return stem.removeprefix(base).replace("/", ".") if stem.startswith(f"{base}{package}/") else None


def _removed_names(wanted: set[tuple[str, str]], history: History) -> dict[tuple[str, str], tuple[Commit, str | None]]:
    """The commit that took each name out of its file, and the name that it put there."""
    found: dict[tuple[str, str], tuple[Commit, str | None]] = {}
    if not wanted or not history.is_usable:
        return found
    paths = pathspecs(path for path, _ in wanted)
    with closing(history.patches(history.span, "--", *paths)) as log:
        for patch in itertools.chain(history.uncommitted_patches(paths), log):
            for path, name in wanted - found.keys():
                binding = rf"(?m)^(?:(?:async )?def |class |from .* import .*|import .*|    (?=\w+,$))?\b{name}\b"
                if path == patch.path and re.search(binding.encode(), patch.lines(b"-").replace(b"\r", b"")):
                    found[path, name] = patch.commit, successor(name, [patch])
            if len(found) == len(wanted):
                break
    return found
