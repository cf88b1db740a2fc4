"""The garbage collector, which would take a tenth of a run to find that it keeps most of what it parses."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_THRESHOLD = 1_000_000


def fewer_collections_until_exit() -> None:
    gc.set_threshold(_THRESHOLD)
    spare_last_collection()


def spare_last_collection() -> None:
    """The interpreter's last one would walk every object of an SDK."""
    atexit.register(gc.freeze)


@contextmanager
def fewer_collections() -> Iterator[None]:
    before = gc.get_threshold()
    gc.set_threshold(_THRESHOLD)
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # This makes all objects old, so that the next collection does not walk them.
            gc.freeze()
            gc.unfreeze()
        gc.set_threshold(*before)
