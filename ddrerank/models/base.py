"""What a model is: typed settings and one training method, which returns plain arrays."""

from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from ddrerank.config import Section
from ddrerank.data.log import Dataset
from ddrerank.models.device import Device
from ddrerank.types import Floats, Ints

Grid = dict[str, list[Any]]


@dataclass(frozen=True)
class Run:
    """What training needs apart from a model's own settings."""

    seed: int = 0
    device: Device = Device.CPU
    cache: Path | None = None  # A folder for what any build may reuse, such as encoded text.
    state: Path | None = None  # A folder for what this catalog's next build continues from.


@dataclass(frozen=True)
class Learned:
    """A trained model, in one of four forms. Rows follow the log's users and the catalog's items.

    - `item_vectors` and `user_vectors`: the score is their product.
    - `neighbours` (items by items) and `seeds` (users by items): the score is their product.
    - `picks` (users by items): the score itself.
    - `item_scores`: the score, for everyone.

    Vectors may come with `neighbours`; the blend then uses those, which cost a search less.

    A user or item that training never saw has a row of zeros, and so scores zero.
    """

    item_vectors: Floats | None = None
    user_vectors: Floats | None = None
    neighbours: sparse.csr_array | None = None
    seeds: sparse.csr_array | None = None
    picks: sparse.csr_array | None = None
    item_scores: Floats | None = None

    def scores(self, users: Ints) -> Floats:
        """These users by all items."""
        if self.item_vectors is not None and self.user_vectors is not None:
            return self.user_vectors[users] @ self.item_vectors.T
        if self.neighbours is not None and self.seeds is not None:
            return np.asarray((self.seeds[users] @ self.neighbours).toarray())
        if self.picks is not None:
            return np.asarray(self.picks[users].toarray())
        if self.item_scores is not None:
            return np.tile(self.item_scores, (len(users), 1))
        raise ValueError("The model learned none of the four forms.")


class Model(Section):
    """What every model implements. A subclass's fields are its settings, under `[model.<name>]`."""

    signal: ClassVar[str]  # Its name in the blend. Two models with one signal are alternatives.
    meaning: ClassVar[str]
    default_weight: ClassVar[float] = 0.0
    # Whether the blend derives the user's side from their recent items, so that it follows
    # recorded events. Otherwise it uses what was learned, which is as fresh as the build.
    live: ClassVar[bool] = False
    # Whether what it learns about items depends on events, and so must not see later ones.
    reads_events: ClassVar[bool] = True
    extra: ClassVar[str | None] = None  # The package's extra that the model needs.
    grid: ClassVar[Grid] = {}  # The settings that `evaluate --tune` tries.

    @property
    def stored_neighbours(self) -> int:
        """How many of each item's neighbours a build keeps."""
        return 10

    @abstractmethod
    def train(self, data: Dataset, run: Run) -> Learned:
        """Learn afresh. The same data and seed give the same result, unless threads race."""


class RatingModel(Model):
    """A model that can also predict explicit ratings."""

    @abstractmethod
    def rate(self, data: Dataset, run: Run, users: Ints, items: Ints) -> Floats:
        """Learn from the log's ratings, and predict those of these pairs."""
