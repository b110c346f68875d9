"""A bag of values for each of many rows, in arrays. Work on a value is done once for all rows."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass
from itertools import chain, count
from typing import Generic, TypeVar

import numpy as np

from ddrerank.types import Ints, Mask

Value = TypeVar("Value", bound=Hashable)
Other = TypeVar("Other", bound=Hashable)


@dataclass(frozen=True)
class Bags(Generic[Value]):
    """Entry `i` says that row `rows[i]` holds `values[codes[i]]`. Entries are in row order.

    >>> letters = Bags.of([["ab", "b"], [], ["ab"]]).flat_map(list)
    >>> letters.lists(3), letters.distinct().lists(3)
    ([['a', 'b', 'b'], [], ['a', 'b']], [['a', 'b'], [], ['a', 'b']])
    >>> letters.without(Bags.of(["b", "b", "a"])).lists(3)
    [['a'], [], ['b']]
    """

    rows: Ints
    codes: Ints
    values: list[Value]  # No two are equal. Some may have no entry.

    @staticmethod
    def of(bags: Iterable[Collection[Value]]) -> "Bags[Value]":
        listed = list(bags)
        sizes = np.fromiter(map(len, listed), int, len(listed))
        codes, values = _numbered(chain.from_iterable(listed))
        return Bags(np.repeat(np.arange(len(listed)), sizes), codes, values)

    @staticmethod
    def each(values: Iterable[Value]) -> "Bags[Value]":
        """One value in each row."""
        codes, distinct = _numbered(values)
        return Bags(np.arange(len(codes)), codes, distinct)

    @staticmethod
    def union(*parts: "Bags[Value]") -> "Bags[Value]":
        """Each row has its entries of the first part, then those of the second, and so on."""
        codes, values = _numbered(chain.from_iterable(part.values for part in parts))
        offsets = np.cumsum([0, *(len(part.values) for part in parts)])
        old = np.concatenate([part.codes + at for part, at in zip(parts, offsets, strict=False)])
        rows = np.concatenate([part.rows for part in parts])
        return Bags(rows, codes[old], values)[np.argsort(rows, kind="stable")]

    def __getitem__(self, entries: Ints | Mask) -> "Bags[Value]":
        return Bags(self.rows[entries], self.codes[entries], self.values)

    @property
    def positions(self) -> Ints:
        """Each entry's place in its row, from 0."""
        sizes = np.bincount(self.rows)
        return np.arange(len(self.rows)) - (np.cumsum(sizes) - sizes)[self.rows]

    def entries(self) -> list[Value]:
        found: list[Value] = np.fromiter(self.values, object)[self.codes].tolist()
        return found

    def lists(self, rows: int) -> list[list[Value]]:
        every = self.entries()
        ends = np.cumsum(np.bincount(self.rows, minlength=rows)).tolist()
        return [every[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def map(self, change: Callable[[Value], Other]) -> "Bags[Other]":
        codes, values = _numbered(map(change, self.values))
        return Bags(self.rows, codes[self.codes], values)

    def flat_map(self, expand: Callable[[Value], Collection[Other]]) -> "Bags[Other]":
        return self.through(Bags.of(map(expand, self.values)))

    def through(self, by_value: "Bags[Other]") -> "Bags[Other]":
        """With each value replaced by a bag. `by_value` has one row for each of `values`."""
        counts = np.bincount(by_value.rows, minlength=len(self.values))
        sizes, ends = counts[self.codes], np.cumsum(counts)[self.codes]
        entries = np.repeat(ends - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
        return Bags(np.repeat(self.rows, sizes), by_value.codes[entries], by_value.values)

    def paired(self, other: "Bags[Other]") -> "Bags[tuple[Value, Other]]":
        """Entry by entry, with bags that have the same `rows`."""
        pairs, codes = np.unique(self.codes << 32 | other.codes, return_inverse=True)
        firsts = map(self.values.__getitem__, (pairs >> 32).tolist())
        seconds = map(other.values.__getitem__, (pairs & 0xFFFFFFFF).tolist())
        return Bags(self.rows, codes, list(zip(firsts, seconds, strict=True)))

    def counted(self) -> tuple["Bags[Value]", Ints]:
        """Without repeats in a row, and how many entries each one that is left stands for."""
        keys, counts = np.unique(self.rows << 32 | self.codes, return_counts=True)
        return Bags(keys >> 32, keys & 0xFFFFFFFF, self.values), counts

    def distinct(self) -> "Bags[Value]":
        return self.counted()[0]

    def isin(self, other: "Bags[Value]") -> Mask:
        """For each entry, whether the same row of `other` holds its value."""
        codes, _ = _numbered(chain(self.values, other.values))
        held = np.sort(np.r_[-1, other.rows << 32 | codes[len(self.values) :][other.codes]])
        keys = self.rows << 32 | self.codes
        return np.asarray(held.take(held.searchsorted(keys), mode="clip") == keys)

    def without(self, other: "Bags[Value]") -> "Bags[Value]":
        return self[~self.isin(other)]


def _numbered(values: Iterable[Value]) -> tuple[Ints, list[Value]]:
    """A number for each value, and the distinct values in the order of their numbers."""
    numbers: dict[Value, int] = defaultdict(count().__next__)
    return np.fromiter(map(numbers.__getitem__, values), np.int64), list(numbers)
