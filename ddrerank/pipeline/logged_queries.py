"""Choose the searches of a log that the weights are fitted on."""

from typing import NamedTuple

import numpy as np

from ddrerank.blend.fit import MIN_EXAMPLES
from ddrerank.data.catalog import Catalog
from ddrerank.data.log import Dataset, Log, turns
from ddrerank.pipeline.stand_ins import stand_in
from ddrerank.types import Ints

_REPLAYED_SHARE = 0.4
_MAX_SEARCHES = 2_000
_MAX_SHARE_OF_ONE_USER = 0.1
_HELD_OUT_SHARE = 0.5
# The weights also serve `recommend`, so some training searches are asked again without a query.
# Each scores the whole catalog, so a large one gets fewer.
_RECOMMENDATIONS, _ITEMS_SCORED = (100, 500), 20_000_000


class LoggedQuery(NamedTuple):
    at: float
    user: int  # -1 for someone whom the log lacks.
    query: str
    item: int
    held_out: bool = False


def logged_queries(data: Dataset, seed: int) -> tuple[list[LoggedQuery], bool]:
    """A sample of the latest searches in time order, and whether their queries are made up."""
    log, rng = data.log, np.random.default_rng(seed)
    # Busy accounts are thinned out first, or the latest events might all be one account's.
    share = _fair_share(log.user) / np.maximum(np.bincount(log.user), 1)
    fair = np.flatnonzero(rng.random(len(log)) < share[log.user])
    recent = fair[int(len(fair) * (1 - _REPLAYED_SHARE)) :]
    # The models that the replay uses must have some past to learn from.
    recent = recent[log.time[recent] > log.time[:1]] if len(log) else recent
    has_queries = int((log.query[recent] >= 0).sum()) >= MIN_EXAMPLES
    events = rng.permutation(recent[log.query[recent] >= 0] if has_queries else recent)
    events = events[turns(log.user[events]) < _fair_share(log.user[events])][:_MAX_SEARCHES]
    events, queries = queries_for(log, events, data.catalog, rng, has_queries)
    held_out = (rng.random(len(events)) < _HELD_OUT_SHARE).tolist()
    times, users, items = (each[events].tolist() for each in (log.time, log.user, log.item))
    searches = list(map(LoggedQuery, times, users, queries, items, held_out))
    unasked = [search._replace(query="") for search in searches if not search.held_out]
    count = np.clip(_ITEMS_SCORED // len(data.catalog), *_RECOMMENDATIONS)
    return sorted(
        unasked[:count] + [search for search in searches if search.query]
    ), not has_queries


def queries_for(
    log: Log, events: Ints, catalog: Catalog, rng: np.random.Generator, has_queries: bool
) -> tuple[Ints, list[str]]:
    """The events, and a query for each.

    With `has_queries`, events that lack one are left out. Otherwise each gets a query that is made
    up from its item's name.
    """
    if has_queries:
        events = events[log.query[events] >= 0]
        return events, [log.queries[query] for query in log.query[events].tolist()]
    names, parents = catalog.text("name"), catalog.text("parent_id")
    seeded = zip(
        log.item[events].tolist(), rng.integers(2**31, size=len(events)).tolist(), strict=True
    )
    return events, [stand_in(names[item], parents[item], seed) for item, seed in seeded]


def _fair_share(users: Ints) -> int:
    """How many events each user may keep, so that nobody has over a tenth of those that are kept.

    With under twenty users, the limit is twice an equal share.
    """
    counts = np.trim_zeros(np.sort(np.bincount(users)))
    share = max(_MAX_SHARE_OF_ONE_USER, 2 / max(len(counts), 1))
    totals = np.cumsum(counts) + counts * np.arange(len(counts))[::-1]
    return int(counts[counts <= share * totals].max(initial=1))
