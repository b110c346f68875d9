from typing import TYPE_CHECKING

import numpy as np

from ddrerank.signals.base import ItemSignal
from ddrerank.types import Floats

if TYPE_CHECKING:
    from ddrerank.data.log import Dataset


class Centrality(ItemSignal):
    name = "centrality"
    meaning = "many tables feed it or are made from it"
    default = 0.8
    needs = "lineage"

    def item_numbers(self, data: "Dataset", clock: float) -> Floats:
        if data.lineage is None:
            return np.zeros(len(data.catalog))
        upstream, downstream = data.lineage.sum(axis=1), data.lineage.sum(axis=0)
        return np.asarray(np.log1p(upstream) + 0.5 * np.log1p(downstream))
