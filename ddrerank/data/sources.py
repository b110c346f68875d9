"""From a source's settings to tables in ddrerank's columns."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ddrerank.config import EventSource, ItemSource, Source
from ddrerank.data.catalog import ITEM_COLUMNS
from ddrerank.data.events import USUAL_NAMES
from ddrerank.data.files import ROWS_PER_TABLE, explained, find_files, json_lines, read_tables
from ddrerank.data.formats import dbt, dictionary, git, movielens, ubi
from ddrerank.data.sql import query_tables
from ddrerank.data.table import Table, as_spelt, source_columns
from ddrerank.names import plain_name
from ddrerank.types import Json

# Gives the documents of an index with these fields, or with all of them.
Scan = Callable[[str, Sequence[str] | None], Iterable[Json]]

_ITEM_FIELDS = (*ITEM_COLUMNS, "description", "parent_id", "type", "created_at", "keywords")
_EVENT_FIELDS = (
    *("user_id", "item_id", "timestamp"),
    *("action", "query", "rating", "session_id", "event_id", "count"),
)
_STATEMENTS_PER_TABLE = 20_000  # Each is long.


def item_tables(
    source: ItemSource,
    frame: pd.DataFrame | None,
    scan: Scan,
    required: Sequence[str] = ITEM_COLUMNS,
) -> tuple[list[Table], list[Table]]:
    """The items, and the lineage if the source brings one, as a dbt project does.

    A `frame` stands in for whatever the source points at.
    """
    path = Path(source.path or "").expanduser()
    if frame is None and (source.format == "dbt" or path.name == "manifest.json"):
        catalog = Path(source.catalog).expanduser() if source.catalog else None
        project = dbt.Project(path, catalog, source.encoding)
        return [project.items().renamed(source.columns)], [project.lineage()]
    if source.format == "dictionary":
        tables = source_tables(source, frame, scan, dictionary.ITEM_HEADER, None)
        return list(map(dictionary.items, tables)), []
    return list(source_tables(source, frame, scan, required, _ITEM_FIELDS)), []


def event_tables(
    source: EventSource,
    frame: pd.DataFrame | None,
    scan: Scan,
    required: Sequence[str],
    skipped: Counter[str],
) -> Iterable[Table]:
    """Rows that give no event are counted in `skipped`."""
    if frame is None and not source.is_given:
        return []
    if source.format == "ubi" and frame is None:
        origin = source.index or source.path or ""
        return [ubi.events(_ubi_records(source, scan), origin).renamed(source.columns)]
    if source.format == "git" and frame is None:
        return [git.events(Path(source.path or "").expanduser(), skipped)]
    if source.format == "dictionary":
        return map(
            dictionary.events, source_tables(source, frame, scan, dictionary.EVENT_HEADER, None)
        )
    if source.format == "statements":
        from ddrerank.data.formats import statements  # Its parser is slow to import.

        header, usual = statements.HEADER, statements.USUAL_NAMES
        tables = source_tables(source, frame, scan, header, None, usual, _STATEMENTS_PER_TABLE)
        return [statements.events(tables, source, skipped)]
    return source_tables(source, frame, scan, required, _EVENT_FIELDS, USUAL_NAMES)


def source_tables(
    source: Source,
    frame: pd.DataFrame | None,
    scan: Scan,
    required: Sequence[str],
    known: Sequence[str] | None,
    usual: Mapping[str, Sequence[str]] = {},
    rows: int = ROWS_PER_TABLE,
) -> Iterator[Table]:
    """`usual` has other names under which a column is found, and `known` an index's fields."""
    tables: Iterable[Table] = ()
    if frame is not None:
        tables = [Table.of(frame, "The DataFrame")]
    elif source.sql and source.url:
        tables = query_tables(source.url.get_secret_value(), source.sql, rows)
    elif source.index:
        mapped = (field for theirs in source.columns.values() for field in as_spelt(theirs))
        fields = known and [*(f for f in known if f not in source.columns), *mapped]
        tables = _index_tables(scan(source.index, fields), fields, f"The index {source.index!r}")
    elif source.path:
        tables = _file_tables(source, _their_header(source, required, usual), rows)
    return (table.renamed(source.columns).under_usual_names(usual) for table in tables)


def _their_header(
    source: Source, required: Sequence[str], usual: Mapping[str, Sequence[str]]
) -> list[str]:
    mapped = {
        plain_name(ours): source_columns(theirs)[:1] for ours, theirs in source.columns.items()
    }
    return [
        "|".join(
            n for ours in each.split("|") for n in mapped.get(ours) or [ours, *usual.get(ours, ())]
        )
        for each in required
    ]


def _file_tables(source: Source, header: Sequence[str], rows: int) -> Iterator[Table]:
    for path in find_files(source.path or ""):
        table = movielens.headless(path)
        yield from read_tables(path, source.encoding, header, rows) if table is None else [table]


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
    last = 0
    for path in find_files(source.path or ""):
        earlier = last
        with explained(path):
            for number, record in json_lines(path, source.encoding):
                yield (last := earlier + number), record
