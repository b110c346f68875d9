"""Read a job's items and events, and join the events with those that were recorded."""

import logging
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from ddrerank.actions import action_weight
from ddrerank.blend.manifest import keyed_hash
from ddrerank.blend.profile import LIVE_EVENTS
from ddrerank.config import EventSource, Settings, Source
from ddrerank.data.catalog import ITEM_COLUMNS, Catalog, read_catalog
from ddrerank.data.events import EVENT_COLUMNS, concatenated, not_exported, read_events
from ddrerank.data.log import Dataset, make_log
from ddrerank.data.sources import fetch
from ddrerank.data.table import Table
from ddrerank.errors import InputError
from ddrerank.stores.base import Journal
from ddrerank.types import DAY

Given = str | Path | pd.DataFrame | None
AnySource = TypeVar("AnySource", bound=Source)

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Inputs:
    data: Dataset
    exported: int
    recorded: int
    skipped: dict[str, int]
    absorbed: dict[str, list[str]]  # The keys of each user's latest recorded events.
    erasures: dict[str, float]


def read_sources(items: Given, events: Given, settings: Settings) -> tuple[Catalog, pd.DataFrame]:
    item_source, item_frame = _pointed(settings.items, items)
    event_source, event_frame = _pointed(settings.events, events)
    if item_frame is None and not item_source.path:
        raise InputError("No items were given. Pass --items, or set [items] in ddrerank.toml.")
    _log.info("Reading items")
    catalog = read_catalog(fetch(item_source, ITEM_COLUMNS, item_frame), item_source)
    _log.info("Reading events")
    return catalog, read_events(fetch(event_source, EVENT_COLUMNS, event_frame), event_source)


def with_journal(
    catalog: Catalog, exported: pd.DataFrame, journal: Journal, secret: str, settings: Settings
) -> Inputs:
    """Add the recorded events that the export lacks, and leave out those that were erased."""
    erasures = journal.erasures()
    recorded, absorbed = _recorded(journal, settings)
    added = not_exported(recorded, exported) if len(recorded) else recorded
    events = concatenated([exported, added]) if len(added) else exported
    users = events["user_id"].cat
    erased_at = [erasures.get(keyed_hash(secret, user), -np.inf) for user in users.categories]
    erased = events["timestamp"].to_numpy() <= np.array(erased_at)[users.codes]
    kept = events[~erased] if erased.any() else events
    log, skipped = make_log(kept, catalog, settings.action_weights, settings.events.exclude_users)
    others = {"recorded and exported": len(recorded) - len(added), "erased": int(erased.sum())}
    skipped |= {reason: count for reason, count in others.items() if count}
    return Inputs(Dataset(catalog, log), len(exported), len(recorded), skipped, absorbed, erasures)


def _pointed(source: AnySource, given: Given) -> tuple[AnySource, pd.DataFrame | None]:
    if isinstance(given, str | Path):
        return source.model_copy(update={"path": str(given)}), None
    if not isinstance(given, pd.DataFrame | None):
        raise InputError(f"Give a path or a pandas DataFrame, not {type(given).__name__}.")
    return source, given


def _recorded(journal: Journal, settings: Settings) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    kept = journal.events(since=time.time() - settings.retention_days * DAY)
    events = sorted((event for event in kept if not event.shown), key=lambda event: event.arrived)
    rows = [(e.user, e.item, e.action, e.query, e.event_id) for e in events]
    frame = pd.DataFrame(rows, columns=["user_id", "item_id", "action", "query", "event_id"])
    recorded = read_events([Table.of(frame, "The recorded events")], EventSource(), required=())
    keys = defaultdict(list)
    for event in events:
        if action_weight(event.action, settings.action_weights):
            keys[event.user].append(event.key)
    # Only the latest can still be in the live state. Twice as many allows for uneven clocks.
    latest = {user: each[-2 * LIVE_EVENTS :] for user, each in keys.items()}
    return recorded.assign(timestamp=np.array([event.at for event in events], float)), latest
