"""Source places as people write them, and rewriting them in the same style."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote

Span = tuple[int, int]

_RANGE = r"L?\d{1,9}(?:(?:[-–—]|\.\.| [-–] (?=L?\d+(?:$|[`,;.)]| \()))L?\d{1,9})?(?!\d|\.\d|[^\W\d_])"
_RANGES = rf"{_RANGE}(?:(?:,|(?:, | and |, and )(?={_RANGE}\s*(?:$|[`,;.:()]|and\b))){_RANGE})*"
_PATH = r"(?:[A-Za-z]:(?=[\\/]))?(?:[\w.@+~$/\\-]|\[[\w.]+\](?=/|\.[a-z])|(?<=/)\(\w+\)(?=/))++"
_SYMBOL = r"[\w$]+(?:(?:\.|::)[\w$]+)*"
_PLACE = re.compile(
    r"\[(?P<label>(?:\\.|[^\[\]\\])*)\]\(\s*(?:<(?P<angled>[^>]+)>|(?P<target>[^)\s]+))[^)]*\)"
    r"|(?P<url>[a-z]++://[^\s`<>)]*[^\s`<>).,;])"
    # These continue the previous path. What `maybe` finds could also be a port or a count.
    rf"|(?:(?:\b(?:on|port) :|\b[Ll]ines? |(?<![\w/.-])(?=L\d)|(?<=\d), )(?P<maybe>{_RANGES}))(?![/.]\w)"
    rf"|(?<![\w:)\]]):(?::(?P<sibling>{_SYMBOL})|(?P<more>{_RANGES}))"
    rf"|(?P<path>{_PATH})(?:::(?P<symbol>{_SYMBOL})"
    rf"|(?:`?:|#(?=L)|: (?={_RANGES}(?:$|[`;)]))|`?,? \(?(?:[Ll]ines? |(?=L\d)))(?P<lines>{_RANGES})(?::\d+)?"
    r")?"
)
_TARGET = re.compile(rf"(?P<path>[^#?]*?)(?:\?[^#]*)?(?::(?P<colon>{_RANGE})|#(?P<lines>{_RANGE})|#.*)?")
_BLOB = re.compile(r"https?://(?:www\.)?github\.com/([^/]+/[^/]+)/blob/")
_FILE_NAME = re.compile(
    r"(?:.*[^/.]\.(?:pyi?|[cm]?[jt]sx?|go|rs|java|kt|cc?|cpp|cxx|h|hpp|cs|rb|php|swift|scala|sh|sql|lua|ex"
    r"|md|rst|txt|toml|ya?ml|jsonl?|ini|cfg|xml|html|css|csv|proto|tf|vue|ipynb)"
    r"|(?:.*/)?(?:Makefile|Dockerfile))"
)
#: Words that end like a file name and are none.
_LOOKALIKE = re.compile(r"[A-Z]\w*\.js|(?:res|resp|response|req|request|express|self|this|\w)\.(?:json|html|c|h)")
_HOST = re.compile(r"[\w.-]+\.(?:com|org|net|io|dev|local|internal)|localhost|[\d.]+")


@dataclass(frozen=True, slots=True)
class Place:
    path: str
    lines: tuple[int, int] | None = None
    symbol: str | None = None
    #: False for a word that is a place only if such a file exists, like ``os.path`` or ``LICENSE``.
    certain: bool = True
    #: The words before ``path``, which belong to it if the file's name has spaces.
    lead: str = ""
    #: ``owner/name`` for a GitHub URL, whose ``path`` then starts with a branch or a commit.
    repository: str = ""
    #: A link's target is relative to the document first.
    linked: bool = False
    #: Where the cell spells the path and the lines. A link may spell them twice.
    path_at: tuple[Span, ...] = ()
    lines_at: tuple[Span, ...] = ()

    def __str__(self) -> str:
        return spell(self.path, self.lines) + (f"::{self.symbol}" if self.symbol else "")


def spell(path: str, lines: tuple[int, int] | None) -> str:
    if lines is None:
        return path
    return f"{path}:{lines[0]}" + (f"-{lines[1]}" if lines[1] != lines[0] else "")


def find_places(cell: str, start: int = 0, end: int | None = None) -> Iterator[Place]:
    previous: Place | None = None
    for found in _PLACE.finditer(cell, start, len(cell) if end is None else end):
        if found["more"]:
            places = _with_lines(replace(previous, symbol=None), found, "more") if previous else []
        elif found["maybe"]:
            places = _with_lines(replace(previous, symbol=None, certain=False), found, "maybe") if previous else []
        elif found["sibling"]:
            places = [replace(previous, symbol=found["sibling"], lines=None, lines_at=())] if previous else []
        else:
            places = _written(cell, found) if found["path"] else _linked(cell, found)
            if found["lines"] and ":" not in found[0] and found["path"].isalpha() and found["path"].islower():
                # "and line 3" has no path of its own.
                yield from (
                    _with_lines(replace(previous, symbol=None, certain=False), found, "lines") if previous else ()
                )
                continue
            previous = next((place for place in places if place.certain or place.lines), previous)
        yield from places


def _with_lines(place: Place, found: re.Match[str], group: str) -> list[Place]:
    places = []
    for each in re.finditer(_RANGE, found[group]):
        numbers = [int(number) for number in re.findall(r"\d+", each[0])]
        at = (found.start(group) + each.start(), found.start(group) + each.end())
        places.append(replace(place, lines=(numbers[0], numbers[-1]), lines_at=(at,)))
    return places


def _written(cell: str, found: re.Match[str]) -> list[Place]:
    start, written = found.start("path"), found["path"].rstrip(".")
    if written.startswith("_") and (written.endswith("_") or cell[found.end() :].startswith("_")):  # Emphasis.
        start, written = start + len(written) - len(written.lstrip("_")), written.strip("_")
    path = written.replace("\\_", "_").replace("\\", "/")
    before, after = cell[:start], cell[found.end() :]
    if not re.search(r"[^\W\d]", path):
        return []
    if found["lines"] or found["symbol"]:
        dotted = bool(found["lines"] and re.search(r"\.[A-Za-z]\w*$|/", path) and ":" in found[0])
        certain = bool(_FILE_NAME.fullmatch(path)) or (dotted and not _HOST.fullmatch(path))
    else:
        is_glob = before.endswith("*") and not after.startswith("*")
        # "writes output.json" names a file that need not be in the repository.
        is_data = bool(re.fullmatch(r"[^/]*\.(?:jsonl?|csv|txt|html|xml)", path) and re.search(r"\w $", before))
        certain = bool(_FILE_NAME.fullmatch(path)) and not (_LOOKALIKE.fullmatch(path) or is_glob or is_data)
        if after.startswith("(") or not (certain or re.search(r"\w[./]\w|^\.\w|^[A-Z]{4,}$|^[A-Z]\w+file$", path)):
            return []
    lead = re.search(r"(?:[\w./()-]+ ){1,6}$", cell[max(0, start - 120) : start])
    at = (start, start + len(written))
    place = Place(path, None, found["symbol"], certain, lead[0] if lead else "", path_at=(at,))
    return _with_lines(place, found, "lines") if found["lines"] else [place]


def _linked(cell: str, found: re.Match[str]) -> list[Place]:
    group = next(name for name in ("angled", "target", "url") if found[name])
    blob = _BLOB.match(found[group])
    if not blob and re.match(r"[a-z]+:|#", found[group]):
        return []
    target = _TARGET.fullmatch(cell, found.start(group) + (blob.end() if blob else 0), found.end(group))
    if not target or not target["path"]:
        return []
    path = unquote(target["path"])
    place = Place(path, linked=True, certain=not path.endswith("/"), path_at=(target.span("path"),))
    if target["lines"] or target["colon"]:
        [place] = _with_lines(place, target, "lines" if target["lines"] else "colon")
    if blob:  # A URL may be pinned to a commit, so it is never rewritten.
        return [replace(place, repository=blob[1], certain=False, path_at=(), lines_at=())]
    label = find_places(cell, *found.span("label"))
    named = [each for each in label if path.endswith(each.path.removeprefix("./"))]
    if not named:
        return [place]
    place = replace(place, path_at=place.path_at + named[0].path_at)
    if place.lines:
        return [replace(place, lines_at=place.lines_at + named[0].lines_at)]
    return [replace(place, lines=each.lines, symbol=each.symbol, lines_at=each.lines_at) for each in named]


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
