"""The task `rating`."""

import logging
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from ddrerank.data.log import Dataset
from ddrerank.evaluation.outcome import Evaluation, by_user, verdict, with_bounds
from ddrerank.evaluation.splits import Fold
from ddrerank.models.base import Model, RatingModel, Run
from ddrerank.models.baseline import Baseline, Rated
from ddrerank.types import Floats

_RIVALS = ["mean", "item_mean", "biases"]

_log = logging.getLogger(__name__)


class RatingTask:
    def __init__(self, data: Dataset, run: Run) -> None:
        self._catalog, self._run = data.catalog, run

    def score(self, model: Model, fold: Fold) -> float:
        """How well one model does on a validation fold. Higher is better."""
        return -float(np.mean(self._errors({"model": model}, fold)["model"] ** 2))

    def evaluate(
        self, models: Mapping[str, Model], folds: list[Fold], validation: list[Fold], method: str
    ) -> Evaluation:
        by_fold = defaultdict(list)
        for number, fold in enumerate(folds, 1):
            _log.info("Fold %d of %d", number, len(folds))
            for name, errors in self._errors(models, fold).items():
                by_fold[name].append(errors)
        users = np.concatenate([fold.test.user for fold in folds])
        metrics, rmse = {}, {}
        for name, parts in by_fold.items():
            errors = np.concatenate(parts)
            mse, mae = by_user(errors**2, users), by_user(np.abs(errors), users)
            rmse[name] = np.sqrt(mse)
            metrics[name] = (
                with_bounds("rmse", rmse[name]) | with_bounds("mae", mae) | with_bounds("mse", mse)
            )
        return Evaluation(
            task="rating",
            method=f"{len(users):,} ratings of {len(np.unique(users)):,} users. {method}",
            verdict=verdict(rmse, _RIVALS, "RMSE", sign=-1),
            deciding="rmse",
            metrics=dict(sorted(metrics.items(), key=lambda entry: entry[1]["rmse"])),
            rivals=_RIVALS,
        )

    def _errors(self, models: Mapping[str, Model], fold: Fold) -> dict[str, Floats]:
        data, asked = Dataset(self._catalog, fold.train), (fold.test.user, fold.test.item)
        rated = Rated.of(data)
        plain = (
            rated.rating.mean(),
            Baseline.item_means(rated)(*asked),
            Baseline.shrunk(rated)(*asked),
        )
        predictions = dict(zip(_RIVALS, map(rated.clipped, plain), strict=True))
        for name, model in models.items():
            if isinstance(model, RatingModel):
                predictions[name] = model.rate(data, self._run, *asked)
        return {name: each - fold.test.rating.astype(float) for name, each in predictions.items()}
