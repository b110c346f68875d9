"""What the models and statistics say of each item and user, in the forms that stores keep."""

import math
from base64 import b64encode
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache

import numpy as np
import orjson
from scipy import sparse

from ddrerank.blend.items import Card, ItemRecord, ItemTable, quantised
from ddrerank.blend.profile import KEPT_ITEMS, RECENT_ITEMS, Profile, Use, worth, worth_keeping
from ddrerank.blend.signals import STATISTICS, Form, Signal
from ddrerank.data.log import Dataset, Log
from ddrerank.models.base import Learned, Model
from ddrerank.models.linalg import largest_per_row, unit_rows
from ddrerank.pipeline.indexed import IndexedCatalog
from ddrerank.text.tagger import name_length
from ddrerank.types import Floats, Ints

_NEIGHBOURS_PER_CARD = 10
_PICKS_PER_USER = 50
_CACHED_CARDS = 50_000


class Knowledge:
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
        self._neighbours: dict[str, sparse.csr_array] = {}
        self._user_vectors: dict[str, np.ndarray] = {}
        self._picks: dict[str, sparse.csr_array] = {}
        self.vectors = np.zeros((len(data.catalog), 0), np.int8)
        for name, model in models.items():
            self._adopt(name, model, learned[name])
        self.card = lru_cache(_CACHED_CARDS)(self._card)

    def table(self, statistics: Floats) -> ItemTable:
        return ItemTable(self.tags, self._catalog.created, statistics, self.vectors)

    def records(self, statistics: Floats) -> Iterator[ItemRecord]:
        length_of = cache(name_length)
        created = [None if math.isnan(time) else time for time in self._catalog.created.tolist()]
        values = statistics.astype(float).round(3).tolist()
        for row, source in enumerate(self._catalog.records()):
            yield ItemRecord(
                id=source["item_id"],
                source=orjson.dumps(source),
                tags=self._indexed.tags[row],
                name_length=length_of(source["name"]),
                created=created[row],
                statistics={name: x for name, x in zip(STATISTICS, values[row], strict=True) if x},
                card=self._card(row),
            )

    def profile(self, user: int, log: Log, events: Ints) -> Profile:
        """The profile that follows from these events of this user."""
        uses, rows = self._uses(log, events)
        vectors = {name: _encoded(each[user]) for name, each in self._user_vectors.items()}
        return Profile(
            uses=uses,
            cards={use.item: self.card(rows[use.item]) for use in uses[:RECENT_ITEMS]},
            vectors=vectors,
            picks={name: self._entries(each, user) for name, each in self._picks.items()},
        )

    def _adopt(self, name: str, model: Model, learned: Learned) -> None:
        start = self.vectors.shape[1]
        if learned.item_vectors is not None:
            self.vectors = np.hstack([self.vectors, quantised(unit_rows(learned.item_vectors))])
            if not model.live:
                self._user_vectors[name] = quantised(unit_rows(learned.user_vectors))
        if learned.picks is not None:
            self._picks[name] = largest_per_row(learned.picks, _PICKS_PER_USER)
        if learned.neighbours is not None:
            self._neighbours[name] = largest_per_row(learned.neighbours, _NEIGHBOURS_PER_CARD)
        signal = Signal(
            name=name,
            form=Form.ITEMS if learned.item_vectors is None else Form.VECTOR,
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
        # Only these can be worth keeping, however many items the user has opened.
        likely = np.union1d(
            np.argsort(-last, kind="stable")[:KEPT_ITEMS],
            np.argsort(-worth(times, last), kind="stable")[:KEPT_ITEMS],
        )
        columns = zip(*(column[likely].tolist() for column in (rows, times, last)), strict=True)
        uses = {row: Use(self._ids[row], self._indexed.homes[row], *rest) for row, *rest in columns}
        return worth_keeping(uses.values()), {use.item: row for row, use in uses.items()}

    def _card(self, row: int) -> Card:
        near = {name: self._entries(matrix, row) for name, matrix in self._neighbours.items()}
        neighbours = {name: entries for name, entries in near.items() if entries}
        return Card(*self._indexed.traits(row), neighbours, _encoded(self.vectors[row]))

    def _entries(self, matrix: sparse.csr_array, row: int) -> dict[str, float]:
        start, end = matrix.indptr[row : row + 2].tolist()
        if start == end:
            return {}
        entries = zip(
            matrix.indices[start:end].tolist(), matrix.data[start:end].tolist(), strict=True
        )
        return {self._ids[column]: round(value, 3) for column, value in entries if value > 0.001}


def _encoded(vector: np.ndarray) -> str:
    return b64encode(vector.tobytes()).decode()
