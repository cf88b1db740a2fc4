"""One hop from cited code to what it names."""

import posixpath
import re
from collections import Counter

from pytest_investigate.core.footprint import Lines
from pytest_investigate.repository.definitions import members
from pytest_investigate.repository.definitions.exports import Definition
from pytest_investigate.repository.definitions.scope import Scope
from pytest_investigate.repository.definitions.trail import Trail
from pytest_investigate.repository.places import Excerpt
from pytest_investigate.repository.source import Source, is_document
from pytest_investigate.repository.syntax.unit import Unit

_FILE_NAME = re.compile(r"""["'`]([\w./-]*\w\.[A-Za-z]\w{0,5})["'`]""")
#: In more units than this, only the names that their file binds or imports are followed.
_MOST_UNITS = 60


def named_definitions(trail: Trail, source: Source, lines: Lines) -> list[Definition]:
    """All that the functions and statements on these lines name, beginning with what the lines themselves do."""
    if source.is_minified or not (outline := source.outline):
        return []
    units = [unit for unit, _ in outline.units_at(lines)]
    inside = [each for unit in units for each in unit.members if lines[0] <= each.lines[0] <= lines[1]]
    is_small = len(units) + len(inside) <= _MOST_UNITS
    spans = [(unit, lines) for unit in [*units, *inside]]
    spans += [(unit, unit.lines) for unit in units if not unit.members]
    spans += [(each, each.decorators) for unit in units for each in (unit, unit.parent) if each and each.decorators]
    found = [
        each for unit, span in dict.fromkeys(spans) for each in named_on(trail, source, unit, span, guess=is_small)
    ]
    for unit in [*units, *inside] if is_small else ():
        found += trail.rivals(source, unit) if unit.owner and unit.binds else []
    for unit in units if is_small else ():
        found += _setters(source, unit)
    return _with_values(trail, list(dict.fromkeys(found)), guess=is_small)


def named_on(trail: Trail, source: Source, unit: Unit, lines: Lines, *, guess: bool) -> list[Definition]:
    """What some lines of a unit name. To ``guess`` is to look for the members of classes, which takes an index."""
    assert source.outline
    lines = max(lines[0], unit.lines[0]), min(lines[1], unit.lines[1])
    if unit.members and unit.parent and unit.is_class:  # Its members speak for themselves.
        lines = lines[0], min(lines[1], max(unit.members[0].lines[0] - 1, unit.lines[0]))
    scope = Scope(trail, source)
    found: list[Definition] = []
    for (owner, name), count in Counter(source.outline.names_at(unit, lines)).items():
        if owner or name.startswith("@"):
            found += scope.dotted(unit, owner or "self", name.lstrip("@"), guess=guess)
        elif name not in unit.binds or (unit.is_function and count > 1):  # A method may call its namesake outside.
            found += scope.plain(unit, name)
    _note_files(trail, source, lines)
    return found


def _with_values(trail: Trail, found: list[Definition], *, guess: bool) -> list[Definition]:
    """``RATE = BASE * 2`` and ``fee = _old_fee`` are no more than what they name."""
    seen = set(found)
    for source, unit in found:
        if unit.is_statement:
            further = [*_setters(source, unit), *named_on(trail, source, unit, unit.lines, guess=guess)]
            further = [each for each in dict.fromkeys(further) if each not in seen]
            seen.update(further)
            found += further
    return found


def _setters(source: Source, unit: Unit) -> list[Definition]:
    is_variable = unit.is_statement and not unit.is_member
    return [each for name in unit.binds for each in members.global_setters(source, name)] if is_variable else []


def _note_files(trail: Trail, source: Source, lines: Lines) -> None:
    """Files of data whose path the code spells out."""
    repository = trail.repository
    for written in _FILE_NAME.findall("\n".join(source.slice(lines))):
        paths = (posixpath.normpath(posixpath.join(base, written)) for base in (posixpath.dirname(source.path), ""))
        listed = (path for path in paths if path in repository.by_name.get(posixpath.basename(path), ()))
        file = next(filter(None, map(repository.source, listed)), None)
        if file and not file.language and not is_document(file.path):
            trail.excerpts[Excerpt(file, None)] = None
