"""What a few items have in common: their rare words, neighbours and vectors."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ddrerank.blend.items import ItemFeatures, decoded, encoded, quantised
from ddrerank.blend.signals import Form, Signal

RECENT_ITEMS = 40
SESSION_GAP = 1_800.0

# How many entries of each map travel with a search.
_WORDS, _NEIGHBOURS = 10, 32
TYPICAL_RARITY = 3.0


class Use(NamedTuple):
    """One user's dealings with one item. `home` and `sketch` are from its card."""

    item: str
    home: str
    sketch: int
    times: float
    last: float


class Interests(NamedTuple):
    """By signal. They do not change with the clock, so a build works them out once."""

    maps: dict[str, dict[str, float]]
    vectors: dict[str, str]  # base64


def recent_interests(
    uses: Sequence[Use], cards: Mapping[str, ItemFeatures], signals: Iterable[Signal]
) -> Interests:
    """An item counts for less with each session since it was opened. `uses` are latest first."""
    weighted, sessions, later = [], 1, -math.inf
    for use in uses[:RECENT_ITEMS]:
        sessions += later - use.last > SESSION_GAP
        later = use.last
        if use.item in cards:
            weighted.append((cards[use.item], math.sqrt(use.times) / sessions))
    total = sum(weight for _, weight in weighted)
    shares = [(card, weight / total) for card, weight in weighted]
    return interests_in(shares, [signal for signal in signals if signal.live])


def interests_in(
    shares: Sequence[tuple[ItemFeatures, float]], signals: Iterable[Signal]
) -> Interests:
    """The shares sum to about one. A negative share is a dislike."""
    if not shares:
        return Interests({}, {})
    maps = {"words": _words(shares)}
    vector = np.array([share for _, share in shares]) @ decoded([c.vector for c, _ in shares])
    vectors = {}
    for signal in signals:
        if signal.form is Form.VECTOR:
            part = vector[signal.start : signal.stop]
            vectors[signal.name] = encoded(quantised(part / (np.abs(part).max() or 1)))
        else:
            near = ((card.neighbours.get(signal.name, {}), share) for card, share in shares)
            maps[signal.name] = _damped(_strongest(_summed(near), _NEIGHBOURS))
    return Interests(maps, vectors)


def _words(shares: Sequence[tuple[ItemFeatures, float]]) -> dict[str, float]:
    """Squaring a word's share favours the words that most of the items have."""
    rarity = {tag: value for card, _ in shares for tag, value in card.words.items()}
    sums = _summed((card.words, share) for card, share in shares)
    squared = {
        tag: value * abs(value) / rarity[tag] / TYPICAL_RARITY for tag, value in sums.items()
    }
    return {tag: round(value, 4) for tag, value in _strongest(squared, _WORDS).items()}


def _summed(maps: Iterable[tuple[Mapping[str, float], float]]) -> dict[str, float]:
    sums: dict[str, float] = defaultdict(float)
    for values, share in maps:
        for key, value in values.items():
            sums[key] += value * share
    return sums


def _strongest(sums: Mapping[str, float], count: int) -> dict[str, float]:
    ranked = sorted(zip(map(abs, sums.values()), sums, strict=True), reverse=True)[:count]
    return {key: sums[key] for _, key in ranked}


def _damped(shares: Mapping[str, float]) -> dict[str, float]:
    return {k: round(math.copysign(math.log1p(100 * abs(x)), x), 4) for k, x in shares.items()}
