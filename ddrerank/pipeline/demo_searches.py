"""A month of made-up searches, so that the demo's search log has something to show."""

from datetime import UTC, datetime, timedelta
from random import Random

from ddrerank.blend.manifest import Manifest
from ddrerank.online.recording import Event
from ddrerank.ranker import Ranker
from ddrerank.stores.base import Store

_VISITORS = [f"visitor{number}" for number in range(1, 9)]
_DAYS = 28
# Each is how many visits, and the queries of one. A hit is opened only for a last query in
# `_SATISFYING`.
_VISITS = [
    (24, ["party"]),
    (15, ["account"]),
    (9, ["card transaction"]),
    (6, ["exposure"]),
    (9, ["client", "party"]),
    (5, ["fx", "currency"]),
    (3, ["kyc"]),
    (6, ["customer"]),
    (3, ["bank"]),
]
_SATISFYING = {"party", "account", "card transaction", "exposure", "currency"}


def make_searches(ranker: Ranker) -> None:
    rng, now, clicks = Random(0), datetime.now(UTC), []
    for queries in (queries for count, queries in _VISITS for _ in range(count)):
        user, at = rng.choice(_VISITORS), now - timedelta(days=rng.uniform(0.1, _DAYS))
        for query in queries:
            at += timedelta(seconds=20)
            hits = ranker.search(user, query, at=at).hits
            if hits and query in _SATISFYING:
                clicks.append(Event(user, rng.choice(hits[:3]).id, "search", query, at))
    ranker.record_many(clicks)


def clear_searches(store: Store, served: Manifest) -> None:
    """So that the next build of the demo learns just what the first did."""
    keys = {user: served.user_key(user) for user in _VISITORS}
    erasures = store.journal.erasures(keys.values())
    for user, key in keys.items():
        store.journal.erase([user], key, erasures.get(key))
