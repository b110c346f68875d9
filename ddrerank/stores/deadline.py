"""One time limit over all the waiting that a block of code does."""

import math
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from ddrerank.errors import StoreError

Answer = TypeVar("Answer")

_ends: ContextVar[float] = ContextVar("ddrerank_deadline", default=math.inf)


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """It can only shorten a deadline that is already set."""
    if seconds_left() <= 0:
        raise timed_out()
    token = _ends.set(min(_ends.get(), time.monotonic() + seconds))
    try:
        yield
    finally:
        _ends.reset(token)


@contextmanager
def not_counted() -> Iterator[None]:
    """For loading that is done once, and that would never finish if each try were cut short."""
    left = seconds_left()
    _ends.set(math.inf)
    try:
        yield
    finally:
        _ends.set(time.monotonic() + left)


def seconds_left(at_most: float = math.inf) -> float:
    return max(0, min(at_most, _ends.get() - time.monotonic()))


@contextmanager
def locked(lock: threading.Lock) -> Iterator[None]:
    if not lock.acquire(timeout=seconds_left(threading.TIMEOUT_MAX)):
        raise timed_out()
    try:
        yield
    finally:
        lock.release()


def awaited(future: Future[Answer], seconds: float) -> Answer:
    """Work that has begun goes on, but nobody waits for it."""
    try:
        return future.result(seconds_left(seconds))
    except TimeoutError:
        future.cancel()
        raise timed_out() from None


def timed_out(label: str = "The store") -> StoreError:
    return StoreError(f"{label} did not answer in time. Check its load, or raise the timeout.")
