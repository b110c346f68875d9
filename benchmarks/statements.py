"""How well and how fast a query history is read.

The folder holds items.csv and statements.csv, whose `tables` are those that each statement reads.
"""

import re
import tempfile
from pathlib import Path
from random import Random

import pandas as pd

from benchmarks.timing import timed_command
from benchmarks.workload import arguments, show
from ddrerank.config import EventSource, ItemSource
from ddrerank.pipeline.inputs import read_exported, read_items

USERS, DAYS = 2_000, 90


def show_accuracy(labelled, items, dialect):
    rows = labelled[["statement"]].assign(user_id=labelled.index, timestamp="2026-01-01")
    events = read_exported(rows, EventSource(format="statements", dialect=dialect), store=None)
    found = read_items(items, ItemSource(), store=None).catalog.resolve(events.item_id).items
    credited = events.item_id.astype(str).map(lambda i: found.get(i, i))
    by_row = credited.groupby(events.user_id.astype(int)).agg(set).reindex(labelled.index)
    right = by_row == labelled.tables.str.split().map(set)
    show("just the right tables", statements=len(labelled), right=right.sum())


def write_history(labelled, path, count, shapes):
    """A shape is a real statement with a column of its own. No two rows have the same literals."""
    rng, texts = Random(0), [re.sub(r"[;\s]+$", "", text) for text in labelled.statement]
    for start in range(0, count, 10_000):
        numbers = [rng.randrange(shapes) for _ in range(min(10_000, count - start))]
        block = {
            "user_id": [(n * 7 + rng.randrange(5)) % USERS for n in numbers],
            "timestamp": [1_760_000_000 + rng.randrange(DAYS * 86_400) for _ in numbers],
            "statement": [
                f"SELECT c{n}, '{rng.random()}' FROM ({texts[n % len(texts)]}\n) LIMIT {row}"
                for row, n in enumerate(numbers, start)
            ],
        }
        pd.DataFrame(block).to_csv(path, index=False, mode="a", header=not start)


def main():
    options = arguments(__doc__, dialect="snowflake", count=1_000_000, shapes=20_000)
    labelled, items = pd.read_csv(options.data / "statements.csv"), options.data / "items.csv"
    show_accuracy(labelled, items, options.dialect)
    with tempfile.TemporaryDirectory() as scratch:
        write_history(
            labelled, history := Path(scratch, "history.csv"), options.count, options.shapes
        )
        settings = {
            "DDRERANK_EVENTS__FORMAT": "statements",
            "DDRERANK_EVENTS__DIALECT": options.dialect,
        }
        line = ["build", "--items", items, "--events", history, "--store", scratch]
        seconds, gigabytes = timed_command(*line, variables=settings)
        size = history.stat().st_size / 2**30
        show("a whole build", statements=options.count, file_gb=size, seconds=seconds, gb=gigabytes)


if __name__ == "__main__":
    main()
