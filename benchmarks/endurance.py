"""Many clients over HTTP, then builds killed at random points under load. Nothing may be lost."""

import random
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import ddrerank
from benchmarks.http_client import http_api
from benchmarks.workload import arguments, read_log, scratch_name, searches, show
from tests.support.place import Place


def under_load(post, pairs, clients, meanwhile):
    """How many searches and events went through, and how many failed."""
    stop = threading.Event()

    def client(number):
        rng, done, failed = random.Random(number), 0, 0
        while not stop.is_set():
            user, query = rng.choice(pairs)
            try:
                result = post("/search", user=user, query=query)
                post("/events", user=user, item=result["hits"][0]["id"], action="search")
                done, failed = done + 1, failed + (not result["personalized"])
            except ddrerank.DdrerankError:
                failed += 1
        return done, failed

    with ThreadPoolExecutor(clients) as pool:
        counts = [pool.submit(client, number) for number in range(clients)]
        try:
            meanwhile()
        finally:
            stop.set()
    return [sum(column) for column in zip(*(each.result() for each in counts), strict=True)]


def main():
    options = arguments(__doc__, seconds=60, kills=20, embedded=0)
    files = ["--items", options.data / "items.csv", "--events", options.data / "events.csv"]
    pairs, rng = searches(read_log(options.data)[1], 300), random.Random(0)
    with scratch_name(options.engine) as name, tempfile.TemporaryDirectory() as folder:
        place = Place(folder if options.embedded else options.engine, name)
        took = place.build(*files[1::2]).seconds

        def kill_builds():
            for _ in range(options.kills):
                with place.start("build", *files) as build:
                    time.sleep(rng.uniform(0.5, 2 * took))
                    build.kill()

        recorded = 0
        with http_api(place.store, name) as post:
            for label, clients, meanwhile in (
                ("32 clients", 32, lambda: time.sleep(options.seconds)),
                ("killed builds", 1, kill_builds),
            ):
                done, failed = under_load(post, pairs, clients, meanwhile)
                recorded += done
                kept = sum(1 for _ in place.ranker().services.store.journal.events())
                show(label, searches_and_events=done, failed=failed, lost=recorded - kept)
        left = len(place.builds())
        show(
            "next build",
            events_lost=recorded - place.build(*files[1::2]).events_recorded,
            builds_before=left,
            builds_after=len(place.builds()),
        )


if __name__ == "__main__":
    main()
