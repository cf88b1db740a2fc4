"""About how many requests and dollars it takes to have text read and judged."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from pytest_investigate.core.text import plural
from pytest_investigate.models import prices
from pytest_investigate.models.seats import Seat
from pytest_investigate.session.files import OpenFile
from pytest_investigate.session.items import Item

# In real manuals, models drew a statement from about every four lines, and judged it with about three look-ups.
# The token counts are our prompts' sizes, with room for those look-ups and a short answer.
_CHARACTERS_A_STATEMENT = 200
_CHARACTERS_A_SECTION = 800
_REQUESTS_A_STATEMENT = 3
_TOKENS_A_STATEMENT = (12_000, 900)
_TOKENS_A_SECTION = (1_000, 400)


def forecast(items: Iterable[Item], files: Mapping[str, OpenFile]) -> Iterator[str]:
    sizes: dict[str, list[list[int]]] = defaultdict(list)
    seats: dict[str, tuple[Seat, int | None]] = {}
    for item in items:
        if item.unread and (seat := files[item.file].seat):
            seats[seat.name] = seat, files[item.file].root.settings.max_requests
            sizes[seat.name].append([len(passage.text) for passage in item.unread])
    for name, sections in sizes.items():
        seat, cap = seats[name]
        amount = f"{plural(sum(map(len, sections)), 'passage')} in {plural(len(sections), 'section')}"
        limit = "`max_requests` can cap that" if cap is None else f"`max_requests` stops it at {cap:,}"
        yield (
            f"investigate: reading {amount}: {of_reading(seat, sum(map(sum, sections)), len(sections))}. "
            f"{limit}, and a later run goes on from there."
        )


def of_reading(seat: Seat, characters: int, sections: int = 0) -> str:
    sections = sections or characters // _CHARACTERS_A_SECTION + 1
    statements = characters // _CHARACTERS_A_STATEMENT + 1
    tokens = [statements * a + sections * b for a, b in zip(_TOKENS_A_STATEMENT, _TOKENS_A_SECTION, strict=True)]
    requests = f"about {plural(_rounded(sections + statements * _REQUESTS_A_STATEMENT), 'request')}"
    if (cost := prices.estimate(seat, *tokens)) is None:
        return f"{requests}, at a cost that is unknown for {seat.model}"
    dollars = f"{_rounded(round(cost)):,}" if cost >= 10 else f"{cost:.2f}"
    return f"{requests}, roughly ${dollars} with {seat.model}"


def _rounded(number: int) -> int:
    """To two digits."""
    return round(number, min(2 - len(str(number)), 0))
