"""User-kNN: what the most similar users rate highly."""

from typing import ClassVar

from ddrerank.data.log import Dataset
from ddrerank.models.base import Learned, Run
from ddrerank.models.baseline import Rated
from ddrerank.models.knn import Knn
from ddrerank.models.linalg import mean_weights, top_sparse_products
from ddrerank.types import Floats, Ints

_ITEMS_PER_USER = 1_000


class UserKnn(Knn):
    """The similarity-weighted mean of the neighbours' ratings, where no rating counts as zero."""

    signal: ClassVar[str] = "user_knn"
    meaning: ClassVar[str] = "is used by the people most like the user"

    def train(self, data: Dataset, run: Run) -> Learned:
        ratings = self.ratings.matrix(data)
        weights = mean_weights(self.nearest(ratings, run.device))
        return Learned(picks=top_sparse_products(weights, ratings, _ITEMS_PER_USER, run.device))

    def rate(self, data: Dataset, run: Run, users: Ints, items: Ints) -> Floats:
        return self.predicted(Rated.of(data), users, items, run.device, by_item=False)
