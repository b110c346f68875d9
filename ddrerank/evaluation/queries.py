"""What the rankers are asked in a fold."""

from dataclasses import dataclass

import numpy as np

from ddrerank.data.catalog import Catalog
from ddrerank.evaluation.splits import Fold
from ddrerank.pipeline.logged_queries import queries_for
from ddrerank.types import Ints, Mask


@dataclass(frozen=True)
class EvalQuery:
    """A search with the item that was opened, or a user with all that they went on to open."""

    user: int
    at: float
    query: str | None
    relevant: Ints
    history: Ints  # The user's events that may be used, as positions in `Fold.known`.
    is_repeat: Mask  # For each relevant item.


def questions(fold: Fold, catalog: Catalog, task: str, most: int, seed: int) -> list[EvalQuery]:
    test, known, rng = fold.test, fold.known, np.random.default_rng(seed)
    asked: list[tuple[Ints, str | None]]
    if task == "search":
        has_queries = bool((known.query >= 0).any() or (test.query >= 0).any())
        events, texts = queries_for(test, np.arange(len(test)), catalog, rng, has_queries)
        asked = [(np.array([event]), text) for event, text in zip(events, texts, strict=True)]
    else:
        asked = [(test.events_of(user), None) for user in np.unique(test.user)]
    found = []
    for events, query in (asked[n] for n in np.sort(rng.permutation(len(asked))[:most])):
        user, at = int(test.user[events[0]]), float(test.time[events[0 if fold.live else -1]])
        history = known.events_of(user)
        if fold.live:
            history = history[: np.searchsorted(known.time[history], at)]
        relevant = np.unique(test.item[events])
        found.append(
            EvalQuery(user, at, query, relevant, history, np.isin(relevant, known.item[history]))
        )
    return found
