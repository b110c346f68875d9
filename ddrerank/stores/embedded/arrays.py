"""The arrays that a folder's searches score, with one file for each."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ddrerank.errors import NotBuiltError
from ddrerank.features.items import ItemRecord, ItemTable
from ddrerank.text.index import TagIndex
from ddrerank.types import Ints

_OF_ITEMS = ("created", "vectors", "meanings")
_OF_TAGS = ("hashes", "starts", "rows", "impacts")


class Arrays(NamedTuple):
    items: ItemTable
    rowids: Ints  # Each row's number in SQLite.

    @classmethod
    def load(cls, folder: Path, numbers: Iterable[str]) -> "Arrays":
        def load(name: str) -> np.ndarray:
            return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))

        try:
            rowids = load("rowids")
            tags = TagIndex(len(rowids), **{name: load(name) for name in _OF_TAGS})
            by_name = {name: load(f"number-{name}") for name in numbers}
            items = ItemTable(tags, numbers=by_name, **{name: load(name) for name in _OF_ITEMS})
            return cls(items, rowids)
        except (FileNotFoundError, ValueError, EOFError):
            lost = f"A file in {folder} is lost or damaged."
            raise NotBuiltError(f"{lost} Run `ddrerank build`, or `ddrerank rollback`.") from None

    def save(self, folder: Path) -> None:
        files = {name: getattr(self.items, name) for name in _OF_ITEMS} | {"rowids": self.rowids}
        files |= {name: getattr(self.items.tags, name) for name in _OF_TAGS}
        files |= {f"number-{name}": values for name, values in self.items.numbers.items()}
        folder.mkdir(exist_ok=True)
        for name, array in files.items():
            np.save(folder / name, array, allow_pickle=False)

    def updated(self, rowids: Ints, written: Mapping[int, ItemRecord]) -> "Arrays":
        """The arrays of the rows with these `rowids`. `written` has the new and changed ones."""
        row_of = {number: row for row, number in enumerate(rowids.tolist())}
        new_rows = np.array([row_of.pop(number) for number in written], np.int32)
        old_rows = np.array([row_of.get(number, -1) for number in self.rowids.tolist()], np.int32)
        new = ItemTable.of(list(written.values()), self.items.numbers)
        parts = [(self.items, old_rows), (new, new_rows)]
        return Arrays(ItemTable.merged(len(rowids), parts), rowids)
