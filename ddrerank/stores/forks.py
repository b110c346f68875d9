"""Things that must not cross a fork.

Two workers on one socket would read each other's replies, a pool's threads are gone in the child,
and a lock that another thread held stays held.
"""

import os
from collections.abc import Callable
from typing import Generic, TypeVar

Made = TypeVar("Made")


class per_process(Generic[Made]):  # noqa: N801
    """Calling it returns an object that each process makes for itself, once."""

    def __init__(self, make: Callable[[], Made]) -> None:
        self._make, self._made = make, dict[int, Made]()

    def __call__(self) -> Made:
        made, process = self._made, os.getpid()
        return made[process] if process in made else made.setdefault(process, self._make())

    def release(self) -> Made:
        """Hand it over to be closed. A later call makes another."""
        return self._made.pop(os.getpid(), None) or self._make()
