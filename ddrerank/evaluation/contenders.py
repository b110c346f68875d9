"""The rankers that answer a fold's questions: plain rivals, single models, and the blend."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from ddrerank.blend.formula import log_scores, signal_values
from ddrerank.blend.manifest import Manifest
from ddrerank.blend.taste import user_taste
from ddrerank.data.catalog import Catalog
from ddrerank.data.log import Dataset, Log
from ddrerank.evaluation.metrics import Answer
from ddrerank.evaluation.questions import Question
from ddrerank.evaluation.splits import Fold
from ddrerank.models.base import Learned
from ddrerank.models.bm25 import Bm25
from ddrerank.pipeline.knowledge import Knowledge
from ddrerank.pipeline.replay import text_matches
from ddrerank.pipeline.statistics import item_statistics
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
        self._matches = lru_cache(_CACHED_QUERIES)(bm25.matches)
        self._popularity = np.log1p(np.bincount(fold.train.item, fold.train.weight, len(catalog)))

    def signals(self, question: Question) -> tuple[Ints, Floats, dict[str, Floats]]:
        """The candidates, the logarithm of their text score, and each contender's score of them."""
        size, query = len(self._catalog), question.query
        rows, text = (np.arange(size), np.ones(size)) if query is None else self._matches(query)
        existing = ~(self._catalog.created[rows] > question.at)
        rows, text = rows[existing], text[existing]
        uses, decayed = (each[rows] for each in _own_use(self._fold.known, question, size))
        scores = {"popularity": self._popularity[rows], "own_frequency": uses}
        scores[RECIPE] = np.log1p(_RECIPE_WEIGHT * _scaled(decayed))
        for name, learned in self._learned.items():
            scores[name] = _scaled(learned.scores(np.array([question.user]))[0])[rows]
        return rows, np.log(text), scores

    def answers(
        self, question: Question, weights: Mapping[str, float], k: int
    ) -> dict[str, Answer]:
        rows, text, scores = self.signals(question)
        totals = {name: text + weights.get(name, 1) * score for name, score in scores.items()}
        if question.query is not None:
            totals = {TEXT: text, **totals}
        else:  # Where a contender has nothing to say, as for a new user, popularity decides.
            totals = {name: t + _TIE_BREAK * scores["popularity"] for name, t in totals.items()}
        return {
            name: Answer.of(rows, total, question.relevant, k) for name, total in totals.items()
        }


class Blend:
    """ddrerank as it would serve, and again without each signal that has a weight."""

    def __init__(
        self,
        catalog: Catalog,
        fold: Fold,
        knowledge: Knowledge,
        manifest: Manifest,
        weights: Mapping[str, float],
    ) -> None:
        self._known, self._knowledge, self._manifest = fold.known, knowledge, manifest
        self._weights = np.array([weights[name] for name in manifest.signals])
        self._items = knowledge.table(
            item_statistics(Dataset(catalog, fold.train), fold.train.time[-1])
        )
        self._matches = lru_cache(_CACHED_QUERIES)(self._match)

    def answers(self, question: Question, k: int) -> tuple[Answer, dict[str, Answer]]:
        rows, points = self._matches(question.query or "")
        existing = ~(self._items.created[rows] > question.at)
        rows, points = rows[existing], points[existing]
        profile = self._knowledge.profile(question.user, self._known, question.history)
        parts = signal_values(user_taste(profile, question.at), self._items, rows, self._manifest)
        parts, no_rules = parts * self._weights, np.zeros(len(rows))

        def answer(exponents: Floats) -> Answer:
            scores = log_scores(points, exponents, no_rules, no_rules)
            return Answer.in_order(rows, scores.round(9), question.relevant, k)

        total = parts.sum(axis=1)
        whole = answer(total)
        columns = zip(self._manifest.signals, parts.T, strict=True)
        return whole, {
            name: answer(total - part) if part.any() else whole for name, part in columns
        }

    def _match(self, query: str) -> tuple[Ints, Floats]:
        rows, _, points = text_matches(self._knowledge.tags, query, self._manifest.language)
        return rows, points


def _own_use(log: Log, question: Question, size: int) -> tuple[Floats, Floats]:
    items = log.item[question.history]
    uses, last = np.log1p(np.bincount(items, minlength=size)), np.full(size, -np.inf)
    np.maximum.at(last, items, log.time[question.history])
    return uses, uses * np.exp2(np.minimum(last - question.at, 0) / _RECIPE_HALF_LIFE)


def _scaled(scores: Floats) -> Floats:
    return np.asarray(scores / (np.abs(scores).max(initial=0) or 1))
