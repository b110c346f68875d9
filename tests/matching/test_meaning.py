"""With `semantic`, a search also finds by meaning. These tests run the real encoder."""

import os
import sys
from contextlib import closing

import pandas as pd
import pytest

import ddrerank
from ddrerank.errors import SettingsError
from ddrerank.matching import meaning
from ddrerank.pipeline import sentence_vectors
from ddrerank.text.encoder import DEFAULT_ENCODER, load_encoder
from ddrerank.text.query_encoder import query_encoder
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
    monkeypatch.setattr(meaning, "query_encoder", lambda _: load_encoder("./no/such/folder"))
    for place in places:
        result = place.ranker().search(None, "refund")
        assert (ids(result), "encoder could not be loaded" in result.notice) == (["refunds"], True)


def test_onnx_runtime_encodes_as_torch_does_and_torch_stands_in_for_it(monkeypatch, caplog):
    load = query_encoder.__wrapped__
    exported = load(DEFAULT_ENCODER)
    assert ("by torch" not in caplog.text, os.environ["ORT_DISABLE_TELEMETRY"]) == (True, "1")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    plain = load(DEFAULT_ENCODER)
    assert "by torch" in caplog.text
    for text in ("staff", "Účet zákazníka", "客户表", "daily active users " * 200):
        assert exported.vector(text) == pytest.approx(plain.vector(text), abs=1e-4)
    assert exported.pieces("qzxv") == plain.pieces("qzxv")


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


@pytest.mark.parametrize(("namesakes", "is_by_meaning"), [(3, True), (120, False)])
def test_meaning_does_not_outweigh_history_among_tables_of_one_name(
    place, namesakes, is_by_meaning
):
    bare = [{"item_id": f"party{n}", "name": "party"} for n in range(namesakes)]
    wordy = {"item_id": "mine", "name": "party", "description": "Nightly copy of the KYC feed"}
    place.build(pd.DataFrame([*bare, wordy]), semantic=True)
    ranker = place.ranker()
    ranker.record("ana", "mine")
    first = ranker.search("ana", "party", explain=True).hits[0]
    assert (first.id, "meaning" in first.explanation.text) == ("mine", is_by_meaning)
