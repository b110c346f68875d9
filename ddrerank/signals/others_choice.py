import math
from collections import defaultdict
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

import numpy as np

from ddrerank.signals.base import ByItem, Context, Signal
from ddrerank.text.bags import Bags
from ddrerank.text.query_key import query_key

if TYPE_CHECKING:
    from ddrerank.data.log import Dataset

# With fewer people, a user could tell from their results what a colleague searched for, or steer
# what others see.
LEAST_PEOPLE = 3

# These bound what a backend holds. The choices that most people agree on are kept.
_MOST_CHOICES, _MOST_PER_QUERY, _MOST_PEOPLE = 50_000, 20, 100
_KEY_DIGITS = 8

# By query key and then item, the people who chose it, each as the first digits of their user key.
# Keeping who they are lets an erasure take one person's choices out at once.
Choosers = dict[str, dict[str, list[int]]]


class OthersChoice(Signal):
    name = "others_choice"
    meaning = "three or more people chose it for this query"
    default = 1.5
    reads_query = finds = True

    def values(self, context: Context) -> ByItem:
        chosen = (context.learned(self.name) or {}).get(query_key(context.query), {})
        return ByItem({item: math.log(len(people)) for item, people in chosen.items()})

    def learn(self, data: "Dataset", user_key: Callable[[str], str]) -> Choosers:
        log = data.log.take(data.log.query >= 0)
        keys = Bags.each(log.query_keys)
        choices, choice = np.unique(
            keys.codes[log.query] << 32 | log.item.astype(np.int64), return_inverse=True
        )
        # When asked for counts, NumPy sorts, which is many times quicker here than its hashing.
        votes, _ = np.unique(choice << 32 | log.user.astype(np.int64), return_counts=True)
        counts = np.bincount(votes >> 32, minlength=len(choices))
        starts, ids = np.cumsum(counts) - counts, data.catalog.ids
        voters = np.array([short_key(user_key(user)) for user in log.users], np.int64)
        found: Choosers = defaultdict(dict)
        for n in np.argsort(-counts, kind="stable")[:_MOST_CHOICES].tolist():
            key, item = keys.values[choices[n] >> 32], ids[choices[n] & 0xFFFFFFFF]
            if counts[n] < LEAST_PEOPLE:
                break
            if key and len(found[key]) < _MOST_PER_QUERY:
                people = votes[starts[n] :][: min(counts[n], _MOST_PEOPLE)] & 0xFFFFFFFF
                found[key][item] = voters[people].tolist()
        return dict(found)

    def forget(self, learned: Choosers, user_keys: Collection[str]) -> Choosers:
        erased, kept = set(map(short_key, user_keys)), defaultdict[str, dict[str, list[int]]](dict)
        for key, chosen in learned.items():
            for item, people in chosen.items():
                if len(others := [p for p in people if p not in erased]) >= LEAST_PEOPLE:
                    kept[key][item] = others
        return dict(kept)


def short_key(user_key: str) -> int:
    return int(user_key[:_KEY_DIGITS], 16)
