"""Read what is known of a user, and remember it until their live state changes."""

import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from cachetools import LRUCache

from ddrerank.actions import action_weight
from ddrerank.blend.manifest import Manifest
from ddrerank.features.items import ItemFeatures
from ddrerank.features.users import RECENT_ITEMS, Live, LiveEvent, Profile
from ddrerank.online.context import UserContext
from ddrerank.online.item_lookup import items_meant
from ddrerank.online.served import Served
from ddrerank.query.plan import ProfileVersion
from ddrerank.signals import with_features
from ddrerank.stores.base import Reader
from ddrerank.types import DAY

_CACHED_USERS = 2_000
_CACHED_ITEMS = 20_000
# Without an explicit time, decay moves in steps, so that a user's boosts are worked out once.
_CLOCK_STEP = 60
_AT_WORK_SECONDS = 600


class _Found(NamedTuple):
    id: str
    features: ItemFeatures


@dataclass(eq=False)
class UserState:
    manifest: Manifest
    version: ProfileVersion
    built: Profile
    events: list[tuple[LiveEvent, float]]  # Recorded since the build, each with its weight.
    items: dict[str, ItemFeatures]
    _latest: tuple[object, UserContext] | None = None

    @property
    def is_at_work(self) -> bool:
        """Then the user has probably clicked on something since this was read."""
        return bool(self.events) and time.time() - self.events[-1][0].arrived < _AT_WORK_SECONDS

    def context(
        self, served: Served, at: float | None, weights: Mapping[str, float]
    ) -> UserContext:
        now = time.time() // _CLOCK_STEP * _CLOCK_STEP if at is None else at
        weights = served.weights if self.built.has_opted_out else weights  # In no experiment.
        asked, latest = (now, at, weights, served.tables), self._latest
        if latest is None or latest[0] != asked:
            latest = self._latest = asked, UserContext.of(served, self._profile(at), now, weights)
        return latest[1]

    def _profile(self, at: float | None) -> Profile:
        if not (events := [each for each in self.events if at is None or each[0].at <= at]):
            return self.built
        profile = self.built.after(events, self.items)
        return with_features(profile, self.items, self.manifest.signals.values())


class Users:
    """Whoever uses a `cached` state must have the store check its `version`."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._users: LRUCache[str, UserState] = LRUCache(_CACHED_USERS)
        self._items: LRUCache[tuple[str, int, str], _Found | None] = LRUCache(_CACHED_ITEMS)
        self._lock = threading.Lock()

    def cached(self, manifest: Manifest, user_key: str) -> UserState | None:
        with self._lock:
            state = self._users.get(user_key)
        return state if state and _same_items(state.manifest, manifest) else None

    def evict(self, user_key: str) -> None:
        with self._lock:
            self._users.pop(user_key, None)

    def current(self, manifest: Manifest, user_key: str) -> UserState:
        """The state as the store has it now, which is cheap if nothing has changed."""
        state = self.cached(manifest, user_key)
        if state and self._reader.live_version(user_key) == state.version.version:
            return state
        return self.read(manifest, user_key)

    def read(self, manifest: Manifest, user_key: str) -> UserState:
        built, live = self._reader.user(manifest, user_key)
        if (known := self.cached(manifest, user_key)) and known.version.version == live.version:
            return known  # With all that has been worked out from it.
        state = self._state(manifest, user_key, built, live)
        with self._lock:
            self._users[user_key] = state
        return state

    def _state(
        self, manifest: Manifest, user_key: str, built: Profile | None, live: Live
    ) -> UserState:
        # A build that began before an erasure may hold the profile for a moment longer.
        if built is None or (live.erased and live.erased != built.erased):
            built = Profile(erased=live.erased)
        absorbed, expired = (
            set(built.absorbed),
            manifest.trusted_time - manifest.retention_days * DAY,
        )
        events = [
            (event, weight)
            for event in live.events
            if event.key not in absorbed and event.arrived >= expired
            if (weight := action_weight(event.action, manifest.action_weights))
        ]
        # New uses change what counts as recent, so the user's features are worked out again.
        recent = [use.item for use in built.uses[:RECENT_ITEMS]] if events else []
        found = self._found(manifest, {*recent, *(event.item for event, _ in events)})
        events = [
            (e._replace(item=found[e.item].id) if e.item in found else e, w) for e, w in events
        ]
        version = ProfileVersion(user_key, live.version)
        return UserState(manifest, version, built, events, dict(found.values()))

    def _found(self, manifest: Manifest, ids: set[str]) -> dict[str, _Found]:
        """The item that each id means."""
        keys = {item: (manifest.build, manifest.revision, item) for item in ids}
        with self._lock:
            found = {item: self._items[key] for item, key in keys.items() if key in self._items}
        if missing := ids - found.keys():
            records = items_meant(self._reader, manifest, missing)
            read = {given: _Found(item.id, item.features) for given, item in records.items()}
            found |= read
            with self._lock:
                self._items.update((keys[item], read.get(item)) for item in missing)
        return {item: each for item, each in found.items() if each}


def _same_items(one: Manifest, other: Manifest) -> bool:
    return (one.build, one.revision) == (other.build, other.revision)
