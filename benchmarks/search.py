"""Speed on the engine, beside plain BM25 and the history recipe."""

import numpy as np
import pandas as pd

import ddrerank
from benchmarks.http_client import http_api
from benchmarks.rivals import Catalog, every_word
from benchmarks.timing import against, in_turns, per_second, seconds
from benchmarks.workload import arguments, read_log, scratch_name, searches, show

WARM_UP, TIMED = 1_500, 1_000
HEAVY_USER, HEAVY_EVENTS = "heavy", 100_000


def with_heavy_user(events):
    busiest = events[events.item_id.str.startswith("t0_")]
    added = busiest.sample(HEAVY_EVENTS, replace=True, random_state=0).assign(user_id=HEAVY_USER)
    return pd.concat([events, added])


def agreement(open_ranker, pairs):
    fast, full = open_ranker(), open_ranker(window=0)
    tops = [[{hit.id for hit in r.search(*pair).hits} for r in (fast, full)] for pair in pairs]
    return np.mean([len(ours & wanted) / len(wanted) for ours, wanted in tops])


def console(post, pairs):
    def slide(user, query):
        tuning = {"pins": {"popularity": len(query) / 10}}
        post("/admin/try", user=user, query=query, tuning=tuning)
        return post("/admin/weights/rescore", tuning=tuning)["searches"]

    count, times = slide(*pairs[0]), in_turns({"slider": slide}, pairs[:100])["slider"]
    show("slider", searches=count, p50_ms=times[0], p95_ms=times[1])


def experiment(open_ranker, pairs):
    def frozen():
        """A ranker that no longer looks for changes, so that both states can take turns."""
        ranker = open_ranker()
        served = ranker.services.watcher.current()
        ranker.services.watcher.current = lambda: served
        return ranker

    plain, admin = frozen(), open_ranker()
    admin.experiments.start("bench", {"recency": 0.3})
    with frozen() as testing:
        admin.experiments.stop()
        against(
            in_turns({"experiment": testing.search, "none": plain.search}, pairs),
            "experiment",
            "none",
        )


def main():
    options = arguments(__doc__, copies=19)
    items, events = read_log(options.data, options.copies)
    pairs = searches(events, WARM_UP + TIMED)
    with scratch_name(options.engine) as name:
        catalog = Catalog(options.engine, name, items)
        catalog.load()
        catalog.load_history(events)
        ddrerank.build(items, with_heavy_user(events), options.engine, name)

        def open_ranker(**settings):
            return ddrerank.Ranker(options.engine, name, **settings)

        ranker, hosted = open_ranker(), open_ranker()

        def personalize(user, query):
            catalog.search(hosted.personalize(user, {"query": every_word(query)}, "urn", "schema"))

        contenders = {"search": ranker.search, "personalize": personalize}
        times = in_turns(
            contenders | {"bm25": catalog.bm25, "recipe": catalog.recipe}, pairs, WARM_UP
        )
        for pair in (("search", "bm25"), ("search", "recipe"), ("personalize", "recipe")):
            against(times, *pair)
        ours, theirs = (
            per_second(each, pairs, 8) for each in (open_ranker().search, catalog.recipe)
        )
        show("8 clients, searches a second", ratio=ours / theirs, ours=ours)

        heavy = {"heavy user": lambda _, query: ranker.search(HEAVY_USER, query)}
        against(in_turns(heavy | {"typical": ranker.search}, pairs[:500]), "heavy user", "typical")
        with http_api(options.engine, name) as post:
            both = {"http": lambda user, query: post("/search", user=user, query=query)}
            against(
                in_turns(both | {"python": open_ranker().search}, pairs, WARM_UP), "http", "python"
            )
            console(post, pairs)

        experiment(open_ranker, pairs)

        for label, pins in (
            ("fitted", {}),
            ("vectors", {"content": 2, "mf": 0.5}),
            ("no statistics", {"popularity": 0, "parent_popularity": 0}),
        ):
            ranker.weights.reset()
            ranker.weights.set(pins)
            show(
                f"top 10 the same as the full script, {label}",
                share=agreement(open_ranker, pairs[:500]),
            )
        show(
            "attach",
            seconds=seconds(lambda: ddrerank.attach(catalog.index, "urn", options.engine, name)),
        )


if __name__ == "__main__":
    main()
