"""The per-item signals, which are the same for every user."""

import numpy as np

from ddrerank.blend.signals import STATISTICS
from ddrerank.data.log import Dataset
from ddrerank.types import DAY, Floats

_POPULARITY_HALF_LIFE = 180 * DAY
# A new item has had no time to be opened, so it starts with one vote, which soon fades.
_NOVELTY_HALF_LIFE = 14 * DAY
# However often one account opens an item, it counts as at most this many people.
_MOST_VOTES = 3.0
# An account that opens more items than this many typical users has its votes scaled down.
_MOST_BREADTH = 30
_NEGLIGIBLE = 0.02


def item_statistics(data: Dataset, clock: float) -> Floats:
    """Items by STATISTICS, as of `clock`."""
    catalog = data.catalog
    votes = _votes(data, clock)
    group = catalog.parent_groups + 1
    siblings = np.bincount(group, ~(catalog.created > clock))
    votes_per_sibling = np.bincount(group, votes) / (siblings + 1)
    votes_per_sibling[0] = 0  # Items without a parent.
    novelty = np.nan_to_num(faded(catalog.created, clock, _NOVELTY_HALF_LIFE))
    columns = {
        "popularity": np.log1p(4 * (votes + novelty)),
        "parent_popularity": np.log1p(10 * votes_per_sibling)[group],
    }
    values = np.column_stack([columns[name] for name in STATISTICS]).round(3)
    # The engine stores no zeros, and skips the items that have none.
    return np.where(values < _NEGLIGIBLE, 0, values).astype(np.float32)


def _votes(data: Dataset, clock: float) -> Floats:
    pairs = data.log.pairs
    breadth = np.bincount(pairs.user)
    typical = np.median(breadth[breadth > 0]) if len(breadth) else 1
    influence = np.minimum(1, _MOST_BREADTH * max(typical, 10) / breadth[pairs.user])
    ageing = faded(pairs.last, clock, _POPULARITY_HALF_LIFE)
    votes = np.minimum(np.log2(1 + pairs.uses), _MOST_VOTES) * influence * ageing
    return np.bincount(pairs.item, votes, len(data.catalog)).astype(float)


def faded(times: Floats, clock: float, half_life: float) -> Floats:
    """What is left at `clock` of one vote from each time. A later time counts in full."""
    left: Floats = np.exp2(np.minimum(times - clock, 0) / half_life)
    return left
