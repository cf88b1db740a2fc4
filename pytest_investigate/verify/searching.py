"""A search as a model is shown it, whether it asked for one or the claim's words call for one."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.text import shorten
from pytest_investigate.footprint.recorder import Recorder
from pytest_investigate.repository.display import Display, block
from pytest_investigate.repository.search import Matches
from pytest_investigate.repository.source import Source, is_document, is_media

_MATCHES_SHOWN = 80
#: No more matches than this come with the lines beside them.
_FEW = 8
_MATCH_WIDTH = 240
_UNSEARCHED_SHOWN = 5
_SWEEPING = re.compile(r"(?i)\b(?:only|never|every(?:where)?|nowhere|nothing|unused|no (?:code|other|caller)s?)\b")
_MOST_NAMES, _MOST_USAGES = 2, 12


def shown(found: Matches, recorder: Recorder, display: Display) -> str:
    count = len(found.matches)
    rows: list[str] = []
    for source, numbers in found.lines.items():
        beside = source.code_lines(_beside(source, numbers)) if count <= _FEW and source.language else []
        recorder.glimpsed(source, beside)
        for number in sorted([*numbers, *beside])[: max(_MATCHES_SHOWN - len(rows), 0)]:
            gutter = f"{source.path}:{number}{'|' if number in beside else ':'}"
            rows.append(display.evidence(f"{gutter} {_around_match(found, source.lines[number - 1])}", source.path))
    if count > _MATCHES_SHOWN:
        total = f"over {count:,}" if found.cut else f"{count:,}"
        rows.append(f"[cut: {_MATCHES_SHOWN} of {total} matches are shown; narrow the pattern or the glob]")
    display.evidence("\n".join(row for row in rows if not is_document(row.partition(":")[0])))
    return "\n".join([*(rows or [display.evidence("No matches.")]), *_not_searched(found)])


def usages(claim: Claim, cited: Iterable[Source], recorder: Recorder, display: Display) -> Iterator[str]:
    """For a claim that rules something out, each use of what it writes as code, in the language that it cites."""
    suffixes = sorted({posixpath.splitext(each.path)[1] for each in cited if each.language} - {""})
    if not (suffixes and _SWEEPING.search(claim.text)):
        return
    glob = "*" + suffixes[0] if len(suffixes) == 1 else "*{" + ",".join(suffixes) + "}"
    names = re.findall(r"`([A-Za-z_][\w.=]{2,})(?:\(\))?`", claim.text)
    for name in [each for each in dict.fromkeys(names) if not each.endswith(tuple(suffixes))][:_MOST_NAMES]:
        # A method is called on an instance, not on the class that the claim names.
        pattern = re.escape(name.rpartition(".")[2] if name[0].isupper() else name)
        if len(recorder.searcher.search(pattern, glob, recorder.without_documents).matches) <= _MOST_USAGES:
            yield block("search", shown(recorder.search(pattern, glob), recorder, display), f"for {pattern} in {glob}")


def _beside(source: Source, numbers: list[int]) -> set[int]:
    return {each for number in numbers for each in (number - 1, number + 1) if 0 < each <= len(source.lines)} - {
        *numbers
    }


def _around_match(found: Matches, line: str) -> str:
    """Of a long line, the part that matches."""
    match = found.pattern.search(line) if len(line) > _MATCH_WIDTH else None
    if match and match.end() > _MATCH_WIDTH - 3 and match.start() > _MATCH_WIDTH // 3:
        line = "..." + line[match.start() - _MATCH_WIDTH // 3 :]
    return shorten(line[: 4 * _MATCH_WIDTH], _MATCH_WIDTH)


def _not_searched(found: Matches) -> Iterator[str]:
    paths = sorted((each.path for each in found.unsearched), key=is_media)
    more = f", and {len(paths) - _UNSEARCHED_SHOWN:,} more" if len(paths) > _UNSEARCHED_SHOWN else ""
    if paths:
        yield f"[not searched, being binary, too large or unreadable: {', '.join(paths[:_UNSEARCHED_SHOWN])}{more}]"
