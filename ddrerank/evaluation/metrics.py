"""The offline metrics, from the ranks that a ranker gave the relevant items."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ddrerank.blend.formula import best_first
from ddrerank.types import Floats, Ints

_KNUTH = 2_654_435_761


@dataclass(frozen=True)
class Answer:
    ranks: Floats  # Of the relevant items, from 1; infinite where one was not ranked.
    top: Ints
    candidates: int
    auc: float

    @classmethod
    def of(cls, rows: Ints, scores: Floats, relevant: Ints, k: int) -> "Answer":
        """Ties fall in a fixed shuffled order, so that the catalog's own order helps nobody."""
        shuffled = np.argsort(rows.astype(np.int64) * _KNUTH % 2**32)
        return cls.in_order(rows[shuffled], scores[shuffled], relevant, k)

    @classmethod
    def in_order(cls, rows: Ints, scores: Floats, relevant: Ints, k: int) -> "Answer":
        """Ties fall in the order given."""
        is_relevant = np.isin(rows, relevant)
        others, wins = scores[~is_relevant], 0.0
        ranks = np.full(len(relevant), np.inf)
        for place in np.flatnonzero(is_relevant):
            score = scores[place]
            ahead = np.count_nonzero(scores > score) + np.count_nonzero(scores[:place] == score)
            ranks[np.searchsorted(relevant, rows[place])] = 1 + ahead
            tied = np.count_nonzero(others == score)
            wins += (
                (np.count_nonzero(others < score) + tied / 2) / len(others) if len(others) else 1
            )
        return cls(ranks, rows[best_first(scores, k)], len(rows), wins / len(relevant))


def accuracy(ranks: Floats, k: int) -> dict[str, float]:
    """For one list, cut at `k`."""
    found = np.sort(ranks[ranks <= k])
    precision, recall = len(found) / k, len(found) / len(ranks)
    ideal = (1 / np.log2(2 + np.arange(min(k, len(ranks))))).sum()
    return {
        "ndcg": (1 / np.log2(1 + found)).sum() / ideal,
        "mrr": 1 / found[0] if len(found) else 0.0,
        "map": ((1 + np.arange(len(found))) / found).sum() / len(ranks),
        "precision": precision,
        "recall": recall,
        "f1": 2 * precision * recall / (precision + recall) if len(found) else 0.0,
        "hit_ratio": float(len(found) > 0),
    }


def false_positive_rate(answer: Answer, k: int) -> float:
    """Against recall, for each `k`, this is the ROC curve."""
    wrong = min(k, answer.candidates) - int((answer.ranks <= k).sum())
    return wrong / max(answer.candidates - int(np.isfinite(answer.ranks).sum()), 1)


def variety(tops: Sequence[Ints], users: Sequence[int], vectors: Floats) -> dict[str, float]:
    """Over all the lists. `vectors` are the items' content vectors, of length one."""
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
