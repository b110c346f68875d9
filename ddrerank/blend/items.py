"""An item as stores keep it, and many items as arrays."""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from ddrerank.blend.signals import STATISTICS
from ddrerank.text.conditions import Condition
from ddrerank.text.index import TagIndex
from ddrerank.types import Floats, Ints

# A unit vector is stored as bytes, each component times this.
VECTOR_SCALE = 127


class ItemFeatures(NamedTuple):
    """What opening an item says about a user."""

    home: str  # The item's parent or, if it has children, itself.
    sketch: int
    words: dict[str, float]  # tag → rarity
    neighbours: dict[str, dict[str, float]]  # signal → item → similarity
    vector: str  # base64


class ItemRecord(NamedTuple):
    id: str
    source: bytes  # JSON
    tags: str
    name_length: int
    created: float | None
    statistics: dict[str, float]  # Zeros are left out.
    card: ItemFeatures

    @property
    def name(self) -> str:
        return str(orjson.loads(self.source)["name"])


@dataclass(frozen=True)
class ItemTable:
    """The items' side of the formula."""

    tags: TagIndex
    created: Floats
    statistics: Floats  # items by STATISTICS
    vectors: NDArray[np.int8]

    @classmethod
    def of(cls, records: Sequence[ItemRecord]) -> "ItemTable":
        statistics = [[each.statistics.get(name, 0) for name in STATISTICS] for each in records]
        return cls(
            tags=TagIndex.of([each.tags for each in records]),
            created=np.array([each.created for each in records], float),
            statistics=np.array(statistics, np.float32),
            vectors=decoded([each.card.vector for each in records]),
        )

    def matches(self, required: Sequence[Condition], until: float | None) -> Ints:
        """The rows that meet every condition and were not created after `until`."""
        rows = self.tags.rows_meeting(required)
        return rows if until is None else rows[~(self.created[rows] > until)]


def quantised(unit_vectors: Floats) -> NDArray[np.int8]:
    return np.rint(unit_vectors * VECTOR_SCALE).astype(np.int8)


def encoded(vector: NDArray[np.int8]) -> str:
    return b64encode(vector.tobytes()).decode()


def decoded(vectors: Sequence[str]) -> NDArray[np.int8]:
    return np.frombuffer(b"".join(map(b64decode, vectors)), np.int8).reshape(len(vectors), -1)
