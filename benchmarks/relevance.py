"""How well searches rank: on the folder's log, if it has one, and on its judged queries.

Any other CSV file in the folder that has the columns `query` and `item_id` holds judged queries.
"""

import pandas as pd

import ddrerank
from benchmarks.workload import arguments, show


def show_evaluation(label, evaluation):
    metric = evaluation.deciding
    show(f"{label}, {metric}", **{who: m[metric] for who, m in evaluation.metrics.items()})


def main():
    options = arguments(__doc__, semantic=1)
    items, events = options.data / "items.csv", options.data / "events.csv"
    ways = (False, True)[: 1 + options.semantic]
    if events.exists():
        show_evaluation("next", ddrerank.evaluate(events, items, "next"))
        for semantic in ways:
            found = ddrerank.evaluate(events, items, "search", semantic=semantic)
            show_evaluation(f"search, semantic {semantic}", found)
    for path in sorted(set(options.data.glob("*.csv")) - {items, events}):
        if {"query", "item_id"} <= set(pd.read_csv(path, nrows=0)):
            for semantic in ways:
                found = ddrerank.evaluate(items=items, queries=path, semantic=semantic)
                show_evaluation(f"{path.name}, semantic {semantic}", found)


if __name__ == "__main__":
    main()
