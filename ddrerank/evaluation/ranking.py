"""The tasks `search` and `next`."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from ddrerank.blend.tuning import Tuning
from ddrerank.config import Settings
from ddrerank.data.log import Dataset
from ddrerank.errors import InputError
from ddrerank.evaluation.answers import DECIDING, Answers
from ddrerank.evaluation.contenders import BLEND, RECIPE, Blend, Singles
from ddrerank.evaluation.metrics import accuracy
from ddrerank.evaluation.outcome import Evaluation
from ddrerank.evaluation.queries import EvalQuery, questions
from ddrerank.evaluation.splits import Fold
from ddrerank.models import blended_models
from ddrerank.models.base import Learned, Model, Run
from ddrerank.models.bm25 import Bm25
from ddrerank.pipeline.learning import Learner
from ddrerank.types import Floats

_MOST_QUESTIONS = 3_000
_WEIGHTS = (0, 0.03, 0.1, 0.3, 1, 3, 10)

_log = logging.getLogger(__name__)


class RankingTask:
    def __init__(self, data: Dataset, task: str, k: int, settings: Settings, run: Run) -> None:
        self._data, self._task, self._k, self._settings, self._run = data, task, k, settings, run

    def score(self, model: Model, fold: Fold) -> float:
        """The deciding metric of one model on a validation fold."""
        return self._best_weights({"model": model}, fold).get("model", (0, 0))[1]

    def evaluate(
        self, models: Mapping[str, Model], folds: list[Fold], validation: list[Fold], method: str
    ) -> Evaluation:
        found = self.answers(models, folds, validation)
        if not found.questions:
            raise InputError("The test part holds no search. Try --task next, or another split.")
        made_up = self._task == "search" and not (self._data.log.query >= 0).any()
        return replace(found.summed_up(method), made_up_queries=made_up)

    def answers(
        self, models: Mapping[str, Model], folds: list[Fold], validation: list[Fold]
    ) -> Answers:
        weights: dict[str, float] = {}
        if self._task == "search" and validation:
            _log.info("Choosing each contender's weight on the validation part")
            best = self._best_weights(models, validation[0])
            weights = {name: weight for name, (weight, _) in best.items() if name != RECIPE}
        # Of two alternatives that were named, the first goes into the blend.
        named = {model.signal: model for model in list(models.values())[::-1]}
        in_blend = blended_models(self._settings) | named
        learner = Learner(self._settings, Tuning(), in_blend, self._run)
        found, fitted = Answers(self._task, self._k, self._data, self._run), None
        for number, fold in enumerate(folds, 1):
            _log.info("Fold %d of %d", number, len(folds))
            learned, data = self._trained(models, fold), replace(self._data, log=fold.train)
            reused = {
                m.signal: learned[name] for name, m in models.items() if in_blend[m.signal] == m
            }
            draft = learner.draft(data, reused, previous=None, secret="", vectors="binary")
            if fitted is None or not fold.live:  # A later period may use an earlier one's fit.
                fitted = found.weights = Tuning().weights(learner.fitted(draft).manifest)
            singles = Singles(data.catalog, fold, learned, self._bm25)
            blend = Blend(draft, learner.search, fold, fitted)
            for question in self._questions(fold, _MOST_QUESTIONS // len(folds)):
                whole, without = blend.answers(question, self._k)
                found.add(
                    question, singles.answers(question, weights, self._k) | {BLEND: whole}, without
                )
        return found

    @cached_property
    def _bm25(self) -> Bm25:
        return Bm25(self._data.catalog, self._settings.language)

    def _questions(self, fold: Fold, most: int) -> list[EvalQuery]:
        return questions(fold, self._data.catalog, self._task, most, self._run.seed)

    def _trained(self, models: Mapping[str, Model], fold: Fold) -> dict[str, Learned]:
        data = replace(self._data, log=fold.train)
        return {name: model.train(data, self._run) for name, model in models.items()}

    def _best_weights(
        self, models: Mapping[str, Model], fold: Fold
    ) -> dict[str, tuple[float, float]]:
        """For each contender, its best weight on this fold and the metric that it reaches."""
        singles = Singles(self._data.catalog, fold, self._trained(models, fold), self._bm25)
        tried = _WEIGHTS if self._task == "search" else (1,)
        sums: dict[str, Floats] = defaultdict(lambda: np.zeros(len(tried)))
        asked = self._questions(fold, _MOST_QUESTIONS // 3)
        for question in asked:
            candidates, text, scores = singles.signals(question)
            for name, score in scores.items():
                ranked = (candidates.ranks_within(text + w * score, self._k) for w in tried)
                sums[name] += [accuracy(ranks, self._k)[DECIDING[self._task]] for ranks in ranked]
        return {
            name: (tried[each.argmax()], each.max() / len(asked)) for name, each in sums.items()
        }
