"""The items that this user uses most."""

from typing import ClassVar

import numpy as np
from scipy import sparse

from ddrerank.data.log import Dataset
from ddrerank.models.base import Learned, Model, Run


class Frequency(Model):
    """Counts up to the build. The built-in signal `frequency` also counts later events."""

    signal: ClassVar[str] = "own_most_used"
    meaning: ClassVar[str] = "was among the user's most used items at the last build"

    def train(self, data: Dataset, run: Run) -> Learned:
        pairs = data.log.pairs
        counts = (np.log1p(pairs.uses), (pairs.user, pairs.item))
        return Learned(picks=sparse.csr_array(counts, data.shape, np.float32))
