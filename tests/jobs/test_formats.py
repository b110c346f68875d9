"""What a release stored must open in every later one. `format_1` is never regenerated."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from ddrerank import StoreError
from tests.hosts.host import ndjson
from tests.support.place import Place, ids
from tests.support.samples import small_items, times_used

SAMPLE = Path(__file__).with_name("format_1")
AT = datetime(2027, 1, 2, tzinfo=UTC)


@pytest.fixture(params=["embedded", "engine"])
def stored(request, tmp_path):
    if request.param == "embedded":
        shutil.unpack_archive(SAMPLE / "folder.zip", tmp_path / "folder")
        place = Place(str(tmp_path / "folder"), "format-sample")
    else:
        place = Place(
            request.getfixturevalue("engine_url"),
            "format-sample",
            request.getfixturevalue("engine"),
        )
        for index, dump in json.loads((SAMPLE / "engine.json").read_text("utf-8")).items():
            place.request("PUT", f"/{index}", dump["index"])
            lines = [
                x
                for key, source in dump["documents"].items()
                for x in ({"index": {"_id": key}}, source)
            ]
            assert not place.request("POST", f"/{index}/_bulk?refresh=true", ndjson(lines))[
                "errors"
            ]
    with closing(place):
        yield place


def test_the_stored_sample_opens_whole_and_can_be_built_on(stored):
    for _ in range(2):
        ranker = stored.ranker()
        assert ids(ranker.search("ana", "party", at=AT))[0] == "crm.party"
        assert times_used(ranker, "cleo", "hr.party", at=AT) == 1
        assert not ranker.search("ben", "party", at=AT).personalized
        assert ranker.weights.show()["recency"].value == 0.5
        assert (
            ranker.similar("crm.party", explain=True).hits[0].explanation.signals["content"].value
            > 0
        )
        stored.build(small_items(), SAMPLE / "events.csv", retention_days=99_999)


def test_a_newer_format_is_refused_untouched(stored):
    if stored.request:
        (index,) = stored.indices("items")
        mapping = stored.request("GET", f"/{index}/_mapping")[index]["mappings"]
        mapping["_meta"]["ddrerank"]["format"] = 2
        stored.request("PUT", f"/{index}/_mapping", {"_meta": mapping["_meta"]})
    else:
        with closing(sqlite3.connect(f"{stored.store}/format-sample-state.sqlite")) as state:
            state.execute("PRAGMA user_version = 2")

    def contents():
        if stored.request:
            return stored.request("POST", "/format-sample-*/_search", {"size": 99, "sort": "_doc"})[
                "hits"
            ]
        return {
            p: p.read_bytes() for p in Path(stored.store).rglob("*.*") if "sqlite-" not in p.name
        }

    before, ranker = contents(), stored.ranker()
    calls = [
        lambda: stored.build(small_items()),
        lambda: ranker.record("a", "b"),
        ranker.weights.reset,
    ]
    for call in [*calls, lambda: ranker.search("ana", "party"), lambda: ranker.forget("ana")]:
        with pytest.raises(StoreError, match="Upgrade ddrerank"):
            call()
    assert contents() == before
