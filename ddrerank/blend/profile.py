"""What is known of one user: the build's profile, and the events recorded since."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ddrerank.blend.interests import RECENT_ITEMS, Interests, Use, recent_interests
from ddrerank.blend.items import ItemFeatures
from ddrerank.blend.signals import Signal
from ddrerank.types import DAY, Json

# These bound the size of a profile, and so the time of a search, however much a user does.
KEPT_ITEMS = 200
LIVE_EVENTS = 256


class LiveEvent(NamedTuple):
    key: str
    item: str
    action: str
    at: float
    arrived: float


@dataclass(frozen=True)
class Live:
    """A user's latest recorded events. `stamp` changes with every write; None means no write."""

    stamp: str | None = None
    events: tuple[LiveEvent, ...] = ()
    erased: float | None = None


@dataclass(frozen=True)
class Profile:
    uses: list[Use] = field(default_factory=list)  # Latest first.
    interests: Interests = field(default_factory=lambda: Interests({}, {}))
    # From the models that do not follow recorded events:
    vectors: dict[str, str] = field(default_factory=dict)  # signal → base64
    picks: dict[str, dict[str, float]] = field(default_factory=dict)  # signal → item → score
    absorbed: list[str] = field(default_factory=list)  # Keys of recorded events already counted.
    erased: float | None = None  # The user's last erasure that the build knew of.

    @classmethod
    def read(cls, stored: Json) -> "Profile":
        uses = list(map(Use._make, stored["uses"]))
        return cls(**{**stored, "uses": uses, "interests": Interests._make(stored["interests"])})

    def stored(self) -> Json:
        return vars(self) | {
            "uses": list(map(tuple, self.uses)),
            "interests": tuple(self.interests),
        }

    def after(
        self,
        events: Iterable[tuple[str, float, float]],
        cards: Mapping[str, ItemFeatures],
        signals: Iterable[Signal],
    ) -> "Profile":
        """With more uses, each an item, a weight and a time. An item with no card counts too."""
        uses = {use.item: use for use in self.uses}
        for item, weight, at in events:
            if weight:
                home, sketch = cards[item][:2] if item in cards else ("", 0)
                before = uses.get(item) or Use(item, home, sketch, 0, -math.inf)
                uses[item] = before._replace(times=before.times + weight, last=max(before.last, at))
        kept = worth_keeping(uses.values())
        return replace(self, uses=kept, interests=recent_interests(kept, cards, signals))


def worth_keeping(uses: Iterable[Use]) -> list[Use]:
    """The most recent items and, of the others, those used most and lately; latest first."""
    latest = sorted(uses, key=_latest_first)
    if len(latest) <= KEPT_ITEMS:
        return latest
    others = sorted(latest[RECENT_ITEMS:], key=lambda use: -worth(use.times, use.last))
    return latest[:RECENT_ITEMS] + sorted(others[: KEPT_ITEMS - RECENT_ITEMS], key=_latest_first)


def worth(times: Any, last: Any) -> Any:
    """Twice the uses make up for half a year. Takes numbers or arrays."""
    return np.log2(times) + last / (180 * DAY)


def _latest_first(use: Use) -> tuple[float, str]:
    return -use.last, use.item
