"""A syntax tree takes about thirty times the memory of its text, so only those in recent use are kept."""

import threading
from collections import OrderedDict

from pytest_investigate.repository.syntax.outline import Outline

#: In characters of source.
_ROOM = 6_000_000


class Recent:
    def __init__(self) -> None:
        self._sizes: OrderedDict[Outline, int] = OrderedDict()
        self._total = 0
        self._lock = threading.Lock()

    def keep(self, outline: Outline, size: int) -> None:
        with self._lock:
            if outline in self._sizes:
                self._sizes.move_to_end(outline)
                return
            self._sizes[outline] = size
            self._total += size
            while self._total > _ROOM:
                self._total -= self._sizes.popitem(last=False)[1]


RECENT = Recent()
