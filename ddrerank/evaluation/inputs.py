"""Read what an evaluation needs, which may be less than a build does."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

import numpy as np

from ddrerank.config import Settings, Source
from ddrerank.data.catalog import missing_items, read_catalog
from ddrerank.data.events import concatenated, without_repeats
from ddrerank.data.formats import movielens
from ddrerank.data.joining import joined
from ddrerank.data.log import Dataset, make_log
from ddrerank.data.table import MissingColumnError
from ddrerank.errors import InputError
from ddrerank.pipeline.inputs import (
    Items,
    Sources,
    read_exported,
    read_items,
    with_users_and_lineage,
)
from ddrerank.stores.base import Store

AnySource = TypeVar("AnySource", bound=Source)
Read = TypeVar("Read")


def read_dataset(
    given: Sources, store: Store, settings: Settings, rated: bool, timed: bool
) -> Dataset:
    """Without items, the catalog is the ids in the events."""
    sources = given.event_sources(settings)
    if not any(events is not None or source.is_given for events, source in sources):
        raise InputError("No events were given. Pass --events, or set [events] in ddrerank.toml.")
    required = ["user_id", "item_id", *["rating"] * rated, *["timestamp"] * timed]
    read = (
        _under_any_header(
            partial(read_exported, events, store=store, required=required),
            source,
            movielens.EVENT_COLUMNS,
        )
        for events, source in sources
    )
    exported = concatenated(list(read))
    seen = exported["item_id"].cat.categories
    if given.items is None and not settings.items.is_given:
        items = Items(read_catalog([missing_items(seen, [])], settings.items))
    else:
        added = seen if settings.items.add_unknown else ()
        items = _under_any_header(
            lambda source: read_items(given.items, source, store, added),
            settings.items,
            movielens.ITEM_COLUMNS,
        )
    exports = with_users_and_lineage(items, exported, given, settings, store)
    events = without_repeats(joined(exported, items.catalog, exports.roster))
    excluded = set(map(exports.roster.person, settings.excluded_users))
    log, _ = make_log(events, items.catalog, settings.action_weights, excluded)
    log = log.take(~np.isnan(log.rating)) if rated else log
    return exports.dataset(log, exports.roster.teams)[0]


def _under_any_header(
    read: Callable[[AnySource], Read], source: AnySource, others: Sequence[dict[str, str]]
) -> Read:
    try:
        return read(source)
    except MissingColumnError:
        for columns in () if source.columns else others:
            with suppress(MissingColumnError):
                return read(source.model_copy(update={"columns": columns}))
        raise
