"""Connections must not cross a fork: two workers on one socket would read each other's replies."""

import os
from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

Made = TypeVar("Made")


def per_process(make: Callable[[], Made]) -> Callable[[], Made]:
    made = lru_cache(maxsize=None)(lambda _process: make())
    return lambda: made(os.getpid())
