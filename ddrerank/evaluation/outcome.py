"""What an evaluation found."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from ddrerank.intervals import Interval, resampled_ratios
from ddrerank.pipeline.stand_ins import MADE_UP_QUERIES
from ddrerank.types import Floats, Ints, Json

_WORSE_SHOWN = 25


@dataclass(frozen=True)
class Worse:
    """A query on which the blend did worse than the plainest rival. It names no user."""

    query: str | None
    item: str
    before: float
    after: float


@dataclass(frozen=True)
class Evaluation:
    task: str
    method: str  # How it was measured, in a sentence.
    verdict: str
    deciding: str  # The metric that orders the table.
    metrics: dict[str, dict[str, float]]  # By contender, best first.
    rivals: list[str]
    curves: dict[str, dict[str, list[float]]] = field(default_factory=dict)  # Metric, contender, k.
    signals: dict[str, tuple[float, Interval]] = field(default_factory=dict)  # Weight and gain.
    worse: list[Worse] = field(default_factory=list)
    tuned: dict[str, Json] = field(default_factory=dict)
    made_up_queries: bool = False
    data: str = ""  # What it was measured on, in a sentence or two.
    made_at: float = field(default_factory=time.time, compare=False)

    @property
    def caveat(self) -> str | None:
        return MADE_UP_QUERIES if self.made_up_queries else None

    def columns(self) -> list[str]:
        """The metrics worth a column, without the bounds of intervals."""
        names = next(iter(self.metrics.values()))
        return [
            name for name in names if not name.endswith(("_low", "_high")) and "adds_" not in name
        ]

    def cell(self, contender: str, metric: str) -> str:
        values, digits = self.metrics[contender], 4 if self.task == "rating" else 3
        if metric not in values:
            return ""
        bounds = [
            f"{values[f'{metric}_{end}']:.{digits}f}"
            for end in ("low", "high")
            if metric == self.deciding
        ]
        return f"{values[metric]:.{digits}f}" + (f" ({' to '.join(bounds)})" if bounds else "")


def worst_falls(moves: Iterable[Worse]) -> list[Worse]:
    falls = (each for each in moves if each.after > each.before)
    return sorted(falls, key=lambda each: 1 / each.after - 1 / each.before)[:_WORSE_SHOWN]


def by_user(values: Floats, users: Ints) -> Floats:
    """The mean of the values, then the same for each resample of users. NaN means not asked."""
    asked, numbers = ~np.isnan(values), np.unique(users, return_inverse=True)[1]
    sums = np.bincount(numbers, np.where(asked, values, 0)).astype(float)
    return resampled_ratios(sums, np.bincount(numbers, asked).astype(float))


def with_bounds(name: str, estimates: Floats) -> dict[str, float]:
    if np.isnan(estimates[0]):
        return {}
    interval = Interval.of(estimates)
    return {name: interval.value, f"{name}_low": interval.low, f"{name}_high": interval.high}


def verdict(estimates: dict[str, Floats], rivals: list[str], label: str, sign: int = 1) -> str:
    """Compare the best contender with the best rival. `sign` is -1 where lower is better."""
    ranked = sorted(estimates, key=lambda name: -sign * estimates[name][0])
    best, rival = (next(n for n in ranked if (n in rivals) == wanted) for wanted in (False, True))
    lead = Interval.of(sign * (estimates[best] - estimates[rival]))
    figures = f"{label} {estimates[best][0]:.3f} against {estimates[rival][0]:.3f}"
    margin = f"a lead of {lead.value:+.3f}, 95% interval {lead.low:+.3f} to {lead.high:+.3f}"
    relation = (
        "beats" if lead.low > 0 else "trails" if lead.high < 0 else "cannot be told apart from"
    )
    return f"{best} {relation} the best plain rival, {rival}: {figures} ({margin})."
