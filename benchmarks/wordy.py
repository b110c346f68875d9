"""Write a large catalog with many distinct words, and a log, for the other benchmarks to run on.

Copies of a small catalog have only its few words, which flatters every cache and look-up. Here the
words are those of the given folder's items and many blends of them, drawn by Zipf's law.
"""

import re
from collections import Counter
from itertools import accumulate
from pathlib import Path
from random import Random

import pandas as pd

from benchmarks.workload import arguments, show

BLENDS, SCHEMAS, COLUMN_NAMES, USERS = 150_000, 3_000, 400_000, 4_000
START, YEAR = 1_735_689_600, 365 * 86_400


class Writer:
    def __init__(self, text, rng):
        real = [word for word, _ in Counter(re.findall("[a-z]{2,14}", text)).most_common()]
        blends = (
            rng.choice(real)[: rng.randint(3, 6)] + rng.choice(real)[-rng.randint(2, 5) :]
            for _ in range(BLENDS)
        )
        self._rng, self._words = rng, list(dict.fromkeys([*real, *blends]))
        self._chances = list(accumulate(1 / (rank + 20) for rank in range(len(self._words))))

    def words(self, counts, between="_"):
        count = self._rng.choice(counts)
        return between.join(self._rng.choices(self._words, cum_weights=self._chances, k=count))


def favourite(things, rng):
    """The first are drawn most."""
    return things[int(len(things) * rng.random() ** 3)]


def catalog(writer, count, rng):
    schemas = [writer.words([2]) for _ in range(SCHEMAS)]
    columns = [writer.words([1, 2, 3]) for _ in range(COLUMN_NAMES)]
    rows = {}
    while len(rows) < count:
        schema, name = rng.choice(schemas), writer.words([1, 2, 3, 4])
        rows[f"{schema}.{name}"] = {
            "name": name,
            "parent_id": schema,
            "type": rng.choice(["table", "view"]),
            "description": writer.words([0, 0, 8, 20, 60], " "),
            "keywords": [favourite(columns, rng) for _ in range(rng.choice([5, 10, 20, 50]))],
            "created_at": pd.Timestamp(START - rng.randrange(YEAR), unit="s").isoformat(),
        }
    return pd.DataFrame(rows.values(), pd.Index(rows, name="item_id"))


def uses(items, rng):
    """A user mostly opens the tables of three schemas, half the time by some words of the name."""
    every = list(items.index)
    by_schema = [list(ids) for ids in items.groupby("parent_id").groups.values()]
    for user in range(USERS):
        own = [item for _ in range(3) for item in favourite(by_schema, rng)]
        for _ in range(int(20 * rng.paretovariate(1.3))):
            item = favourite(own if rng.random() < 0.8 else every, rng)
            words = item.partition(".")[2].split("_")
            typed = rng.sample(words, rng.randint(1, len(words))) if rng.random() < 0.5 else []
            time = pd.Timestamp(START + rng.randrange(YEAR), unit="s", tz="UTC")
            yield f"u{user}", item, time.isoformat(), " ".join(typed)


def main():
    options, rng = arguments(__doc__, into=Path("wordy"), items=100_000), Random(0)
    writer = Writer((options.data / "items.csv").read_text("utf-8").lower(), rng)
    items = catalog(writer, options.items, rng)
    events = pd.DataFrame(uses(items, rng), columns=["user_id", "item_id", "timestamp", "query"])
    options.into.mkdir(exist_ok=True)
    items.to_csv(options.into / "items.csv")
    events.to_csv(options.into / "events.csv", index=False)
    show(f"wrote {options.into}", items=len(items), events=len(events))


if __name__ == "__main__":
    main()
