"""BM25 as a careful team sets it up, for ddrerank to be compared with. Nothing is served by it."""

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA
from scipy import sparse

from ddrerank.data.catalog import Catalog
from ddrerank.models.tfidf import word_counts
from ddrerank.text.stop_words import STOP_WORDS
from ddrerank.text.words import squash, stemmer, words
from ddrerank.types import Floats, Ints

_FIELD_BOOSTS = {"name": 3.0, "parent_id": 1.0, "description": 1.0, "keywords": 1.0}
_EXACT_NAME_BOOST, _EVERY_WORD_BOOST, _GUESS_BOOST = 3.0, 2.0, 0.5
_K1, _B = 1.2, 0.75
_MOST_GUESSES = 50


class Bm25:
    """Any stemmed word matches, in its best field. Every word, and the exact name, earn more.

    A word that the catalog lacks matches those that start with it or are one typo away.
    """

    def __init__(self, catalog: Catalog, language: str | None) -> None:
        spelt, counts = word_counts([catalog.text(field) for field in _FIELD_BOOSTS])
        self._stem, self._words = stemmer(language), list(spelt)
        self._columns: dict[str, int] = {}
        stems = [self._columns.setdefault(self._stem(word), len(self._columns)) for word in spelt]
        entries = np.ones(len(stems)), (range(len(stems)), stems)
        by_stem = sparse.csr_array(entries, (counts[0].shape[1], max(len(self._columns), 1)))
        self._names = np.array([squash(name) for name in catalog.text("name")], object)
        fields = zip(counts, _FIELD_BOOSTS.values(), strict=True)
        best, *others = (boost * _saturated(matrix @ by_stem) for matrix, boost in fields)
        for field in others:
            best = best.maximum(field)
        self._scores = sparse.csc_array(
            best @ sparse.diags_array(self._idf((best > 0).sum(axis=0)))
        )

    def matches(self, query: str) -> tuple[Ints, Floats]:
        """The rows that match, and their scores."""
        typed = set(words(query))
        scores, has_every_word = np.zeros(len(self._names)), np.ones(len(self._names), bool)
        for word in typed - STOP_WORDS or typed:
            scores += (earned := self._word_scores(word))
            has_every_word &= earned > 0
        rows = np.flatnonzero(scores)
        exact = self._names[rows] == squash(query)
        bonus = exact * _EXACT_NAME_BOOST * self._idf(exact.sum()) / (1 + _K1)
        return rows, scores[rows] * np.where(has_every_word[rows], _EVERY_WORD_BOOST, 1) + bonus

    def _word_scores(self, word: str) -> Floats:
        boost, found = 1.0, [word]
        if self._stem(word) not in self._columns:
            near = process.extract(word, self._words, scorer=OSA.distance, score_cutoff=1)
            longer = (other for other in self._words if other.startswith(word))
            boost, found = _GUESS_BOOST, [*(other for other, _, _ in near), *longer][:_MOST_GUESSES]
        if not (columns := [self._columns[self._stem(each)] for each in found]):
            return np.zeros(len(self._names))
        return np.asarray(boost * self._scores[:, columns].max(axis=1).toarray())

    def _idf(self, holders: Ints) -> Floats:
        return np.log1p((len(self._names) - holders + 0.5) / (holders + 0.5))


def _saturated(counts: sparse.csr_array) -> sparse.csr_array:
    lengths = counts.sum(axis=1)
    usual = lengths[lengths > 0].mean() if lengths.any() else 1
    norms = np.repeat(_K1 * (1 - _B + _B * lengths / usual), np.diff(counts.indptr))
    counts.data = counts.data / (counts.data + norms)
    return counts
