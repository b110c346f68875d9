"""The items that everyone uses most."""

from typing import ClassVar

import numpy as np

from ddrerank.data.log import Dataset
from ddrerank.models.base import Learned, Model, Run


class Popular(Model):
    """A plain count, over all time. The blend's own `popularity` ages and damps its votes."""

    signal: ClassVar[str] = "most_used"
    meaning: ClassVar[str] = "is among the items used most by everyone, ever"

    def train(self, data: Dataset, run: Run) -> Learned:
        counts = np.log1p(np.bincount(data.log.item, data.log.weight, len(data.catalog)))
        return Learned(item_scores=counts / (counts.max() or 1))
