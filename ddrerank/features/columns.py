"""Many items' columns as arrays, for the ranges, facets and groups that tags cannot serve."""

from collections.abc import Callable, Container, Iterable, Sequence
from functools import cache, reduce
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ddrerank.features.items import ItemRecord
from ddrerank.lazy import cached_property
from ddrerank.matching.matchers.editions import edition_of
from ddrerank.text.cell_values import cell_values, facet_values
from ddrerank.text.filters import GROUP, Either, Filter
from ddrerank.text.index import TagIndex
from ddrerank.text.ranges import Range, Scale, measured
from ddrerank.types import Ints, Json, Mask


class Column(NamedTuple):
    """Row `rows[i]` has the value `distinct[codes[i]]`. The distinct values are in order."""

    rows: Ints
    codes: Ints
    distinct: NDArray[Any]

    @classmethod
    def of(cls, pairs: Iterable[tuple[int, Any]]) -> "Column":
        rows, values = list(zip(*pairs, strict=True)) or ((), ())
        code_of = {value: code for code, value in enumerate(sorted(set(values)))}
        codes = np.fromiter(map(code_of.__getitem__, values), np.int32)
        return cls(np.array(rows, np.int32), codes, np.array(list(code_of), object))


class Columns:
    """`items` gives each row's number and columns. It is called once for each column in use."""

    def __init__(
        self,
        tags: TagIndex,
        items: Callable[[], Iterable[tuple[int, Json]]],
        decimal_comma_columns: Container[str],
    ) -> None:
        self._tags, self._items, self._decimal_comma_columns = tags, items, decimal_comma_columns
        self._facet, self._measures = cache(self._read_facet), cache(self._read_measures)

    def mask(self, required: Sequence[Filter]) -> Mask:
        """Which rows meet all of these."""
        return reduce(np.logical_and, map(self._mask, required), np.ones(self._tags.size, bool))

    def counts(self, column: str, among: Mask, size: int) -> dict[str, int]:
        """The column's commonest values in these rows. Equally common ones are in order."""
        rows, codes, distinct = self.editions[0] if column == GROUP else self._facet(column)
        counts = np.bincount(codes[among[rows]])
        present = np.flatnonzero(counts)
        best = present[np.argsort(-counts[present], kind="stable")[:size]]
        return dict(zip(distinct[best], counts[best].tolist(), strict=True))

    @cached_property
    def editions(self) -> tuple[Column, Column]:
        """The group and the order of every row, one row after another."""
        found = {row: edition_of(item) for row, item in self._items()}
        # An item that was removed a moment ago has no columns, and can no longer be a hit.
        every = [found.get(row, ("", "")) for row in range(self._tags.size)]
        groups, orders = (Column.of(enumerate(each[part] for each in every)) for part in (0, 1))
        return groups, orders

    def _mask(self, wanted: Filter) -> Mask:
        match wanted:
            case Either(branches):
                return reduce(np.logical_or, map(self.mask, branches))
            case Range(column, scale, lowest, highest):
                rows, codes, distinct = self._measures(column, scale)
                first, end = distinct.searchsorted(lowest), distinct.searchsorted(highest, "right")
                mask = np.zeros(self._tags.size, bool)
                mask[rows[(first <= codes) & (codes < end)]] = True
                return mask
            case _:
                return self._tags.mask(wanted)

    def _read_facet(self, column: str) -> Column:
        cells = ((row, item.get(column)) for row, item in self._items())
        return Column.of((row, text) for row, cell in cells for text in facet_values(column, cell))

    def _read_measures(self, column: str, scale: Scale) -> Column:
        cells = ((row, item.get(column)) for row, item in self._items())
        comma = column in self._decimal_comma_columns
        found = (
            (row, measured(value, comma)) for row, cell in cells for value in cell_values(cell)
        )
        return Column.of((row, each[1]) for row, each in found if each and each[0] is scale)


def meeting(
    records: Sequence[ItemRecord], required: Sequence[Filter], decimal_comma_columns: Container[str]
) -> list[ItemRecord]:
    if not (records and required):
        return list(records)
    tags = TagIndex.of([record.tags for record in records])
    columns = Columns(
        tags, lambda: enumerate(record.columns for record in records), decimal_comma_columns
    )
    return list(compress(records, columns.mask(required)))
