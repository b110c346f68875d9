"""The offline metrics, from the ranks that a ranker gave the relevant items."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ddrerank.blend.formula import best_first
from ddrerank.types import Floats, Ints, Mask

_KNUTH = 2_654_435_761


@dataclass(frozen=True)
class Answer:
    ranks: Floats  # Of the relevant items, from 1; infinite where one was not ranked.
    top: Ints
    candidates: int
    auc: float


class Candidates:
    """The rows that one question's rankers choose from. Ties fall in the order given."""

    def __init__(self, rows: Ints, relevant: Ints) -> None:
        self.rows, self._relevant = rows, relevant
        self._places = np.flatnonzero(np.isin(rows, relevant))

    def answer(self, scores: Floats, k: int) -> Answer:
        above, tied, tied_earlier = self._counts(scores)
        ranks = np.full(len(self._relevant), np.inf)
        ranks[self._relevant.searchsorted(self.rows[self._places])] = 1 + above + tied_earlier
        # AUC counts only pairs with an irrelevant item, so wins among the relevant are taken off.
        found, others = len(self._places), len(scores) - len(self._places)
        wins = (len(scores) - above - tied / 2).sum() - found**2 / 2
        auc = (wins / others if others else found) / len(self._relevant)
        return Answer(ranks, self.rows[best_first(scores, k)], len(scores), float(auc))

    def ranks_within(self, scores: Floats, k: int) -> Floats:
        """As an answer's `ranks`, but quicker, and infinite past `k`."""
        rank_of = {row: n for n, row in enumerate(self.rows[best_first(scores, k)].tolist(), 1)}
        return np.array([rank_of.get(row, np.inf) for row in self._relevant.tolist()], float)

    def _counts(self, scores: Floats) -> Ints:
        counts = np.zeros((len(self._places), 3), int)
        for row, place in zip(counts, self._places, strict=True):
            higher, equal = scores > scores[place], scores == scores[place]
            row[:] = [np.count_nonzero(each) for each in (higher, equal, equal[:place])]
        return counts.T


def shuffling(rows: Ints) -> Ints:
    """A fixed shuffled order of these rows, so that the catalog's own order helps nobody."""
    return np.argsort(rows.astype(np.int64) * _KNUTH % 2**32)


class Rankings:
    """The ranks of the relevant items in each of many result lists."""

    def __init__(self, ranks: Sequence[Floats]) -> None:
        self._relevant = np.fromiter(map(len, ranks), int)
        self._lists = np.repeat(np.arange(len(ranks)), self._relevant)
        self._ranks = np.concatenate([np.zeros(0), *map(np.sort, ranks)])
        starts = np.cumsum(self._relevant) - self._relevant
        self._places = 1 + np.arange(len(self._ranks)) - starts[self._lists]  # In a perfect list.

    def accuracy(self, k: int) -> dict[str, Floats]:
        """The metrics of each list, cut at `k`. They are NaN for a list with no relevant item."""
        ranks, places = np.where(self._ranks <= k, self._ranks, np.inf), self._places
        found = self._sums(ranks <= k)
        ideal = self._sums((places <= k) / np.log2(1 + places))
        return {
            "ndcg": self._sums(1 / np.log2(1 + ranks)) / ideal,
            "mrr": self._sums((places == 1) / ranks),
            "map": self._sums(places / ranks) / self._relevant,
            "precision": found / k,
            "recall": found / self._relevant,
            "f1": 2 * found / (k + self._relevant),
            "hit_ratio": np.sign(found),
        }

    def false_positive_rates(self, candidates: Ints, k: int) -> Floats:
        """The share of each list's irrelevant candidates that are in its top `k`."""
        wrong = np.minimum(k, candidates) - self._sums(self._ranks <= k)
        return np.asarray(wrong / np.maximum(candidates - self._sums(np.isfinite(self._ranks)), 1))

    def _sums(self, values: Floats | Mask) -> Floats:
        sums = np.bincount(self._lists, values, len(self._relevant))
        return np.where(self._relevant, sums, np.nan)


def variety(tops: Sequence[Ints], users: Sequence[int], vectors: Floats) -> dict[str, float]:
    """Coverage, novelty and diversity of all the lists. `vectors` are unit content vectors."""
    given = {(user, item) for user, top in zip(users, tops, strict=True) for item in top.tolist()}
    shares = np.array(list(Counter(item for _, item in given).values()) or [len(set(users))])
    shares = shares / len(set(users))
    cosines = [_mean_pairwise_cosine(vectors[top]) for top in tops if len(top) > 1]
    return {
        "coverage": len({item for _, item in given}) / len(vectors),
        "novelty": float(np.mean(1 - shares)),
        "novelty_bits": float(np.mean(-np.log2(shares))),
        "diversity": 1 - float(np.mean(cosines)) if cosines else 0.0,
    }


def _mean_pairwise_cosine(vectors: Floats) -> float:
    products = vectors @ vectors.T
    return float(products[np.triu_indices(len(vectors), 1)].mean())
