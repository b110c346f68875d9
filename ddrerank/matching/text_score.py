"""The text score of one query, as data that the engine and NumPy both evaluate.

Its logarithm is a sum over groups, such as one for each word of the query. An item earns the best
of each group's points. Nothing depends on a shard's own statistics, so every store agrees.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from ddrerank.text.conditions import Condition, Impact
from ddrerank.text.index import Selection
from ddrerank.types import Floats
from ddrerank.vectors import Quantised, products

# What admins can tune. Each is a factor of the score; docs/tuning.md says for what.
DEFAULT_BOOSTS = {"exact_name": 7.0, "name": 50.0, "parent": 2.0, "summary": 1.5, "meaning": 7.0}

# What an item loses for lacking the whole query. Chosen so that lacking half of it costs about as
# much as the strongest history gives under the default weights.
ALL_WORDS_POINTS = 20.0
WORDS, MEANING = "words", "meaning"

# The boost `meaning` applies once for each step that a cosine lies above the usual one.
USUAL_COSINE, COSINE_STEP = 0.4, 0.1


class Points(NamedTuple):
    """What an item earns by meeting a condition."""

    condition: Condition | Impact
    feature: str  # Its name in an explanation.
    value: float  # Multiplied by the logarithm of the feature's boost, if it has one.
    words: float = 0.0  # The share of the query that counts as matched.

    def amount(self, coefficients: Mapping[str, float]) -> float:
        return self.words * ALL_WORDS_POINTS + self.value * coefficients.get(self.feature, 1)


class Meaning(NamedTuple):
    """The query's side of a search by meaning."""

    vector: Floats  # Scaled so that its product with an item's stored vector is their cosine.
    weight: float  # How much the cosine counts for this query, up to 1.
    nearest: Sequence[str]  # The tags of the clusters whose items match.
    estimates: Sequence[Points]  # For an engine's first phase, which cannot read vectors.

    def steps(self, items: Selection, vectors: Quantised) -> Floats:
        cosines = products(vectors, items.rows, self.vector)
        # An item that has no vector yet neither gains nor loses.
        return np.where(cosines == 0, 0, (cosines - USUAL_COSINE) * self.weight / COSINE_STEP)


@dataclass(frozen=True)
class TextScore:
    """Without a query it has no groups, and every item scores zero."""

    groups: Sequence[Sequence[Points]] = ()
    coefficients: Mapping[str, float] = field(default_factory=dict)
    meaning: Meaning | None = None

    @property
    def base(self) -> float:
        """The logarithm of the score of an item that earns nothing."""
        return -ALL_WORDS_POINTS if self.groups else 0.0

    def logs(self, items: Selection, vectors: Quantised) -> Floats:
        """The logarithm of each item's text score. `vectors` are all the items' meanings."""
        total = np.full(len(items), self.base)
        for group in self.groups:
            best = np.zeros(len(items))
            for points in group:
                rows, degree = items.meeting(points.condition)
                best[rows] = np.maximum(best[rows], points.amount(self.coefficients) * degree)
            total += best
        if self.meaning:
            total += self.coefficients[MEANING] * self.meaning.steps(items, vectors)
        return total

    def features(self, items: Selection, vectors: Quantised) -> dict[str, Floats]:
        """By name. Times their coefficients, they add up to `logs`."""
        every = list(chain.from_iterable(self.groups))
        degrees = np.zeros((len(every), len(items)))
        for row, points in zip(degrees, every, strict=True):
            positions, degree = items.meeting(points.condition)
            row[positions] = degree
        amounts = np.array([points.amount(self.coefficients) for points in every])
        for start, end in pairwise(accumulate(map(len, self.groups), initial=0)):
            if end - start > 1:  # Only the best of a group's points are earned.
                best = (amounts[start:end, None] * degrees[start:end]).argmax(axis=0)
                degrees[start:end] *= np.arange(end - start)[:, None] == best
        matched = np.array([points.words for points in every]) @ degrees
        found = {WORDS: self.base + ALL_WORDS_POINTS * matched}
        for points, earned in zip(every, degrees, strict=True):
            found[points.feature] = found.get(points.feature, 0) + earned * points.value
        return found | {MEANING: self.meaning.steps(items, vectors)} if self.meaning else found


NO_TEXT = TextScore()


def boosts_in_use(semantic: bool) -> dict[str, float]:
    return {name: boost for name, boost in DEFAULT_BOOSTS.items() if semantic or name != MEANING}


def coefficients_of(boosts: Mapping[str, float]) -> dict[str, float]:
    return {name: math.log(boost) for name, boost in boosts.items()}
