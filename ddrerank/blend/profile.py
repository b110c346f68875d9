"""What is known of one user: the build's profile, and the events recorded since."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ddrerank.blend.items import Card
from ddrerank.types import DAY, Json

# These bound the size of a profile, and so the time of a search, however much a user does.
KEPT_ITEMS = 200
RECENT_ITEMS = 40
LIVE_EVENTS = 256


class Use(NamedTuple):
    item: str
    home: str
    times: float
    last: float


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
    cards: dict[str, Card] = field(default_factory=dict)  # Of the RECENT_ITEMS latest.
    vectors: dict[str, str] = field(default_factory=dict)  # signal → base64
    picks: dict[str, dict[str, float]] = field(default_factory=dict)  # signal → item → score
    absorbed: list[str] = field(default_factory=list)  # Keys of recorded events already counted.
    erased: float | None = None  # The user's last erasure that the build knew of.

    @classmethod
    def read(cls, stored: Json) -> "Profile":
        uses = list(map(Use._make, stored["uses"]))
        cards = {item: Card._make(card) for item, card in stored["cards"].items()}
        return cls(**{**stored, "uses": uses, "cards": cards})

    def stored(self) -> Json:
        cards = {item: tuple(card) for item, card in self.cards.items()}
        return {**vars(self), "uses": list(map(tuple, self.uses)), "cards": cards}

    def after(
        self, events: Iterable[tuple[str, float, float]], cards: Mapping[str, Card]
    ) -> "Profile":
        """With more uses, each an item, a weight and a time. An item that no build knows counts too."""
        uses = {use.item: use for use in self.uses}
        known = self.cards | dict(cards)
        for item, weight, at in events:
            if weight:
                home = known[item].home if item in known else ""
                before = uses.get(item) or Use(item, home, 0, -math.inf)
                uses[item] = before._replace(times=before.times + weight, last=max(before.last, at))
        return replace(self, uses=worth_keeping(uses.values()), cards=known)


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
