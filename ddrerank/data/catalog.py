"""The items, checked and put in the order that breaks the last ties between equal scores."""

import datetime
import decimal
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import orjson
import pandas as pd

from ddrerank.config import ItemSource
from ddrerank.data.table import Table
from ddrerank.data.times import read_times
from ddrerank.errors import InputError
from ddrerank.matching.tagger import UNFILTERABLE, name_length
from ddrerank.names import plain_name
from ddrerank.types import Floats, Ints, Json

ITEM_COLUMNS = ("item_id", "name")

_ROWS_PER_BLOCK = 20_000


@dataclass(frozen=True)
class Catalog:
    """An item's row number is its position here. It is never stored."""

    frame: pd.DataFrame
    created: Floats  # NaN where unknown

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def ids(self) -> list[str]:
        return self.text("item_id")

    @cached_property
    def parent_groups(self) -> Ints:
        """A number for each item that its siblings share; -1 without a parent."""
        return pd.factorize(pd.Series(self.text("parent_id")).replace("", None))[0]

    @cached_property
    def parent_rows(self) -> Ints:
        """The row of each item's parent; -1 where the parent is not an item."""
        return self.rows(self.text("parent_id"))

    @property
    def filterable(self) -> list[str]:
        return [column for column in self.frame.columns if column not in UNFILTERABLE]

    def rows(self, ids: Any) -> Ints:
        """The row of each id; -1 for an unknown one."""
        return self._row_of.get_indexer(pd.Index(ids, dtype="str"))

    def text(self, column: str) -> list[str]:
        if column not in self.frame:
            return [""] * len(self)
        return self.frame[column].astype("str").fillna("").tolist()

    def records(self, only: Sequence[str] | None = None) -> Iterator[Json]:
        """Each item as a search returns it, or `only` some of its columns beside its id."""
        frame = self.frame if only is None else self.frame.filter(["item_id", *only])
        for start in range(0, len(self), _ROWS_PER_BLOCK):
            block = frame[start : start + _ROWS_PER_BLOCK]
            names = list(block.columns)
            columns = [c.astype(object).where(c.notna(), None).tolist() for _, c in block.items()]
            yield from (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))

    @cached_property
    def _row_of(self) -> "pd.Index[Any]":
        return self.frame[["item_id"]].astype("str").set_index("item_id").index


def read_catalog(tables: Iterable[Table], source: ItemSource) -> Catalog:
    read = [table for table in tables if len(table)]
    if not read:
        raise InputError(
            f"{source.path or source.index or 'The source'} holds no items. Check the export."
        )
    created = np.concatenate([read_times(table, "created_at", source) for table in read])
    frame = pd.concat([_items(table, source) for table in read], keys=range(len(read)))
    _refuse_duplicates(frame["item_id"], read)
    frame = frame.reset_index(drop=True)
    if "created_at" in frame:
        spelt = np.datetime_as_string(
            np.nan_to_num(created).astype("datetime64[s]"), timezone="UTC"
        )
        frame["created_at"] = pd.Series(spelt, dtype="str").where(~np.isnan(created))
    codes, names = pd.factorize(frame["name"])
    lengths = np.array([name_length(name) for name in names])[codes]
    order = frame[["item_id"]].assign(length=lengths).sort_values(["length", "item_id"]).index
    return Catalog(frame.loc[order].reset_index(drop=True), created[order])


def missing_items(ids: Iterable[str], tables: Iterable[Table]) -> Table:
    """Items for the ids that the tables lack. `a.b` is called `b`, and has the parent `a`."""
    wanted = set(ids) - {""}
    for table in tables if wanted else ():
        wanted -= set(table.text("item_id"))
    rows = [(item, *item.rpartition(".")[::-2]) for item in sorted(wanted)]
    return Table.of(pd.DataFrame(rows, columns=["item_id", "name", "parent_id"]), "The events")


def _items(table: Table, source: ItemSource) -> pd.DataFrame:
    table.require(ITEM_COLUMNS)
    ids = table.ids("item_id")
    table.refuse(ids == "", "item_id", "is empty. Give the item an id, or remove the row")
    names = table.text("name")
    if (names == "").any() and len(table.frame.columns) > len(ITEM_COLUMNS):
        # Such as a footer, or what is left of a file's last row when the export was cut short.
        filled = sum(table.text(column) != "" for column in table.frame.columns)
        table.refuse((names == "") & (filled == 1), "item_id", "is alone in its row. Add a name")
    known = {"item_id": ids, "name": names.where(names != "", ids)}
    known |= {name: table.text(name) for name in ("description", "created_at") if name in table}
    if "parent_id" in table:
        known["parent_id"] = table.ids("parent_id")
    separators = {plain_name(name): mark for name, mark in source.list_columns.items()}
    table.require(list(separators))
    return pd.DataFrame(
        {
            name: known[name] if name in known else _other_column(table, name, separators.get(name))
            for name in table.frame.columns
        }
    )


def _other_column(table: Table, name: str, separator: str | None) -> "pd.Series[Any]":
    values = table.frame[name]
    if separator is None and pd.api.types.is_string_dtype(values):
        text = values.str.strip()
        if not text.str.startswith("[").any():
            return text
    cells = [_plain(value, separator) for value in values.astype(object)]
    return pd.Series(cells, values.index, dtype=object)


def _plain(value: Any, separator: str | None = None) -> Any:
    """A cell as JSON can hold it."""
    match value:
        case str() if separator:
            return [part.strip() for part in value.split(separator) if part.strip()]
        case str():
            return _listed(value.strip())
        case list() | tuple() | set() | frozenset() | np.ndarray():
            return [_plain(part) for part in value]
        case dict():
            return {str(key): _plain(part) for key, part in value.items()}
        case _ if pd.isna(value):
            return None
        case datetime.date() | datetime.time():
            return value.isoformat()
        case np.generic():
            return _plain(value.item())
        case decimal.Decimal() | float():
            return float(value)
        case _:
            return value if isinstance(value, int) and abs(value) < 2**63 else str(value)


def _listed(text: str) -> Any:
    """A text file holds a list as `["a", "b"]` or, when pandas wrote it, as `['a', 'b']`."""
    if text.startswith("["):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(text if '"' in text else text.replace("'", '"'))
    return text


def _refuse_duplicates(ids: "pd.Series[str]", tables: list[Table]) -> None:
    for item in ids[ids.duplicated()]:
        first, second = (f"{tables[t].origin}, row {row}" for t, row in ids.index[ids == item][:2])
        raise InputError(f"{second}: item_id {item!r} is already in {first}. Remove one of them.")
