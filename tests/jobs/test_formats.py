"""What a release stored must open in every later one. `format_1` is never regenerated."""

import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

import ddrerank
from ddrerank import StoreError
from ddrerank.blend.manifest import FORMAT
from ddrerank.blend.tuning import Tuning
from ddrerank.pipeline import migration
from tests.hosts.host import ndjson
from tests.support.place import Place, ids
from tests.support.samples import small_items, times_used

SAMPLE = Path(__file__).with_name("format_1")
AT = datetime(2027, 1, 2, tzinfo=UTC)
BUSY_AT = datetime(2027, 1, 3, tzinfo=UTC)


def restored(request, name, archive, dumps):
    if request.param == "embedded":
        shutil.unpack_archive(archive, "folder")
        return Place(str(Path("folder").absolute()), name)
    place = Place(request.getfixturevalue("engine_url"), name, request.getfixturevalue("engine"))
    for index, dump in json.loads(dumps.read_bytes()).items():
        place.request("PUT", f"/{index}", dump["index"])
        documents = dump["documents"].items()
        lines = [x for key, source in documents for x in ({"index": {"_id": key}}, source)]
        assert not place.request("POST", f"/{index}/_bulk?refresh=true", ndjson(lines))["errors"]
    return place


@pytest.fixture(params=["embedded", "engine"])
def stored(request):
    made = restored(request, "format-sample", SAMPLE / "folder.zip", SAMPLE / "engine.json")
    with closing(made):
        yield made


@pytest.fixture(params=["embedded", "engine"])
def busy(request):
    """Two fitted builds, changed items, four tunings, an experiment and an erasure."""
    dumps = zipfile.Path(SAMPLE / "busy/engine.zip", "engine.json")
    with closing(restored(request, "format-busy", SAMPLE / "busy/folder.zip", dumps)) as made:
        yield made


def migrate(place):
    return ddrerank.migrate(place.store, place.name)


def test_until_it_is_migrated_every_call_says_so(stored):
    for call in (
        lambda: stored.ranker().search("ana", "party"),
        lambda: stored.build(small_items()),
    ):
        with pytest.raises(StoreError, match="Run `ddrerank migrate`"):
            call()


def test_the_stored_sample_opens_whole_and_can_be_built_on(stored):
    assert "Converted 1 build" in stored.run("migrate").stdout
    for _ in range(2):
        ranker = stored.ranker()
        assert ids(ranker.search("ana", "parties", at=AT))[0] == "crm.party"
        assert times_used(ranker, "cleo", "hr.party", at=AT) == 1
        assert not ranker.search("ben", "party", at=AT).personalized
        assert ranker.weights.show()["recency"].value == 0.5
        (similar, *_) = ranker.similar("crm.party", explain=True).hits
        assert similar.explanation.signals["content"].value > 0
        stored.build(small_items(), SAMPLE / "events.csv", retention_days=99_999)


def test_every_signal_has_the_value_that_the_release_gave_it(busy):
    migrate(busy)
    for user, expected in json.loads((SAMPLE / "busy/signals.json").read_text()).items():
        hits = busy.ranker().recommend(user, size=4, at=BUSY_AT, explain=True).hits
        assert [hit.id for hit in hits] == list(expected)
        for hit in hits:
            values = {name: hit.explanation.signals[name].value for name in expected[hit.id]}
            assert values == pytest.approx(expected[hit.id], abs=0.02)


def test_tunings_experiments_examples_changed_items_and_the_previous_build_survive(busy):
    old_builds = migrate(busy).converted
    ranker = busy.ranker()
    assert [r.note for r in ranker.weights.history()][-2:] == ["second", "first"]
    assert ids(ranker.search("ana", "client", at=BUSY_AT))[0] == "CRM.Party"
    assert sum(ranker.experiments.report().lists.values()) == 1
    sunk = Tuning(rules=[{"column": "name", "value": "Party", "factor": 0.001}])
    compared = ranker.weights.what_if.compare(sunk)
    assert (compared.searches, compared.before > 0.9, compared.worse > 0) == (51, True, True)
    (added,) = ranker.search(None, "wishes", filters={"groups": "crm"}).hits
    assert added.source == {
        "item_id": "CRM.Wish_List",
        "name": "Wish_List",
        "parent_id": "CRM",
        "type": "table",
        "groups": ["crm"],
    }
    assert "RISK_CZ.Currency" not in ids(ranker.search(None, "currency"))
    assert busy.run("rollback").returncode == 0
    assert busy.ranker().services.store.manifest().build == next(iter(old_builds.values()))
    assert not busy.ranker().search("ben", "party").personalized


def test_a_migration_that_was_cut_short_is_repeated_and_a_finished_one_does_nothing(
    busy, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr(migration._Conversion, "_example", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            migrate(busy)
    done = migrate(busy)
    assert (len(done.converted), migrate(busy).converted, migrate(busy).build) == (
        2,
        {},
        done.build,
    )
    assert ids(busy.ranker().search("ana", "party", at=BUSY_AT))[0] == "CRM.Party"
    busy.build(small_items(), force=True)
    assert len(busy.builds()) == 2


def test_an_erasure_after_the_migration_reaches_the_old_builds_too(busy):
    migrate(busy)
    assert "analyst07" in busy.everything_stored()
    busy.ranker().forget("analyst07")
    assert "analyst07" not in busy.everything_stored()


def test_a_newer_format_is_refused_untouched(stored):
    if stored.request:
        (index,) = stored.indices("items")
        mapping = stored.request("GET", f"/{index}/_mapping")[index]["mappings"]
        mapping["_meta"]["ddrerank"]["format"] = FORMAT + 1
        stored.request("PUT", f"/{index}/_mapping", {"_meta": mapping["_meta"]})
    else:
        with closing(sqlite3.connect(f"{stored.store}/format-sample-state.sqlite")) as state:
            state.execute(f"PRAGMA user_version = {FORMAT + 1}")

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
        lambda: migrate(stored),
    ]
    for call in [*calls, lambda: ranker.search("ana", "party"), lambda: ranker.forget("ana")]:
        with pytest.raises(StoreError, match="Upgrade ddrerank"):
            call()
    assert contents() == before
