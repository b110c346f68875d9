"""The signal that a trained model gives. A build's manifest lists those that it has."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ddrerank.features.sparse import strongest, weighted_sum
from ddrerank.features.users import Attention
from ddrerank.signals.base import ByItem, Context, Signal, Values, Vector
from ddrerank.vectors import VECTOR_SCALE, decoded, encoded, quantised

_NEIGHBOURS_KEPT = 32


@dataclass(frozen=True)
class ModelSignal(Signal):
    """A model with vectors has the part of each item's from `start` to `stop`.

    Otherwise it scores single items: the neighbours of the user's own, or its picks for them.
    """

    name: str
    meaning: str
    default: float
    live: bool  # Whether the user's side follows their recent items, or is as the build left it.
    start: int = 0
    stop: int = 0

    def user_features(self, attention: Attention) -> Any:
        if not self.live:
            return None
        if self.stop > self.start:
            vectors = decoded([item.vector for item, _ in attention])[:, self.start : self.stop]
            mean = np.array([share for _, share in attention]) @ vectors
            return encoded(quantised(mean / (np.abs(mean).max() or 1)))
        near = weighted_sum((i.neighbours.get(self.name, {}), share) for i, share in attention)
        return {
            item: round(math.copysign(math.log1p(100 * abs(share)), share), 4)
            for item, share in strongest(near, _NEIGHBOURS_KEPT).items()
        }

    def values(self, context: Context) -> Values | None:
        features = context.profile.features.get(self.name)
        if not isinstance(features, str):
            return ByItem(features or {})
        # Scaled so that its product with a stored item vector is their cosine.
        vector = decoded([features])[0].astype(np.float32)
        return Vector(self.start, vector / (VECTOR_SCALE * (math.sqrt(vector @ vector) or 1.0)))
