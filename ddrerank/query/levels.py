"""Round many boosts to a few levels, so that each level is one native clause."""

from collections import defaultdict
from collections.abc import Mapping


def levels(
    boosts: Mapping[str, float], count: int, *, from_zero: bool = False
) -> list[tuple[list[str], float]]:
    """The keys with a positive boost, in up to `count` evenly spaced groups, with their mean.

    The groups divide the boosts' own range or, `from_zero`, the range up to the highest. Boosts
    that are all alike then make one.

    >>> levels({"a": 4.0, "b": 3.0, "c": 1.0, "d": -1.0}, 2)
    [(['a', 'b'], 3.5), (['c'], 1.0)]
    >>> levels({"a": 4.0, "b": 3.0}, 2, from_zero=True)
    [(['a', 'b'], 3.5)]
    """
    positive = {key: boost for key, boost in boosts.items() if boost > 0}
    if not positive:
        return []
    highest = max(positive.values())
    lowest = 0 if from_zero else min(positive.values())
    step = (highest - lowest) / count * (1 + 1e-9) or 1.0
    groups: dict[int, list[str]] = defaultdict(list)
    for key, boost in positive.items():
        groups[int((highest - boost) / step)].append(key)
    return [(keys, sum(map(positive.__getitem__, keys)) / len(keys)) for keys in groups.values()]
