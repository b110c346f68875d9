"""The parts of single models, against arithmetic that can be read."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from ddrerank import SettingsError, extras
from ddrerank.data.ratings import Ratings
from ddrerank.data.sessions import Sessions
from ddrerank.models import item2vec_ratings, make_model
from ddrerank.models.base import Run
from ddrerank.models.baseline import Rated
from ddrerank.models.device import Device
from ddrerank.models.linalg import top_k, top_products, top_sparse_products
from ddrerank.models.sentence import Sentence
from ddrerank.models.skipgram import SkipGram
from tests.models.worlds import dataset, two_groups
from tests.support.place import ids
from tests.support.samples import NOW, ago, events

ITEMS = pd.DataFrame({"item_id": ["m", "m.a", "m.b"], "name": "x", "parent_id": ["", "m", "m"]})


@pytest.mark.parametrize(
    ("settings", "sums"),
    [
        ({}, [1 / 3 + 1 / 4, 1, 1 / 2 + 1 / 3]),
        ({"form": "steep"}, [1 / 10 + 1 / 100, 1, 1 / 3 + 1 / 10]),
        ({"indirect": False}, [0, 1, 1 / 2]),
        ({"indirect": False, "half_life_days": 5}, [0, 1, 1 / 2 / 4]),
        ({"scale": "min_max"}, [0, 1, (5 / 6 - 7 / 12) / (1 - 7 / 12)]),
    ],
)
def test_implicit_ratings_of_a_search_and_an_older_click_on_a_column(settings, sums):
    log = events(("u", "m.a", NOW), ("u", "m.b", ago(days=10))).assign(
        action=["search", "click"], column=["", "c"]
    )
    matrix = Ratings(**{"half_life_days": None} | settings).matrix(dataset(ITEMS, log))
    assert matrix.toarray()[0] == pytest.approx(sums)


@pytest.mark.parametrize(
    ("settings", "lengths"),
    [
        ({"by": "day"}, [3, 1, 1]),
        ({"by": "month"}, [4, 1]),
        ({"by": "pieces", "longest": 2}, [1, 2, 2]),
        ({"by": "day", "longest": 2}, [1, 2, 1, 1]),
    ],
)
def test_sessions_are_split_and_never_cut(settings, lengths):
    days = ["2024-01-01"] * 3 + ["2024-01-02", "2024-02-01"]
    grouped = Sessions(**settings).group(
        dataset(ITEMS, events(*(("u", "m.a", day) for day in days))).log
    )
    assert list(map(len, grouped.lists())) == lengths


@pytest.mark.parametrize(
    ("similarity", "value"),
    [
        ("cosine", (1 * 2 + 3 * 5) / np.sqrt(10 * 33)),
        ("jaccard", 2 / 3),
        ("pearson", 3 / np.sqrt(2 * 6)),
    ],
)
def test_the_three_similarities(similarity, value):
    rows = sparse.csr_array(np.float32([[1, 3, 0], [2, 5, 2]]))
    near = make_model("user_knn", {"similarity": similarity}).nearest(rows, Device.CPU)
    assert near.toarray() == pytest.approx(np.array([[0, value], [value, 0]]))


@pytest.mark.parametrize("width", [7, 671, 672, 1_001, 40_013])
def test_top_k_of_a_row_of_any_width_is_the_head_of_its_sort(width):
    scores = np.random.default_rng(0).standard_normal((20, width), np.float32)
    scores[0, -1] = scores[1, 0] = 9
    columns, _ = top_k(scores, 5)
    assert columns.tolist() == np.argsort(-scores, axis=1)[:, :5].tolist()


def test_top_k_in_blocks_equals_the_whole_product(monkeypatch):
    monkeypatch.setattr("ddrerank.models.device._CPU_BLOCK_BYTES", 2000)
    left, right = (
        sparse.random_array((60, 60), density=0.1, rng=seed, format="csr") for seed in (0, 1)
    )
    whole = (left @ right).toarray()
    best = -np.sort(-whole, axis=1)[:, :5]
    assert -np.sort(-top_sparse_products(left, right, 5).toarray(), axis=1)[:, :5] == pytest.approx(
        best
    )
    assert top_products(left.toarray(), right.T.toarray(), 5, Device.CPU)[1] == pytest.approx(best)


def test_the_thesis_formula_for_a_rating():
    rated = Rated(
        np.array([0, 0, 1, 1, 1]), np.array([0, 1, 0, 1, 2]), np.array([5.0, 2, 3, 4, 3]), (2, 3)
    )
    vectors = np.float32([[0.8, 0.6], [-0.6, 0.8], [1, 0]])
    (found,) = item2vec_ratings.predicted("thesis", rated, vectors, np.array([0]), np.array([2]))
    assert found == pytest.approx(3 + (0.8 * (5 - 4) - 0.6 * (2 - 3)) / (0.8 + 0.6))


def test_item2vec_takes_in_new_items_and_events_without_training_afresh(tmp_path, monkeypatch):
    items, log = two_groups()
    model, run = make_model("item2vec", {"incremental": True, "epochs": 30}), Run(state=tmp_path)
    model.train(dataset(items, log), run)
    new = events(
        *((f"n{n}", item, NOW) for n in range(20) for item in ("unused", "zoo.lion", "zoo.tiger"))
    )
    data, seen, embed = dataset(items, pd.concat([log, new])), [], SkipGram.embed
    monkeypatch.setattr(
        SkipGram, "embed", lambda self, s, *rest: seen.extend(s()) or embed(self, s, *rest)
    )
    neighbours = model.train(data, run).neighbours.toarray()
    nearest = {
        item: data.catalog.ids[row.argmax()]
        for item, row in zip(data.catalog.ids, neighbours, strict=True)
    }
    assert (len(seen), nearest["unused"][:3], nearest["bank.loan"][:4]) == (20, "zoo", "bank")


def test_similar_uses_item2vecs_stored_neighbours_where_the_text_says_nothing(place):
    items, log = two_groups()
    opaque = items[["item_id"]].assign(name=[f"t{n}" for n in range(len(items))])
    place.build(opaque, log, models=["item2vec"], model={"item2vec": {"epochs": 30}})
    result = place.ranker().similar("zoo.lion", disliked="bank.loan", size=5, explain=True)
    assert all(item.startswith("zoo") for item in ids(result))
    assert result.hits[0].explanation.signals["item2vec"].factor > 2


def test_only_changed_text_is_encoded_again_and_a_folder_can_hold_the_model(tmp_path, monkeypatch):
    from sentence_transformers import SentenceTransformer

    SentenceTransformer(Sentence().encoder).save(str(tmp_path / "encoder"))
    model, run = Sentence(encoder=str(tmp_path / "encoder")), Run(cache=tmp_path / "cache")
    items, log = two_groups()
    first, encoded, encode = model.train(dataset(items, log), run), [], Sentence._encoded
    monkeypatch.setattr(
        Sentence, "_encoded", lambda self, texts, r: encoded.extend(texts) or encode(self, texts, r)
    )
    assert (model.train(dataset(items, log), run).item_vectors == first.item_vectors).all()
    model.train(dataset(items.replace("About the lion", "A big cat"), log), run)
    assert encoded == ["A big cat"]


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(extras.EXTRAS, "neural", "not_installed")
    with pytest.raises(SettingsError, match=r'pip install "\.\[neural\]"'):
        make_model("gru4rec")
