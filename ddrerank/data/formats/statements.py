"""A warehouse's query history: each row has a statement, or a list of the tables that it read."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import orjson
import pandas as pd
from xxhash import xxh3_64_intdigest

from ddrerank.config import EventSource
from ddrerank.data.sql_reads import Reads, SqlReader
from ddrerank.data.table import Table
from ddrerank.data.times import read_times
from ddrerank.names import several
from ddrerank.types import DAY, Ints

# Each of our columns, and what the warehouses call it.
USUAL_NAMES = {
    "user_id": ("user_name", "user_email", "executed_by", "user"),
    "timestamp": ("query_start_time", "start_time", "creation_time"),
    "tables": ("direct_objects_accessed", "base_objects_accessed", "referenced_tables"),
    "statement": ("query_text", "statement_text", "query"),
    "database": ("database_name",),
    "schema": ("schema_name",),
}
HEADER = ("user_id", "timestamp", "statement|tables")

# Chosen: nobody runs one statement so often in a day by hand, and then day after day.
_AUTOMATED_RUNS = 24
_MOST_USES_A_DAY = 5
_MOST_COLUMNS = 20
_RUN = ["user", "shape", "day"]
_BIGQUERY_KEYS = ("projectid", "datasetid", "tableid")


def events(tables: Iterable[Table], source: EventSource, skipped: Counter[str]) -> Table:
    """One row for each user, table and day. What is left out is added to `skipped`."""
    shapes, users, blocks = _Shapes(SqlReader(source.dialect)), dict[str, int](), []
    for table in tables:
        table.require(HEADER)
        at = read_times(table, "timestamp", source)
        table.refuse(pd.Series(np.isnan(at), table.frame.index), "timestamp", "is empty")
        user = _numbered(table.ids("user_id"), lambda each: users.setdefault(each, len(users)))
        keys = {"user": user, "shape": shapes.of(table), "day": (at // DAY).astype(np.int32)}
        block = pd.DataFrame(keys | {"at": at, "runs": table.counts().astype(np.float32)})
        blocks.append(_per_day(block))
    runs = _by_people(_per_day(pd.concat(blocks)), shapes, skipped) if blocks else None
    frame = pd.DataFrame(columns=["user_id", "item_id", "timestamp"])
    if runs is not None and len(runs):
        frame = _uses(runs, shapes.reads)
        frame["user_id"] = pd.Categorical.from_codes(frame.pop("user"), pd.Index(users))
    return Table.of(frame, "The statements")


class _Shapes:
    """Numbers each shape: a statement without its literals. Only the first of each is parsed."""

    def __init__(self, reader: SqlReader) -> None:
        self._reader, self._numbers = reader, dict[tuple[int, str, str], int]()
        self._parsed: dict[int, Reads | None] = {}
        self.reads: list[dict[str, set[str]] | None] = []

    def of(self, table: Table) -> Ints:
        lists = table.frame["tables"].tolist() if "tables" in table else [None] * len(table)
        columns = (table.text(name).tolist() for name in ("statement", "database", "schema"))
        seen: dict[str, int] = {}
        rows = zip(lists, *columns, strict=True)
        return np.array([self._number(seen, *row) for row in rows], np.int32)

    def _number(
        self, seen: dict[str, int], listed: Any, statement: str, database: str, schema: str
    ) -> int:
        reads = _listed_reads(listed)
        if reads or not statement:  # The warehouse's own list knows better than any parser.
            named = sorted((table, sorted(columns)) for table, columns in (reads or {}).items())
            shape = xxh3_64_intdigest(repr((reads is None, named)).encode())
            self._parsed.setdefault(shape, reads)
        elif (shape := seen.get(statement, 0)) == 0:
            shape = seen[statement] = self._reader.shape(statement)
            if shape not in self._parsed:
                self._parsed[shape] = self._reader.reads(statement)
        number = self._numbers.setdefault((shape, database, schema), len(self._numbers))
        if number == len(self.reads):
            self.reads.append(_qualified(self._parsed[shape], database, schema))
        return number


def _listed_reads(cell: Any) -> Reads | None:
    try:
        is_json = isinstance(cell, str) and "{" in cell
        entries = orjson.loads(cell) if is_json else cell
        if not isinstance(entries, list | np.ndarray):
            entries = [name for part in several(cell) for name in part.strip("[]").split()]
        return dict(filter(None, map(_listed_table, entries)))
    except (ValueError, TypeError, KeyError):
        return None


def _listed_table(entry: Any) -> tuple[tuple[str, ...], set[str]] | None:
    if not isinstance(entry, dict):
        return tuple(str(entry).strip("'\"").split(".")), set()
    if "objectName" not in entry:
        keys = [key for key in entry if key.lower().replace("_", "") in _BIGQUERY_KEYS]
        keys.sort(key=lambda key: _BIGQUERY_KEYS.index(key.lower().replace("_", "")))
        return (tuple(entry[key] for key in keys), set()) if keys else None
    if entry.get("objectDomain", "").lower() in ("function", "procedure", "stage"):
        return None
    columns = {column["columnName"].lower() for column in entry.get("columns") or ()}
    return tuple(entry["objectName"].split(".")), columns


def _qualified(reads: Reads | None, database: str, schema: str) -> dict[str, set[str]] | None:
    """With the session's database and schema before each name that lacks them."""
    if reads is None:
        return None
    missing = {1: (database, schema) if schema else (), 2: (database,)}
    return {
        ".".join(filter(None, (*missing.get(len(parts), ()), *parts))): columns
        for parts, columns in reads.items()
    }


def _numbered(values: "pd.Series[str]", number: Callable[[str], int]) -> Ints:
    codes, distinct = pd.factorize(values)
    return np.array([number(value) for value in distinct], np.int32)[codes]


def _per_day(runs: pd.DataFrame) -> pd.DataFrame:
    return runs.groupby(_RUN, as_index=False, sort=False).agg({"at": "min", "runs": "sum"})


def _by_people(runs: pd.DataFrame, shapes: _Shapes, skipped: Counter[str]) -> pd.DataFrame:
    """A statement counts once a day. One that a dashboard or a job repeats counts once in all."""
    sizes = np.array([-1 if reads is None else len(reads) for reads in shapes.reads])[runs["shape"]]
    skipped["not parsed"] += int(runs["runs"][sizes < 0].sum())
    skipped["reads no table"] += int(runs["runs"][sizes == 0].sum())
    runs = runs[(sizes > 0) & (runs["runs"] > 0)]
    habit = runs.groupby(["user", "shape"], sort=False)
    is_automated = habit["runs"].transform("max") >= _AUTOMATED_RUNS
    kept = runs[~is_automated | (runs["at"] == habit["at"].transform("min"))]
    skipped["repeated statement"] += int(runs["runs"].astype(float).sum()) - len(kept)
    return kept.drop(columns="runs")


def _uses(runs: pd.DataFrame, reads: list[dict[str, set[str]] | None]) -> pd.DataFrame:
    read = pd.DataFrame(_table_rows(reads), columns=["shape", "item_id", "column"])
    read = read.astype({"shape": np.int32, "item_id": "category", "column": "category"})
    by_day = runs.sort_values("at").merge(read).groupby(["user", "item_id", "day"], observed=True)
    uses = by_day.agg(timestamp=("at", "last"), count=("at", "size"), column=("column", "last"))
    return uses.reset_index().assign(count=lambda rows: rows["count"].clip(upper=_MOST_USES_A_DAY))


def _table_rows(reads: list[dict[str, set[str]] | None]) -> Iterator[tuple[int, str, str]]:
    for shape, tables in enumerate(reads):
        for table, columns in (tables or {}).items():
            yield shape, table, ",".join(sorted(columns)[:_MOST_COLUMNS])
