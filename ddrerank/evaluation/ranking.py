"""The tasks `search` and `next`."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import TypeVar

from ddrerank.blend.tuning import Tuning
from ddrerank.config import Settings
from ddrerank.data.log import Dataset
from ddrerank.errors import InputError
from ddrerank.evaluation.answers import DECIDING, Answers
from ddrerank.evaluation.contenders import BLEND, RECIPE, Blend, Singles
from ddrerank.evaluation.metrics import Answer, Rankings
from ddrerank.evaluation.outcome import Evaluation
from ddrerank.evaluation.queries import EvalQuery, questions
from ddrerank.evaluation.splits import Fold
from ddrerank.models import blended_models
from ddrerank.models.base import Learned, Model, Run
from ddrerank.models.bm25 import Bm25
from ddrerank.models.content import ContentModel
from ddrerank.models.tfidf import TfIdf
from ddrerank.pipeline.learning import Learner
from ddrerank.pipeline.parallel import in_parallel
from ddrerank.types import Floats

Done = TypeVar("Done")

_MOST_QUESTIONS, _QUESTIONS_PER_BLOCK = 3_000, 40
_WEIGHTS = (0, 0.03, 0.1, 0.3, 1, 3, 10)

_log = logging.getLogger(__name__)


class RankingTask:
    def __init__(self, data: Dataset, task: str, k: int, settings: Settings, run: Run) -> None:
        self._data, self._task, self._k, self._settings, self._run = data, task, k, settings, run
        # A content model's item vectors are the same in every fold, so the latest are kept.
        self._item_vectors: dict[type[Model], tuple[Model, Floats]] = {}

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
        return replace(found.summed_up(method, self._vectors_of(TfIdf())), made_up_queries=made_up)

    def answers(
        self, models: Mapping[str, Model], folds: list[Fold], validation: list[Fold]
    ) -> Answers:
        weights: dict[str, float] = {}
        if self._task == "search" and validation:
            _log.info("Choosing each contender's weight on the validation part")
            best = self._best_weights(models, validation[0])
            weights = {name: weight for name, (weight, _) in best.items() if name != RECIPE}
        # If two of the models give the same signal, the first goes into the blend.
        named = {model.signal: model for model in list(models.values())[::-1]}
        in_blend = blended_models(self._settings) | named
        learner = Learner(self._settings, Tuning(), in_blend, self._run)
        found, fitted = Answers(self._task, self._k, self._data), None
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
            asked = self._questions(fold, _MOST_QUESTIONS // len(folds))
            answered = self._each(partial(self._answer, singles, blend, weights), asked)
            for question, (answers, without) in zip(asked, answered, strict=True):
                found.add(question, answers, without)
        return found

    def _answer(
        self, singles: Singles, blend: Blend, weights: Mapping[str, float], question: EvalQuery
    ) -> tuple[dict[str, Answer], dict[str, Floats]]:
        whole, without = blend.answers(question, self._k)
        return singles.answers(question, weights, self._k) | {BLEND: whole}, without

    def _each(self, work: Callable[[EvalQuery], Done], asked: list[EvalQuery]) -> list[Done]:
        def block(start: int) -> list[Done]:
            return list(map(work, asked[start : start + _QUESTIONS_PER_BLOCK]))

        # A search by meaning runs the encoder, whose threads do not survive a fork.
        starts, may_fork = range(0, len(asked), _QUESTIONS_PER_BLOCK), not self._settings.semantic
        with in_parallel(block, starts, may_fork=may_fork) as blocks:
            return [done for each in blocks for done in each]

    @cached_property
    def _bm25(self) -> Bm25:
        return Bm25(self._data.catalog, self._settings.language)

    def _questions(self, fold: Fold, most: int) -> list[EvalQuery]:
        return questions(fold, self._data.catalog, self._task, most, self._run.seed)

    def _trained(self, models: Mapping[str, Model], fold: Fold) -> dict[str, Learned]:
        data = replace(self._data, log=fold.train)
        return {
            name: model.with_users(self._vectors_of(model), data, self._run)
            if isinstance(model, ContentModel)
            else model.train(data, self._run)
            for name, model in models.items()
        }

    def _vectors_of(self, model: ContentModel) -> Floats:
        known = self._item_vectors.get(type(model))
        if known is None or known[0] != model:
            known = model, model.item_vectors(self._data.catalog, self._run)
            self._item_vectors[type(model)] = known
        return known[1]

    def _best_weights(
        self, models: Mapping[str, Model], fold: Fold
    ) -> dict[str, tuple[float, float]]:
        """For each contender, its best weight on this fold and the metric that it reaches."""
        singles = Singles(self._data.catalog, fold, self._trained(models, fold), self._bm25)
        tried = _WEIGHTS if self._task == "search" else (1,)
        metric, k = DECIDING[self._task], self._k

        def ranks(question: EvalQuery) -> dict[tuple[str, float], Floats]:
            candidates, text, scores = singles.signals(question)
            return {
                (name, weight): candidates.ranks_within(text + weight * score, k)
                for name, score in scores.items()
                for weight in tried
            }

        found = self._each(ranks, self._questions(fold, _MOST_QUESTIONS // 3))
        best: dict[str, tuple[float, float]] = {}
        for name, weight in found[0] if found else ():
            reached = Rankings([each[name, weight] for each in found]).accuracy(k)[metric].mean()
            if name not in best or reached > best[name][1]:
                best[name] = weight, reached
        return best
