"""Join the exports with each other and with the recorded events, without what was erased."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ddrerank.actions import action_weight
from ddrerank.blend.manifest import Manifest, keyed_hash
from ddrerank.config import EventSource, Settings
from ddrerank.data.events import concatenated, read_events, without_repeats
from ddrerank.data.joining import Unmatched, commonest_unmatched, joined
from ddrerank.data.log import Dataset, is_future, make_log
from ddrerank.data.overlap import not_exported
from ddrerank.data.table import Table
from ddrerank.data.users import Roster
from ddrerank.features.users import LIVE_EVENTS
from ddrerank.pipeline.erasures import Erasures
from ddrerank.pipeline.inputs import Exports
from ddrerank.pipeline.retention import trusted_time
from ddrerank.stores.base import Recorded, Store
from ddrerank.types import DAY

_MANY_UNMATCHED = 0.1


@dataclass(frozen=True)
class Inputs:
    data: Dataset
    exported: int
    on_known_items: int  # How many of the exported events found their item.
    unmatched: list[Unmatched]  # The commonest ids that found no item, if many did not.
    recorded: int
    from_the_future: int
    skipped: dict[str, int]
    lineage_skipped: int
    absorbed: dict[str, list[str]]  # The keys of each user's latest recorded events.
    erasures: dict[str, float]
    excluded: set[str]
    links: dict[str, str]  # From the key of each alias to its person's.
    trusted_time: float


def with_journal(
    exports: Exports, store: Store, served: Manifest | None, secret: str, settings: Settings
) -> Inputs:
    catalog, roster, journal = exports.catalog, exports.roster, _sampled(store.journal.events())
    users = {*exports.events["user_id"].cat.categories, *(event.user for event in journal)}
    erasures = Erasures(store, secret, roster, users)
    excluded = set(map(roster.person, settings.excluded_users))
    journal = erasures.cleared(journal, excluded)
    now = trusted_time(served, (event.arrived for event in journal), settings.retention_days)
    oldest = now - settings.retention_days * DAY
    uses = sorted((e for e in journal if not e.shown and e.arrived >= oldest), key=_arrival)
    exported, recorded = (joined(each, catalog, roster) for each in (exports.events, _frame(uses)))
    distinct = without_repeats(exported)
    erased = erasures.covers(distinct)
    events = distinct[~erased] if erased.any() else distinct
    added = not_exported(recorded, events) if len(recorded) else recorded
    events = concatenated([events, added]) if len(added) else events
    log, skipped = make_log(events, catalog, settings.action_weights, excluded)
    others = {
        "repeated": len(exported) - len(distinct),
        "recorded and exported": len(recorded) - len(added),
        "erased": int(erased.sum()),
        **exports.skipped,
    }
    items = exported["item_id"].cat
    is_unknown = (catalog.rows(items.categories) < 0)[items.codes]
    are_many = is_unknown.sum() > _MANY_UNMATCHED * len(exported)
    data, lineage_skipped = exports.dataset(log, erasures.teams(excluded))
    return Inputs(
        data=data,
        exported=len(exported),
        on_known_items=int((~is_unknown).sum()),
        unmatched=commonest_unmatched(exports.events["item_id"][is_unknown & are_many], catalog),
        recorded=len(recorded),
        from_the_future=int(is_future(events["timestamp"].to_numpy()).sum()),
        skipped=skipped | {reason: count for reason, count in others.items() if count},
        lineage_skipped=lineage_skipped,
        absorbed=_latest_keys(uses, roster, settings),
        erasures=erasures.times,
        excluded=excluded,
        links={keyed_hash(secret, a): keyed_hash(secret, p) for a, p in roster.by_alias.items()},
        trusted_time=now,
    )


def _sampled(journal: Iterable[Recorded]) -> list[Recorded]:
    """Every use, but only each user's earliest shown list, which tells if an erasure missed any.

    A build learns nothing from the lists, and a log of searches can hold many millions.
    """
    uses, earliest = [], dict[str, Recorded]()
    for event in journal:
        if not event.shown:
            uses.append(event)
        elif event.user not in earliest or event.at < earliest[event.user].at:
            earliest[event.user] = event
    return [*uses, *earliest.values()]


def _arrival(event: Recorded) -> float:
    return event.arrived


def _frame(events: list[Recorded]) -> pd.DataFrame:
    rows = [(e.user, e.item, e.action, e.query, e.event_id) for e in events]
    frame = pd.DataFrame(rows, columns=["user_id", "item_id", "action", "query", "event_id"])
    recorded = read_events([Table.of(frame, "The recorded events")], EventSource(), required=())
    return recorded.assign(timestamp=np.array([event.at for event in events], float))


def _latest_keys(
    events: list[Recorded], roster: Roster, settings: Settings
) -> dict[str, list[str]]:
    keys = defaultdict(list)
    for event in events:
        if action_weight(event.action, settings.action_weights):
            keys[roster.person(event.user)].append(event.key)
    # A user's live document holds only their latest events, so only those could be counted twice.
    # Twice as many keys are kept, since the backends' clocks may order events differently.
    return {user: each[-2 * LIVE_EVENTS :] for user, each in keys.items()}
