from typing import TYPE_CHECKING

import numpy as np

from ddrerank.signals.base import ItemSignal
from ddrerank.types import DAY, Floats

if TYPE_CHECKING:
    from ddrerank.data.log import Dataset

_HALF_LIFE = 180 * DAY
# A new item has had no time to be opened, so it starts with one vote, which soon fades.
_NOVELTY_HALF_LIFE = 14 * DAY
# However often one account opens an item, it counts as at most this many people.
_MOST_VOTES = 3.0
# An account that opens more items than this many typical users has its votes scaled down.
_MOST_BREADTH = 30


class Popularity(ItemSignal):
    name = "popularity"
    meaning = "many people have used it lately"
    default, floor = 0.35, 0.01

    def item_numbers(self, data: "Dataset", clock: float) -> Floats:
        novelty = np.nan_to_num(faded(data.catalog.created, clock, _NOVELTY_HALF_LIFE))
        return np.log1p(4 * (votes(data, clock) + novelty))


def votes(data: "Dataset", clock: float) -> Floats:
    """About how many people have used each item lately."""
    pairs = data.log.pairs
    breadth = np.bincount(pairs.user)
    typical = np.median(breadth[breadth > 0]) if len(breadth) else 1
    influence = np.minimum(1, _MOST_BREADTH * max(typical, 10) / breadth[pairs.user])
    ageing = faded(pairs.last, clock, _HALF_LIFE)
    each = np.minimum(np.log2(1 + pairs.uses), _MOST_VOTES) * influence * ageing
    return np.bincount(pairs.item, each, len(data.catalog)).astype(float)


def faded(times: Floats, clock: float, half_life: float) -> Floats:
    """What is left at `clock` of one vote from each time. A later time counts in full."""
    left: Floats = np.exp2(np.minimum(times - clock, 0) / half_life)
    return left
