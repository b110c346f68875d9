"""Join an export with the recorded events, and leave out what was erased."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ddrerank.actions import action_weight
from ddrerank.blend.manifest import Manifest, keyed_hash
from ddrerank.config import EventSource, Settings
from ddrerank.data.catalog import Catalog
from ddrerank.data.events import concatenated, read_events, without_repeats
from ddrerank.data.log import Dataset, is_future, make_log
from ddrerank.data.overlap import not_exported
from ddrerank.data.table import Table
from ddrerank.features.users import LIVE_EVENTS
from ddrerank.online.erasure import export_cutoffs
from ddrerank.pipeline.retention import trusted_time
from ddrerank.stores.base import Journal, Recorded, Store
from ddrerank.types import DAY, Mask


@dataclass(frozen=True)
class Inputs:
    data: Dataset
    exported: int
    on_known_items: int  # Of those exported.
    recorded: int
    from_the_future: int
    skipped: dict[str, int]
    absorbed: dict[str, list[str]]  # The keys of each user's latest recorded events.
    erasures: dict[str, float]
    trusted_time: float


def with_journal(
    catalog: Catalog,
    exported: pd.DataFrame,
    store: Store,
    served: Manifest | None,
    secret: str,
    settings: Settings,
) -> Inputs:
    """Add the recorded events that the export lacks, and leave out those that were erased."""
    erasures = store.journal.erasures()
    journal = _not_erased(store.journal, erasures, secret, settings.events.exclude_users)
    now = trusted_time(served, (event.arrived for event in journal), settings.retention_days)
    oldest = now - settings.retention_days * DAY
    recorded, absorbed = _recorded(
        [e for e in journal if not e.shown and e.arrived >= oldest], settings
    )
    distinct = without_repeats(exported)
    erased = _erased_rows(distinct, export_cutoffs(store, erasures), secret)
    events = distinct[~erased] if erased.any() else distinct
    added = not_exported(recorded, events) if len(recorded) else recorded
    events = concatenated([events, added]) if len(added) else events
    log, skipped = make_log(events, catalog, settings.action_weights, settings.events.exclude_users)
    others = {
        "repeated": len(exported) - len(distinct),
        "recorded and exported": len(recorded) - len(added),
        "erased": int(erased.sum()),
    }
    items = exported["item_id"].cat
    return Inputs(
        data=Dataset(catalog, log),
        exported=len(exported),
        on_known_items=int((catalog.rows(items.categories) >= 0)[items.codes].sum()),
        recorded=len(recorded),
        from_the_future=int(is_future(events["timestamp"].to_numpy()).sum()),
        skipped=skipped | {reason: count for reason, count in others.items() if count},
        absorbed=absorbed,
        erasures=erasures,
        trusted_time=now,
    )


def _erased_rows(exported: pd.DataFrame, cutoffs: Mapping[str, float], secret: str) -> Mask:
    users = exported["user_id"].cat
    until = [cutoffs.get(keyed_hash(secret, user), -np.inf) for user in users.categories]
    return np.asarray(exported["timestamp"].to_numpy() <= np.array(until)[users.codes])


def _not_erased(
    journal: Journal, erasures: Mapping[str, float], secret: str, excluded: list[str]
) -> list[Recorded]:
    """An event can be on its way while its user is erased. Such stragglers are deleted here, and
    so is all that was recorded for an account before it was excluded."""
    events = list(journal.events())
    keys = {user: keyed_hash(secret, user) for user in {event.user for event in events}}
    unwanted = keys.keys() & excluded
    for user in unwanted:
        journal.erase(user, keys[user], erasures.get(keys[user]))
    stragglers = {e.key for e in events if e.at <= erasures.get(keys[e.user], -np.inf)}
    journal.discard(stragglers)
    return [e for e in events if e.key not in stragglers and e.user not in unwanted]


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
