"""Plain BM25 as catalogs set it up, for ddrerank to be compared with. Nothing is served by it."""

import numpy as np

from ddrerank.data.catalog import Catalog
from ddrerank.models.tfidf import word_counts
from ddrerank.text.words import squash, words
from ddrerank.types import Floats, Ints

_FIELD_BOOSTS = {"name": 3.0, "parent_id": 1.0, "description": 1.0}
_EXACT_NAME_BOOST = 3.0
_K1, _B = 1.2, 0.75


class Bm25:
    """Every word must match, each in its best field, and the exact name earns a bonus."""

    def __init__(self, catalog: Catalog) -> None:
        self._vocabulary, counts = word_counts([catalog.text(field) for field in _FIELD_BOOSTS])
        self._names = np.array([squash(name) for name in catalog.text("name")], object)
        self._saturated = []
        for matrix, boost in zip(counts, _FIELD_BOOSTS.values(), strict=True):
            lengths = matrix.sum(axis=1)
            usual = lengths[lengths > 0].mean() if lengths.any() else 1
            norms = np.repeat(_K1 * (1 - _B + _B * lengths / usual), np.diff(matrix.indptr))
            matrix.data = boost * matrix.data / (matrix.data + norms)
            self._saturated.append(matrix.tocsc())

    def matches(self, query: str) -> tuple[Ints, Floats]:
        """The rows that match, and their scores."""
        columns = [self._vocabulary.get(word, -1) for word in words(query)]
        if not columns or -1 in columns:
            return np.zeros(0, int), np.zeros(0)
        fields = np.stack([field[:, columns].toarray() for field in self._saturated])
        best = fields.max(axis=0)
        rows = np.flatnonzero(best.all(axis=1))
        scores = best[rows] @ self._idf(np.count_nonzero(fields, axis=1).max(axis=0))
        exact = self._names[rows] == squash(query)
        return rows, scores + exact * _EXACT_NAME_BOOST * self._idf(exact.sum()) / (1 + _K1)

    def _idf(self, holders: Ints) -> Floats:
        return np.log1p((len(self._names) - holders + 0.5) / (holders + 0.5))
