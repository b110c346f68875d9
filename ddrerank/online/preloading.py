"""Read a build's profiles in the background, so that even a user's first search is one request.

A preloaded profile stands for a user with no recorded events. The search checks that, as it checks
any cached profile, and a wrong guess costs a request. So nothing is preloaded until a process has
seen that the guess would mostly be right.
"""

import logging
import sys
import threading
from dataclasses import dataclass, field
from functools import partial

import orjson

from ddrerank.blend.manifest import Manifest
from ddrerank.errors import DdrerankError
from ddrerank.features.users import Live, Profile
from ddrerank.stores.base import Reader

# Each read of a user scores points, by whether they have no recorded events or have some.
_POINTS_TO_START, _POINTS_FOR, _POINTS_AGAINST = 100, 1, -3

_log = logging.getLogger(__name__)


@dataclass
class _OfBuild:
    build: str
    points: int = 0
    is_started: bool = False
    profiles: dict[str, str] = field(default_factory=dict)  # By user, as JSON, which is compact.


class Preloaded:
    def __init__(self, reader: Reader, megabytes: float) -> None:
        self._reader, self._room = reader, megabytes * 2**20
        self._held = _OfBuild("")
        self._lock = threading.Lock()

    def profile(self, manifest: Manifest, user: str) -> Profile | None:
        held = self._held
        stored = held.profiles.get(user) if held.build == manifest.build else None
        return Profile.read(orjson.loads(stored)) if stored else None

    def drop(self, user: str) -> None:
        self._held.profiles.pop(user, None)

    def note_read(self, manifest: Manifest, user: str, live: Live) -> None:
        self.drop(user)
        with self._lock:
            if self._held.build != manifest.build:
                self._held = _OfBuild(manifest.build)
            held = self._held
            held.points += _POINTS_AGAINST if live.version else _POINTS_FOR
            if self._room and held.points >= _POINTS_TO_START and not held.is_started:
                held.is_started = True
                load = partial(self._load, manifest, held)
                threading.Thread(target=load, name="ddrerank-preload", daemon=True).start()

    def stop(self) -> None:
        self._held = _OfBuild("")

    def _load(self, manifest: Manifest, held: _OfBuild) -> None:
        room = self._room
        try:
            for record in self._reader.user_records(manifest, "profile"):
                stored = orjson.dumps(record.body).decode()
                room -= sys.getsizeof(stored)
                if room < 0 or self._held is not held:
                    break
                held.profiles[record.user] = stored
            _log.debug("Preloaded %d profiles", len(held.profiles))
        except DdrerankError as error:
            _log.info("Profiles will be read one at a time. %s", error)
