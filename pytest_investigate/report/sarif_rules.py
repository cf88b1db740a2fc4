"""What code scanning shows beside an alert. An id is never changed: it is part of the alert's identity."""

from typing import NamedTuple

from pytest_investigate.core.reference import ReferenceKind


class Rule(NamedTuple):
    title: str
    meaning: str
    help: str


_UPDATE = "`investigate check --update`"
_REFERENCES: dict[ReferenceKind, tuple[str, str]] = {
    "link": ("A link is broken.", "links to a file or folder that the repository does not have"),
    "anchor": ("An anchor is broken.", "links to a heading or anchor that its target does not have"),
    "import": ("An import is broken.", "has an example that imports what the project's own package does not have"),
    "path": ("A path is gone.", "names a file or folder that has since been removed"),
    "flag": ("A flag is gone.", "names a command-line flag that has since been removed"),
    "script": ("A script is gone.", "names an npm, make, just or tox target that has since been removed"),
    "symbol": ("A symbol is gone.", "names a function, class or constant that has since been removed"),
    "env": ("An environment variable is gone.", "names a variable that has since been removed"),
}
_MEND_A_REFERENCE = (
    "Correct the document; `investigate fix` offers the renames that git proves. "
    "If the words are right as they are, put `<!-- investigate:ignore -->` before their block."
)

RULES = {
    "refuted": Rule(
        "The claim is refuted.",
        "The code, or what a command prints, contradicts a written claim.",
        "Mend the code or the words. For a document, `investigate fix` proposes a correction.",
    ),
    "partial": Rule(
        "The claim is confirmed only in part.",
        "The verifier found support for some of the claim, and not for the rest.",
        "Narrow the claim to what holds, or cite the evidence for the rest.",
    ),
    "unverifiable": Rule(
        "The claim cannot be verified from the repository.",
        "The repository neither supports nor contradicts the claim, or two verifiers disagreed.",
        "Cite evidence that is in the repository, or reword the claim so that the code can settle it.",
    ),
    "unchecked": Rule(
        "Nobody checked the claim.",
        "The claim has no verdict, usually because the run had no verifier.",
        f"Run {_UPDATE} with a verifier, and commit the result.",
    ),
    "confirmed": Rule(
        "The claim is confirmed, and that was not expected.",
        "The claim holds, but it is marked as false, is waived, or undermines an investigation's main claim.",
        "Remove the mark or the waiver, or reconsider the claim that it undermines.",
    ),
    "stale": Rule(
        "Something that the verdict rested on has changed.",
        "The claim or the code that the verifier read has changed, so the verdict may no longer hold.",
        f"Run {_UPDATE} with a verifier. With no key, read the change and use `investigate accept` if it still holds.",
    ),
    "accepted": Rule(
        "The verdict rests on a person's word.",
        "Someone accepted the verdict after its evidence changed, and no verifier has judged it since.",
        f"Run {_UPDATE} with a verifier, and commit the result.",
    ),
    "broken": Rule(
        "The citation does not resolve.",
        "The claim cites a file, line, definition or test that the repository does not have.",
        "Correct the citation. If the code has only moved, `investigate check --relocate` rewrites it.",
    ),
    "fault": Rule(
        "The verifier or a probe failed.",
        "No verdict was reached, for a reason that says nothing about the claim.",
        "The message names the cause. Nothing was stored, so the next run tries again.",
    ),
    "format": Rule(
        "The file cannot be read or written as it is.",
        "A file of claims or a lock is malformed, or is not what an update would write.",
        f"Mend what the message names. If an update would change the file, run {_UPDATE} and commit the result.",
    ),
    **{
        f"reference/{kind}": Rule(title, f"A document {does}.", _MEND_A_REFERENCE)
        for kind, (title, does) in _REFERENCES.items()
    },
}
