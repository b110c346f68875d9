"""What is known of one user: the build's profile, and the events recorded since."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ddrerank.features.items import ItemFeatures
from ddrerank.types import DAY, Json

# These bound the size of a profile, and so the time of a search, however much a user does.
KEPT_ITEMS = 200
KEPT_CHOICES = 100
LIVE_EVENTS = 256
RECENT_ITEMS = 40

SESSION_GAP = 1_800.0
# The time of the erasure of a user who has opted out. Every event is earlier, so none is kept.
OPTED_OUT = 1e15

# Items, each with its share of a user's attention. A negative share is a dislike.
Attention = Sequence[tuple[ItemFeatures, float]]


class Use(NamedTuple):
    """How much and how lately one user has used one item."""

    item: str
    parent: str
    times: float
    last: float


class LiveEvent(NamedTuple):
    key: str
    item: str
    action: str
    at: float
    arrived: float
    query_key: str = ""

    @classmethod
    def read(cls, stored: Sequence[Any]) -> "LiveEvent":
        return cls(*stored)


@dataclass(frozen=True)
class Live:
    """A user's latest recorded events. `version` changes with every write; None means no write."""

    version: str | None = None
    events: tuple[LiveEvent, ...] = ()
    erased: float | None = None


@dataclass(frozen=True)
class Profile:
    uses: list[Use] = field(default_factory=list)  # Latest first.
    choices: list[tuple[str, str]] = field(default_factory=list)  # Query and item; latest first.
    features: Json = field(default_factory=dict)  # What each signal has worked out, by its name.
    absorbed: list[str] = field(default_factory=list)  # Keys of recorded events already counted.
    teams: list[str] = field(default_factory=list)
    columns: dict[str, list[str]] = field(default_factory=dict)  # The columns used, by recent item.
    erased: float | None = None  # The user's last erasure that the build knew of.

    @classmethod
    def read(cls, stored: Json) -> "Profile":
        return cls(**{**stored, "uses": list(map(Use._make, stored["uses"]))})

    @property
    def has_opted_out(self) -> bool:
        return self.erased == OPTED_OUT

    def stored(self) -> Json:
        return vars(self) | {"uses": list(map(tuple, self.uses))}

    def after(
        self, events: Sequence[tuple[LiveEvent, float]], items: Mapping[str, ItemFeatures]
    ) -> "Profile":
        """The profile after these weighted events, including any on items that the build lacks."""
        uses = {use.item: use for use in self.uses}
        for event, weight in events:
            parent = items[event.item].parent if event.item in items else ""
            use = uses.get(event.item) or Use(event.item, parent, 0, -math.inf)
            uses[event.item] = use._replace(times=use.times + weight, last=max(use.last, event.at))
        chosen = [(event.query_key, event.item) for event, _ in events[::-1] if event.query_key]
        choices = latest_choices([*chosen, *self.choices])
        return replace(self, uses=worth_keeping(uses.values()), choices=choices)

    def attention(self, items: Mapping[str, ItemFeatures]) -> Attention:
        """The recent items. One counts for less with each session since it was opened."""
        weighted, sessions, later = [], 1, -math.inf
        for use in self.uses[:RECENT_ITEMS]:
            sessions += later - use.last > SESSION_GAP
            later = use.last
            if use.item in items:
                weighted.append((items[use.item], math.sqrt(use.times) / sessions))
        total = sum(weight for _, weight in weighted)
        return [(features, weight / total) for features, weight in weighted]


def latest_choices(choices: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    return list(dict.fromkeys((key, item) for key, item in choices))[:KEPT_CHOICES]


def worth_keeping(uses: Iterable[Use]) -> list[Use]:
    """The most recent items and, of the others, those used most and lately; latest first."""
    latest = sorted(uses, key=_latest_first)
    if len(latest) <= KEPT_ITEMS:
        return latest
    others = sorted(latest[RECENT_ITEMS:], key=lambda use: -worth(use.times, use.last))
    return latest[:RECENT_ITEMS] + sorted(others[: KEPT_ITEMS - RECENT_ITEMS], key=_latest_first)


def worth(times: Any, last: Any) -> Any:
    """How well an item deserves its place in a profile. Takes numbers or arrays.

    Twice the uses make up for being half a year older.
    """
    return np.log2(times) + last / (180 * DAY)


def _latest_first(use: Use) -> tuple[float, str]:
    return -use.last, use.item
