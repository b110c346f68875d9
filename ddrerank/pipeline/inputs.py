"""Read a job's items and events from wherever they are given."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

import pandas as pd

from ddrerank.config import EventSource, ItemSource, Settings, Source, validated
from ddrerank.data.catalog import Catalog, missing_items, read_catalog
from ddrerank.data.events import EVENT_COLUMNS, read_events
from ddrerank.data.formats import dictionary
from ddrerank.data.sources import event_tables, item_tables, source_tables
from ddrerank.data.table import Table
from ddrerank.errors import InputError, NotBuiltError
from ddrerank.stores.base import Store
from ddrerank.stores.engine import cluster_of
from ddrerank.types import Json

# A path, the rows themselves, the keys of [items] or [events], or None for those in the settings.
Given = str | Path | pd.DataFrame | Json | None
AnySource = TypeVar("AnySource", bound=Source)

_log = logging.getLogger(__name__)


def with_sources(settings: Settings, items: Given, events: Given) -> tuple[Settings, Given, Given]:
    """A source that is given as a dict replaces the one in the settings."""
    if isinstance(items, dict):
        source = validated(ItemSource, items, "items.")
        settings, items = settings.model_copy(update={"items": source}), None
    if isinstance(events, dict):
        log_source = validated(EventSource, events, "events.")
        settings, events = settings.model_copy(update={"events": log_source}), None
    return settings, items, events


def read_sources(
    items: Given, events: Given, settings: Settings, store: Store
) -> tuple[Catalog, pd.DataFrame]:
    _require_items(items, settings.items)
    exported = read_exported(events, settings.events, store)
    seen = exported["item_id"].cat.categories if settings.items.add_unknown else ()
    return read_items(items, settings.items, store, seen), exported


def read_items(given: Given, source: ItemSource, store: Store, seen: Iterable[str] = ()) -> Catalog:
    """`seen` are ids that become items if the source lacks them."""
    _require_items(given, source)
    _log.info("Reading items")
    source, frame = _pointed(source, given)
    tables = list(item_tables(source, frame, partial(_documents, store)))
    if source.format == "dictionary":  # Every model is an item, with a row or without.
        seen = {*seen, *(parent for table in tables for parent in table.text("parent_id"))}
    return read_catalog([*tables, missing_items(seen, tables)] if any(tables) else tables, source)


def read_changed_items(given: Given, source: ItemSource, store: Store) -> dict[str, Json]:
    """By id, with only the cells that each row has."""
    source, frame = _pointed(source, given)
    tables = item_tables(source, frame, partial(_documents, store), ["item_id"])
    rows = read_catalog(tables, source, partial=True).records()
    return {
        row["item_id"]: {c: cell for c, cell in row.items() if cell is not None} for row in rows
    }


def read_exported(
    given: Given, source: EventSource, store: Store, required: Sequence[str] = EVENT_COLUMNS
) -> pd.DataFrame:
    _log.info("Reading events")
    source, frame = _pointed(source, given)
    if source.format == "dictionary":
        source = source.model_copy(update={"actions": dictionary.ACTIONS | source.actions})
    tables = event_tables(source, frame, partial(_documents, store), required)
    return read_events(tables, source, required)


def read_rows(given: Given, required: Sequence[str], store: Store) -> Iterable[Table]:
    """Any other table: a path, a DataFrame, or the keys that all sources have."""
    source = validated(Source, given) if isinstance(given, dict) else Source()
    source, frame = _pointed(source, None if isinstance(given, dict) else given)
    return source_tables(source, frame, partial(_documents, store), required, None)


def _require_items(given: Given, source: ItemSource) -> None:
    if given is None and not source.is_given:
        raise InputError("No items were given. Pass --items, or set [items] in ddrerank.toml.")


def _pointed(source: AnySource, given: Given) -> tuple[AnySource, pd.DataFrame | None]:
    if isinstance(given, str | Path):
        return source.model_copy(update={"path": str(given), "index": None, "sql": None}), None
    if not isinstance(given, pd.DataFrame | None):
        raise InputError(f"Give a path, a pandas DataFrame or a dict, not {type(given).__name__}.")
    return source, given


def _documents(store: Store, index: str, fields: Sequence[str] | None) -> Iterator[Json]:
    indices = cluster_of(store, "A source that is an index")
    try:
        for hit in indices.scan(quote(index, safe=",*"), _source=fields or True):
            yield hit.get("_source", {}) | {"_id": hit["_id"]}
    except NotBuiltError:
        raise InputError(f"There is no index {index!r}. Check the setting 'index'.") from None
