"""With `semantic`, a search also finds by meaning. These tests run the real encoder."""

from contextlib import closing

import pandas as pd
import pytest

import ddrerank
from ddrerank.errors import SettingsError
from ddrerank.matching import meaning
from ddrerank.pipeline import sentence_vectors
from tests.conftest import STORES
from tests.support.place import ids

TABLES = {
    "employees": "Everyone who works here",
    "vehicles": "The fleet",
    "refunds": "",
    "weather": "Rain and temperature",
    "invoices": "",
    "warehouses": "",
}
ITEMS = pd.DataFrame(
    {"item_id": list(TABLES), "name": list(TABLES), "description": TABLES.values()}
)


@pytest.fixture(scope="module")
def places(new_place):
    with closing(new_place(STORES[0])) as folder, closing(new_place(STORES[1])) as cluster:
        for each in (folder, cluster):
            each.build(ITEMS, semantic=True)
        yield folder, cluster


@pytest.mark.parametrize(("query", "first"), [("staff", "employees"), ("cars", "vehicles")])
def test_both_stores_find_by_meaning_with_the_explained_score(places, query, first):
    embedded, engine = (place.ranker().search(None, query, explain=True) for place in places)
    assert (ids(engine)[0], engine.matching, engine.notice) == (first, "related", None)
    assert engine.total == embedded.total < len(ITEMS)
    scores = [hit.score for hit in engine.hits]
    assert scores == pytest.approx([hit.score for hit in embedded.hits], rel=1e-3)
    assert scores == pytest.approx([hit.explanation.score for hit in engine.hits], rel=1e-3)


@pytest.mark.parametrize("store", [0, 1])
def test_meaning_finds_no_nonsense_and_obeys_filters_and_the_setting(places, store):
    ranker = places[store].ranker()
    assert not ranker.search(None, "qzxv wkjh").total
    assert not ranker.search(None, "staff", match="all").total
    assert "employees" not in ids(ranker.search(None, "staff", filters={"name": "weather"}))
    assert not places[store].ranker(semantic=False).search(None, "staff").total


def test_without_its_encoder_a_search_goes_on_by_words_and_says_so(places, monkeypatch):
    monkeypatch.setattr(meaning, "_encoder", lambda _: meaning.load_encoder("./no/such/folder"))
    for place in places:
        result = place.ranker().search(None, "refund")
        assert (ids(result), "encoder could not be loaded" in result.notice) == (["refunds"], True)


def test_a_backend_that_asks_for_meaning_is_told_if_the_build_has_none(folder):
    folder.build(ITEMS)
    assert "without semantic" in folder.ranker(semantic=True).search(None, "refund").notice


def test_a_build_whose_encoder_cannot_load_says_so(folder):
    with pytest.raises(SettingsError, match="cannot load"):
        folder.build(ITEMS, semantic=True, model={"sentence": {"encoder": "./no/such/folder"}})


def test_clustered_and_added_items_are_found(place, monkeypatch):
    monkeypatch.setattr(sentence_vectors, "_MOST_CLUSTERS", 4)
    place.build(ITEMS, semantic=True)
    added = pd.DataFrame({"item_id": ["trucks"], "name": "trucks"})
    ddrerank.change_items(added, (), place.store, place.name)
    assert set(ids(place.ranker().search(None, "cars"))[:2]) == {"vehicles", "trucks"}
