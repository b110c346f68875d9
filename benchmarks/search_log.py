"""What `log_searches` costs a backend, and how long the reports on a large log take."""

import tempfile
import time
from random import Random

import numpy as np

import ddrerank
from benchmarks.timing import seconds, timed_command
from benchmarks.workload import arguments, read_log, scratch_name, searches, show
from ddrerank.online.assignment import CONTROL, VARIANT
from ddrerank.stores.base import Recorded
from ddrerank.types import DAY

SEARCHES_PER_TURN, LISTS_PER_WRITE, USERS = 500, 5_000, 2_000


def turn(ranker, pairs):
    """Its seconds with the writing of all that it logged, those of the CPU, and a search's p50."""
    cpu = time.process_time()
    each = [seconds(lambda pair=pair: ranker.search(*pair)) for pair in pairs]
    whole = sum(each) + seconds(ranker.services.shown.flush)
    return whole, time.process_time() - cpu, np.median(each)


def measure(label, store, name, pairs, rounds):
    """The two take whole turns, since a write in the background would slow whichever ran then."""
    with (
        ddrerank.Ranker(store, name, log_searches=False) as plain,
        ddrerank.Ranker(store, name, log_searches=True) as logging,
    ):
        times = {plain: [], logging: []}
        for number in range(rounds + 1):
            for ranker in (plain, logging) if number % 2 else (logging, plain):
                times[ranker].append(turn(ranker, pairs))
        ratios = np.divide(times[logging], times[plain])[1:]  # The first round warms up.
        whole, cpu, p50 = np.median(ratios, axis=0)
        low, high = np.percentile(ratios[:, 0], [25, 75])
        show(
            f"{label}: logged / not logged",
            whole=whole,
            lower_quartile=low,
            upper_quartile=high,
            cpu=cpu,
            p50=p50,
            plain_p50_ms=1_000 * np.median(times[plain], axis=0)[-1],
        )


def month_of_searches(count, queries, items, experiment):
    """Batches of lists that users were shown. Every fifth list is followed by a click."""
    rng, now = Random(0), time.time()
    run = {"kind": "search", "offset": 0, "experiment": "bench", "started": experiment.started}
    for start in range(0, count, LISTS_PER_WRITE):
        batch = []
        for number in range(start, min(start + LISTS_PER_WRITE, count)):
            user, at = rng.randrange(USERS), now - rng.random() * 29 * DAY
            hits, query = rng.sample(items, 10), rng.choice(queries)
            shown = run | {"items": hits, "variant": (CONTROL, VARIANT)[user % 2]}
            listed = Recorded(f"list{number}", f"u{user}", "", "shown", at, now, query, None, shown)
            click = Recorded(f"click{number}", f"u{user}", hits[1], "click", at + 3, now, query)
            batch += [listed] if number % 5 else [listed, click]
        yield batch


def reports(label, store, name, count, items, events):
    queries = events["query"][events["query"] != ""].tolist()
    with ddrerank.Ranker(store, name) as ranker:
        experiment = ranker.experiments.start("bench", {"recency": 0.3}).experiment
        for batch in month_of_searches(count, queries, items.item_id.tolist(), experiment):
            ranker.services.store.journal.append(batch, lambda _: None)
    place = ["--store", store, "--name", name]
    show(
        f"{label}: seconds, with {count:,} searches logged",
        queries=timed_command("queries", *place)[0],
        experiment=timed_command("experiment", "report", *place)[0],
        build=seconds(lambda: ddrerank.build(items, events, store, name)),
    )


def main():
    options = arguments(__doc__, copies=1, rounds=40, logged=500_000)
    items, events = read_log(options.data, options.copies)
    pairs = searches(events, SEARCHES_PER_TURN)
    with tempfile.TemporaryDirectory() as folder, scratch_name(options.engine) as name:
        for label, store in (("embedded", folder), ("engine", options.engine)):
            ddrerank.build(items, events, store, name)
            if options.rounds:
                measure(label, store, name, pairs, options.rounds)
            reports(label, store, name, options.logged, items, events)


if __name__ == "__main__":
    main()
