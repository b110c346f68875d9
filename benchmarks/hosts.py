"""What `personalize` gains on an index and a query that ddrerank did not make.

A part of the log is replayed in periods, each after a build on all before it. Every search is asked
before it is recorded.
"""

import itertools
from collections import defaultdict

import numpy as np

import ddrerank
from benchmarks.rivals import Catalog, boosted, matching, recipe_weights
from benchmarks.workload import arguments, read_log, scratch_name, show
from ddrerank.admin.inspection import Inspection
from ddrerank.online.search import Request


def host_query(query, at):
    exact, existing = (
        {"term": {"name.keyword": {"value": query, "boost": 3}}},
        {"range": {"created": {"lte": at}}},
    )
    return {"bool": {"must": matching(query), "should": exact, "filter": existing}}


def rankings(catalog, rankers, events, search):
    user, at = search.user_id, search.timestamp.to_pydatetime()
    body = {"query": host_query(search.query, at), "_source": ["urn"]}
    own = events[(events.user_id == user) & (events.timestamp < at)]
    weights = recipe_weights(own, search.timestamp).droplevel(0).to_dict()
    matched = {"bool": {"filter": [body["query"], {"terms": {"urn": list(weights)}}]}}
    found = [
        hit["_source"]["urn"] for hit in catalog.search(body | {"query": matched, "size": 500})
    ]
    bodies = {
        "host": body,
        "recipe": body | {"query": boosted(body["query"], {i: weights[i] for i in found})},
    }
    bodies |= {
        label: r.personalize(user, body, "urn", "schema", at) for label, r in rankers.items()
    }
    for label, each in bodies.items():
        yield label, [hit["_source"]["urn"] for hit in catalog.search(each)]
    ranker = next(iter(rankers.values()))
    plain = Inspection(ranker.services).text_order(Request(search.query, at=at.timestamp()))
    yield "own text", [hit.id for hit in plain.hits]
    yield "own index", [hit.id for hit in ranker.search(user, search.query, at=at).hits]


def main():
    options = arguments(__doc__, start=0.8, end=1.0, periods=12, strengths="")
    items, events = read_log(options.data)
    shares = np.linspace(options.start, options.end, options.periods + 1)
    cuts = [events.timestamp.searchsorted(events.timestamp.quantile(s), "right") for s in shares]
    settings = {f"strength {s}": {"host_strength": s} for s in options.strengths.split()} or {
        "personalize": {}
    }
    gains = defaultdict(list)
    with scratch_name(options.engine) as name:
        catalog = Catalog(options.engine, name, items)
        catalog.load()
        for period, (first, last) in enumerate(itertools.pairwise(cuts)):
            place = options.engine, f"{name}-{period}"
            ddrerank.build(items, events[:first], *place)
            rankers = {
                label: ddrerank.Ranker(*place, profile_timeout=30, **each)
                for label, each in settings.items()
            }
            for at, moment in events[first:last].groupby("timestamp"):
                for search in moment[moment.action == "search"].itertuples():
                    for label, ids in rankings(catalog, rankers, events, search):
                        gains[label].append(
                            1 / (1 + ids.index(search.item_id)) if search.item_id in ids else 0
                        )
                uses = [
                    ddrerank.Event(e.user_id, e.item_id, e.action, at=at)
                    for e in moment.itertuples()
                ]
                next(iter(rankers.values())).record_many(uses)
    mrr = {label: np.mean(each) for label, each in gains.items()}
    show("MRR@10", **mrr)
    for baseline in ("host", "own text"):
        shares = {s: (mrr[s] - mrr["host"]) / (mrr["own index"] - mrr[baseline]) for s in settings}
        show(f"share of the own index's gain over {baseline}", **shares)


if __name__ == "__main__":
    main()
