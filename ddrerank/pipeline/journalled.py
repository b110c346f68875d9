"""Join an export with the recorded events, and leave out what was erased."""

import time
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ddrerank.actions import action_weight
from ddrerank.blend.manifest import keyed_hash
from ddrerank.config import EventSource, Settings
from ddrerank.data.catalog import Catalog
from ddrerank.data.events import concatenated, read_events
from ddrerank.data.log import Dataset, make_log
from ddrerank.data.overlap import not_exported
from ddrerank.data.table import Table
from ddrerank.features.users import LIVE_EVENTS
from ddrerank.stores.base import Journal, Recorded
from ddrerank.types import DAY


@dataclass(frozen=True)
class Inputs:
    data: Dataset
    exported: int
    on_known_items: int  # Of those exported.
    recorded: int
    skipped: dict[str, int]
    absorbed: dict[str, list[str]]  # The keys of each user's latest recorded events.
    erasures: dict[str, float]


def with_journal(
    catalog: Catalog, exported: pd.DataFrame, journal: Journal, secret: str, settings: Settings
) -> Inputs:
    """Add the recorded events that the export lacks, and leave out those that were erased."""
    erasures = journal.erasures()
    recorded, absorbed = _recorded(_not_erased(journal, erasures, secret, settings), settings)
    added = not_exported(recorded, exported) if len(recorded) else recorded
    events = concatenated([exported, added]) if len(added) else exported
    users = events["user_id"].cat
    erased_at = [erasures.get(keyed_hash(secret, user), -np.inf) for user in users.categories]
    erased = events["timestamp"].to_numpy() <= np.array(erased_at)[users.codes]
    kept = events[~erased] if erased.any() else events
    log, skipped = make_log(kept, catalog, settings.action_weights, settings.events.exclude_users)
    others = {"recorded and exported": len(recorded) - len(added), "erased": int(erased.sum())}
    skipped |= {reason: count for reason, count in others.items() if count}
    items = exported["item_id"].cat
    known = int((catalog.rows(items.categories) >= 0)[items.codes].sum())
    data = Dataset(catalog, log)
    return Inputs(data, len(exported), known, len(recorded), skipped, absorbed, erasures)


def _not_erased(
    journal: Journal, erasures: dict[str, float], secret: str, settings: Settings
) -> list[Recorded]:
    """An event can be on its way while its user is erased. Such stragglers are deleted here."""
    events = list(journal.events(since=time.time() - settings.retention_days * DAY))
    erased_at = {user: erasures.get(keyed_hash(secret, user)) for user in {e.user for e in events}}
    stragglers = {e.key for e in events if e.at <= (erased_at[e.user] or -np.inf)}
    journal.discard(stragglers)
    return [event for event in events if not event.shown and event.key not in stragglers]


def _recorded(
    events: list[Recorded], settings: Settings
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    events.sort(key=lambda event: event.arrived)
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
