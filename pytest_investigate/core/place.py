"""A cited place, and rewriting it in the style that its author used."""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote

from pytest_investigate.core.links import Span


@dataclass(frozen=True, slots=True)
class Place:
    path: str
    lines: tuple[int, int] | None = None
    symbol: str | None = None
    #: False for a word that is a place only if such a file exists, like ``os.path`` or ``LICENSE``.
    certain: bool = True
    #: The text before ``path``. Only the repository can tell how much of it belongs to the name.
    lead: str = ""
    #: ``owner/name`` for a GitHub URL, whose ``path`` then starts with a branch or a commit.
    repository: str = ""
    #: A link's target is relative to the document first.
    linked: bool = False
    #: Where the cell spells the path and the lines. A link may spell them twice.
    path_at: tuple[Span, ...] = ()
    lines_at: tuple[Span, ...] = ()
    #: ``symbol`` followed a ``#``, so it may name a heading or a key as well as a definition.
    fragment: bool = False
    #: The name in ``a.py:name``. It may be any name in the file, so the place is still the whole file.
    mentions: str = ""
    #: The path is all of a code span or of the cell, or ends as only a path does.
    set_apart: bool = False
    #: The path stands in a code span, with ``lead`` as the beginning of that.
    in_code: bool = False
    #: ``lines`` stand apart from the path, and could be a port or a count.
    guessed_lines: bool = False
    #: A longer path earlier in the cell that ends in this one, and says which of several files is meant.
    in_full: str = ""
    #: ``path`` is the name in ``[label][name]``, which the document does not define.
    undefined: bool = False

    def __str__(self) -> str:
        mark = "#" if self.fragment else "::"
        return spell(self.path, self.lines) + (mark + self.symbol if self.symbol else "")


def spell(path: str, lines: tuple[int, int] | None) -> str:
    if lines is None:
        return path
    return f"{path}:{lines[0]}" + (f"-{lines[1]}" if lines[1] != lines[0] else "")


def rewrite(cell: str, moves: Mapping[Place, tuple[str | None, tuple[int, int] | None]]) -> str:
    """Give each place a new path (None keeps it) and new lines. Places that share a path must agree."""
    paths: dict[Span, set[str | None]] = {}
    edits: dict[Span, str] = {}
    for place, (path, lines) in moves.items():
        for index, span in enumerate(place.path_at):
            paths.setdefault(span, set()).add(path)
            if path:
                edits[span] = quote(path) if place.linked and index == 0 else path
        for start, end in place.lines_at if lines and lines != place.lines else ():
            assert lines
            mark = "L" if cell[start] == "L" else ""
            dash = "–" if "–" in cell[start:end] else "-"
            edits[start, end] = dash.join(f"{mark}{number}" for number in dict.fromkeys(lines))
    if any(len(choices) > 1 for choices in paths.values()):
        return cell
    for (start, end), text in sorted(edits.items(), reverse=True):
        cell = cell[:start] + text + cell[end:]
    return cell
