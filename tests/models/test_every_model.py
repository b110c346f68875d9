"""The one suite that every model passes, with the real libraries."""

from functools import cache

import numpy as np
import pytest

from ddrerank.data.log import Dataset
from ddrerank.models import MODELS, make_model
from ddrerank.models.base import RatingModel, Run
from tests.models.worlds import dataset, two_groups
from tests.support.place import ids

# A small English model stands in for the multilingual one, which is the same code.
SETTINGS = {"sentence_multilingual": {"encoder": "sentence-transformers/all-MiniLM-L6-v2"}}
SETTINGS |= {name: {"epochs": 30} for name in ("item2vec", "word2vec")}
SETTINGS |= {name: {"epochs": 3} for name in ("gru4rec", "transformer")}

WORLD = dataset(*two_groups())
# The last user is known by number, but has no event to learn from.
DATA = Dataset(WORLD.catalog, WORLD.log.take(WORLD.log.user != len(WORLD.log.users) - 1))
USERS = np.arange(len(DATA.log.users))
IN_BANK = np.array([item.startswith("bank") for item in DATA.catalog.ids])
IN_ZOO = np.array([item.startswith("zoo") for item in DATA.catalog.ids])


@pytest.fixture(params=MODELS)
def name(request):
    return request.param


def model(name):
    return make_model(name, SETTINGS.get(name))


@cache
def learned(name):
    return model(name).train(DATA, Run(seed=1))


def test_it_learns_the_obvious(name):
    for user, scores in zip(DATA.log.users[:-1], learned(name).scores(USERS), strict=False):
        prefers_bank = name == "popular" or int(user[1:]) % 2 == 0
        assert (scores[IN_BANK].mean() > scores[IN_ZOO].mean()) == prefers_bank


def test_it_repeats_from_a_seed(name):
    again = model(name).train(DATA, Run(seed=1))
    assert again.scores(USERS) == pytest.approx(learned(name).scores(USERS), abs=1e-3)


def test_unknown_users_and_items_score_zero(name):
    scores = learned(name).scores(USERS)
    assert np.isfinite(scores).all()
    assert name == "popular" or not scores[-1].any()
    assert not MODELS[name].reads_events or not scores[:, DATA.catalog.ids.index("unused")].any()


@pytest.mark.parametrize("events", [0, 1])
def test_it_copes_with_next_to_no_events(name, events):
    scores = (
        model(name).train(Dataset(DATA.catalog, DATA.log.take(slice(events))), Run()).scores(USERS)
    )
    assert scores.shape == DATA.shape
    assert np.isfinite(scores).all()


def test_it_feeds_the_blend_in_both_stores(name, folder, cluster, monkeypatch):
    items, events = two_groups()
    trained = learned(name)
    monkeypatch.setattr(MODELS[name], "train", lambda *_: trained)
    for place in (folder, cluster):
        place.build(items, events, models=[name])
        ranker = place.ranker()
        ranker.weights.set(dict.fromkeys(ranker.weights.show(), 0) | {MODELS[name].signal: 1})
        result = ranker.recommend("u1", size=3, explain=True)
        assert {item[:3] for item in ids(result)} == {"ban" if name == "popular" else "zoo"}
        assert result.hits[0].score == pytest.approx(result.hits[0].explanation.score, rel=1e-4)
        assert result.hits[0].score > 1


@pytest.mark.parametrize("name", [n for n, kind in MODELS.items() if issubclass(kind, RatingModel)])
def test_it_predicts_obvious_ratings(name):
    world = dataset(*two_groups(rated=True))
    held = (world.log.user + world.log.item) % 7 == 0
    asked, settings = world.log.take(held), SETTINGS.get(name, {})
    rater = make_model(name, {"similarity": "pearson"} if "knn" in name else settings)
    predicted = rater.rate(
        Dataset(world.catalog, world.log.take(~held)), Run(), asked.user, asked.item
    )
    assert np.mean((predicted > 3) == (asked.rating > 3)) > 0.95
