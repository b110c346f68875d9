"""Item-kNN: items that are rated like the ones that the user rates highly."""

from typing import ClassVar

from ddrerank.data.log import Dataset
from ddrerank.models.base import Learned, Run
from ddrerank.models.baseline import Rated
from ddrerank.models.knn import Knn
from ddrerank.types import Floats, Ints


class ItemKnn(Knn):
    """An item scores its similarity to each of the user's items, times their rating of that one."""

    signal: ClassVar[str] = "item_knn"
    meaning: ClassVar[str] = "has the same users as the user's recent items"
    live: ClassVar[bool] = True

    def train(self, data: Dataset, run: Run) -> Learned:
        ratings = self.ratings.matrix(data)
        return Learned(neighbours=self.nearest(ratings.T.tocsr(), run.device), seeds=ratings)

    def rate(self, data: Dataset, run: Run, users: Ints, items: Ints) -> Floats:
        return self.predicted(Rated.of(data), users, items, run.device, by_item=True)
