"""The rankers that answer a fold's questions: plain rivals, single models, and the blend."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from ddrerank.blend.formula import log_scores, signal_values
from ddrerank.blend.manifest import Manifest
from ddrerank.blend.taste import user_taste
from ddrerank.data.catalog import Catalog
from ddrerank.data.log import Dataset, Log
from ddrerank.evaluation.metrics import Answer, Candidates, shuffling
from ddrerank.evaluation.queries import EvalQuery
from ddrerank.evaluation.splits import Fold
from ddrerank.models.base import Learned
from ddrerank.models.bm25 import Bm25
from ddrerank.pipeline.replay import text_matches
from ddrerank.pipeline.statistics import faded, item_statistics
from ddrerank.pipeline.trained_models import TrainedModels
from ddrerank.types import DAY, Floats, Ints

BLEND, TEXT, RECIPE = "ddrerank", "bm25", "recipe"
RIVALS = (TEXT, "popularity", "own_frequency", RECIPE)

# Elastic's history recipe: a multiplier of 1 + 3.5 × the user's decayed use, scaled to at most 1.
_RECIPE_WEIGHT, _RECIPE_HALF_LIFE = 3.5, 60 * DAY
_TIE_BREAK = 1e-9
_CACHED_QUERIES = 1_024


class Singles:
    """The rivals and single models. For a search, each multiplies BM25 by `exp(weight × score)`."""

    def __init__(
        self, catalog: Catalog, fold: Fold, learned: Mapping[str, Learned], bm25: Bm25
    ) -> None:
        self._catalog, self._fold, self._learned = catalog, fold, learned
        self._bm25, self._matches = bm25, lru_cache(_CACHED_QUERIES)(self._match)
        self._popularity = np.log1p(np.bincount(fold.train.item, fold.train.weight, len(catalog)))

    def signals(self, question: EvalQuery) -> tuple[Candidates, Floats, dict[str, Floats]]:
        """The candidates, the logarithm of their text score, and each contender's score of them."""
        rows, text = _existing(self._catalog, question, *self._matches(question.query))
        uses, recipe = _own_use(self._fold.known, question, rows, len(self._catalog))
        scores = {"popularity": self._popularity[rows], "own_frequency": uses, RECIPE: recipe}
        for name, learned in self._learned.items():
            scores[name] = _scaled(learned.scores(np.array([question.user]))[0])[rows]
        return Candidates(rows, question.relevant), text, scores

    def answers(
        self, question: EvalQuery, weights: Mapping[str, float], k: int
    ) -> dict[str, Answer]:
        candidates, text, scores = self.signals(question)
        totals = {name: text + weights.get(name, 1) * score for name, score in scores.items()}
        if question.query is not None:
            totals = {TEXT: text, **totals}
        else:  # Where a contender has nothing to say, as for a new user, popularity decides.
            totals = {name: t + _TIE_BREAK * scores["popularity"] for name, t in totals.items()}
        return {name: candidates.answer(total, k) for name, total in totals.items()}

    def _match(self, query: str | None) -> tuple[Ints, Floats]:
        size = len(self._catalog)
        rows, text = (
            (np.arange(size), np.ones(size)) if query is None else self._bm25.matches(query)
        )
        order = shuffling(rows)
        return rows[order], np.log(text[order])


class Blend:
    """ddrerank as it would serve, and again without each signal that has a weight."""

    def __init__(
        self,
        catalog: Catalog,
        fold: Fold,
        trained_models: TrainedModels,
        manifest: Manifest,
        weights: Mapping[str, float],
    ) -> None:
        self._known, self._trained_models, self._manifest = fold.known, trained_models, manifest
        self._catalog, self._weights = catalog, weights
        self._weighted = {name for name, weight in weights.items() if weight}
        self._items = trained_models.table(
            item_statistics(Dataset(catalog, fold.train), fold.train.time[-1])
        )
        self._matches = lru_cache(_CACHED_QUERIES)(self._match)

    def answers(self, question: EvalQuery, k: int) -> tuple[Answer, dict[str, Floats]]:
        """The answer and, by the signal that is left out, the relevant items' ranks."""
        rows, points = _existing(self._catalog, question, *self._matches(question.query or ""))
        profile = self._trained_models.profile(question.user, self._known, question.history)
        taste = user_taste(profile, question.at).only(self._weighted)
        columns = signal_values(taste, self._items, rows, self._manifest).T
        parts = {
            name: column.astype(float) * self._weights[name]
            for name, column in zip(self._manifest.signals, columns, strict=True)
            if name in self._weighted
        }

        def scores(exponents: Floats) -> Floats:
            return log_scores(points, exponents).round(9)

        candidates = Candidates(rows, question.relevant)
        total = sum(parts.values(), np.zeros(len(rows)))
        whole = candidates.answer(scores(total), k)
        without = {name: candidates.ranks_within(scores(total - x), k) for name, x in parts.items()}
        return whole, dict.fromkeys(self._weights, whole.ranks) | without

    def _match(self, query: str) -> tuple[Ints, Floats]:
        rows, _, points = text_matches(self._trained_models.tags, query, self._manifest.language)
        return rows, points


def _existing(
    catalog: Catalog, question: EvalQuery, rows: Ints, text: Floats
) -> tuple[Ints, Floats]:
    exists = ~(catalog.created[rows] > question.at)
    return rows[exists], text[exists]


def _own_use(log: Log, question: EvalQuery, rows: Ints, size: int) -> tuple[Floats, Floats]:
    """For these rows, the logarithms of the user's uses and of the recipe's multiplier."""
    items = log.item[question.history]
    counts, last = np.bincount(items, minlength=size)[rows], np.full(size, -np.inf)
    np.maximum.at(last, items, log.time[question.history])
    used = np.flatnonzero(counts)
    uses, recipe = np.zeros((2, len(rows)))
    uses[used] = np.log1p(counts[used])
    ageing = faded(last[rows[used]], question.at, _RECIPE_HALF_LIFE)
    recipe[used] = np.log1p(_RECIPE_WEIGHT * _scaled(uses[used] * ageing))
    return uses, recipe


def _scaled(scores: Floats) -> Floats:
    return np.asarray(scores / (np.abs(scores).max(initial=0) or 1))
