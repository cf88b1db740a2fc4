"""The places and probes in a ``Citation`` cell, in the many ways that people write them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from urllib.parse import quote, unquote

from pytest_investigate.core.claim import Claim, Level
from pytest_investigate.core.probe import Probe, says_something
from pytest_investigate.documents.inline import (
    CodeSpan,
    InlineLink,
    Span,
    blanked,
    code_spans,
    find_links,
    inline_links,
    spliced,
    target_of,
    without_code,
    written_path,
)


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
    remote: str = ""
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
    return cell if any(len(choices) > 1 for choices in paths.values()) else spliced(cell, edits.items())


_COLUMN = r"(?:C\d+)?"
_RANGE = (
    rf"L?\d{{1,9}}{_COLUMN}(?:(?:[-–—]|\.\.| [-–] (?=L?\d+(?:$|[`,;.)]| \()))L?\d{{1,9}}{_COLUMN})?"
    r"(?!\d|\.\d|[^\W\d_])"
)
_RANGES = rf"{_RANGE}(?:(?:,|(?:, | and |, and )(?={_RANGE}\s*(?:$|[`,;.:()]|and\b))){_RANGE})*"
_LETTER = r"[\w\u0300-\u036f\u0900-\u0dff\u0e31-\u0e4e\u3099\u309a.@+~$-]"
_INSIDE = r"(?:[\w.,=@+$-]|\\(?=[\[\])_]))++"
#: Brackets and wildcards are part of a name if the name goes on after them, up to a slash or an extension.
_GROUP = rf"\[(?:\\?\[)?{_INSIDE}\](?:\\?\])?|\({_INSIDE}\)|\{{\{{{_INSIDE}\}}\}}"
_GOES_ON = rf"(?=(?:[\w@+$=-]|\\?(?:{_GROUP})){{0,255}}+(?:[/\\]|\.[A-Za-z\[]))"
_WILDCARD = r"(?<=/)(?:<[\w-]+>|\{[\w.,-]+\}|\*\*?)(?=[\w/]|\.\w)|(?<=\w)(?:\*|\{[\w.,-]+\})(?=/|\.[a-z])|…(?=/)"
_JOINER = r"(?<=\w)[&%](?=\w++[./-])|(?<!\.json)(?<!\.yaml)(?<!\.yml)(?<=\w)#(?=/)"
_PATH = rf"(?:[A-Za-z]:(?=[\\/]))?(?:{_LETTER}|[/\\]|(?:{_GROUP}){_GOES_ON}|{_JOINER}|{_WILDCARD})++"
_SYMBOL = r"[\w$]+(?:(?:\.|::)[\w$]+)*"
_URL = r"[a-z]++://(?:[^\s`<>()]|\([^\s`<>()]*+\))*(?:[^\s`<>().,;*])"
#: Compiled where it is used, since that is slow and most runs have no citation.
_PLACE = (
    rf"(?P<url>{_URL})"
    # These continue the previous path. What `maybe` finds could also be a port or a count.
    rf"|(?:(?:\b(?:on|port) :|\b[Ll]ines? |(?<![\w/.-])(?=L\d)|(?<=\d), )(?P<maybe>{_RANGES}))(?![/.]\w)"
    rf"|(?<![\w:)\]]):(?::(?P<sibling>{_SYMBOL})|(?P<more>{_RANGES}))"
    rf"|(?P<path>{_PATH})(?:::(?P<symbol>{_SYMBOL})"
    rf"|(?:`?:|#(?=L)|: (?={_RANGES}(?:$|[`;)]))|`?,? \(?(?:[Ll]ines? |(?=L\d)))(?P<lines>{_RANGES})(?::\d+)?"
    r"|#(?P<fragment>(?:/|(?=[\w$]))[\w$/~%:.-]*[\w$])(?<=\w)"
    r")?"
)
_TARGET = re.compile(
    rf"(?P<path>[^#?]*?)(?:\?[^#]*)?"
    rf"(?:(?::|#(?=L)|#lines-)(?P<lines>{_RANGES})(?::\d+)?|::(?P<symbol>{_SYMBOL})|#(?P<fragment>.*))?"
)
_HOSTED = re.compile(r"https?://(?:www\.)?(?:github\.com|gitlab\.com)/([^/]+/[^/]+)(?:/-)?/(?:blob|tree|blame)/")
_LOCAL = re.compile(r"(?:file://(?:localhost(?=/))?|(?:vscode|cursor)://file(?=/))(?:/(?=[A-Za-z](?::|%3A)))?|")
_ELSEWHERE = re.compile(r"[A-Za-z][a-z+-]+:(?!L?\d[\d,L-]*$)|//|#")
_FILE_NAME = re.compile(
    r"(?:.*[^/.]\.(?:pyi?|[cm]?[jt]sx?|go|rs|java|kt|cc?|cpp|cxx|h|hpp|cs|rb|php|swift|scala|sh|sql|lua|ex"
    r"|md|rst|txt|toml|ya?ml|jsonl?|ini|cfg|xml|html|css|csv|proto|tf|vue|ipynb)"
    r"|(?:.*/)?(?:Makefile|Dockerfile))"
)
#: Words that end like a file name and are none.
_LOOKALIKE = re.compile(
    r"(?:.*/)?(?:Node|Next|Vue|Nuxt|React|Express)\.js|[A-Z]\w*\.js|(?:.*/)?path/to/.*"
    r"|(?:res|resp|response|req|request|express|self|this|\w|\w[^/]*[)\]])\.(?:json|html|c|h)"
)
_HOST = re.compile(r"[\w.-]+\.(?:com|org|net|io|dev|local|internal)|localhost|[\d.]+")
_PATTERN = re.compile(r"[*<]|(?<!\{)\{(?!\{)")
_NAMED = re.compile(
    r":(?!(?i:all|end|eof|entire|header|imports|lines?|multiple|passim|throughout|top|various)\b)"
    r"([A-Za-z_]\w{2,})(?:\(\))?(?:`|$)"
)
#: `src/{a,b}.py`
_SEVERAL = re.compile(r"([^*<{]*)\{([\w.-]+(?:,[\w.-]+)+)\}([^*<{]*)")
#: A cell that cites the absence of a file is not broken by it.
_NO = re.compile(r"(?i)\b(?:no|without)\s[`*]*$")
_ABSENT = re.compile(r"(?i)[`*]*\s(?:does(?: not|n't) exist|no longer exists|(?:is )?(?:absent|not present)\b)")
_LONGEST_LEAD = 200


def find_places(cell: str) -> Iterator[Place]:
    found: list[Place] = []
    prose, position = without_code(cell), 0
    for link in find_links(cell):
        _read_prose(cell, prose, (position, link.start), found)
        found += _of_link(cell, prose, link)
        position = link.end
    _read_prose(cell, prose, (position, len(cell)), found)
    longer: dict[str, str] = {}
    for place in found:
        name = place.path.rpartition("/")[2]
        if longer.setdefault(name, place.path).endswith("/" + place.path):
            yield replace(place, in_full=longer[name])
        else:
            longer[name] = place.path
            yield place


def _read_prose(cell: str, prose: str, extent: Span, places: list[Place]) -> None:
    """Adds to ``places``, whose last a bare line number continues. ``prose`` is the cell without its code."""
    previous = _last_sure(places)
    for found in re.compile(_PLACE).finditer(cell, *extent):
        # "and line 3" has no path of its own.
        is_word = found["lines"] and not re.search("[:#]", found[0]) and re.fullmatch(r"[a-z]+", found["path"])
        if found["url"]:
            new = _of_target(cell, found.span("url"))
        elif found["path"] and not is_word:
            new = _written(found, extent[0], in_code=prose[found.start()] == "`")
        else:
            places += _continued(previous, found) if previous else ()
            continue
        previous = _last_sure(new) or previous
        places += new


def _last_sure(places: list[Place]) -> Place | None:
    sure = (each for each in reversed(places) if (each.certain or each.lines) and not each.guessed_lines)
    return next(sure, None)


def _continued(previous: Place, found: re.Match[str]) -> list[Place]:
    place = replace(previous, symbol=found["sibling"], fragment=False, lines=None, lines_at=())
    if found["sibling"]:
        return [place]
    if found["more"]:
        return _with_lines(place, found, "more")
    return _with_lines(replace(place, certain=False, guessed_lines=True), found, "maybe" if found["maybe"] else "lines")


def _with_lines(place: Place, found: re.Match[str], group: str) -> list[Place]:
    places = []
    for each in re.finditer(_RANGE, found[group]):
        numbers = [int(number) for number in re.findall(r"(?<![C\d])\d+", each[0])]
        at = (found.start(group) + each.start(), found.start(group) + each.end())
        places.append(replace(place, lines=(numbers[0], numbers[-1]), lines_at=(at,)))
    return places


def _with_ending(place: Place, found: re.Match[str]) -> list[Place]:
    """The place with the lines, definition or fragment that follows its path."""
    if found["lines"]:
        return _with_lines(place, found, "lines")
    if found["fragment"]:
        return [replace(place, symbol=unquote(found["fragment"]), fragment=True)]
    return [replace(place, symbol=found["symbol"])] if found["symbol"] else [place]


def _written(found: re.Match[str], earliest: int, *, in_code: bool) -> list[Place]:
    cell, start, written = found.string, found.start("path"), found["path"].rstrip(".")
    after = cell[found.end() : found.end() + _LONGEST_LEAD]
    if written.startswith("_") and (written.endswith("_") or after.startswith("_")):  # Emphasis.
        start, written = start + len(written) - len(written.lstrip("_")), written.strip("_")
    path = written_path(written)
    if not re.search(r"[^\W\d]", path):
        return []
    before = cell[max(earliest, start - _LONGEST_LEAD) : start]
    alone = (in_code and before.endswith("`") and after.startswith("`")) or cell.strip(" .*") == written
    if found["lines"] or found["symbol"]:
        certain = _is_certain_with_lines(found, path)
        set_apart = alone
    else:
        if after.startswith("(") or (_is_glob(path, before, after) and not path[0].isalnum()):
            return []
        if path.endswith("/") and re.match(r"[^\s`,;]+/", after):  # The next place has this as its lead.
            return []
        doubtful = _is_doubtful(path, before, after)
        certain = bool(_FILE_NAME.fullmatch(path)) and not doubtful
        set_apart = not doubtful and (alone or bool(re.search(r"/(?:[^/]+\.[A-Za-z]\w*)?$", path)))
        if not (certain or re.search(r"\w[./]\w|.\w/|[\])]/|^\.\w|^[A-Z]{4,}$|^[A-Z]\w+file$", path)):
            return []
    if (several := _SEVERAL.fullmatch(path)) and certain:
        paths = [several[1] + each + several[3] for each in several[2].split(",")]
        return [place for each in paths for place in _with_ending(Place(each), found)]
    if _PATTERN.search(path):
        certain = set_apart = False
    lead = before.rpartition("`")[2]
    at = (start, start + len(written))
    named = _NAMED.match(after) if certain and found.end() == at[1] else None
    place = Place(path, certain=certain, lead=lead, path_at=(at,), set_apart=set_apart, in_code=in_code)
    return _with_ending(replace(place, mentions=named[1]) if named else place, found)


def _is_glob(path: str, before: str, after: str) -> bool:
    if after.startswith(("*", "{", "<")) and path.endswith(("/", "_", "-")):
        return True
    if path.startswith(("-", "_", ".")) and re.search(r"(?:<(?!code|br|[bi]>)[\w-]+>|\})$", before):
        return True
    return before.endswith("*") and not after.startswith("*")


def _is_doubtful(path: str, before: str, after: str) -> bool:
    """Whether a path with no lines may well name nothing in the repository, and the cell still be sound."""
    is_output = re.fullmatch(r"[^/]*\.(?:jsonl?|csv|txt|html|xml)", path) and re.search(r"\w $", before)
    is_absent = _NO.search(before) or _ABSENT.match(after)
    return bool(is_output or is_absent or _LOOKALIKE.fullmatch(path) or _is_glob(path, before, after))


def _is_certain_with_lines(found: re.Match[str], path: str) -> bool:
    if _FILE_NAME.fullmatch(path):
        return True
    has_extension = re.search(r"\.[A-Za-z]\w*$", path)
    if found["symbol"] or not re.search("[:#]", found[0]):
        return bool(has_extension and "/" in path)
    return bool(has_extension or "/" in path) and not _HOST.fullmatch(path)


def _of_target(cell: str, span: Span) -> list[Place]:
    prefix = _HOSTED.match(cell, *span) or _LOCAL.match(cell, *span)
    assert prefix
    if not prefix[0] and _ELSEWHERE.match(cell, *span):
        return []
    target = _TARGET.fullmatch(cell, prefix.end(), span[1])
    if not target or not target["path"]:
        return []
    at = target.span("path")
    places = _with_ending(Place(unquote(target_of(cell, at)), linked=True, path_at=(at,)), target)
    if prefix.re is _HOSTED:  # A URL may be pinned to a commit, so it is never rewritten.
        return [replace(each, remote=prefix[1], certain=False, path_at=(), lines_at=()) for each in places]
    return places


def _of_link(cell: str, prose: str, link: InlineLink) -> list[Place]:
    label: list[Place] = []
    _read_prose(cell, prose, link.label, label)
    if not link.target:
        return [each for each in label if each.certain] or [Place(link.name, undefined=True)]
    places = _of_target(cell, link.target)
    if not places or places[0].remote:
        return places
    place = places[0]
    named = [each for each in label if f"/{place.path}".endswith("/" + each.path.removeprefix("./"))]
    if not named:
        return places
    place = replace(place, path_at=place.path_at + named[0].path_at)
    if place.lines:
        return [replace(place, lines_at=place.lines_at + named[0].lines_at), *places[1:]]
    # The label may say more than the target: `[a.py:9](a.py)`.
    labelled = [
        replace(place, lines=each.lines, lines_at=each.lines_at, symbol=each.symbol, fragment=each.fragment)
        for each in named
        if (each.lines or each.symbol) and (each.lines or each.symbol != place.symbol)
    ]
    return [*labelled, place] if place.symbol or not labelled else labelled


_ARROW = re.compile(r"\s*(?:→|⟶|⇒|-+(?:>|&gt;)|=(?:>|&gt;)|prints\b|returns\b):?\s*[*_]*", re.IGNORECASE)
_BREAK = re.compile(r"\s*<br\s*/?>\s*")
#: "`total()` returns `3`" and "`GET /health` returns `200`" describe code; no shell could run them.
_NOT_A_COMMAND = re.compile(
    r"[\w.:]+\(.*\)|\w+(?:\.\w+)+|(?:GET|POST|PUT|PATCH|DELETE|HEAD) /.*|\S+\.\w+[:#]L?\d[\d,L–-]*"
)
_NODE_ID = r"(?<![\w./-])[\w./-]+\.py(?:::\w+)+(?:\[[^\]]*\])?"
_PYTEST = re.compile(rf"(?:(?:python3? -m )?pytest (?:-[qvx]+ )*)?({_NODE_ID}|\S+\.py)(?: -[qvx]+)*")
_NAMES_A_TEST = re.compile(r"(?i).*::test|(?:.*/)?(?:test_[^/]*|[^/]*_test)\.py::")


@dataclass(frozen=True, slots=True)
class Citation:
    places: tuple[Place, ...] = ()
    probes: tuple[Probe, ...] = ()


@lru_cache(maxsize=4096)
def parse_citation(cell: str, level: Level) -> Citation:
    statements = _statements(cell)
    prose = blanked(cell, ((start, end) for start, end, _ in statements), ";")
    places = tuple(find_places(prose))
    if level is not Level.RUNTIME_TESTED:
        return Citation(places)
    probes = [probe for _, _, probe in statements]
    probes += [Probe(node, is_test=True) for node in re.findall(_NODE_ID, prose) if _NAMES_A_TEST.match(node)]
    return Citation(places, tuple(dict.fromkeys(probes)))


def citation_of(claim: Claim) -> Citation:
    return parse_citation(inline_links(claim.citation, claim.definitions), claim.level)


def probes_of(claim: Claim) -> list[Probe]:
    own = self_check(claim.text, claim.level)
    return list(dict.fromkeys([*filter(None, [own]), *citation_of(claim).probes]))


def is_self_checking(claim: Claim) -> bool:
    return self_check(claim.text, claim.level) is not None


@lru_cache(maxsize=4096)
def self_check(text: str, level: Level) -> Probe | None:
    """The probe that a claim consists of, if it says nothing else."""
    if level is not Level.RUNTIME_TESTED:
        return None
    match _statements(text):
        case [(start, end, probe)] if not text[:start].strip() and not text[end:].strip(" .*_"):
            return probe if probe.expected is not None or probe.fixture else None
    return None


def _statements(cell: str) -> list[tuple[int, int, Probe]]:
    """Each "`command` → output" with its extent in the cell."""
    spans = {span.start: span for span in code_spans(cell)}
    links = {link.start: link for link in find_links(cell)} if spans else {}
    found: list[tuple[int, int, Probe]] = []
    for span in spans.values():
        arrow = _ARROW.match(cell, span.end)
        if not arrow or (found and span.start < found[-1][1]) or _NOT_A_COMMAND.fullmatch(span.text):
            continue
        command = span.text.removeprefix("$ ")
        end, expected = _output(cell, arrow.end(), spans)
        fixture = None
        if expected is None and (link := links.get(arrow.end())) and link.target:
            end, fixture = link.end, target_of(cell, link.target)
        tests = _PYTEST.fullmatch(command)
        if tests and not fixture and re.fullmatch(r"(?i)(\d+ )?passed( in \S+)?", expected or "passed"):
            if "::" in command:
                continue  # Left in the prose, where it is read as a node id.
            if tests[1] != command:
                found.append((span.start, end, Probe(tests[1], is_test=True)))
                continue
        found.append((span.start, end, Probe(command, expected, fixture)))
    return found


def _output(cell: str, position: int, spans: dict[int, CodeSpan]) -> tuple[int, str | None]:
    """The code span at ``position``, with any that continue it after a line break."""
    lines: list[str] = []
    end = position
    while span := spans.get(position):
        if lines and (_ARROW.match(cell, span.end) or any(p.certain for p in find_places(span.text) if p.lines)):
            break
        lines.append(span.text)
        end = span.end
        if not (gap := _BREAK.match(cell, end)):
            break
        position = gap.end()
    expected = "\n".join(lines)
    return end, expected if says_something(expected) else None
