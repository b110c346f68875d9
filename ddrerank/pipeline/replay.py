"""Turn past searches into cases, using nothing that happened at or after each."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ddrerank.blend.cases import DEPTH, TEXT_COLUMNS, Case
from ddrerank.blend.fit import MIN_CASES
from ddrerank.blend.formula import Boosts, best_first, signal_values
from ddrerank.blend.items import ItemTable
from ddrerank.blend.manifest import Manifest
from ddrerank.blend.taste import Taste, user_taste
from ddrerank.data.log import Dataset
from ddrerank.errors import InputError
from ddrerank.pipeline.knowledge import Knowledge
from ddrerank.pipeline.statistics import item_statistics
from ddrerank.text.query import DEFAULT_BOOSTS, Matching, TextQuery
from ddrerank.text.words import words
from ddrerank.types import Floats, Ints

_REPLAYED_SHARE = 0.4
_MAX_SEARCHES = 2_000
_MAX_SHARE_OF_ONE_USER = 0.1
# Statistics are as old as the last build when a search is served, so they are here too.
_SIMULATED_BUILDS = 8
_CANDIDATES = 100
_HELD_OUT_SHARE = 1 / 3
_CACHED_QUERIES = 64


class PastSearch(NamedTuple):
    at: float
    user: int
    query: str
    item: int
    held_out: bool = False


def past_searches(data: Dataset, seed: int) -> list[PastSearch]:
    """A sample of the latest searches, in time order. With few queries, items' names stand in."""
    log, rng = data.log, np.random.default_rng(seed)
    recent = np.arange(int(len(log) * (1 - _REPLAYED_SHARE)), len(log))
    # The models that the replay uses must have some past to learn from.
    recent = recent[log.time[recent] > log.time[:1]] if len(log) else recent
    with_query = recent[log.query[recent] >= 0]
    events = rng.permutation(with_query if len(with_query) >= MIN_CASES else recent)
    events = events[_turns(log.user[events]) < _fair_share(log.user[events])][:_MAX_SEARCHES]
    names = data.catalog.frame["name"]
    return [
        PastSearch(
            at=float(log.time[event]),
            user=int(log.user[event]),
            query=log.queries[log.query[event]]
            if log.query[event] >= 0
            else _stand_in(names.iloc[log.item[event]], rng),
            item=int(log.item[event]),
            held_out=bool(rng.random() < _HELD_OUT_SHARE),
        )
        for event in np.sort(events)
    ]


class Replay:
    """`knowledge` must have been learned from before the first search that is replayed."""

    def __init__(self, data: Dataset, knowledge: Knowledge, manifest: Manifest, seed: int) -> None:
        self._data, self._knowledge, self._manifest = data, knowledge, manifest
        self._rng = np.random.default_rng(seed)
        self._defaults = {name: signal.default for name, signal in manifest.signals.items()}
        self._matches = lru_cache(_CACHED_QUERIES)(self._match)

    def cases(self, searches: Sequence[PastSearch]) -> Iterator[Case]:
        """One for each search whose query matches the item that was opened."""
        step = math.ceil(len(searches) / _SIMULATED_BUILDS) or 1
        for first in range(0, len(searches), step):
            built = searches[first].at
            items = self._knowledge.table(item_statistics(self._data.before(built), built))
            for search in sorted(searches[first : first + step], key=lambda each: each.query):
                if case := self._case(search, items):
                    yield case

    def taste(self, user: int, at: float) -> Taste:
        log = self._data.log
        events = log.events_of(user)
        earlier = events[: np.searchsorted(log.time[events], at)]
        return user_taste(self._knowledge.profile(user, log, earlier), at, self._manifest)

    def _case(self, search: PastSearch, items: ItemTable) -> Case | None:
        rows, text = self._matches(search.query)
        existing = ~(items.created[rows] > search.at)
        rows, text = rows[existing], text[existing]
        if search.item not in rows:
            return None
        taste = self.taste(search.user, search.at)
        kept, represents = self._candidates(rows, text, search.item, taste, items)
        rows = rows[kept]
        return Case(
            user=self._data.log.users[search.user],
            query=search.query,
            at=search.at,
            held_out=search.held_out,
            items=[self._data.catalog.ids[row] for row in rows.tolist()],
            target=int(np.searchsorted(rows, search.item)),
            features=np.c_[text[kept], signal_values(taste, items, rows, self._manifest)],
            represents=represents,
        )

    def _match(self, typed: str) -> tuple[Ints, Floats]:
        """The rows that match, and their TEXT_COLUMNS."""
        try:
            query = TextQuery(typed, language=self._manifest.language)
        except InputError:  # Too long to be served.
            query = TextQuery("")
        if not query:
            return np.zeros(0, int), np.zeros((0, len(TEXT_COLUMNS)))
        tags = self._knowledge.tags
        rows = tags.rows_meeting(query.required(Matching.EXACT))
        text = np.zeros((len(rows), len(TEXT_COLUMNS)), np.float32)
        for points in query.points(Matching.EXACT, dict.fromkeys(DEFAULT_BOOSTS, math.e)):
            column = TEXT_COLUMNS.index(
                points.source if points.source in DEFAULT_BOOSTS else "other"
            )
            text[:, column] += tags.earned([points], rows)
        return rows, text

    def _candidates(
        self, rows: Ints, text: Floats, target: int, taste: Taste, items: ItemTable
    ) -> tuple[Ints, Floats]:
        """Priority sampling: the likely matches for certain, and the rest standing for others."""
        if len(rows) <= _CANDIDATES:
            return np.arange(len(rows)), np.ones(len(rows))
        points = text @ np.float32([*map(math.log, DEFAULT_BOOSTS.values()), 1])
        without_vectors = Taste(taste.maps, taste.scales)
        boosts = Boosts.of(without_vectors, self._defaults, self._manifest)
        scores = points + boosts.exponents(items, rows)
        likelihood = np.exp(scores - scores.max()) + 1e-30
        # The text order's first page is kept too, so that its rank is exact where it counts.
        likelihood[[np.searchsorted(rows, target), *best_first(points, DEPTH)]] = np.inf
        priority = likelihood / (1 - self._rng.random(len(rows)))
        *kept, cut = best_first(priority, _CANDIDATES + 1)
        kept.sort()
        return np.array(kept), np.maximum(1, priority[cut] / likelihood[kept])


def _stand_in(name: str, rng: np.random.Generator) -> str:
    parts = words(name) or [""]
    return " ".join(parts) if rng.random() < 0.5 else parts[rng.integers(len(parts))]


def _turns(users: Ints) -> Ints:
    """For each position, how many times its user came before."""
    order = np.argsort(users, kind="stable")
    turns = np.empty(len(users), int)
    turns[order] = np.arange(len(users)) - np.searchsorted(users[order], users[order])
    return turns


def _fair_share(users: Ints) -> int:
    """The most searches per user such that nobody has more than their share of what is left."""
    counts = np.sort(np.unique(users, return_counts=True)[1])
    share = max(_MAX_SHARE_OF_ONE_USER, 2 / max(len(counts), 1))
    totals = np.cumsum(counts) + counts * np.arange(len(counts))[::-1]
    return int(counts[counts <= share * totals].max(initial=1))
