"""The garbage collector, which would take a tenth of a run to find that it keeps most of what it parses."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def fewer_collections(*, at_exit: bool = False) -> Iterator[None]:
    """``at_exit`` also spares the interpreter's last, which walks every object of an SDK."""
    if at_exit:
        atexit.register(gc.freeze)
    before = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*before)
