"""Every feature through Python, HTTP and the command line, in both stores: p50 in ms."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import ddrerank
from benchmarks.http_client import http_api
from benchmarks.rivals import Catalog, every_word
from benchmarks.timing import in_turns, seconds, timed_command
from benchmarks.workload import arguments, read_log, scratch_name, searches, show

CASES, WARM_UP = 400, 100
PAGE = {"facets": ["type", "parent_id"], "highlight": True}
PAGE_OPTIONS = ["--facet", "type", "--facet", "parent_id", "--highlight"]


class Call(NamedTuple):
    method: str
    arguments: Callable  # From a user, a query and an item, in the command's order.
    options: Mapping = {}
    on_command_line: Sequence | None = ()


def searching(user, query, _):
    return {"user": user, "query": query}


def on_host(user, query, _):
    return {"user": user, "body": {"query": every_word(query)}, "id_field": "urn"}


CALLS = {
    "search": Call("search", searching),
    "search, facets and highlights": Call("search", searching, PAGE, PAGE_OPTIONS),
    "search, grouped": Call("search", searching, {"group": True}, ["--group"]),
    "suggest": Call("suggest", lambda user, query, _: {"user": user, "query": query[:3]}),
    "recommend": Call("recommend", lambda user, *_: {"user": user}),
    "similar": Call("similar", lambda *case: {"liked": case[-1]}),
    "personalize": Call("personalize", on_host, on_command_line=None),
    "record": Call("record", lambda user, _, item: {"user": user, "item": item}),
}


def measure(store, name, catalog, cases):
    ranker, started = ddrerank.Ranker(store, name), time.perf_counter()
    with http_api(store, name) as post:
        show("  serve, seconds to start", seconds=time.perf_counter() - started)

        def timed(call, before=None):
            method, given = getattr(ranker, call.method), call.arguments
            path = "/events" if call.method == "record" else f"/{call.method}"
            contenders = {
                "python": lambda *case: method(**given(*case), **call.options),
                "http": lambda *case: post(path, **given(*case), **call.options),
                "bm25": lambda user, query, _: catalog.bm25(user, query),
            }
            times = in_turns(contenders, cases, WARM_UP, before)
            return {who: p50 for who, (p50, _) in times.items()}

        for label, call in CALLS.items():
            figures = timed(call)
            if call.on_command_line is not None:
                line = [call.method, *call.arguments(*cases[0]).values(), *call.on_command_line]
                figures["cli"] = 1_000 * timed_command(*line, "--store", store, "--name", name)[0]
            show(f"  {label}", **figures)
        with ddrerank.Ranker(store, name) as other:
            figures = timed(CALLS["search"], before=lambda user, _, item: other.record(user, item))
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
