"""Each metric against an independent implementation, where there is one."""

import os

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve
from surprise import Prediction
from surprise import accuracy as surprise_accuracy

import ddrerank
from ddrerank.evaluation.metrics import Candidates, Rankings, variety
from ddrerank.evaluation.splits import Split
from tests.models.worlds import dataset, two_groups

ROWS = np.arange(60)


def lists():
    rng = np.random.default_rng(0)
    return [
        (rng.random(60), np.sort(rng.choice(60, size, replace=False))) for size in (1, 2, 5, 30) * 5
    ]


@pytest.mark.parametrize("k", [1, 10, 25])
def test_accuracy_agrees_with_ranx(k):
    os.environ["NUMBA_DISABLE_JIT"] = "1"  # Compiling takes a minute.
    import ranx

    wanted = ranx.Qrels({str(n): {str(i): 1 for i in rel} for n, (_, rel) in enumerate(lists())})
    given = ranx.Run(
        {str(n): dict(zip(map(str, ROWS), s, strict=True)) for n, (s, _) in enumerate(lists())}
    )
    ranks = [Candidates(ROWS, relevant).answer(scores, k).ranks for scores, relevant in lists()]
    for metric, ours in Rankings(ranks).accuracy(k).items():
        theirs = ranx.evaluate(wanted, given, f"{metric.replace('hit_ratio', 'hit_rate')}@{k}")
        assert ours.mean() == pytest.approx(theirs), metric


def test_auc_and_roc_agree_with_scikit_learn():
    for scores, relevant in lists():
        labels = np.isin(ROWS, relevant)
        with_ties = Candidates(ROWS, relevant).answer(scores.round(1), 10)
        assert with_ties.auc == pytest.approx(roc_auc_score(labels, scores.round(1)))
        false, true, _ = roc_curve(labels, scores, drop_intermediate=False)
        answer = Candidates(ROWS, relevant).answer(scores, 10)
        ranked = Rankings([answer.ranks])
        ours = *ranked.false_positive_rates(answer.candidates, 10), *ranked.accuracy(10)["recall"]
        assert ours == pytest.approx((false[10], true[10]))


def test_the_quick_ranks_are_the_exact_ones_up_to_the_cut():
    for scores, relevant in lists():
        candidates, tied = Candidates(ROWS[:50], relevant), scores[:50].round(1)
        exact = candidates.answer(tied, 10).ranks
        assert list(candidates.ranks_within(tied, 10)) == list(np.where(exact <= 10, exact, np.inf))


def test_rating_errors_agree_with_surprise():
    items, log = two_groups(rated=True)
    log["rating"] = np.random.default_rng(0).integers(1, 6, len(log))
    predictions = [
        Prediction(0, 0, rating, fold.train.rating.mean(), {})
        for fold in Split(by="kfold").of(dataset(items, log).log, seed=0)
        for rating in fold.test.rating
    ]
    ours = ddrerank.evaluate(log, task="rating").metrics["mean"]
    for metric in ("rmse", "mse", "mae"):
        theirs = getattr(surprise_accuracy, metric)(predictions, verbose=False)
        assert ours[metric] == pytest.approx(theirs, rel=0.01)


def test_coverage_novelty_and_diversity():
    vectors = np.array([[1, 0], [0, 1], [0.6, 0.8], [1, 0]])
    assert variety([np.array([0, 1]), np.array([0, 2])], [7, 8], vectors) == pytest.approx(
        {
            "coverage": 3 / 4,
            "novelty": (0 + 1 / 2 + 1 / 2) / 3,
            "novelty_bits": (0 + 1 + 1) / 3,
            "diversity": 1 - (0 + 0.6) / 2,
        }
    )
