"""Keep Python's garbage collector out of a job's way."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_PER_COLLECTION = 100_000


@contextmanager
def rare_collections() -> Iterator[None]:
    """A build makes millions of small objects and hardly any cycles. Searching them for cycles as
    often as Python does by default takes a tenth of its time."""
    before = gc.get_threshold()
    if before[0] == 0 or before[0] >= _OBJECTS_PER_COLLECTION:  # Off, or rare already.
        yield
        return
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*before)
