"""An item as stores keep it, and many items as arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from ddrerank.text.conditions import AllOf, Condition
from ddrerank.text.index import TagIndex
from ddrerank.text.tags import ItemTags
from ddrerank.types import Floats, Ints, Json
from ddrerank.vectors import Quantised, decoded

# The rarity of a word in a name, where it is not known: one item in twenty has it.
TYPICAL_RARITY = 3.0


class ItemFeatures(NamedTuple):
    """What opening an item says about a user."""

    parent: str  # An item that has children is its own parent.
    words: dict[str, float]  # tag → rarity
    neighbours: dict[str, dict[str, float]]  # signal → item → similarity
    vector: str  # The item's vectors for all the vector signals, end to end, in base64.


class ItemRecord(NamedTuple):
    id: str
    source: bytes  # JSON
    tags: ItemTags
    name_length: int
    created: float | None
    numbers: dict[str, float]  # By signal. Zeros are left out.
    features: ItemFeatures
    meaning: str = ""  # Its sentence vector, in a semantic build.

    @property
    def columns(self) -> Json:
        columns: Json = orjson.loads(self.source)
        return columns


@dataclass(frozen=True)
class ItemTable:
    """The items' side of the formula."""

    tags: TagIndex
    created: Floats
    numbers: dict[str, Floats]
    vectors: Quantised
    meanings: Quantised

    @classmethod
    def of(cls, records: Sequence[ItemRecord], numbers: Iterable[str]) -> "ItemTable":
        return cls(
            tags=TagIndex.of([each.tags for each in records]),
            created=np.array([each.created for each in records], float),
            numbers={
                name: np.array([each.numbers.get(name, 0) for each in records], np.float32)
                for name in numbers
            },
            vectors=decoded([each.features.vector for each in records]),
            meanings=decoded([each.meaning for each in records]),
        )

    @classmethod
    def merged(cls, size: int, parts: Sequence[tuple["ItemTable", Ints]]) -> "ItemTable":
        """Each table comes with the new row of each of its items, or -1 to leave the item out."""
        tables, new_rows = zip(*parts, strict=True)

        def column(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
            # The spare last row takes the items that are left out.
            merged = np.zeros((size + 1, *max(a.shape[1:] for a in arrays)), arrays[0].dtype)
            for array, rows in zip(arrays, new_rows, strict=True):
                if array.size:  # Items that have no vectors have no width either.
                    merged[rows] = array
            return merged[:-1]

        return cls(
            tags=TagIndex.merged(size, [(table.tags, rows) for table, rows in parts]),
            created=column([table.created for table in tables]),
            numbers={n: column([table.numbers[n] for table in tables]) for n in tables[0].numbers},
            vectors=column([table.vectors for table in tables]),
            meanings=column([table.meanings for table in tables]),
        )

    def matches(self, required: Sequence[Condition], until: float | None = None) -> Ints:
        """The rows that meet every condition and were not created after `until`."""
        rows = np.flatnonzero(self.tags.mask(AllOf(tuple(required))))
        return rows if until is None else rows[~(self.created[rows] > until)]
