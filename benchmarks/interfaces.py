"""Every feature through Python, HTTP and the command line, in both stores: p50 in ms."""

import subprocess
import sys
import tempfile

import ddrerank
from benchmarks.http_client import http_api
from benchmarks.rivals import Catalog, matching
from benchmarks.timing import in_turns, seconds, timed_command
from benchmarks.workload import arguments, read_log, scratch_name, searches, show

CALLS = {
    "search": lambda user, query, item: {"user": user, "query": query},
    "recommend": lambda user, query, item: {"user": user},
    "similar": lambda user, query, item: {"liked": item},
    "record": lambda user, query, item: {"user": user, "item": item},
    "personalize": lambda user, query, item: {
        "user": user,
        "body": {"query": matching(query)},
        "id_field": "urn",
    },
}


def measure(store, name, catalog, cases):
    ranker = ddrerank.Ranker(store, name)
    with http_api(store, name) as post:
        for feature, given in CALLS.items():
            method, path = (
                getattr(ranker, feature),
                "/events" if feature == "record" else f"/{feature}",
            )
            contenders = {
                "python": lambda *case, f=method, g=given: f(**g(*case)),
                "http": lambda *case, p=path, g=given: post(p, **g(*case)),
                "bm25": lambda user, query, _: catalog.bm25(user, query),
            }
            figures = {who: times[0] for who, times in in_turns(contenders, cases, 50).items()}
            if feature != "personalize":
                line = [feature, *given(*cases[0]).values(), "--store", store, "--name", name]
                figures["cli"] = 1_000 * timed_command(*line)[0]
            show(f"  {feature}", **figures)


def main():
    options = arguments(__doc__, copies=1)
    items, events = read_log(options.data, options.copies)
    pairs = searches(events, 250, seed=2)
    cases = [
        (*pair, item)
        for pair, item in zip(pairs, items.item_id.sample(len(pairs), random_state=2), strict=True)
    ]
    imports = {
        m: seconds(lambda m=m: subprocess.run([sys.executable, "-c", f"import {m}"]))
        for m in ("ddrerank", "elasticsearch")
    }
    show("import, seconds", **imports)
    with scratch_name(options.engine) as name, tempfile.TemporaryDirectory() as folder:
        catalog = Catalog(options.engine, name, items)
        plain = seconds(catalog.load)
        for label, store in (("engine", options.engine), ("embedded", folder)):
            show(
                label,
                items=len(items),
                build=ddrerank.build(items, events, store, name).seconds,
                plain_indexing=plain,
            )
            measure(store, name, catalog, cases)


if __name__ == "__main__":
    main()
