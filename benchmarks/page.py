"""What a search page needs: suggestions, facets with highlights, and groups."""

from random import Random

import numpy as np
import pandas as pd

import ddrerank
from benchmarks.rivals import Catalog
from benchmarks.timing import against, in_turns
from benchmarks.workload import arguments, read_log, scratch_name, searches, show
from ddrerank.limits import DEFAULT_FACET_SIZE

WARM_UP, TIMED = 1_500, 1_000
OWNERS, USERS_CHECKED = 50, 500


def latest_table_is_suggested(ranker, events, names):
    """The share of users who see their latest table among five, after three letters, an hour on."""
    latest = events.groupby("user_id").last()
    found = []
    for user, event in latest.sample(min(USERS_CHECKED, len(latest)), random_state=0).iterrows():
        at = event.timestamp + pd.Timedelta(hours=1)
        hits = ranker.suggest(user, names[event.item_id][:3], 5, at=at.to_pydatetime()).hits
        found.append(event.item_id in [hit.id for hit in hits])
    return np.mean(found)


def measure(ranker, catalog, items, events):
    names, rng = items.set_index("item_id").name, Random(0)
    used = events.groupby("user_id").item_id.agg(list)
    cases = [
        (user, query, names[rng.choice(used[user])][: rng.randint(1, 6)])
        for user, query in searches(events, WARM_UP + TIMED)
    ]
    ours = {"facets": ["type", "parent_id", "owner"], "highlight": True}
    theirs = {"facets": ["type", "schema", "owner"], "size": DEFAULT_FACET_SIZE}
    contenders = {
        "search": lambda user, query, _: ranker.search(user, query),
        "suggest": lambda user, _, letters: ranker.suggest(user, letters),
        "grouped": lambda user, query, _: ranker.search(user, query, group=True),
        "page": lambda user, query, _: ranker.search(user, query, **ours),
        "bm25 page": lambda user, query, _: catalog.page(user, query, **theirs),
    }
    times = in_turns(contenders, cases, WARM_UP)
    for pair in (("suggest", "search"), ("page", "bm25 page"), ("grouped", "search")):
        against(times, *pair)
    show("latest table suggested", share=latest_table_is_suggested(ranker, events, names))


def with_owners(items):
    return items.assign(owner=[f"team{n % OWNERS}" for n in pd.factorize(items.parent_id)[0]])


def main():
    options = arguments(__doc__, copies=19)
    items, events = read_log(options.data, options.copies)
    items = with_owners(items)
    with scratch_name(options.engine) as name:
        catalog = Catalog(options.engine, name, items)
        catalog.load()
        catalog.load_profiles(events)
        ddrerank.build(items, events, options.engine, name)
        measure(ddrerank.Ranker(options.engine, name), catalog, items, events)


if __name__ == "__main__":
    main()
