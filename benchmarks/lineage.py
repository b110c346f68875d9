"""What lineage gains on day one: the log's last searches, on a build without any event."""

import tempfile

import numpy as np

import ddrerank
from benchmarks.workload import arguments, read_log, show


def main():
    options = arguments(__doc__, searches=1_000, skipped=0)
    items, events = read_log(options.data)
    asked = events[events["query"] != ""][::-1][options.skipped :][: options.searches]
    mrr = {}
    for label, lineage in (("without", None), ("with_lineage", options.data / "lineage.csv")):
        with tempfile.TemporaryDirectory() as store:
            ddrerank.build(items, None, store, lineage=lineage)
            with ddrerank.Ranker(store) as ranker:
                gains = []
                for each in asked.itertuples():
                    hits = ranker.search(None, each.query, at=each.timestamp).hits
                    ranks = (rank for rank, hit in enumerate(hits, 1) if hit.id == each.item_id)
                    gains.append(1 / next(ranks, np.inf))
        mrr[label] = np.mean(gains)
    show("MRR@10", **mrr)


if __name__ == "__main__":
    main()
