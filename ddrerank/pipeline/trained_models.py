"""What the models and statistics say of each item and user, in the forms that stores keep."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

import numpy as np
from scipy import sparse

from ddrerank.blend.interests import RECENT_ITEMS, Use, recent_interests
from ddrerank.blend.items import ItemFeatures, ItemRecord, ItemTable, encoded, quantised
from ddrerank.blend.profile import KEPT_ITEMS, Profile, worth, worth_keeping
from ddrerank.blend.signals import STATISTICS, Form, Signal
from ddrerank.data.log import Dataset, Log
from ddrerank.models.base import Learned, Model
from ddrerank.models.linalg import largest_per_row, unit_rows
from ddrerank.pipeline.indexed import IndexedCatalog, item_records
from ddrerank.types import Floats, Ints

_PICKS_PER_USER = 50
_CACHED_CARDS = 50_000


class TrainedModels:
    """`models` and `learned` are keyed by signal."""

    def __init__(
        self,
        data: Dataset,
        indexed: IndexedCatalog,
        models: Mapping[str, Model],
        learned: Mapping[str, Learned],
    ) -> None:
        self._catalog, self._ids, self._indexed = data.catalog, data.catalog.ids, indexed
        self.tags = indexed.index
        self.signals: list[Signal] = []
        self._neighbours: dict[str, _Rows] = {}
        self._user_vectors: dict[str, np.ndarray] = {}
        self._picks: dict[str, _Rows] = {}
        self.vectors = np.zeros((len(data.catalog), 0), np.int8)
        for name, model in models.items():
            self._adopt(name, model, learned[name])
        self.card = lru_cache(_CACHED_CARDS)(self._card)

    def table(self, statistics: Floats) -> ItemTable:
        return ItemTable(self.tags, self._catalog.created, statistics, self.vectors)

    def records(self, statistics: Floats) -> Iterator[ItemRecord]:
        values = statistics.astype(float).round(3).tolist()
        named = ({name: x for name, x in zip(STATISTICS, row, strict=True) if x} for row in values)
        cards = map(self._card, range(len(values)))
        return item_records(self._catalog, self._indexed, zip(named, cards, strict=True))

    def profile(self, user: int, log: Log, events: Ints) -> Profile:
        """The profile that follows from these events of this user."""
        uses, rows = self._uses(log, events)
        cards = {use.item: self.card(rows[use.item]) for use in uses[:RECENT_ITEMS]}
        return Profile(
            uses=uses,
            interests=recent_interests(uses, cards, self.signals),
            vectors={name: encoded(each[user]) for name, each in self._user_vectors.items()},
            # A model with one row of picks has the same for everyone.
            picks={name: picks[user % len(picks)] for name, picks in self._picks.items()},
        )

    def _adopt(self, name: str, model: Model, learned: Learned) -> None:
        start = self.vectors.shape[1]
        if learned.neighbours is not None:
            self._neighbours[name] = _Rows(learned.neighbours, model.stored_neighbours, self._ids)
        elif learned.item_vectors is not None:
            self.vectors = np.hstack([self.vectors, quantised(unit_rows(learned.item_vectors))])
            if not model.live:
                self._user_vectors[name] = quantised(unit_rows(learned.user_vectors))
        else:
            picks = (
                sparse.csr_array(np.array([learned.item_scores]))
                if learned.picks is None
                else learned.picks
            )
            self._picks[name] = _Rows(picks, _PICKS_PER_USER, self._ids)
        signal = Signal(
            name=name,
            form=Form.VECTOR if self.vectors.shape[1] > start else Form.ITEMS,
            default=model.default_weight,
            meaning=model.meaning,
            live=model.live,
            start=start,
            stop=self.vectors.shape[1],
        )
        self.signals.append(signal)

    def _uses(self, log: Log, events: Ints) -> tuple[list[Use], dict[str, int]]:
        rows, pair = np.unique(log.item[events], return_inverse=True)
        times, last = np.bincount(pair, log.weight[events]), np.full(len(rows), -np.inf)
        np.maximum.at(last, pair, log.time[events])
        if len(rows) > KEPT_ITEMS:  # Only these can be worth keeping.
            likely = np.union1d(
                np.argsort(-last, kind="stable")[:KEPT_ITEMS],
                np.argsort(-worth(times, last), kind="stable")[:KEPT_ITEMS],
            )
            rows, times, last = rows[likely], times[likely], last[likely]
        columns = zip(rows.tolist(), times.tolist(), last.tolist(), strict=True)
        homes, sketches = self._indexed.homes, self._indexed.sketches
        uses = {
            row: Use(self._ids[row], homes[row], sketches[row], *rest) for row, *rest in columns
        }
        return worth_keeping(uses.values()), {use.item: row for row, use in uses.items()}

    def _card(self, row: int) -> ItemFeatures:
        neighbours = {name: near for name, rows in self._neighbours.items() if (near := rows[row])}
        return ItemFeatures(*self._indexed.traits(row), neighbours, encoded(self.vectors[row]))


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
        span = slice(self._starts[row], self._starts[row + 1])
        return dict(zip(self._ids[span].tolist(), self._values[span].tolist(), strict=True))
