"""The tags of items' column values, which filters and house rules look for."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from ddrerank.matching.item_text import UNFILTERABLE
from ddrerank.text.bags import Bags
from ddrerank.text.tags import loose_column_tags, value_tags
from ddrerank.types import Columns

_SCALARS = (str, int, float)


def column_tags(items: Columns) -> Bags[str]:
    filterable = (column for column in items if column not in UNFILTERABLE)
    return Bags.union(*(_of_cells(column, items[column]) for column in filterable)).distinct()


def _of_cells(column: str, cells: Sequence[Any]) -> Bags[str]:
    of_cell = partial(_of_cell, column)
    # Only text is shared between rows. A list cannot be a key, and 1 would stand for True.
    if set(map(type, cells)) <= {str, type(None)}:
        return Bags.each(cells).flat_map(of_cell)
    return Bags.of(map(of_cell, cells))


def _of_cell(column: str, cell: Any) -> Sequence[str]:
    if isinstance(cell, _SCALARS):
        return value_tags(column, cell)
    if isinstance(cell, list):
        return [tag for part in cell for tag in _of_cell(column, part)]
    # A dict's values count for `none_of`, but match no filter.
    return [loose_column_tags(column, leaf)[1] for leaf in _leaves(cell)]


def _leaves(cell: Any) -> Iterator[Any]:
    if isinstance(cell, _SCALARS):
        yield cell
    elif cell:
        for part in [*cell, *cell.values()] if isinstance(cell, dict) else cell:
            yield from _leaves(part)
