"""Confidence intervals by resampling users, whose own searches are not independent."""

from dataclasses import dataclass

import numpy as np

from ddrerank.types import Floats

_RESAMPLES = 1_000


@dataclass(frozen=True)
class Interval:
    """An estimate with its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, estimates: Floats) -> "Interval":
        """From what `resampled_ratios` returns, or a difference of two of those."""
        low, high = np.nanpercentile(estimates[1:], [2.5, 97.5])
        return cls(float(estimates[0]), float(low), float(high))


def resampled_ratios(numerators: Floats, denominators: Floats, seed: int = 0) -> Floats:
    """The ratio of the sums over users: first as it is, then for each resample of them."""
    rng, count = np.random.default_rng(seed), len(numerators)
    picks = (rng.integers(count, size=count) for _ in range(_RESAMPLES))
    sums = [(numerators.sum(), denominators.sum())]
    sums += ((numerators[users].sum(), denominators[users].sum()) for users in picks)
    above, below = np.array(sums).T
    return np.asarray(above / np.where(below == 0, np.nan, below))
