import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import ddrerank
from ddrerank import InputError
from ddrerank.blend.tuning import Tuning
from ddrerank.config import load_settings
from ddrerank.data.log import Dataset
from ddrerank.evaluation.ranking import RankingTask
from ddrerank.evaluation.report import page
from ddrerank.evaluation.splits import Split
from ddrerank.models import make_model
from ddrerank.models.als import Als
from ddrerank.models.base import Run
from ddrerank.models.mf import GradientMf
from ddrerank.pipeline.learning import Learner
from ddrerank.pipeline.logged_queries import logged_queries
from tests.models.worlds import dataset, two_groups
from tests.support.place import command
from tests.support.samples import bank_frames

ITEMS, EVENTS = bank_frames()[0], bank_frames()[1][:900]


def with_other_future(data, start):
    """The same log, but from this time on everyone opens other items."""
    log = data.log
    return Dataset(
        data.catalog, replace(log, item=np.where(log.time >= start, log.item[::-1], log.item))
    )


def test_no_future_event_reaches_training_or_features():
    data, models = dataset(ITEMS, EVENTS), {name: make_model(name) for name in ("als", "item_knn")}
    cut, split = data.log.time[840], Split(folds=2)

    def lists_until_the_cut(data):
        folds = split.of(data.log, 0)
        task = RankingTask(data, "search", 10, load_settings(), Run())
        found = task.answers(models, folds, split.validation(folds[0], 0))
        asked = [question.at <= cut for question in found.questions]
        assert sum(asked) > 50
        return {
            n: [a.top.tolist() for a in np.array(each)[asked]] for n, each in found.answers.items()
        }

    assert lists_until_the_cut(with_other_future(data, cut)) == lists_until_the_cut(data)


def test_no_future_event_reaches_the_features_that_the_weights_are_fitted_on():
    data = dataset(ITEMS, EVENTS)
    searches = logged_queries(data, 0)[0][:100]
    learner = Learner(load_settings(), Tuning())
    draft = learner.draft(data, previous=None, secret="", vectors="binary")
    examples = [
        learner.replay(replace(draft, data=d), searches[0].at).examples(searches)
        for d in (data, with_other_future(data, searches[-1].at))
    ]
    assert [each.stored() for each in examples[0]] == [each.stored() for each in examples[1]]


def test_each_split_holds_out_what_it_says():
    log = dataset(ITEMS, EVENTS).log
    by_time = Split(folds=3).of(log, 0)
    assert all(fold.train.time.max() < fold.test.time.min() for fold in by_time)
    assert sum(len(fold.test) for fold in by_time) == 180
    (last,) = Split(by="last", last=5).of(log, 0)
    assert set(np.bincount(last.test.user)) == {0, 5}
    for user in set(last.test.user):
        assert (
            last.train.time[last.train.user == user].max()
            <= last.test.time[last.test.user == user].min()
        )
    shuffled = Split(by="kfold").of(log, 0)
    assert sorted(np.concatenate([fold.test.time for fold in shuffled])) == list(log.time)


def test_a_search_evaluation_shows_rivals_intervals_and_signals():
    found = ddrerank.evaluate(EVENTS, ITEMS, models="tfidf")
    assert set(found.metrics) == {
        "ddrerank",
        "tfidf",
        "bm25",
        "popularity",
        "own_frequency",
        "recipe",
    }
    ours = found.metrics["ddrerank"]
    assert found.metrics["bm25"]["mrr_high"] < ours["mrr_low"] < ours["mrr"] < ours["mrr_high"]
    assert ours["mrr_repeat"] > ours["mrr_first"]
    assert ours["adds_content"] == found.signals["content"][1].value
    assert found.verdict.startswith(("ddrerank beats", "tfidf beats"))


def test_a_named_model_replaces_its_default_alternative_in_the_blend(monkeypatch):
    trained, train = [], Als.train
    monkeypatch.setattr(Als, "train", lambda *given: trained.append(1) or train(*given))
    monkeypatch.setattr(GradientMf, "train", lambda _, *given: train(Als(), *given))
    found = ddrerank.evaluate(EVENTS, ITEMS, "next", "mf", split={"folds": 1})
    assert ("mf" in found.signals, trained) == (True, [])


@pytest.mark.parametrize("split", ["time", "last", "kfold"])
def test_next_with_tuning_on_each_split(split):
    options = {"by": split, "folds": 2, "last": 3}
    found = ddrerank.evaluate(EVENTS, ITEMS, "next", "implicit_rating", split=options, tune=True)
    assert set(found.tuned["implicit_rating"]) == {"form", "half_life_days"}
    assert found.metrics["implicit_rating"]["ndcg"] > found.metrics["popularity"]["ndcg"]


def test_the_report_is_one_page_in_which_text_stays_text():
    markup = "<script>"
    items, events = (frame.assign(item_id=markup + frame.item_id) for frame in (ITEMS, EVENTS))
    found = ddrerank.evaluate(events, items, models="popular", split={"folds": 1})
    html = page(found)
    assert found.worse
    assert all(part in html for part in ("&lt;script&gt;", "<polyline", "Searches that got worse"))
    assert not any(part in html for part in (markup, "http", "src=", "analyst"))


@pytest.mark.parametrize(
    ("name", "header", "separator", "columns"),
    [
        ("ratings.csv", "userId,movieId,rating,timestamp\n", ",", 4),
        ("ratings.dat", "", "::", 4),
        ("u.data", "", "\t", 4),
        ("plain.csv", "user,item,rating\n", ",", 3),
    ],
)
def test_ratings_files_as_they_come(name, header, separator, columns):
    log = (
        two_groups(rated=True)[1]
        .drop_duplicates(["user_id", "item_id"])
        .assign(timestamp=978300760)
    )
    rows = log[["user_id", "item_id", "rating", "timestamp"]].astype(str).to_numpy()[:, :columns]
    Path(name).write_text(header + "".join(separator.join(row) + "\n" for row in rows))
    done = command(
        "evaluate",
        "--events",
        name,
        "--task",
        "rating",
        "--models",
        "item_knn",
        "--json",
        "--report",
        "r.html",
    )
    assert (
        json.loads(done.stdout) == ddrerank.evaluate(log, task="rating", models="item_knn").metrics
    )
    assert "RMSE" in Path("r.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"task": "rating"}, "no column 'rating'"),
        ({"task": "guess"}, "Unknown task"),
        ({"models": "svd"}, "Unknown model"),
        ({"task": "rating", "models": "gru4rec"}, "does not predict ratings"),
        ({"split": {"by": "last", "last": 999}}, "too few"),
    ],
)
def test_a_request_that_cannot_be_met_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        ddrerank.evaluate(EVENTS, ITEMS, **arguments)
