"""The user's side of every signal, at one moment and before any weight."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter

import numpy as np

from ddrerank.blend.items import VECTOR_SCALE, Card, decoded
from ddrerank.blend.manifest import Manifest
from ddrerank.blend.profile import RECENT_ITEMS, Profile, Use
from ddrerank.blend.signals import STATISTICS, Form
from ddrerank.types import DAY, Floats

SESSION_GAP = 1_800.0

# How many entries of each map travel with a search.
_PARENTS, _NAMES, _WORDS, _NEIGHBOURS = 48, 12, 12, 32

Attention = Sequence[tuple[Card, float]]


@dataclass(frozen=True)
class Taste:
    """`maps` are keyed by item id, parent id or tag, according to the signal's form."""

    maps: dict[str, dict[str, float]] = field(default_factory=dict)
    scales: dict[str, float] = field(default_factory=lambda: dict.fromkeys(STATISTICS, 1.0))
    vectors: dict[str, Floats] = field(default_factory=dict)


def user_taste(profile: Profile, now: float, manifest: Manifest) -> Taste:
    if not profile.uses:
        return Taste()
    recency = {use.item: _recency(now - use.last) for use in profile.uses}
    parents: dict[str, float] = {}
    for use in profile.uses:
        if use.home and len(parents) < _PARENTS:
            parents.setdefault(use.home, 1 + recency[use.item])
    attention = _attention(profile.uses[:RECENT_ITEMS], profile.cards)
    alike = taste_for_items(attention, manifest)
    stored = {name: _unit(decoded([vector])[0]) for name, vector in profile.vectors.items()}
    maps = {
        "opened": dict.fromkeys(recency, 1.0),
        "frequency": {use.item: math.log1p(use.times) for use in profile.uses},
        "recency": recency,
        "parent": parents,
    }
    live = {name: part for name, part in alike.vectors.items() if manifest.signals[name].live}
    return Taste(maps | alike.maps | profile.picks, vectors=live | stored)


def taste_for_items(attention: Attention, manifest: Manifest) -> Taste:
    """A taste for what resembles these items. A negative share of attention is a dislike."""
    if not attention:
        return Taste(scales={})
    names = _strongest(
        (
            (card.name_tag, share / card.namesakes)
            for card, share in attention
            if card.namesakes > 1
        ),
        _NAMES,
    )
    words = _strongest(_shared_out((card.words, share) for card, share in attention), _WORDS)
    total = sum(map(abs, words.values())) or 1.0
    maps = {"namesake": _damped(names), "words": {tag: part / total for tag, part in words.items()}}
    shares = np.array([share for _, share in attention], np.float32)
    vector = shares @ decoded([card.vector for card, _ in attention])
    vectors = {}
    for signal in manifest.model_signals:
        if signal.form is Form.VECTOR:
            vectors[signal.name] = _unit(vector[signal.start : signal.stop])
        elif signal.live:
            near = ((card.neighbours.get(signal.name, {}), share) for card, share in attention)
            maps[signal.name] = _damped(_strongest(_shared_out(near), _NEIGHBOURS))
    return Taste(maps, scales={}, vectors=vectors)


def _recency(seconds: float) -> float:
    """About 6 within the hour, 3.4 after a day, 0.7 after a month."""
    return math.log1p(30 / (max(seconds, 0) / DAY + 0.05))


def _attention(uses: Sequence[Use], cards: Mapping[str, Card]) -> Attention:
    """Shares that sum to one, and fall with the sessions since an item was last opened."""
    weighted, sessions, later = [], 1, uses[0].last
    for use in uses:
        sessions += later - use.last > SESSION_GAP
        later = use.last
        if use.item in cards:
            weighted.append((cards[use.item], math.sqrt(use.times) / sessions))
    total = sum(weight for _, weight in weighted)
    return [(card, weight / total) for card, weight in weighted]


def _shared_out(maps: Iterable[tuple[Mapping[str, float], float]]) -> list[tuple[str, float]]:
    return [(key, value * share) for values, share in maps for key, value in values.items()]


def _strongest(parts: Iterable[tuple[str, float]], count: int) -> dict[str, float]:
    sums: dict[str, float] = defaultdict(float)
    for key, part in parts:
        sums[key] += part
    ranked = heapq.nlargest(count, zip(map(abs, sums.values()), sums, strict=True))
    return {key: sums[key] for key in map(itemgetter(1), ranked)}


def _damped(shares: Mapping[str, float]) -> dict[str, float]:
    return {key: math.copysign(math.log1p(100 * abs(part)), part) for key, part in shares.items()}


def _unit(vector: np.ndarray) -> Floats:
    """Scaled so that its product with a stored item vector is their cosine."""
    floats = vector.astype(np.float32)
    return floats / (VECTOR_SCALE * (math.sqrt(floats @ floats) or 1.0))
