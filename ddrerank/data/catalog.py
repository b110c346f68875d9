"""The items, checked and put in the order that breaks the last ties between equal scores."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from xxhash import xxh3_64_intdigest

from ddrerank.config import ItemSource
from ddrerank.data.cells import read_cells
from ddrerank.data.table import Table
from ddrerank.data.times import read_times
from ddrerank.errors import InputError
from ddrerank.matching.item_ids import NAMING_COLUMNS, Resolved, resolve
from ddrerank.matching.item_text import UNFILTERABLE, name_length
from ddrerank.names import plain_name
from ddrerank.text.ranges import has_decimal_commas
from ddrerank.types import Columns, Floats, Ints, Json, Mask

ITEM_COLUMNS = ("item_id", "name")
TEXT_COLUMNS = (*ITEM_COLUMNS, "parent_id", "description", "created_at")  # Never lists.

_ROWS_PER_BLOCK = 20_000
# Numbers that have a mark, or are too small to have one between thousands.
_TELLING_NUMBER = "^[^a-zA-Z]*[0-9０-９][.,．，][0-9０-９]|^[-+]?[0-9０-９]{1,3}$"
_NUMBERS_SAMPLED = 10_000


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
    def parent_ids(self) -> list[str]:
        """Each one once."""
        return list(filter(None, dict.fromkeys(self.text("parent_id"))))

    @cached_property
    def parent_groups(self) -> Ints:
        """The position of each item's parent in `parent_ids`; -1 without a parent."""
        return pd.Index(self.parent_ids).get_indexer(pd.Index(self.text("parent_id")))

    @cached_property
    def parent_rows(self) -> Ints:
        """The row of each item's parent; -1 where the parent is not an item."""
        return self.rows(self.text("parent_id"))

    @property
    def filterable(self) -> list[str]:
        return [column for column in self.frame.columns if column not in UNFILTERABLE]

    @cached_property
    def decimal_comma_columns(self) -> tuple[str, ...]:
        def telling_numbers(column: str) -> list[str]:
            cells = self.frame[column].astype("str")
            return list(cells[cells.str.contains(_TELLING_NUMBER)].unique()[:_NUMBERS_SAMPLED])

        return tuple(name for name in self.filterable if has_decimal_commas(telling_numbers(name)))

    def rows(self, ids: Any) -> Ints:
        """The row of each id; -1 for an unknown one."""
        return self._row_of.get_indexer(pd.Index(ids, dtype="str"))

    def resolve(self, ids: Iterable[str]) -> Resolved:
        """Find the items that these ids stand for, by alias or other spelling. Exact ids are
        skipped."""
        if not (others := set(ids).difference(self.ids, [""])):
            return Resolved({}, set())
        return resolve(others, self.records(NAMING_COLUMNS), set(self.parent_ids))

    def text(self, column: str) -> list[str]:
        if column not in self.frame:
            return [""] * len(self)
        return _cells(self.frame[column].astype("str"), "")

    def matching(self, column: str, pattern: str) -> Mask:
        """Which items have the regular expression in this column, whatever its case."""
        if column not in self.frame:
            return np.zeros(len(self), bool)
        return self.frame[column].astype("str").str.contains(pattern, case=False).to_numpy(bool)

    def columns(self, only: Sequence[str] | None = None) -> Columns:
        """The items' cells as a search returns them, or `only` some columns beside the ids."""
        frame = self.frame if only is None else self.frame.filter(["item_id", *only])
        return {str(name): _cells(column, None) for name, column in frame.items()}

    def records(self, only: Sequence[str] | None = None) -> Iterator[Json]:
        """The same, item by item."""
        for start in range(0, len(self), _ROWS_PER_BLOCK):
            columns = self.take(slice(start, start + _ROWS_PER_BLOCK)).columns(only)
            rows = zip(*columns.values(), strict=True)
            yield from (dict(zip(columns, row, strict=True)) for row in rows)

    def parent_records(self) -> dict[str, Json]:
        """The items that have children, by id."""
        rows = np.unique(self.parent_rows[self.parent_rows >= 0])
        return {parent["item_id"]: parent for parent in self.take(rows).records()}

    def take(self, rows: Ints | slice) -> "Catalog":
        return Catalog(self.frame.iloc[rows], self.created[rows])

    def record(self, item: str) -> Json | None:
        if item not in self._row_of:
            return None
        row = self.frame.iloc[self._row_of.get_loc(item)]
        return {str(name): None if pd.isna(cell) is True else cell for name, cell in row.items()}

    def changed(self, items: Mapping[str, Json | None]) -> "Catalog":
        """With these items' columns, and without those that have None."""
        if not items:
            return self
        kept, added = (
            ~self.frame["item_id"].isin(items),
            Catalog.of([*filter(None, items.values())]),
        )
        frame = pd.concat([self.frame[kept], added.frame], ignore_index=True)
        return _in_order(frame, np.r_[self.created[kept], added.created])

    @cached_property
    def digest(self) -> str:
        cells = pd.util.hash_pandas_object(self.frame.astype("str"), index=False, categorize=False)
        return f"{int(cells.sum()) ^ xxh3_64_intdigest(str(list(self.frame)).encode()):x}"

    @classmethod
    def of(cls, items: Sequence[Json]) -> "Catalog":
        """From items as a search returns them, in their order."""
        spelt = (item.get("created_at") for item in items)
        created = [datetime.fromisoformat(time).timestamp() if time else None for time in spelt]
        return cls(pd.DataFrame(items, dtype=object), np.array(created, float))

    @cached_property
    def _row_of(self) -> "pd.Index[Any]":
        return self.frame[["item_id"]].astype("str").set_index("item_id").index


def read_catalog(tables: Iterable[Table], source: ItemSource, *, partial: bool = False) -> Catalog:
    """`partial` rows only change items. They need no name, and a missing cell stays None."""
    read = [table for table in tables if len(table)]
    if not read:
        raise InputError(
            f"{source.path or source.index or 'The source'} holds no items. Check the export."
        )
    created = np.concatenate([read_times(table, "created_at", source) for table in read])
    frame = pd.concat([_items(table, source, partial) for table in read], keys=range(len(read)))
    _refuse_duplicates(frame["item_id"], read)
    frame = frame.reset_index(drop=True)
    if "created_at" in frame:
        spelt = np.datetime_as_string(
            np.nan_to_num(created).astype("datetime64[s]"), timezone="UTC"
        )
        blank = frame["created_at"] if partial else None
        frame["created_at"] = pd.Series(spelt, dtype="str").where(~np.isnan(created), blank)
    return Catalog(frame, created) if partial else _in_order(frame, created)


def _cells(column: "pd.Series[Any]", missing: str | None) -> list[Any]:
    cells: list[Any] = column.to_numpy(object, na_value=missing).tolist()  # type: ignore[arg-type]
    return cells


def _in_order(frame: pd.DataFrame, created: Floats) -> Catalog:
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


def _items(table: Table, source: ItemSource, partial: bool) -> pd.DataFrame:
    table.require(ITEM_COLUMNS[:1] if partial else ITEM_COLUMNS)
    ids = table.ids("item_id")
    table.refuse(ids == "", "item_id", "is empty. Give the item an id, or remove the row")
    names = table.text("name")
    if (names == "").any() and len(table.frame.columns) > len(ITEM_COLUMNS) and not partial:
        # Such as a footer, or what is left of a file's last row when the export was cut short.
        filled = sum(table.text(column) != "" for column in table.frame.columns)
        table.refuse((names == "") & (filled == 1), "item_id", "is alone in its row. Add a name")
    known = {"item_id": ids, "name": names.where(names != "", None if partial else ids)}
    known |= {name: table.text(name) for name in ("description", "created_at") if name in table}
    if "parent_id" in table:
        known["parent_id"] = table.ids("parent_id")
    separators = {plain_name(name): mark for name, mark in source.list_columns.items()}
    table.require([] if partial else list(separators))
    plain = set(map(plain_name, source.text_columns))
    frame = pd.DataFrame(
        {
            name: known[name]
            if name in known
            else read_cells(table, name, separators.get(name), may_be_list=name not in plain)
            for name in table.frame.columns
        }
    )
    return frame.astype(object).mask(table.frame.isna(), None) if partial else frame


def _refuse_duplicates(ids: "pd.Series[str]", tables: list[Table]) -> None:
    for item in ids[ids.duplicated()]:
        first, second = (f"{tables[t].origin}, row {row}" for t, row in ids.index[ids == item][:2])
        raise InputError(f"{second}: item_id {item!r} is already in {first}. Remove one of them.")
