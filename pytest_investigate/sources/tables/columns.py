"""What the columns of somebody else's table hold, by the words of their headers and by their cells."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from pytest_investigate.core.place_syntax import find_places
from pytest_investigate.core.text import bare
from pytest_investigate.core.verdict import Level
from pytest_investigate.sources.tables.statuses import is_verdict

_CLAIM = re.compile(r"claim(?:s|ed)?|findings?|hypothes[ie]s|statements?|assertions?")
#: These head claims only where the table also has citations or verdicts.
_CLAIM_LIKE = re.compile(
    r"(?:assumption|fact|invariant|guarantee|requirement|promise|observation|issue|behaviou?r|say)s?|theor(?:y|ies)"
)
_EVIDENCE = re.compile(r"evidence|citations?|proof|against")
_PLACE = re.compile(r"files?|where|locations?|sources?")
#: These head citations only where the cells do name places.
_PLACE_LIKE = re.compile(r"code|implement\w+|impl|reality|actual|references?|refs?|paths?|lines?|anchors?|pointers?")
_VERDICT = re.compile(
    r"status|verdicts?|results?|verified|outcome|pass|match|matches|holds|true|correct|accurate|confirmed"
)
_ABOUT = re.compile(r"\b(?:of|for|in|on|from|to|at|by|per|under|vs|if)\b.*")
_ID = re.compile(r"[*_`#\s]*[A-Za-z-]{0,8}\d+[a-z]?(?:[.-]\d+)*[*_`.\s]*")
_LINES = re.compile(r"[`\s]*L?\d+(?:\s*[-–,]\s*L?\d+)*[`\s]*")
_DOCUMENTS = (".md", ".rst")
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
        return self.mostly(lambda cell: any(place.certain for place in find_places(cell)))

    @cached_property
    def holds_code(self) -> bool:
        return self.mostly(
            lambda cell: any(each.certain and not each.path.endswith(_DOCUMENTS) for each in find_places(cell))
        )

    @property
    def holds_verdicts(self) -> bool:
        return self.mostly(is_verdict)

    @property
    def holds_sentences(self) -> bool:
        return self.mostly(lambda cell: len(re.sub(r"`[^`]*`", "code", cell).split()) > 2) and not self.holds_verdicts

    @property
    def holds_levels(self) -> bool:
        return self.mostly(Level.parse)

    @property
    def holds_lines(self) -> bool:
        return self.words in (["line"], ["lines"]) and self.mostly(is_lines)

    @property
    def names_claims(self) -> bool:
        named = self.is_headed(_CLAIM) or self.words[:1] == ["claimed"]
        return named and not self.mostly(_ID.fullmatch)

    @property
    def names_findings(self) -> bool:
        return any(word.startswith(("finding", "issue", "observation")) for word in self.words)


def is_lines(cell: str) -> bool:
    return bool(_LINES.fullmatch(cell))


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
    named = [column for column in free if column.is_headed(_VERDICT)]
    # Yes and no answer any question, such as "Breaking?".
    unnamed = (each for each in free if each.mostly(lambda cell: is_verdict(cell) and len(bare(cell)) > 3))
    return _best(named or list(unnamed), lambda column: column.holds_verdicts, lambda column: column.is_just(_VERDICT))


def looks_like_claims(columns: Sequence[Column]) -> bool:
    """Whether a reader of an evidence file would take this table to be checked like the others."""
    claims = [column for column in columns if column.names_claims]
    rest = [column for column in columns if column not in claims]
    has_level = any(column.holds_levels for column in rest)
    others = [has_level, bool(citation_columns(rest)), bool(verdict_columns(rest))]
    if any("claim" in word for column in claims for word in column.words):
        return any(others)
    return sum(others) >= 2 and (bool(claims) or has_level)
