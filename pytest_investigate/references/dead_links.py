"""What history says of the links that lead to no file: the commit to blame, and the new name."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from pytest_investigate.core.reference import BrokenReference
from pytest_investigate.references.history import History
from pytest_investigate.references.missing import Missing
from pytest_investigate.references.moves import Moves


def explain(missing: Sequence[Missing], history: History, moves: Moves) -> Iterator[BrokenReference]:
    moves.look_for(place for each in missing for place in each.places)
    for each in missing:
        place = next((place for place in each.places if moves.removal(place)), None)
        if place or not each.needs_proof:
            yield _dead_link(each, place or each.places[0], history, moves)


def _dead_link(missing: Missing, place: str, history: History, moves: Moves) -> BrokenReference:
    if missing.lacks_scheme:
        message = "A web address without https:// leads into this repository."
        return missing.broken(message, None, f"https://{missing.link.text}", proven=False)
    tree = history.tree
    renamed = moves.new_name(place)
    namesakes = tree.named(posixpath.basename(place))
    folder = posixpath.dirname(place)
    guesses = [path for path in tree.files if path.lower() == place.lower()] if folder in tree.folders else []
    if place.startswith("../"):
        guesses = [re.sub(r"^(?:\.\./)+", "", place)]
    new = renamed or next(iter(guesses or (namesakes if len(namesakes) == 1 else [])), None)
    suggestion = missing.respelled(place, new, tree) if new else None
    is_guessed_ending = posixpath.basename(place) not in missing.link.text and not moves.removal(place)
    shown = posixpath.splitext(place)[0] if is_guessed_ending and len(missing.places) > 1 else place
    message = f"{tree.from_root(shown)} does not exist."
    return missing.broken(message, moves.removal(place), suggestion, proven=bool(renamed))
