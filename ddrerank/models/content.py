"""What the content models share: weighted fields in, cosine profiles out."""

from abc import abstractmethod
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from ddrerank.data.catalog import Catalog
from ddrerank.data.log import Dataset
from ddrerank.data.ratings import Ratings
from ddrerank.errors import SettingsError
from ddrerank.models.base import Learned, Model, Run
from ddrerank.models.linalg import profiles, unit_rows
from ddrerank.types import Floats


class ContentModel(Model):
    """An item is the weighted sum of its fields; a user is the rating-weighted sum of items."""

    signal: ClassVar[str] = "content"
    meaning: ClassVar[str] = "reads like the items that the user opened lately"
    default_weight: ClassVar[float] = 1.0
    live: ClassVar[bool] = True
    reads_events: ClassVar[bool] = False

    fields: dict[str, Annotated[float, Field(ge=0)]] = {
        "name": 1.0,
        "parent_id": 1.0,
        "description": 0.3,
    }
    ratings: Ratings = Ratings()

    def train(self, data: Dataset, run: Run) -> Learned:
        return self.with_users(self.item_vectors(data.catalog, run), data, run)

    def with_users(self, item_vectors: Floats, data: Dataset, run: Run) -> Learned:
        """The part of training that depends on the log."""
        users = profiles(self.ratings.matrix(data), item_vectors, run.device)
        return Learned(item_vectors=item_vectors, user_vectors=users)

    def item_vectors(self, catalog: Catalog, run: Run) -> Floats:
        return np.asarray(unit_rows(self.encode(self._texts(catalog), run)))

    @abstractmethod
    def encode(self, fields: list[tuple[list[str], float]], run: Run) -> Floats:
        """One vector per item, from each field's texts and weight."""

    def _texts(self, catalog: Catalog) -> list[tuple[list[str], float]]:
        given = self.fields if "fields" in self.model_fields_set else ()
        for column in (column for column in given if column not in catalog.frame):
            raise SettingsError(f"Setting 'fields': the items have no column {column!r}.")
        if not any(self.fields.values()):
            raise SettingsError("Setting 'fields': give at least one column a weight above 0.")
        return [(catalog.text(column), weight) for column, weight in self.fields.items() if weight]
