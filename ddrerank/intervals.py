"""Confidence intervals by resampling users, whose own searches are not independent."""

import itertools
from dataclasses import dataclass

import numpy as np

from ddrerank.types import Floats

_RESAMPLES = 1_000
_PICKS_PER_BLOCK = 2**20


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
    blocks = np.array_split(range(_RESAMPLES), 1 + _RESAMPLES * count // _PICKS_PER_BLOCK)
    everyone = np.arange(count)[None]
    picks = itertools.chain([everyone], (rng.integers(count, size=(len(b), count)) for b in blocks))
    above, below = np.hstack([[numerators[p].sum(1), denominators[p].sum(1)] for p in picks])
    return np.asarray(above / np.where(below == 0, np.nan, below))
