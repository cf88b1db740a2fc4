"""Citations that a model offered and no author wrote."""

from pytest_investigate.core.claim import Claim
from pytest_investigate.core.record import Record
from pytest_investigate.repository.documents.reading import is_document
from pytest_investigate.verify.evidence import Citations, Evidence


class Hints(Citations):
    """Nobody could correct one, so it is never broken and never rewritten. One that leads to prose is passed over."""

    def locate(self, claim: Claim, earlier: Record | None) -> Evidence:
        found = super().locate(claim, earlier).excerpts
        return Evidence({place: excerpt for place, excerpt in found.items() if not is_document(excerpt.source.path)})

    def relocated(self, claim: Claim, record: Record) -> Record:
        return record
