"""Speed on the engine, beside plain BM25 and the history recipe, all on one HTTP client."""

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd

import ddrerank
from benchmarks.http_client import http_api
from benchmarks.rivals import Catalog, any_word
from benchmarks.timing import against, in_turns, per_second
from benchmarks.workload import arguments, read_log, scratch_name, searches, show, with_slips

WARM_UP, TIMED, CLIENTS = 1_500, 1_000, 8
HEAVY_USER, HEAVY_EVENTS = "heavy", 100_000
WEIGHTS = {
    "fitted": {},
    "vectors": {"content": 2, "mf": 0.5},
    "no popularity": {"popularity": 0, "parent_popularity": 0},
}


def with_heavy_user(events):
    one_tenant = events[~events.item_id.str.match(r"t[1-9]\d*_")]
    added = one_tenant.sample(HEAVY_EVENTS, replace=True, random_state=0).assign(user_id=HEAVY_USER)
    return pd.concat([events, added])


def beside_the_recipe(label, ranker, recipe, pairs):
    found_nothing = []
    contenders = {
        label: lambda *pair: found_nothing.append(not ranker.search(*pair).hits),
        "recipe": recipe,
    }
    against(in_turns(contenders, pairs, WARM_UP), label, "recipe")
    show(f"{label}, found nothing", share=np.mean(found_nothing))


def query_cache(open_ranker, pairs):
    """Many of these queries recur, which may not be so in another log."""
    usual, forgetful = open_ranker(), open_ranker()

    def clear(*_):
        forgetful.services.watcher.current().understand.cache_clear()

    both = {"no query cached": forgetful.search, "usual": usual.search}
    against(in_turns(both, pairs, WARM_UP, before=clear), "no query cached", "usual")
    cache = usual.services.watcher.current().understand.cache_info()
    show("queries that were cached", share=cache.hits / len(pairs))


def vocabulary_memory(ranker, pairs):
    """After queries with slips, which make a backend build all its look-ups and fill its caches."""
    served = ranker.services.watcher.current()
    tracemalloc.start()
    for _, query in pairs:
        ranker.search(None, query)
    with_queries = tracemalloc.get_traced_memory()[0] / 2**20
    served.understand.cache_clear()
    without = tracemalloc.get_traced_memory()[0] / 2**20
    tracemalloc.stop()
    words = len(served.tables.parser().vocabulary.words)
    show("vocabulary, MB", words=words, own=without, cached_queries=with_queries - without)


def agreement(open_ranker, pairs):
    for label, pins in WEIGHTS.items():
        open_ranker().weights.set(pins)
        fast, full = open_ranker(), open_ranker(window=0)
        tops = [[{hit.id for hit in r.search(*pair).hits} for r in (fast, full)] for pair in pairs]
        share = np.mean([len(ours & wanted) / len(wanted) for ours, wanted in tops if wanted])
        show(f"top 10 the same as the full script's, {label}", share=share)
        fast.weights.reset()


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
        times = in_turns({"experiment": testing.search, "none": plain.search}, pairs)
        against(times, "experiment", "none")


def main():
    options = arguments(__doc__, copies=19, semantic=0)
    items, events = read_log(options.data, options.copies)
    pairs = searches(events, WARM_UP + TIMED)
    slipped = searches(events.assign(query=with_slips(events, items)), WARM_UP + TIMED)
    with scratch_name(options.engine) as name:
        catalog = Catalog(options.engine, name, items)
        catalog.load()
        catalog.load_history(events)
        log, semantic = with_heavy_user(events), bool(options.semantic)
        ddrerank.build(items, log, options.engine, name, semantic=semantic)
        open_ranker = partial(ddrerank.Ranker, options.engine, name)
        fuzzy_recipe = partial(catalog.recipe, matching=any_word)
        beside_the_recipe("slips", open_ranker(), fuzzy_recipe, slipped)
        query_cache(open_ranker, slipped)
        if not semantic:
            by_words(options.engine, name, catalog, pairs)
            vocabulary_memory(open_ranker(), slipped)
        agreement(open_ranker, pairs[:250] + slipped[:250])


def by_words(engine, name, catalog, pairs):
    open_ranker = partial(ddrerank.Ranker, engine, name)
    beside_the_recipe("clean", ranker := open_ranker(), catalog.recipe, pairs)
    beside_the_recipe("clean, every profile cached", ranker, catalog.recipe, pairs)
    ours, theirs = (per_second(f, pairs, CLIENTS) for f in (open_ranker().search, catalog.recipe))
    show(f"{CLIENTS} clients, searches a second", ratio=ours / theirs, ours=ours)
    heavy = {"heavy user": lambda _, query: ranker.search(HEAVY_USER, query)}
    against(in_turns(heavy | {"typical": ranker.search}, pairs[:500]), "heavy user", "typical")
    with http_api(engine, name) as post:
        both = {"http": lambda user, query: post("/search", user=user, query=query)}
        against(in_turns(both | {"python": open_ranker().search}, pairs, WARM_UP), "http", "python")
    experiment(open_ranker, pairs)


if __name__ == "__main__":
    main()
