from typing import TYPE_CHECKING

import numpy as np

from ddrerank.signals.base import ItemSignal
from ddrerank.signals.popularity import votes
from ddrerank.types import Floats

if TYPE_CHECKING:
    from ddrerank.data.log import Dataset


class ParentPopularity(ItemSignal):
    name = "parent_popularity"
    meaning = "its schema is much used"
    default, floor = 0.2, 0.01

    def item_numbers(self, data: "Dataset", clock: float) -> Floats:
        group = data.catalog.parent_groups + 1
        siblings = np.bincount(group, ~(data.catalog.created > clock))
        votes_per_sibling = np.bincount(group, votes(data, clock)) / (siblings + 1)
        votes_per_sibling[0] = 0  # Items without a parent.
        return np.asarray(np.log1p(10 * votes_per_sibling)[group])
