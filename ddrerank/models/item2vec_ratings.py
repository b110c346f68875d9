"""Predict a rating from the user's ratings of items with similar vectors.

Each way adds to a baseline what it infers from how far those ratings are from theirs.
"""

import numpy as np

from ddrerank.models.baseline import Baseline, Rated
from ddrerank.types import Floats, Ints

_SHRINKAGE = 0.1
_NOISE = 3.0
_MOST_RATINGS = 3_000  # Per user, since the kernel's time grows with their cube.


def predicted(way: str, rated: Rated, vectors: Floats, users: Ints, items: Ints) -> Floats:
    """`vectors` have length one, or zero for an unknown item."""
    baseline = Baseline.item_means(rated) if way == "thesis" else Baseline.shrunk(rated)
    residuals, predictions = baseline.residuals(rated), baseline(users, items)
    order = np.argsort(users, kind="stable")
    for asked in np.split(order, np.flatnonzero(np.diff(users[order])) + 1):
        own = slice(*np.searchsorted(rated.user, users[asked[0]] + np.arange(2)))
        if own.stop > own.start:
            known, wanted = vectors[rated.item[own]], vectors[items[asked]]
            predictions[asked] += _WAYS[way](wanted, known, residuals[own].astype(np.float32))
    return rated.clipped(predictions)


def _thesis(wanted: Floats, known: Floats, residuals: Floats) -> Floats:
    similarity = wanted @ known.T
    return np.asarray(similarity @ residuals / (np.abs(similarity).sum(axis=1) + 1e-9))


def _neighbours(wanted: Floats, known: Floats, residuals: Floats) -> Floats:
    """A mean in which close items weigh far more."""
    weights = np.square(np.square(np.maximum(wanted @ known.T, 0)))
    return np.asarray(weights @ residuals / (weights.sum(axis=1) + _SHRINKAGE))


def _kernel(wanted: Floats, known: Floats, residuals: Floats) -> Floats:
    """The mean of `_neighbours` and a kernel ridge regression.

    In the latter, ten ratings of nearly the same item count little more than one.
    """
    near = _neighbours(wanted, known, residuals)
    if len(known) > _MOST_RATINGS:
        return near
    gram = _closeness(known @ known.T) + _NOISE * np.eye(len(known), dtype=np.float32)
    return np.asarray(near + _closeness(wanted @ known.T) @ np.linalg.solve(gram, residuals)) / 2


def _closeness(cosines: Floats) -> Floats:
    return np.exp(3 * (cosines - 1))


_WAYS = {"thesis": _thesis, "neighbours": _neighbours, "kernel": _kernel}
