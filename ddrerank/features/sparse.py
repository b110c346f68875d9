"""Sums of sparse vectors that are held as dicts."""

from collections import defaultdict
from collections.abc import Iterable, Mapping


def weighted_sum(vectors: Iterable[tuple[Mapping[str, float], float]]) -> dict[str, float]:
    sums: dict[str, float] = defaultdict(float)
    for values, weight in vectors:
        for key, value in values.items():
            sums[key] += value * weight
    return sums


def strongest(values: Mapping[str, float], count: int) -> dict[str, float]:
    """The entries that are furthest from zero."""
    ranked = sorted(zip(map(abs, values.values()), values, strict=True), reverse=True)[:count]
    return {key: values[key] for _, key in ranked}
