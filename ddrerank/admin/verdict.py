"""Say whether a change in a metric is real, and which way it goes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ddrerank.intervals import Interval, resampled_ratios
from ddrerank.types import Floats

Outcome = Literal["better", "worse", "unclear", "same"]

# Resampling fewer users than this gives an interval that means little. Chosen.
_LEAST_USERS = 5
# Below this a change does not show in three decimals, however sure it is.
_SMALLEST_CHANGE = 0.0005


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    words: str
    change: Interval | None = None


def paired_verdict(before: Floats, after: Floats, users: list[str]) -> Verdict:
    """On MRR@10, from each search's reciprocal rank under the live tuning and another."""
    if np.array_equal(before, after):
        return Verdict("same", "No different from what is live: no search's top 10 rank changes.")
    numbers = np.unique(users, return_inverse=True)[1]
    gains, searches = np.bincount(numbers, after - before), np.bincount(numbers)
    change = Interval.of(resampled_ratios(gains.astype(float), searches.astype(float)))
    if len(searches) < _LEAST_USERS:
        few = f"the searches are those of only {len(searches)} users"
        return Verdict("unclear", f"Too few to tell: {few}. MRR@10 changes by {change.value:+.3f}.")
    figures = f"MRR@10 changes by {spelt_change(change)}"
    if change.low <= 0 <= change.high or abs(change.value) < _SMALLEST_CHANGE:
        return Verdict("unclear", f"No clear difference from what is live: {figures}.", change)
    outcome: Outcome = "better" if change.low > 0 else "worse"
    return Verdict(outcome, f"{outcome.capitalize()} than what is live: {figures}.", change)


def spelt_change(change: Interval) -> str:
    """
    >>> spelt_change(Interval(-0.0001, -0.02, 0.01))
    '+0.000 (95% interval -0.020 to +0.010)'
    """
    return f"{change.value:+z.3f} (95% interval {change.low:+z.3f} to {change.high:+z.3f})"
