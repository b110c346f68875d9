"""What a model is: typed settings and one training method, which returns plain arrays."""

from abc import abstractmethod
from dataclasses import dataclass, fields
from pathlib import Path
from typing import ClassVar

import numpy as np
from scipy import sparse

from ddrerank.config import Section
from ddrerank.data.log import Dataset
from ddrerank.models.device import Device
from ddrerank.types import Floats, Ints

_SPARSE_PARTS = ("data", "indices", "indptr", "shape")


@dataclass(frozen=True)
class Run:
    """What training needs apart from a model's own settings."""

    seed: int = 0
    device: Device = Device.CPU
    cache: Path | None = None


@dataclass(frozen=True)
class Learned:
    """A trained model, in one of three forms. Rows follow the log's users and the catalog's items.

    - `item_vectors` and `user_vectors`: the score is their product.
    - `neighbours` (items by items) and `seeds` (users by items): the score is their product.
    - `picks` (users by items): the score itself.

    A user or item that training never saw has a row of zeros, and so scores zero.
    """

    item_vectors: Floats | None = None
    user_vectors: Floats | None = None
    neighbours: sparse.csr_array | None = None
    seeds: sparse.csr_array | None = None
    picks: sparse.csr_array | None = None

    def scores(self, users: Ints) -> Floats:
        """These users by all items."""
        if self.item_vectors is not None and self.user_vectors is not None:
            return self.user_vectors[users] @ self.item_vectors.T
        if self.neighbours is not None and self.seeds is not None:
            return np.asarray((self.seeds[users] @ self.neighbours).toarray())
        if self.picks is not None:
            return np.asarray(self.picks[users].toarray())
        raise ValueError("The model learned none of the three forms.")

    def save(self, path: Path) -> None:
        arrays = {}
        for name, value in vars(self).items():
            if sparse.issparse(value):
                arrays |= {f"{name}.{part}": getattr(value, part) for part in _SPARSE_PARTS}
            elif value is not None:
                arrays[name] = value
        with path.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Learned":
        values = {}
        with np.load(path, allow_pickle=False) as arrays:
            for name in (field.name for field in fields(cls)):
                if name in arrays:
                    values[name] = arrays[name]
                elif f"{name}.data" in arrays:
                    *entries, shape = (arrays[f"{name}.{part}"] for part in _SPARSE_PARTS)
                    values[name] = sparse.csr_array(tuple(entries), tuple(shape))
        return cls(**values)


class Model(Section):
    """The protocol. A subclass's fields are its settings, under `[model.<name>]`."""

    signal: ClassVar[str]  # Its name in the blend. Two models with one signal are alternatives.
    meaning: ClassVar[str]
    default_weight: ClassVar[float] = 0.0
    # Whether the blend derives the user's side from their recent items, so that it follows
    # recorded events. Otherwise it uses what was learned, which is as fresh as the build.
    live: ClassVar[bool] = False
    # Whether what it learns about items depends on events, and so must not see later ones.
    reads_events: ClassVar[bool] = True

    @abstractmethod
    def train(self, data: Dataset, run: Run) -> Learned:
        """Learn afresh. The same data and seed give the same result."""
