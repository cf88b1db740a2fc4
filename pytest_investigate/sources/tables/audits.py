"""Other people's audit tables: what their columns hold, and hiding their old verdicts."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from pytest_investigate.core.claim import Level
from pytest_investigate.core.text import bare, split_lines
from pytest_investigate.documents.citations import find_places
from pytest_investigate.documents.inline import unescape_prose
from pytest_investigate.documents.tables import Row, lay_out
from pytest_investigate.sources.tables import front_matter

_FALSE = (
    r"ruled out|refuted|falsified|disproved|disproven|debunked|contradicted|false|untrue|not true|wrong|incorrect"
    r"|inaccurate|does not hold|doesn t hold|false positive|false alarm"
)
#: Said of a claim, these mean that it is false. Said of a finding, they may mean that it is a real fault.
_FAILED = r"fail|fails|failed|mismatch|rejected|eliminated|invalid|outdated|not supported|unsupported by code"
_OTHER = (
    r"confirmed|verified|unverified|unverifiable|true|correct|accurate|holds|supported|pass|passed|ok|yes|no|match"
    r"|matches|partial|partially|partly|mostly|inconclusive|unknown|likely|unlikely|plausible|possible|not checked"
    r"|not verified|not confirmed"
)
_MARKS = re.compile(r"[❌✗✘✖]|:x:")
_VERDICT = re.compile(rf"(?:{_FALSE}|{_FAILED}|{_OTHER})\b")
#: What makes "false" less than the whole story.
_QUALIFIED = re.compile(r"\b(?:in part|partial|partially|partly|fixed|corrected|now true|now correct)\b")
_IN_PROSE = re.compile(
    r"(?i:\b(?:ruled[ -]out|refuted|falsified|disprove[dn]|debunked)\b|\b(?:verdict|status|result)s?[*_]*:)"
    r"|\b(?:CONFIRMED|VERIFIED|UNVERIFIED|UNVERIFIABLE|INCONCLUSIVE)\b|[✅❌]"
)


def _words(cell: str) -> str:
    shown = re.sub(r"~~.*?~~|<[^<>]*>|:[a-z_]+:", " ", cell)
    return " ".join(re.findall(r"[^\W_]+", shown.casefold()))


def is_verdict(cell: str) -> bool:
    words = _words(cell)
    if not words:
        return bool(_MARKS.search(cell) or re.search("[✅✓✔⚠]", cell))
    return bool(_VERDICT.fullmatch(words) or (_VERDICT.match(words) and re.search(r"^[^,.]{0,30}[—–:(]", cell)))


def says_false(cell: str, header: str, *, of_finding: bool) -> bool | None:
    """Whether an old verdict calls its row false. None where it may, and only its author can tell."""
    words = _words(cell)
    if re.match(r"false negative", words):
        return None
    if re.match(rf"(?:claim (?:is )?)?(?:{_FALSE})\b", words):
        return None if _QUALIFIED.search(words) or re.match(r"[^,;.(—–]*\?", cell) else True
    failed = re.match(rf"(?:{_FAILED})\b|no$", words) or (not words and _MARKS.search(cell))
    if failed:
        # Under "Verified", a no means only that nobody looked.
        unlooked = re.search(r"verified|confirmed|checked|tested|fixed", _words(header))
        return None if of_finding or unlooked or _QUALIFIED.search(words) else True
    doubtful = re.match(rf"(?!not )\w+ (?:{_FALSE})\b", words) or _MARKS.match(cell.lstrip("*_ "))
    return None if doubtful else False


def heads_false_claims(heading: str) -> bool:
    """As "Theories ruled out" does, and "Confirmed and refuted" does not."""
    words = _words(heading)
    mixed = re.search(r"\b(?:not|and|or|vs|partly|partially|confirmed|verified)\b", words) or "/" in heading
    return not mixed and bool(re.search(r"\b(?:ruled out|refuted|falsified|disprove[dn]|false claims)\b", words))


_CLAIM = re.compile(r"claim(?:s|ed)?|findings?|hypothes[ie]s|statements?|assertions?")
#: These head claims only where the table also has citations or verdicts.
_CLAIM_LIKE = re.compile(
    r"(?:assumption|fact|invariant|guarantee|requirement|promise|observation|issue|behaviou?r|say)s?|theor(?:y|ies)"
)
_EVIDENCE = re.compile(r"evidence|citations?|proof|against")
_PLACE = re.compile(r"files?|where|locations?|sources?")
#: These head citations only where the cells do name places.
_PLACE_LIKE = re.compile(r"code|implement\w+|impl|reality|actual|references?|refs?|paths?|lines?|anchors?|pointers?")
_VERDICT_HEADER = re.compile(
    r"status|verdicts?|results?|verified|outcome|pass|match|matches|holds|true|correct|accurate|confirmed"
)
_ABOUT = re.compile(r"\b(?:of|for|in|on|from|to|at|by|per|under|vs|if)\b.*")
_ID = re.compile(r"[*_`#\s]*[A-Za-z-]{0,8}\d+[a-z]?(?:[.-]\d+)*[*_`.\s]*")
LINES = re.compile(r"[`\s]*L?\d+(?:\s*[-–,]\s*L?\d+)*[`\s]*")
DOCUMENTS = (".md", ".rst")
#: So many cells show what a column holds.
_SAMPLE = 50


@dataclass(eq=False)
class Column:
    index: int
    header: str
    cells: Sequence[str]

    @cached_property
    def words(self) -> list[str]:
        shown = re.sub(r"(?<=\S)\s*\(.*\)|<[^<>]*>|:[a-z_]+:(?!\w)", " ", self.header.casefold())
        return re.findall(r"[^\W\d_]+|#", shown.replace("file:line", "file"))

    def is_headed(self, pattern: re.Pattern[str]) -> bool:
        """By the header's main word: "Spec claim" and "Claim in README" head claims, and "Claim type" does not."""
        phrases = [_ABOUT.sub("", " ".join(self.words)) or " ".join(self.words)]
        if "/" in self.header:
            phrases += self.header.casefold().split("/")
        return any(pattern.fullmatch(bare(phrase.split()[-1])) for phrase in phrases if phrase.split())

    def is_just(self, pattern: re.Pattern[str]) -> bool:
        return len(self.words) == 1 and self.is_headed(pattern)

    def mostly(self, test: Callable[[str], object]) -> bool:
        filled = [cell for cell in self.cells[:_SAMPLE] if cell.strip(" -–—")]
        return bool(filled) and 2 * sum(1 for cell in filled if test(cell)) >= len(filled)

    @cached_property
    def holds_places(self) -> bool:
        return self.mostly(_paths)

    @cached_property
    def holds_code(self) -> bool:
        return self.mostly(lambda cell: any(not path.endswith(DOCUMENTS) for path in _paths(cell)))

    @property
    def holds_verdicts(self) -> bool:
        return self.mostly(is_verdict)

    @property
    def holds_sentences(self) -> bool:
        return self.mostly(lambda cell: len(re.sub(r"`[^`]*`", "code", cell).split()) > 2) and not self.holds_verdicts

    @property
    def holds_lines(self) -> bool:
        return self.words in (["line"], ["lines"]) and self.mostly(LINES.fullmatch)

    @property
    def names_claims(self) -> bool:
        named = self.is_headed(_CLAIM) or self.words[:1] == ["claimed"]
        return named and not self.mostly(_ID.fullmatch)

    @property
    def names_findings(self) -> bool:
        return any(word.startswith(("finding", "issue", "observation")) for word in self.words)


def _paths(cell: str) -> list[str]:
    return [place.path for place in find_places(cell) if place.certain]


def columns_of(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[Column]:
    return [
        Column(index, name, [row[index] for row in rows[:_SAMPLE] if index < len(row)])
        for index, name in enumerate(header)
    ]


def _best(columns: Collection[Column], *preferences: Callable[[Column], bool]) -> list[Column]:
    """Those that each preference in turn leaves. More than one is an ambiguity."""
    best = list(columns)
    for prefers in preferences:
        if len(best) > 1:
            best = [column for column in best if prefers(column)] or best
    return best


def claim_columns(free: Collection[Column]) -> list[Column]:
    if named := [column for column in free if column.names_claims]:
        return _best(named, lambda column: not column.holds_verdicts, lambda column: column.is_just(_CLAIM))
    citations, verdicts = citation_columns(free), verdict_columns(free)
    rest = [column for column in free if column not in (*citations, *verdicts) and column.holds_sentences]
    is_judged = any(column.holds_verdicts for column in verdicts)
    if (citations or is_judged) and (like := [column for column in rest if column.is_headed(_CLAIM_LIKE)]):
        return like
    # A list of files and what each is for has places and sentences too, and no claims.
    is_audit = any(is_judged or column.is_headed(_EVIDENCE) for column in citations)
    return rest if is_audit and len(rest) == 1 else []


def citation_columns(free: Collection[Column]) -> list[Column]:
    def is_named(column: Column) -> bool:
        return column.is_headed(_EVIDENCE) or column.is_headed(_PLACE)

    named = [each for each in free if is_named(each) or (each.is_headed(_PLACE_LIKE) and each.holds_places)]
    # Where a claim was made is no evidence for it, so code comes before documents.
    return _best(
        named or [column for column in free if column.holds_places and not column.is_headed(_CLAIM_LIKE)],
        lambda column: column.holds_code,
        lambda column: column.holds_places,
        is_named,
        lambda column: column.is_headed(_EVIDENCE) or column.is_just(_PLACE),
    )


def verdict_columns(free: Collection[Column]) -> list[Column]:
    named = [column for column in free if column.is_headed(_VERDICT_HEADER)]
    # Yes and no answer any question, such as "Breaking?".
    unnamed = (each for each in free if each.mostly(lambda cell: is_verdict(cell) and len(bare(cell)) > 3))
    return _best(
        named or list(unnamed), lambda column: column.holds_verdicts, lambda column: column.is_just(_VERDICT_HEADER)
    )


def looks_like_claims(columns: Sequence[Column]) -> bool:
    """Whether a reader of an evidence file would take this table to be checked like the others."""
    claims = [column for column in columns if column.names_claims]
    rest = [column for column in columns if column not in claims]
    has_level = any(column.mostly(Level.parse) for column in rest)
    others = [has_level, bool(citation_columns(rest)), bool(verdict_columns(rest))]
    if any("claim" in word for column in claims for word in column.words):
        return any(others)
    return sum(others) >= 2 and (bool(claims) or has_level)


def without_verdicts(text: str, imported: Collection[str]) -> str:
    """``text`` with blank lines for its tables of claims or verdicts, and for prose that states a verdict."""
    lines = split_lines(text)
    hidden = {index for index, line in enumerate(lines) if _IN_PROSE.search(line)}
    for run in lay_out(lines, front_matter.extent(lines)).runs:
        header, *rows = (Row(lines[index]).cells for index in run)
        found = columns_of(header, rows[1:])
        was_imported = any(bare(unescape_prose(cell)) in imported for row in rows for cell in row)
        if was_imported or claim_columns(found) or verdict_columns(found):
            hidden.update(run)
    return "".join("\n" if index in hidden else line for index, line in enumerate(lines))
