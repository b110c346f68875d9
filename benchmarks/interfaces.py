"""Every feature through Python, HTTP and the command line, in both stores: p50 in ms."""

import subprocess
import sys
import tempfile
import time

import ddrerank
from benchmarks.http_client import http_api
from benchmarks.rivals import Catalog, every_word
from benchmarks.timing import in_turns, seconds, timed_command
from benchmarks.workload import arguments, read_log, scratch_name, searches, show

CASES, WARM_UP = 400, 100
CALLS = {
    "search": lambda user, query, item: {"user": user, "query": query},
    "recommend": lambda user, query, item: {"user": user},
    "similar": lambda user, query, item: {"liked": item},
    "personalize": lambda user, query, item: {
        "user": user,
        "body": {"query": every_word(query)},
        "id_field": "urn",
    },
    "record": lambda user, query, item: {"user": user, "item": item},
}


def measure(store, name, catalog, cases):
    ranker, started = ddrerank.Ranker(store, name), time.perf_counter()
    with http_api(store, name) as post:
        show("  serve, seconds to start", seconds=time.perf_counter() - started)

        def timed(feature, before=None):
            given, path = CALLS[feature], "/events" if feature == "record" else f"/{feature}"
            contenders = {
                "python": lambda *case: getattr(ranker, feature)(**given(*case)),
                "http": lambda *case: post(path, **given(*case)),
                "bm25": lambda user, query, _: catalog.bm25(user, query),
            }
            return {
                who: p50 for who, (p50, _) in in_turns(contenders, cases, WARM_UP, before).items()
            }

        for feature, given in CALLS.items():
            figures = timed(feature)
            if feature != "personalize":
                line = [feature, *given(*cases[0]).values(), "--store", store, "--name", name]
                figures["cli"] = 1_000 * timed_command(*line)[0]
            show(f"  {feature}", **figures)
        with ddrerank.Ranker(store, name) as other:
            figures = timed("search", before=lambda user, _, item: other.record(user, item))
            show("  search, after another process's record", **figures)


def import_seconds(module):
    return seconds(lambda: subprocess.run([sys.executable, "-c", f"import {module}"], check=True))


def main():
    options = arguments(__doc__, copies=1)
    items, events = read_log(options.data, options.copies)
    pairs = searches(events, CASES, seed=2)
    opened = items.item_id.sample(len(pairs), random_state=2)
    cases = [(*pair, item) for pair, item in zip(pairs, opened, strict=True)]
    show(
        "import, seconds", **{each: import_seconds(each) for each in ("ddrerank", "elasticsearch")}
    )
    with scratch_name(options.engine) as name, tempfile.TemporaryDirectory() as folder:
        catalog = Catalog(options.engine, name, items)
        catalog.load()
        for label, store in (("engine", options.engine), ("embedded", folder)):
            ddrerank.build(items, events, store, name)
            show(label, items=len(items))
            measure(store, name, catalog, cases)


if __name__ == "__main__":
    main()
