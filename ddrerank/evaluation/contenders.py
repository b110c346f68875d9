"""The rankers that answer a fold's questions: plain rivals, single models, and the blend."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from ddrerank.blend.formula import log_scores, signal_columns
from ddrerank.data.catalog import Catalog
from ddrerank.data.log import Log
from ddrerank.evaluation.metrics import Answer, Candidates, shuffling
from ddrerank.evaluation.queries import EvalQuery
from ddrerank.evaluation.splits import Fold
from ddrerank.models.base import Learned
from ddrerank.models.bm25 import Bm25
from ddrerank.pipeline.draft import Draft
from ddrerank.pipeline.local_search import LocalSearch
from ddrerank.pipeline.signal_training import item_numbers, learned_tables
from ddrerank.signals import found_items, signal_values
from ddrerank.signals.base import Context
from ddrerank.signals.popularity import faded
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
        self, draft: Draft, search: LocalSearch, fold: Fold, weights: Mapping[str, float]
    ) -> None:
        self._draft, self._search, self._known, self._weights = draft, search, fold.known, weights
        self._weighted = [s for s in draft.manifest.signals.values() if weights[s.name]]
        self._items = draft.models.table(item_numbers(draft.data, fold.train.clock))
        self._learned = learned_tables(draft.data, draft.manifest.user_key)

    def answers(self, question: EvalQuery, k: int) -> tuple[Answer, dict[str, Floats]]:
        """The answer and, by the signal that is left out, the relevant items' ranks."""
        profile = self._draft.models.profile(
            question.user, self._known, question.history, self._draft.data.teams
        )
        context = Context(profile, question.at, self._learned.get, question.query or "")
        values = signal_values(self._weighted, context)
        chosen = found_items(values, self._draft.manifest.signals, self._weights)
        matches = self._search.matches(context.query, chosen)
        rows, text = _existing(self._draft.data.catalog, question, matches.rows, matches.logs)
        parts = {
            name: column.astype(float) * self._weights[name]
            for name, column in signal_columns(values, self._items, rows).items()
        }

        def scores(exponents: Floats) -> Floats:
            return log_scores(text, exponents).round(9)

        candidates = Candidates(rows, question.relevant)
        total = sum(parts.values(), np.zeros(len(rows)))
        whole = candidates.answer(scores(total), k)
        without = {name: candidates.ranks_within(scores(total - x), k) for name, x in parts.items()}
        return whole, dict.fromkeys(self._weights, whole.ranks) | without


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
