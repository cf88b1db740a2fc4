"""Turning what was read into the entries of a footprint."""

import re
from collections.abc import Iterator
from itertools import groupby

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.footprint import Anchor, Code, Extent, Lines, Text, View
from pytest_investigate.core.verdict import Level
from pytest_investigate.repository.places import Excerpt
from pytest_investigate.repository.source import Source
from pytest_investigate.repository.syntax.hashing import hashes
from pytest_investigate.repository.syntax.outline import Unit
from pytest_investigate.repository.tree import Repository

_ABOUT_TYPES = re.compile(
    r"(?i)annotat|\btyp(?:e|es|ed|ing)\b|\bhint|signature|\b(?:accept|take|expect)s?\b|mypy|pyright|->"
    r"|\b(?:integer|string|boolean|number|dictionary|optional|nullable)s?\b"
)
#: Types that a sentence writes in lower case, whichever way the code spells them.
_PLAIN_TYPES = {"list", "dict", "set", "tuple", "mapping", "sequence", "iterable", "iterator", "callable", "decimal"}


def view_of(claim: Claim, source: Source, unit: Unit, *, prose: bool = False) -> View:
    """``prose`` says that only comments were read, so that they are what the verdict is about."""
    if prose or claim.level is Level.DOCUMENTED or unit.name.endswith("(comment)"):
        return "code+types+docs" if _types_matter(claim, source, unit) else "code+docs"
    return "code+types" if _types_matter(claim, source, unit) else "code"


def _types_matter(claim: Claim, source: Source, unit: Unit) -> bool:
    """In Python they do if the claim speaks of types, or names one that the annotations name."""
    if not source.outline or source.outline.family != "python" or _ABOUT_TYPES.search(claim.text):
        return True
    annotations = " ".join(each.text() for each in unit.nodes[-1].find_all(kind="type"))
    names = set(re.findall(r"\w\w+", annotations))
    names |= {name.lower() for name in names} & _PLAIN_TYPES
    return not names.isdisjoint(re.findall(r"\w+", claim.text))


def is_prose(source: Source, lines: Lines) -> bool:
    """Whether these lines of a source file hold nothing but comments."""
    outline = source.outline
    return bool(
        outline and not any(outline.without_comment(n, source.lines[n - 1]).strip() for n in source.filled(lines))
    )


def of_unit(
    repository: Repository,
    source: Source,
    unit: Unit,
    extent: Extent,
    view: View,
    through: Unit | None = None,
) -> Code:
    assert source.outline
    extent = extent if unit.members else "whole"
    syntax, text = hashes(source.outline, unit, extent, view, through)
    return Code(
        path=source.path,
        name=unit.name,
        through=through.name if through else "",
        extent=extent,
        view=view,
        lines=(unit.lines[0], (through or unit).lines[1]),
        syntax=syntax,
        text=text,
        blob=source.blob,
        copies=tuple(each.path for each in _lookalikes(repository, source, unit.name) if each is not source),
    )


def _lookalikes(repository: Repository, source: Source, name: str) -> Iterator[Source]:
    if name:
        return holders(repository, source.path, name)
    namesakes = repository.by_name.get(source.path.rpartition("/")[2], ())
    return (each for each in same_kind(repository, source.path) if each.path in namesakes or each.blob == source.blob)


def holders(repository: Repository, like: str, name: str) -> Iterator[Source]:
    """The files in the language of ``like`` that have a unit of this name."""
    paths: list[str] | None = None
    for word in re.findall(r"\w+", name):
        found = repository.containing(word, like)
        paths = found if paths is None or len(found) < len(paths) else paths
    for path in paths or ():
        source = repository.source(path)
        if source and _may_define(source, name) and source.outline and name in source.outline.by_name:
            yield source


def _may_define(source: Source, name: str) -> bool:
    """Spares the parser the many files that only use a name."""
    if not source.language or source.language.family != "python" or "(" in name:
        return True
    first = re.escape(name.partition(".")[0])
    return bool(re.search(rf"(?m)(?:def|class|type) +{first}\b|^[\w\s,(]*?\b{first}\b[\w, .)]*[:=]", source.text))


def same_kind(repository: Repository, like: str) -> Iterator[Source]:
    name = like.rpartition("/")[2]
    ending = "." + name.rpartition(".")[2] if "." in name else name
    for path in repository.listed:
        if path.endswith(ending) and (source := repository.source(path)):
            yield source


def of_excerpt(repository: Repository, claim: Claim, excerpt: Excerpt) -> Iterator[Code | Text]:
    source, lines = excerpt.source, excerpt.lines
    filled = source.filled(lines) if lines else []
    whole = not filled or not any(map(str.strip, source.lines[: filled[0] - 1] + source.lines[filled[-1] :]))
    if not (outline := source.outline):
        yield _of_text(repository, source, [] if whole else filled)
        return
    # Citing the only function of a file is not citing the file.
    units = outline.units_at(lines) if lines else []
    if not units:
        yield of_unit(repository, source, outline.top, "whole", view_of(claim, source, outline.top))
        return
    assert lines
    prose = is_prose(source, lines)
    for unit, extent in units:
        if len(units) > 1 and unit.name.endswith("(comment)") and not (prose or claim.level is Level.DOCUMENTED):
            continue
        yield of_unit(repository, source, unit, extent, view_of(claim, source, unit, prose=prose))
    statements = [unit for unit, _ in units if unit.is_statement and not unit.name.endswith("(comment)")]
    for _, group in groupby(statements, key=lambda unit: unit.parent):
        first, *rest = group
        if rest:
            ends = outline.by_name[first.name], outline.by_name[rest[-1].name]
            yield of_unit(repository, source, ends[0], "whole", "code+types", through=ends[1])


def of_order(repository: Repository, excerpts: list[Excerpt]) -> Iterator[Code]:
    """Calls that are cited one by one, as two ``app.use(...)`` are, still run in an order."""
    source = excerpts[0].source
    if outline := source.outline:
        units = {unit for excerpt in excerpts if excerpt.lines for unit, _ in outline.units_at(excerpt.lines)}
        calls = (
            [each for each in outline.top.members if each in units and each.is_statement and not each.binds]
            if len(units) > 1
            else []
        )
        if len(calls) > 1:
            first, last = (outline.by_name[each.name] for each in (calls[0], calls[-1]))
            yield of_unit(repository, source, first, "whole", "code+types", through=last)


def _of_text(repository: Repository, source: Source, filled: list[int]) -> Text:
    if not filled or not source.is_distinctive(filled[0]):
        copies = tuple(each.path for each in _lookalikes(repository, source, "") if each is not source)
        return Text(path=source.path, text=source.text_digest, blob=source.blob, copies=copies)
    first, text = source.line_digest(filled[0]), source.passage_digest(filled)
    opening = source.lines[filled[0] - 1].strip()
    return Text(
        path=source.path,
        lines=(filled[0], filled[-1]),
        first=first,
        size=len(filled),
        text=text,
        blob=source.blob,
        count=len(passages(source, first, len(filled), text)),
        copies=tuple(
            each.path
            for each in same_kind(repository, source.path)
            if each is not source and opening in each.text and passages(each, first, len(filled), text)
        ),
    )


def passages(source: Source, first: str, size: int, text: str) -> list[list[int]]:
    return [numbers for numbers in source.passages(first, size) if source.passage_digest(numbers) == text]


def anchor(cited: str, excerpt: Excerpt) -> Anchor:
    source = excerpt.source
    if not excerpt.lines or not (filled := source.filled(excerpt.lines)):
        return Anchor(cited=cited, path=source.path, lines=excerpt.lines, blob=source.blob)
    units = [unit for unit, _ in source.outline.units_at(excerpt.lines)] if source.outline else []
    return Anchor(
        cited=cited,
        path=source.path,
        lines=excerpt.lines,
        blob=source.blob,
        first=source.line_digest(filled[0]),
        size=len(filled),
        text=source.words_digest(filled),
        names=tuple(dict.fromkeys(unit.name for unit in units[:1] + units[-1:])),
        offset=filled[0] - units[0].lines[0] if units else 0,
    )
