"""Read a job's items, events, users and lineage from wherever they are given."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar
from urllib.parse import quote

import pandas as pd

from ddrerank.config import EventSource, ItemSource, Settings, Source, validated
from ddrerank.data.catalog import Catalog, missing_items, read_catalog
from ddrerank.data.events import EVENT_COLUMNS, concatenated, read_events
from ddrerank.data.formats import dictionary
from ddrerank.data.lineage import LINEAGE_COLUMNS, lineage_matrix, read_edges
from ddrerank.data.log import Dataset, Log
from ddrerank.data.sources import event_tables, item_tables, source_tables
from ddrerank.data.table import Table
from ddrerank.data.users import USER_COLUMNS, Roster, read_roster
from ddrerank.errors import InputError, NotBuiltError
from ddrerank.stores.base import Store
from ddrerank.stores.engine import cluster_of
from ddrerank.types import Json

# A path, the rows themselves, the keys of a source, or None for the source in the settings.
Given = str | Path | pd.DataFrame | Json | None
AnySource = TypeVar("AnySource", bound=Source)

_log = logging.getLogger(__name__)


class Sources(NamedTuple):
    items: Given = None
    events: Given | Sequence[Given] = None
    users: Given = None
    lineage: Given = None

    def event_sources(self, settings: Settings) -> list[tuple[Given, EventSource]]:
        """Each of `events` with its settings. Call `with_sources` first, which lines them up."""
        listed = self.events if isinstance(self.events, list) else []
        return list(zip(listed, settings.event_sources, strict=True))


class Items(NamedTuple):
    catalog: Catalog
    lineage: Sequence[Table] = ()  # The one that came with them.


@dataclass(frozen=True)
class Exports:
    catalog: Catalog
    events: pd.DataFrame
    roster: Roster
    edges: pd.DataFrame | None = None  # The lineage, if there is any.
    skipped: Counter[str] = field(default_factory=Counter)  # Rows that gave no event, by reason.

    def dataset(self, log: Log, teams: dict[str, list[str]]) -> tuple[Dataset, int]:
        """The dataset, and how many edges of the lineage name an item that is not found."""
        found = (None, 0) if self.edges is None else lineage_matrix(self.edges, self.catalog)
        return Dataset(self.catalog, log, found[0], teams), found[1]


def with_sources(settings: Settings, given: Sources) -> tuple[Settings, Sources]:
    """A source that is given as a dict replaces the one in the settings.

    Afterwards `events` has one entry for each of the settings' event sources.
    """
    items, events = given.items, given.events
    if isinstance(items, dict):
        source = validated(ItemSource, items, "items.")
        settings, items = settings.model_copy(update={"items": source}), None
    if events is None:
        return settings, given._replace(items=items, events=[None] * len(settings.event_sources))
    listed = [events] if isinstance(events, str) or not isinstance(events, Sequence) else events
    # If several sources are configured, it is not known which one's settings suit a given file.
    plain = EventSource(exclude_users=settings.excluded_users)
    usual = plain if settings.more_events else settings.events
    first, *more = [
        validated(EventSource, each, "events.") if isinstance(each, dict) else usual
        for each in listed
    ] or [plain]
    settings = settings.model_copy(update={"events": first, "more_events": more})
    rest: list[Given] = [None if isinstance(each, dict) else each for each in listed] or [None]
    return settings, given._replace(items=items, events=rest)


def read_sources(given: Sources, settings: Settings, store: Store) -> Exports:
    """`given` and `settings` are as `with_sources` returns them."""
    _require_items(given.items, settings.items)
    skipped = Counter[str]()
    pairs = given.event_sources(settings)
    events = concatenated([read_exported(*pair, store, skipped=skipped) for pair in pairs])
    seen = events["item_id"].cat.categories if settings.items.add_unknown else ()
    items = read_items(given.items, settings.items, store, seen)
    return replace(with_users_and_lineage(items, events, given, settings, store), skipped=skipped)


def with_users_and_lineage(
    items: Items, events: pd.DataFrame, given: Sources, settings: Settings, store: Store
) -> Exports:
    users = read_rows(given.users, USER_COLUMNS, store, settings.users)
    lineage = [*read_rows(given.lineage, LINEAGE_COLUMNS, store, settings.lineage), *items.lineage]
    edges = read_edges(lineage) if lineage else None
    return Exports(items.catalog, events, read_roster(users, settings.user_case), edges)


def read_items(given: Given, source: ItemSource, store: Store, seen: Iterable[str] = ()) -> Items:
    """`seen` are ids that become items if they find none in the source."""
    _require_items(given, source)
    _log.info("Reading items")
    source, frame = _pointed(source, given)
    tables, lineage = item_tables(source, frame, partial(_documents, store))
    if added := set(seen):
        found = read_catalog(tables, source).resolve(added)
        added -= {*found.items, *found.ambiguous}
    if source.format == "dictionary":  # Every model is an item, with a row or without.
        added |= {parent for table in tables for parent in table.text("parent_id")}
    tables += [missing_items(added, tables)] if any(tables) else []
    return Items(read_catalog(tables, source), lineage)


def read_changed_items(given: Given, source: ItemSource, store: Store) -> dict[str, Json]:
    """The rows of `items --put` by id, each with only the cells that it has."""
    source, frame = _pointed(source, given)
    tables, _ = item_tables(source, frame, partial(_documents, store), ["item_id"])
    rows = read_catalog(tables, source, partial=True).records()
    return {
        row["item_id"]: {c: cell for c, cell in row.items() if cell is not None} for row in rows
    }


def read_exported(
    given: Given,
    source: EventSource,
    store: Store,
    required: Sequence[str] = EVENT_COLUMNS,
    skipped: Counter[str] | None = None,
) -> pd.DataFrame:
    source, frame = _pointed(source, given)
    if source.is_given or frame is not None:
        _log.info("Reading events")
    if source.format == "dictionary":
        source = source.model_copy(update={"actions": dictionary.ACTIONS | source.actions})
    left_out = Counter[str]() if skipped is None else skipped
    tables = event_tables(source, frame, partial(_documents, store), required, left_out)
    return read_events(tables, source, required)


def read_rows(
    given: Given, required: Sequence[str], store: Store, configured: Source | None = None
) -> Iterable[Table]:
    """Any other table: a path, a DataFrame, or the keys that all sources have."""
    source = validated(Source, given) if isinstance(given, dict) else configured or Source()
    source, frame = _pointed(source, None if isinstance(given, dict) else given)
    return source_tables(source, frame, partial(_documents, store), required, None)


def _require_items(given: Given, source: ItemSource) -> None:
    if given is None and not source.is_given:
        raise InputError("No items were given. Pass --items, or run `ddrerank init`.")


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
