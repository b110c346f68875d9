"""From a source's settings to tables in ddrerank's columns."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ddrerank.config import EventSource, ItemSource, Source
from ddrerank.data.catalog import ITEM_COLUMNS
from ddrerank.data.events import EVENT_COLUMNS
from ddrerank.data.files import ROWS_PER_TABLE, explained, find_files, json_lines, read_tables
from ddrerank.data.formats import dbt, dictionary, movielens, ubi
from ddrerank.data.sql import query_tables
from ddrerank.data.table import Table
from ddrerank.names import plain_name
from ddrerank.types import Json

# Gives the documents of an index with these fields, or with all of them.
Scan = Callable[[str, Sequence[str] | None], Iterable[Json]]

_ITEM_FIELDS = (*ITEM_COLUMNS, "description", "parent_id", "type", "created_at", "keywords")
_EVENT_FIELDS = (*EVENT_COLUMNS, "action", "query", "rating", "session_id", "event_id")


def item_tables(
    source: ItemSource,
    frame: pd.DataFrame | None,
    scan: Scan,
    required: Sequence[str] = ITEM_COLUMNS,
) -> Iterable[Table]:
    """A `frame` stands in for whatever the source points at."""
    path = Path(source.path or "").expanduser()
    if frame is None and (source.format == "dbt" or path.name == "manifest.json"):
        catalog = Path(source.catalog).expanduser() if source.catalog else None
        return [dbt.items(path, catalog, source.encoding).renamed(source.columns)]
    if source.format == "dictionary":
        return map(
            dictionary.items, source_tables(source, frame, scan, dictionary.ITEM_HEADER, None)
        )
    return source_tables(source, frame, scan, required, _ITEM_FIELDS)


def event_tables(
    source: EventSource,
    frame: pd.DataFrame | None,
    scan: Scan,
    required: Sequence[str] = EVENT_COLUMNS,
) -> Iterable[Table]:
    if source.format == "ubi" and frame is None:
        origin = source.index or source.path or ""
        return [ubi.events(_ubi_records(source, scan), origin).renamed(source.columns)]
    if source.format == "dictionary":
        return map(
            dictionary.events, source_tables(source, frame, scan, dictionary.EVENT_HEADER, None)
        )
    return source_tables(source, frame, scan, required, _EVENT_FIELDS)


def source_tables(
    source: Source,
    frame: pd.DataFrame | None,
    scan: Scan,
    required: Sequence[str],
    known: Sequence[str] | None,
) -> Iterator[Table]:
    tables: Iterable[Table] = ()
    if frame is not None:
        tables = [Table.of(frame, "The DataFrame")]
    elif source.sql and source.url:
        tables = query_tables(source.url.get_secret_value(), source.sql)
    elif source.index:
        fields = known and [
            *(f for f in known if f not in source.columns),
            *source.columns.values(),
        ]
        tables = _index_tables(scan(source.index, fields), fields, f"The index {source.index!r}")
    elif source.path:
        theirs = {plain_name(ours): plain_name(name) for ours, name in source.columns.items()}
        tables = _file_tables(source.path, source.encoding, [theirs.get(n, n) for n in required])
    return (table.renamed(source.columns) for table in tables)


def _file_tables(pattern: str, encoding: str, header: Sequence[str]) -> Iterator[Table]:
    for path in find_files(pattern):
        table = movielens.headless(path)
        yield from read_tables(path, encoding, header) if table is None else [table]


def _index_tables(
    documents: Iterable[Json], fields: Sequence[str] | None, origin: str
) -> Iterator[Table]:
    numbered = enumerate(documents, 1)
    while block := dict(itertools.islice(numbered, ROWS_PER_TABLE)):
        rows = [{f: _at_path(doc, f) for f in fields or doc} for doc in block.values()]
        yield Table(pd.DataFrame(rows, list(block), dtype=object).dropna(axis=1, how="all"), origin)


def _at_path(node: Any, path: str) -> Any:
    """
    >>> _at_path({"tags": [{"name": "pii"}, {"name": "gold"}]}, "tags.name")
    ['pii', 'gold']
    """
    if isinstance(node, list):
        return [value for part in node if (value := _at_path(part, path)) is not None]
    if not isinstance(node, dict):
        return None
    first, dot, rest = path.partition(".")
    return node.get(path) if path in node or not dot else _at_path(node.get(first), rest)


def _ubi_records(source: EventSource, scan: Scan) -> Iterator[tuple[int, Json]]:
    if source.index:
        yield from enumerate(scan(source.index, None), 1)
        return
    earlier = 0
    for path in find_files(source.path or ""):
        with explained(path):
            lines = [(earlier + n, record) for n, record in json_lines(path, source.encoding)]
        yield from lines
        earlier = lines[-1][0] if lines else earlier
