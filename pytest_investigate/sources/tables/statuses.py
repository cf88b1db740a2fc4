"""The words in which other people's audits say that a claim held, or did not."""

import re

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


def states_verdict(line: str) -> bool:
    return bool(_IN_PROSE.search(line))
