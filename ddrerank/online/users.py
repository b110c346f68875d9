"""Read what is known of a user, and remember it until their live state changes."""

import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass

from cachetools import LRUCache

from ddrerank.actions import action_weight
from ddrerank.blend.formula import Boosts
from ddrerank.blend.interests import RECENT_ITEMS
from ddrerank.blend.items import ItemFeatures
from ddrerank.blend.manifest import Manifest
from ddrerank.blend.profile import Live, Profile
from ddrerank.blend.taste import Taste, user_taste
from ddrerank.online.preloading import Preloaded
from ddrerank.query.plan import ProfileVersion
from ddrerank.stores.base import Reader
from ddrerank.types import DAY

_CACHED_USERS = 2_000
_CACHED_CARDS = 20_000
# Without an explicit time, decay moves in steps, so that a user's boosts are worked out once.
_CLOCK_STEP = 60


@dataclass(frozen=True)
class UserContext:
    """One user at one moment, under one set of weights."""

    profile: Profile
    taste: Taste
    weights: Mapping[str, float]
    boosts: Boosts

    @classmethod
    def of(
        cls, taste: Taste, weights: Mapping[str, float], manifest: Manifest, profile: Profile
    ) -> "UserContext":
        return cls(profile, taste, weights, Boosts.of(taste, weights, manifest))


@dataclass(eq=False)
class UserState:
    manifest: Manifest
    unchanged: ProfileVersion
    built: Profile
    uses: list[tuple[str, float, float]]  # Recorded since the build: item, weight and time.
    cards: dict[str, ItemFeatures]
    _latest: tuple[object, UserContext] | None = None

    def outlook(self, at: float | None, weights: Mapping[str, float]) -> UserContext:
        now = time.time() // _CLOCK_STEP * _CLOCK_STEP if at is None else at
        asked, latest = (now, at, weights), self._latest
        if latest is None or latest[0] != asked:
            uses = [use for use in self.uses if at is None or use[2] <= at]
            profile = self.built
            if uses:
                profile = profile.after(uses, self.cards, self.manifest.model_signals)
            taste = user_taste(profile, now)
            latest = self._latest = asked, UserContext.of(taste, weights, self.manifest, profile)
        return latest[1]


class Users:
    """Whoever uses a `cached` visitor must have the store check its `unchanged`."""

    def __init__(self, reader: Reader, preloaded: Preloaded) -> None:
        self._reader, self._preloaded = reader, preloaded
        self._users: LRUCache[str, UserState] = LRUCache(_CACHED_USERS)
        self._cards: LRUCache[tuple[str, int, str], ItemFeatures | None] = LRUCache(_CACHED_CARDS)
        self._lock = threading.Lock()

    def cached(self, manifest: Manifest, user: str) -> UserState | None:
        with self._lock:
            visitor = self._users.get(user)
        if visitor and _same_items(visitor.manifest, manifest):
            return visitor
        built = self._preloaded.profile(manifest, user)
        return self._remembered(manifest, user, built, Live()) if built else None

    def evict(self, user: str) -> None:
        self._preloaded.drop(user)
        with self._lock:
            self._users.pop(user, None)

    def current(self, manifest: Manifest, user: str) -> UserState:
        """The visitor as the store has them now, which is cheap if nothing has changed."""
        visitor = self.cached(manifest, user)
        if visitor and self._reader.stamp(visitor.unchanged.handle) == visitor.unchanged.stamp:
            return visitor
        return self.read(manifest, user)

    def read(self, manifest: Manifest, user: str) -> UserState:
        built, live = self._reader.user(manifest, manifest.user_key(user))
        self._preloaded.note_read(manifest, user, live)
        return self._remembered(manifest, user, built, live)

    def _remembered(
        self, manifest: Manifest, user: str, built: Profile | None, live: Live
    ) -> UserState:
        visitor = self._visitor(manifest, manifest.user_key(user), built, live)
        with self._lock:
            self._users[user] = visitor
        return visitor

    def _visitor(
        self, manifest: Manifest, handle: str, built: Profile | None, live: Live
    ) -> UserState:
        # A build that began before an erasure may hold the profile for a moment longer.
        if built is None or (live.erased or 0) > (built.erased or 0):
            built = Profile()
        absorbed, expired = set(built.absorbed), manifest.built_at - manifest.retention_days * DAY
        uses = [
            (event.item, action_weight(event.action, manifest.action_weights), event.at)
            for event in live.events
            if event.key not in absorbed and event.arrived >= expired
        ]
        # New uses change what counts as recent, so the interests are worked out again from cards.
        recent = [use.item for use in built.uses[:RECENT_ITEMS]] if uses else []
        cards = self._cards_of(manifest, {*recent, *(item for item, _, _ in uses)})
        return UserState(manifest, ProfileVersion(handle, live.stamp), built, uses, cards)

    def _cards_of(self, manifest: Manifest, items: set[str]) -> dict[str, ItemFeatures]:
        keys = {item: (manifest.build, manifest.revision, item) for item in items}
        with self._lock:
            cards = {item: self._cards[key] for item, key in keys.items() if key in self._cards}
        if missing := items - cards.keys():
            read = {record.id: record.card for record in self._reader.items(manifest, missing)}
            cards |= read
            with self._lock:
                self._cards.update((keys[item], read.get(item)) for item in missing)
        return {item: card for item, card in cards.items() if card}


def _same_items(one: Manifest, other: Manifest) -> bool:
    return (one.build, one.revision) == (other.build, other.revision)
