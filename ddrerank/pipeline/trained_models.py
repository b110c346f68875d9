"""What the trained models say of each item and user, in the forms that stores keep."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from operator import itemgetter

import numpy as np
from scipy import sparse

from ddrerank.blend.formula import TIE_BREAKERS
from ddrerank.data.log import Log
from ddrerank.features.items import ItemFeatures, ItemRecord, ItemTable
from ddrerank.features.users import (
    KEPT_CHOICES,
    KEPT_ITEMS,
    RECENT_ITEMS,
    Profile,
    Use,
    latest_choices,
    worth,
    worth_keeping,
)
from ddrerank.models.base import Learned, Model
from ddrerank.models.linalg import largest_per_row, unit_rows
from ddrerank.names import several
from ddrerank.pipeline.indexed import IndexedCatalog
from ddrerank.signals import BUILT_IN, with_features
from ddrerank.signals.model import ModelSignal
from ddrerank.types import Floats, Ints, Json
from ddrerank.vectors import Quantised, encoded, quantised

_PICKS_PER_USER = 50
_COLUMNS_KEPT = 20
_CACHED_ITEMS = 50_000
# A user repeats their searches, so more are read than will be kept.
_SEARCHES_READ = 4 * KEPT_CHOICES


class TrainedModels:
    """`models` and `learned` are keyed by signal."""

    def __init__(
        self, indexed: IndexedCatalog, models: Mapping[str, Model], learned: Mapping[str, Learned]
    ) -> None:
        self._indexed, self._ids = indexed, indexed.catalog.ids
        self.signals: list[ModelSignal] = []
        self._neighbours: dict[str, _Rows] = {}
        self._user_vectors: dict[str, Quantised] = {}
        self._picks: dict[str, _Rows] = {}
        self._vectors = np.zeros((len(self._ids), 0), np.int8)
        for name, model in models.items():
            self._adopt(name, model, learned[name])
        self._cached_features = lru_cache(_CACHED_ITEMS)(self._features)

    def table(self, numbers: dict[str, Floats]) -> ItemTable:
        index, created = self._indexed.index, self._indexed.catalog.created
        return ItemTable(index, created, numbers, self._vectors, self._indexed.meanings)

    def records(self, numbers: Mapping[str, Floats]) -> Iterator[ItemRecord]:
        """In the order of an engine's index, so that the engine need not sort them."""
        rows = np.lexsort([-numbers[name] for name in reversed(TIE_BREAKERS)])
        values = np.column_stack(list(numbers.values()))[rows].astype(float).round(3).tolist()
        named = ({name: x for name, x in zip(numbers, each, strict=True) if x} for each in values)
        learned = zip(named, map(self._features, rows.tolist()), strict=True)
        return self._indexed.records(learned, rows)

    def profile(self, user: int, log: Log, events: Ints, teams: Mapping[str, list[str]]) -> Profile:
        """The profile that follows from these events of this user."""
        uses, rows = self._uses(log, events)
        profile = Profile(
            uses,
            self._choices(log, events),
            self._fixed_features(user),
            teams=teams.get(log.users[user], []),
            columns=self._columns(log, events),
        )
        recent = {use.item: self._cached_features(rows[use.item]) for use in uses[:RECENT_ITEMS]}
        return with_features(profile, recent, (*BUILT_IN, *self.signals))

    def _adopt(self, name: str, model: Model, learned: Learned) -> None:
        start = self._vectors.shape[1]
        if learned.neighbours is not None:
            self._neighbours[name] = _Rows(learned.neighbours, model.stored_neighbours, self._ids)
        elif learned.item_vectors is not None:
            self._vectors = np.hstack([self._vectors, quantised(unit_rows(learned.item_vectors))])
            if not model.live:
                self._user_vectors[name] = quantised(unit_rows(learned.user_vectors))
        else:
            picks = (
                sparse.csr_array(np.array([learned.item_scores]))
                if learned.picks is None
                else learned.picks
            )
            self._picks[name] = _Rows(picks, _PICKS_PER_USER, self._ids)
        span = start, self._vectors.shape[1]
        self.signals.append(
            ModelSignal(name, model.meaning, model.default_weight, model.live, *span)
        )

    def _fixed_features(self, user: int) -> Json:
        """The user's vectors and picks from the models that recorded events do not update."""
        vectors = {name: encoded(each[user]) for name, each in self._user_vectors.items()}
        # A model with one row of picks has the same for everyone.
        return {
            **vectors,
            **{name: picks[user % len(picks)] for name, picks in self._picks.items()},
        }

    def _uses(self, log: Log, events: Ints) -> tuple[list[Use], dict[str, int]]:
        rows, pair = np.unique(log.item[events], return_inverse=True)
        times, last = np.bincount(pair, log.weight[events]), np.full(len(rows), -np.inf)
        np.maximum.at(last, pair, log.time[events])
        if len(rows) > KEPT_ITEMS:  # Spares making a `Use` of the items that would be dropped.
            likely = np.union1d(
                np.argsort(-last, kind="stable")[:KEPT_ITEMS],
                np.argsort(-worth(times, last), kind="stable")[:KEPT_ITEMS],
            )
            rows, times, last = rows[likely], times[likely], last[likely]
        listed = rows.tolist()
        ids = list(map(self._ids.__getitem__, listed))
        parents = map(self._indexed.parents.__getitem__, listed)
        uses = map(Use, ids, parents, times.tolist(), last.tolist())
        return worth_keeping(uses), dict(zip(ids, listed, strict=True))

    def _choices(self, log: Log, events: Ints) -> list[tuple[str, str]]:
        searches = events[log.query[events] >= 0][::-1][:_SEARCHES_READ]
        keys = map(log.query_keys.__getitem__, log.query[searches].tolist())
        items = map(self._ids.__getitem__, log.item[searches].tolist())
        return latest_choices(filter(itemgetter(0), zip(keys, items, strict=True)))

    def _columns(self, log: Log, events: Ints) -> dict[str, list[str]]:
        """By item, the names of the columns that the user used, latest first."""
        found: dict[str, dict[str, None]] = defaultdict(dict)
        for event in events[log.column[events] >= 0][::-1][:_SEARCHES_READ].tolist():
            names = several(log.columns[log.column[event]].lower())
            found[self._ids[log.item[event]]] |= dict.fromkeys(names)
        return {
            item: list(names)[:_COLUMNS_KEPT] for item, names in list(found.items())[:RECENT_ITEMS]
        }

    def _features(self, row: int) -> ItemFeatures:
        neighbours = {name: near for name, rows in self._neighbours.items() if (near := rows[row])}
        parent, words = self._indexed.parents[row], self._indexed.rare_words(row)
        return ItemFeatures(parent, words, neighbours, encoded(self._vectors[row]))


class _Rows:
    """The largest entries in each row of a matrix whose columns are items, by id."""

    def __init__(self, matrix: sparse.csr_array, count: int, ids: list[str]) -> None:
        kept = largest_per_row(matrix, count).astype(float)
        kept.data = kept.data.round(3)
        kept.eliminate_zeros()
        self._starts, self._values = kept.indptr.tolist(), kept.data
        self._ids = np.array(ids, object)[kept.indices]

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, row: int) -> dict[str, float]:
        start, end = self._starts[row], self._starts[row + 1]
        if start == end:  # As for most items of a large catalog.
            return {}
        return dict(zip(self._ids[start:end], self._values[start:end].tolist(), strict=True))
