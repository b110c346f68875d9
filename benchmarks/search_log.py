"""What `log_searches` costs a backend, and how long the report on its log takes."""

import tempfile
import time

import numpy as np

import ddrerank
from benchmarks.timing import seconds
from benchmarks.workload import arguments, read_log, scratch_name, searches, show
from ddrerank.admin.queries import query_report

SEARCHES_PER_TURN = 500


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
        report_seconds = seconds(lambda: query_report(logging.services))
        show(f"{label}: report", searches=(rounds + 1) * len(pairs), seconds=report_seconds)


def main():
    options = arguments(__doc__, copies=1, rounds=40)
    items, events = read_log(options.data, options.copies)
    pairs = searches(events, SEARCHES_PER_TURN)
    with tempfile.TemporaryDirectory() as folder, scratch_name(options.engine) as name:
        for label, store in (("embedded", folder), ("engine", options.engine)):
            ddrerank.build(items, events, store, name)
            measure(label, store, name, pairs, options.rounds)


if __name__ == "__main__":
    main()
