"""Explicit ratings as a matrix, and the biases that every rating predictor starts from."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ddrerank.data.log import Dataset
from ddrerank.types import Floats, Ints

_USER_SHRINKAGE, _ITEM_SHRINKAGE = 10.0, 5.0
_PASSES = 10


@dataclass(frozen=True)
class Rated:
    """Each user's latest rating of each item, sorted by user."""

    user: Ints
    item: Ints
    rating: Floats
    shape: tuple[int, int]

    @classmethod
    def of(cls, data: Dataset) -> "Rated":
        log = data.log
        newest_first = np.flatnonzero(~np.isnan(log.rating))[::-1]
        pairs = log.user[newest_first].astype(np.int64) << 32 | log.item[newest_first]
        kept = newest_first[np.unique(pairs, return_index=True)[1]]
        return cls(log.user[kept], log.item[kept], log.rating[kept].astype(float), data.shape)

    def __len__(self) -> int:
        return len(self.user)

    def matrix(self, values: Floats) -> sparse.csr_array:
        """Users by items, with one of `values` for each rating."""
        return sparse.csr_array((values, (self.user, self.item)), self.shape, np.float32)

    def clipped(self, predictions: Floats) -> Floats:
        return np.asarray(np.clip(predictions, self.rating.min(), self.rating.max()))


@dataclass(frozen=True)
class Baseline:
    """The overall mean, plus a bias for the user and one for the item; zero if they are unknown."""

    mean: float
    users: Floats
    items: Floats

    @classmethod
    def shrunk(cls, rated: Rated) -> "Baseline":
        mean, users = float(rated.rating.mean()), np.zeros(rated.shape[0])
        for _ in range(_PASSES):
            left = rated.rating - mean
            items = _means(rated.item, left - users[rated.user], rated.shape[1], _ITEM_SHRINKAGE)
            users = _means(rated.user, left - items[rated.item], rated.shape[0], _USER_SHRINKAGE)
        return cls(mean, users, items)

    @classmethod
    def item_means(cls, rated: Rated) -> "Baseline":
        mean = float(rated.rating.mean())
        items = _means(rated.item, rated.rating - mean, rated.shape[1], 1e-9)
        return cls(mean, np.zeros(rated.shape[0]), items)

    def __call__(self, users: Ints, items: Ints) -> Floats:
        return self.mean + self.users[users] + self.items[items]

    def residuals(self, rated: Rated) -> Floats:
        return rated.rating - self(rated.user, rated.item)


def _means(groups: Ints, values: Floats, count: int, shrinkage: float) -> np.ndarray:
    return np.bincount(groups, values, count) / (np.bincount(groups, minlength=count) + shrinkage)
