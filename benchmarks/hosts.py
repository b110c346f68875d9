"""What `personalize` gains and costs on an index and a query that ddrerank did not make.

A part of the log is replayed in periods, each after a build on all before it. Every search is asked
before it is recorded, as it was logged and with a slip, of a strict host and of a fuzzy one.
"""

import itertools
from collections import defaultdict
from functools import partial

import numpy as np

import ddrerank
from benchmarks.rivals import Catalog, any_word, boosted, every_word, recipe_weights
from benchmarks.timing import in_turns
from benchmarks.workload import arguments, read_log, scratch_name, searches, show, with_slips

HOSTS = {"strict": every_word, "fuzzy": any_word}
NAMES, TIMED = 400, 1_500


def host_body(matching, query, at=None):
    exact = {"term": {"name.keyword": {"value": query, "boost": 3}}}
    existing = [{"range": {"created": {"lte": at}}}] if at else []
    return {"query": {"bool": {"must": matching(query), "should": exact, "filter": existing}}}


def personal(catalog, ranker, user, body, at=None):
    return catalog.urns(ranker.personalize(user, body, "urn", "schema", at))


def rankings(catalog, ranker, weights, user, query, at):
    yield ("own index",), [hit.id for hit in ranker.search(user, query, at=at).hits]
    for host, matching in HOSTS.items():
        body = host_body(matching, query, at)
        own = {"bool": {"filter": [body["query"], {"terms": {"urn": list(weights)}}]}}
        found = {item: weights[item] for item in catalog.urns({"query": own, "size": 500})}
        yield (host, "alone"), catalog.urns(body)
        yield (host, "recipe"), catalog.urns({"query": boosted(body["query"], found)})
        yield (host, "personalize"), personal(catalog, ranker, user, body, at)


def replay(catalog, ranker, events, period, ranks):
    for at, moment in period.groupby("timestamp"):
        for search in moment[moment.action == "search"].itertuples():
            own = events[(events.user_id == search.user_id) & (events.timestamp < at)]
            weights = recipe_weights(own, at).droplevel(0).to_dict()
            for kind, query in (("clean", search.query), ("slips", search.slipped)):
                asked = search.user_id, query, at.to_pydatetime()
                for label, ids in rankings(catalog, ranker, weights, *asked):
                    is_found = search.item_id in ids
                    ranks[kind, *label].append(is_found and 1 / (1 + ids.index(search.item_id)))
        rows = moment[["user_id", "item_id", "action", "query"]].itertuples(index=False)
        ranker.record_many([ddrerank.Event(*row, at=at) for row in rows])


def show_gains(ranks):
    mrr = {label: np.mean(each) for label, each in ranks.items()}
    for host, kind in itertools.product(HOSTS, ("clean", "slips")):
        found = {way: mrr[kind, host, way] for way in ("alone", "recipe", "personalize")}
        own = mrr[kind, "own index"]
        share = (found["personalize"] - found["alone"]) / (own - found["alone"])
        show(f"MRR@10, {host} host, {kind}", **found, own_index=own, share_of_its_gain=share)


def show_names_kept(catalog, ranker, items, events):
    """Of the unique names that a host ranks first, those that stay first."""
    queries = items.name.str.replace("_", " ").str.lower()
    unique = items.assign(query=queries)[~queries.duplicated(keep=False)]
    busiest = itertools.cycle(events.user_id.value_counts().index[:20])
    for host, matching in HOSTS.items():
        kept = defaultdict(list)
        for item in unique.sample(min(NAMES, len(unique)), random_state=0).itertuples():
            first, *others = catalog.urns(body := host_body(matching, item.query)) or [None]
            if first == item.item_id and others:
                ranker.record(newcomer := f"{host} {item.Index}", others[0])
                for label, user in (("one_click", newcomer), ("full_history", next(busiest))):
                    kept[label].append(personal(catalog, ranker, user, body)[0] == first)
        shares = {label: np.mean(each) for label, each in kept.items()}
        show(f"still first, {host} host", **shares, names=len(kept["one_click"]))


def show_times(catalog, ranker, events):
    catalog.load_history(events)
    for host, matching in HOSTS.items():

        def ours(user, query, matching=matching):
            catalog.search(ranker.personalize(user, {"query": matching(query)}, "urn", "schema"))

        contenders = {"ours": ours, "recipe": partial(catalog.recipe, matching=matching)}
        times = in_turns(contenders, searches(events, TIMED) * 2, TIMED)
        p50, p95 = times["ours"] / times["recipe"]
        show(f"time over the recipe's, {host} host", p50=p50, p95=p95, ms=times["ours"][0])


def main():
    options = arguments(__doc__, start=0.8, end=1.0, periods=12, copies=1, strength=0.0)
    items, events = read_log(options.data, options.copies)
    events = events.assign(slipped=with_slips(events, items))
    shares = np.linspace(options.start, options.end, options.periods + 1)
    cuts = [events.timestamp.searchsorted(events.timestamp.quantile(s), "right") for s in shares]
    settings = {"profile_timeout": 30, "host_strength": options.strength or None}
    ranks = defaultdict(list)
    with scratch_name(options.engine) as name:
        catalog = Catalog(options.engine, name, items)
        catalog.load()

        def built(suffix, log):
            ddrerank.build(items, log, options.engine, f"{name}-{suffix}")
            return ddrerank.Ranker(options.engine, f"{name}-{suffix}", **settings)

        for first, last in itertools.pairwise(cuts):
            replay(catalog, built(first, events[:first]), events, events[first:last], ranks)
        if ranks:
            show_gains(ranks)
        ranker = built("all", events)
        show_names_kept(catalog, ranker, items, events)
        show_times(catalog, ranker, events)


if __name__ == "__main__":
    main()
