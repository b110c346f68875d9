"""A log whose right answers are obvious: two groups of people, each with its own items."""

import numpy as np
import pandas as pd

from ddrerank.config import EventSource, ItemSource
from ddrerank.data.log import Dataset, make_log
from ddrerank.pipeline.inputs import read_exported, read_items
from tests.support.samples import ago

TOPICS = {
    "bank": "loan credit interest mortgage deposit payment",
    "zoo": "lion tiger zebra giraffe monkey elephant",
}


def two_groups(rated=False):
    """Items and events. Every other user works in the bank, where there is more to do."""
    rng = np.random.default_rng(0)
    rows = [
        (f"{t}.{w}", f"{w}_{t}", t, f"About the {w}") for t in TOPICS for w in TOPICS[t].split()
    ]
    items = pd.DataFrame(
        [*rows, ("unused", "unused", "", "")],
        columns=["item_id", "name", "parent_id", "description"],
    )
    uses = []
    for user in range(40):
        own, other = list(TOPICS)[:: 1 - 2 * (user % 2)]
        for day in range(4 - 2 * (user % 2)):
            for topic, rating in [(own, 5), (other, 1)][: 1 + rated]:
                for word in rng.permutation(TOPICS[topic].split())[:4]:
                    time = ago(days=9 - day, seconds=-len(uses))
                    uses.append((f"u{user}", f"{topic}.{word}", time, rating if rated else None))
    return items, pd.DataFrame(uses, columns=["user_id", "item_id", "timestamp", "rating"])


def dataset(items, events):
    catalog = read_items(items, ItemSource(), store=None).catalog
    return Dataset(
        catalog, make_log(read_exported(events, EventSource(), store=None), catalog, {})[0]
    )
