"""One time limit over all the requests that a block of code makes."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_ends: ContextVar[float] = ContextVar("ddrerank_deadline", default=math.inf)


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    token = _ends.set(min(_ends.get(), time.monotonic() + seconds))
    try:
        yield
    finally:
        _ends.reset(token)


def seconds_left() -> float:
    return _ends.get() - time.monotonic()
