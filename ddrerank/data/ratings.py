"""Implicit ratings: how much each user cares for each item, from 0 to 1."""

from typing import Literal

import numpy as np
from pydantic import Field
from scipy import sparse

from ddrerank.config import Section
from ddrerank.data.log import Dataset
from ddrerank.types import DAY

# The weights of an event that was searched, clicked, indirect and twice indirect.
_FORMS = {"harmonic": (1, 1 / 2, 1 / 3, 1 / 4), "steep": (1, 1 / 3, 1 / 10, 1 / 100)}
_OLDEST_HALF_LIVES = 60  # Keeps an aged weight above zero in 32 bits.


class Ratings(Section):
    """The sum of a user's event weights on an item, scaled per user.

    An event on an item is an indirect one on its parent. An event on a column is a direct and an
    indirect one on its table, and a twice indirect one on the table's parent.
    """

    form: Literal["harmonic", "steep"] = "harmonic"
    indirect: bool = True
    half_life_days: float | None = Field(180, gt=0)
    scale: Literal["max", "min_max"] = "max"

    def matrix(self, data: Dataset) -> sparse.csr_array:
        """Users by items."""
        log = data.log
        searched, clicked, indirect, twice = _FORMS[self.form]
        aged = log.weight
        if self.half_life_days and len(log):
            half_lives = np.maximum(log.clock - log.time, 0) / DAY / self.half_life_days
            aged = aged * np.exp2(-np.minimum(half_lives, _OLDEST_HALF_LIVES))
        direct = np.where(log.searched, searched, clicked)
        if self.indirect:
            direct += indirect * log.on_column
        sums = sparse.csr_array((aged * direct, (log.user, log.item)), data.shape, np.float32)
        if self.indirect:
            parent = data.catalog.parent_rows[log.item]
            lifted, known = aged * np.where(log.on_column, twice, indirect), parent >= 0
            entries = (lifted[known], (log.user[known], parent[known]))
            sums = sums + sparse.csr_array(entries, data.shape, np.float32)
        return self._scaled(sums)

    def _scaled(self, sums: sparse.csr_array) -> sparse.csr_array:
        counts = np.diff(sums.indptr)
        starts, counts = sums.indptr[:-1][counts > 0], counts[counts > 0]
        most = np.repeat(np.maximum.reduceat(sums.data, starts), counts)
        least = np.zeros_like(most)
        if self.scale == "min_max":
            least = np.repeat(np.minimum.reduceat(sums.data, starts), counts)
        ones = np.ones_like(most)
        sums.data = np.divide(sums.data - least, most - least, out=ones, where=most > least)
        return sums
