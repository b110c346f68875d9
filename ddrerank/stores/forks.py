"""Things that must not cross a fork.

Two workers on one socket would read each other's replies, a pool's threads are gone in the child,
and a lock that another thread held stays held.
"""

import os
from collections.abc import Callable
from typing import TypeVar

Made = TypeVar("Made")


def per_process(make: Callable[[], Made]) -> Callable[[], Made]:
    made: dict[int, Made] = {}

    def own() -> Made:
        process = os.getpid()
        return made[process] if process in made else made.setdefault(process, make())

    return own
