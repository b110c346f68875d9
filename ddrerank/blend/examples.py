"""Past searches, each frozen with its candidates' features as they stood before it.

Any weights can be scored on them with one matrix product, which is what the fit, the check on a
new build and the console's sliders do.
"""

import math
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ddrerank.blend.formula import log_scores
from ddrerank.text.query import DEFAULT_BOOSTS
from ddrerank.types import Floats, Ints, Json, Mask

DEPTH = 10

# The columns of `Example.features` before the signals. A field's column is the share of the query
# that it matched; the last holds the points that no boost changes.
TEXT_COLUMNS = (*DEFAULT_BOOSTS, "other")


@dataclass(frozen=True)
class Example:
    """The likeliest matches and a sample of the rest, in the order that breaks ties."""

    user: str
    query: str  # Empty when the case stands for a recommendation.
    at: float
    held_out: bool
    items: list[str]
    target: int
    features: Floats
    represents: Floats  # How many matches each candidate stands for.

    @classmethod
    def read(cls, stored: Json) -> "Example":
        features = np.frombuffer(b64decode(stored["features"]), "<f2")
        arrays: Json = {
            "features": features.reshape(len(stored["represents"]), -1),
            "represents": np.array(stored["represents"]),
        }
        return cls(**(stored | arrays))

    def stored(self) -> Json:
        features = b64encode(self.features.astype("<f2").tobytes()).decode()
        return vars(self) | {"features": features, "represents": self.represents.round(2).tolist()}


class Examples:
    """Many cases, stacked."""

    def __init__(self, cases: Sequence[Example]) -> None:
        self.cases = cases
        self.sizes = np.array([len(case.represents) for case in cases])
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.targets = self.starts + [case.target for case in cases]
        features = np.vstack([case.features for case in cases], dtype=np.float32)
        self.signals = np.ascontiguousarray(features[:, len(TEXT_COLUMNS) :])
        self.represents = np.concatenate([case.represents for case in cases])
        self._text = np.ascontiguousarray(features[:, : len(TEXT_COLUMNS)])

    def text_points(self, boosts: Mapping[str, float]) -> Floats:
        return self._text @ text_coefficients(boosts)

    def ranks(
        self,
        weights: Mapping[str, float],
        boosts: Mapping[str, float] = DEFAULT_BOOSTS,
        rules: Sequence[tuple[Mask, float]] = (),
    ) -> Floats:
        """Where each case's target lands. A rule is a mask of candidates, and its factor."""
        multipliers, sinking = np.zeros((2, len(self.represents)), np.float32)
        for covered, factor in rules:
            logs = math.log(factor) * covered
            multipliers += logs
            sinking += np.minimum(logs, 0)
        exponents = np.einsum("ij,j->i", self.signals, np.fromiter(weights.values(), np.float32))
        scores = log_scores(self.text_points(boosts), exponents, multipliers, sinking)
        target, earlier = self._each(scores[self.targets]), self._each(self.targets)
        ahead = (scores > target) | ((scores == target) & (np.arange(len(scores)) < earlier))
        return 1 + np.add.reduceat(ahead * self.represents, self.starts)

    def _each(self, per_case: Floats | Ints) -> Floats:
        return np.repeat(per_case, self.sizes).astype(per_case.dtype)


def text_coefficients(boosts: Mapping[str, float]) -> Floats:
    return np.array([*(math.log(boosts[name]) for name in DEFAULT_BOOSTS), 1], np.float32)


def reciprocal_ranks(ranks: Floats) -> Floats:
    return (ranks <= DEPTH) / ranks
