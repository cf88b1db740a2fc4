"""The cap on the length of one reply, which servers name and limit in different ways."""

import re
from dataclasses import dataclass, replace

from pytest_investigate.models.seats import Seat

#: What reasoning models need for their thinking and their answer.
_DEFAULT = 25_000
_SMALLEST = 1_000
_NAMES = {"messages": "max_tokens", "responses": "max_output_tokens", "chat": "max_tokens"}
_TOO_HIGH = re.compile(r"(?i)context|too (?:large|high)|exceed|greater than|less than|at most|maximum|range|<=")


@dataclass(frozen=True)
class Cap:
    name: str
    #: None leaves it to the server, which then allows what is left of its context.
    tokens: int | None
    #: The API or the user insists on one.
    is_required: bool

    @classmethod
    def of(cls, seat: Seat) -> "Cap":
        name = _NAMES[seat.api]
        # OpenAI's own models refuse the older name, which is the only one that some local servers know.
        if seat.api == "chat" and (seat.vendor == "openai" or seat.model.startswith(("gpt-5", "gpt-6"))):
            name = "max_completion_tokens"
        tokens = seat.settings.max_tokens
        return cls(name, tokens or _DEFAULT, is_required=seat.api == "messages" or tokens is not None)

    @property
    def parameter(self) -> dict[str, int]:
        return {self.name: self.tokens} if self.tokens else {}

    def corrected(self, refusal: str) -> "Cap | None":
        """The cap to try next, if the server's refusal is about this one."""
        if self.tokens is None:
            return None
        is_mentioned = re.search(rf"\b(?:{self.name}|{self.tokens}|{self.tokens:,})\b", refusal)
        if is_mentioned and _TOO_HIGH.search(refusal):
            if not self.is_required:
                return replace(self, tokens=None)
            return replace(self, tokens=self.tokens // 2) if self.tokens // 2 >= _SMALLEST else None
        if self.name == "max_tokens" and "max_completion_tokens" in refusal:
            return replace(self, name="max_completion_tokens")
        return None
