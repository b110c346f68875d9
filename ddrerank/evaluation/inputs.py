"""Read what an evaluation needs, which may be less than a build does."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

import numpy as np

from ddrerank.config import Settings, Source
from ddrerank.data.catalog import missing_items, read_catalog
from ddrerank.data.events import without_repeats
from ddrerank.data.formats import movielens
from ddrerank.data.log import Dataset, make_log
from ddrerank.data.table import MissingColumnError
from ddrerank.errors import InputError
from ddrerank.pipeline.inputs import Given, read_exported, read_items
from ddrerank.stores.base import Store

AnySource = TypeVar("AnySource", bound=Source)
Read = TypeVar("Read")


def read_dataset(
    events: Given, items: Given, store: Store, settings: Settings, rated: bool, timed: bool
) -> Dataset:
    """Without items, the catalog is the ids in the events."""
    if events is None and not settings.events.is_given:
        raise InputError("No events were given. Pass --events, or set [events] in ddrerank.toml.")
    required = ["user_id", "item_id", *["rating"] * rated, *["timestamp"] * timed]
    exported = _under_any_header(
        lambda source: read_exported(events, source, store, required),
        settings.events,
        movielens.EVENT_COLUMNS,
    )
    seen = exported["item_id"].cat.categories
    if items is None and not settings.items.is_given:
        catalog = read_catalog([missing_items(seen, [])], settings.items)
    else:
        added = seen if settings.items.add_unknown else ()
        catalog = _under_any_header(
            lambda source: read_items(items, source, store, added),
            settings.items,
            movielens.ITEM_COLUMNS,
        )
    log, _ = make_log(
        without_repeats(exported), catalog, settings.action_weights, settings.events.exclude_users
    )
    return Dataset(catalog, log.take(~np.isnan(log.rating)) if rated else log)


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
