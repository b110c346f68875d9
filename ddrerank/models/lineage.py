"""Items next to each other in the lineage."""

from typing import ClassVar

import numpy as np
from scipy import sparse

from ddrerank.data.log import Dataset
from ddrerank.models.base import Learned, Model, Run


class Lineage(Model):
    """An edge counts for less, the more edges its two ends have. It joins a build with lineage."""

    signal: ClassVar[str] = "lineage"
    meaning: ClassVar[str] = "feeds, or is made from, the user's recent items"
    default_weight: ClassVar[float] = 0.3
    live: ClassVar[bool] = True
    reads_events: ClassVar[bool] = False

    @property
    def stored_neighbours(self) -> int:
        return 30

    def train(self, data: Dataset, run: Run) -> Learned:
        size = len(data.catalog)
        edges = sparse.csr_array((size, size)) if data.lineage is None else data.lineage
        both_ways = edges.maximum(edges.T)
        scale = sparse.diags_array(np.maximum(both_ways.sum(axis=1), 1) ** -0.25)
        return Learned(neighbours=sparse.csr_array(scale @ both_ways @ scale, dtype="float32"))
