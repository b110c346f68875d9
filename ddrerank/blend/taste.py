"""The user's side of every signal, at one moment and before any weight."""

import math
from collections.abc import Container
from dataclasses import dataclass, field

import numpy as np

from ddrerank.blend.interests import Interests
from ddrerank.blend.items import VECTOR_SCALE, decoded
from ddrerank.blend.profile import Profile
from ddrerank.blend.signals import STATISTICS
from ddrerank.types import DAY, Floats

_PARENTS = 24
_EVER_IN_PARENT = 3.0  # On the scale of `_recency`.


@dataclass(frozen=True)
class Taste:
    """By signal. A map is keyed by item id, parent id or tag, according to the signal's form."""

    maps: dict[str, dict[str, float]] = field(default_factory=dict)
    vectors: dict[str, str] = field(default_factory=dict)  # base64
    statistics: tuple[str, ...] = STATISTICS  # Those that apply.
    sketches: dict[str, int] = field(default_factory=dict)  # By item.

    def only(self, signals: Container[str]) -> "Taste":
        return Taste(
            {name: values for name, values in self.maps.items() if name in signals},
            {name: vector for name, vector in self.vectors.items() if name in signals},
            tuple(name for name in self.statistics if name in signals),
        )

    def unit_vector(self, signal: str) -> Floats:
        """Scaled so that its product with a stored item vector is their cosine."""
        vector: Floats = decoded([self.vectors[signal]])[0].astype(np.float32)
        return vector / (VECTOR_SCALE * (math.sqrt(vector @ vector) or 1.0))


def user_taste(profile: Profile, now: float) -> Taste:
    recency = {use.item: _recency(now - use.last) for use in profile.uses}
    parents: dict[str, float] = {}
    for use in profile.uses:
        if use.home and len(parents) < _PARENTS:
            parents.setdefault(use.home, _EVER_IN_PARENT + recency[use.item])
    maps = {
        "opened": dict.fromkeys(recency, 1.0),
        "frequency": {use.item: math.log1p(use.times) for use in profile.uses},
        "recency": recency,
        "parent": parents,
    }
    return Taste(
        maps | profile.interests.maps | profile.picks,
        profile.interests.vectors | profile.vectors,
        sketches={use.item: use.sketch for use in profile.uses},
    )


def taste_for(interests: Interests) -> Taste:
    """A taste for likeness alone, with no regard to who uses what."""
    return Taste(interests.maps, interests.vectors, statistics=())


def _recency(seconds: float) -> float:
    """About 8 within the hour, 4.6 after a day, 1.5 after a month, 0.2 after a year."""
    return math.log1p(100 / (max(seconds, 0) / DAY + 0.02))
