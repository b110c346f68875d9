import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import ddrerank
from ddrerank import BuildRefusedError, ConflictError, InputError, StoreError
from ddrerank.blend.manifest import build_id
from tests.support.builds import during_next_build
from tests.support.place import ids
from tests.support.samples import NOW, bank_frames, events, small_events, small_items, times_used


def served(place):
    return place.ranker().services.store.manifest().build


def test_the_summary_counts_what_was_read_and_skipped(place):
    extra = events(("ana", "gone", NOW), ("", "crm.party", NOW), ("ana", "crm.party", NOW))
    log = pd.concat([small_events(), extra.assign(action=["click", "click", "impression"])])
    summary = place.build(small_items(), log)
    assert (summary.items, summary.users, summary.events_read, summary.events_used) == (
        19,
        8,
        13,
        10,
    )
    assert summary.skipped == {"unknown item": 1, "no user": 1, "not a use": 1}


def test_a_large_enough_log_is_fitted_and_beats_text_alone(bank):
    manifest = bank.ranker().services.store.manifest()
    assert manifest.fitted["opened"] > 0
    assert manifest.quality.personal_mrr > 3 * manifest.quality.text_mrr


def test_a_log_without_query_text_is_fitted_too(folder):
    items, log = bank_frames()
    assert folder.build(items, log.drop(columns="query")[:800]).fitted


def test_a_failed_build_leaves_the_served_one_and_shows_in_the_status(place, ranker, monkeypatch):
    before = place.builds()
    assert place.run("status").returncode == 0
    during_next_build(monkeypatch, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        place.build(small_items(), small_events())
    assert place.builds() == before == {served(place)}
    status = place.run("status", "--json")
    assert (status.returncode, json.loads(status.stdout)["jobs"][0]["state"]) == (2, "failed")


def test_even_a_build_that_fails_clears_what_was_abandoned_long_ago(place, ranker):
    store, before = ranker.services.store, place.builds()
    old, running = build_id(time.time() - 86_400), build_id(time.time())
    for build in (old, running):
        store.builds.begin(store.manifest().model_copy(update={"build": build}), [])
    with pytest.raises(BuildRefusedError):
        place.build(small_items()[:1])
    assert place.builds() == before | {running}


def test_a_reader_follows_builds_and_only_two_are_kept(place, ranker):
    ranker.search("ana", "party")
    for item in ("risk.party", "hr.party"):
        place.build(small_items(), small_events().replace("crm.party", item))
    assert len(place.builds()) == 2
    deadline = time.monotonic() + 5
    while ids(ranker.search("ana", "party"))[0] != "hr.party":
        assert time.monotonic() < deadline


@pytest.mark.parametrize("is_first", [True, False])
def test_of_two_builds_only_one_publishes(place, monkeypatch, is_first):
    if not is_first:
        place.build(small_items())
    winner = []
    during_next_build(monkeypatch, lambda: winner.append(place.build(small_items()).build))
    with pytest.raises(ConflictError):
        place.build(small_items())
    assert [served(place)] == winner
    assert len(place.builds()) == 2 - is_first


def test_the_pointer_moves_only_from_the_build_that_was_expected(place):
    first, second = (place.build(small_items()).build for _ in range(2))
    for expected in (None, first):
        with pytest.raises(ConflictError):
            place.ranker().services.store.builds.publish(first, instead_of=expected)
    assert served(place) == second


def test_rollback_serves_the_previous_build_and_revives_absorbed_events(place, ranker):
    first = served(place)
    ranker.record("ana", "hr.party")
    place.build(small_items(), small_events())
    assert place.run("rollback").returncode == 0
    assert (served(place), times_used(place.ranker(), "ana", "hr.party")) == (first, 1)
    assert "No build before" in place.run("rollback").stderr


@pytest.mark.parametrize("smaller", ["items", "events"])
def test_a_much_smaller_export_is_refused_unless_forced(place, ranker, smaller):
    given = {"items": small_items(), "events": small_events()}
    given[smaller] = given[smaller][:4]
    before = served(place)
    with pytest.raises(BuildRefusedError, match=f"4 {smaller}.*--force"):
        place.build(**given)
    assert served(place) == before
    assert place.build(**given, force=True).build == served(place)


def test_a_large_drop_in_quality_is_refused_and_an_ordinary_night_is_not(folder):
    items, log = bank_frames()
    folder.build(items, log[:2500])
    folder.build(items, log[200:2600])
    with pytest.raises(BuildRefusedError, match="MRR@10 falls"):
        folder.build(items, log[200:2700].assign(user_id=lambda e: "id-" + e.user_id))


def test_a_scanner_is_named_cannot_dominate_and_can_be_excluded(folder):
    scans = [("bot", "hr.party", NOW)] * 2000
    log = pd.concat([small_events(), events(*scans)])
    assert folder.build(small_items(), log).outliers == {"bot": 2000}
    assert ids(folder.ranker().search(None, "party"))[0] == "loans.party"
    Path("ddrerank.toml").write_text('[events]\nexclude_users = ["bot"]')
    assert folder.build(small_items(), log).skipped == {"excluded user": 2000}


def test_items_change_between_builds(place, ranker):
    put = pd.DataFrame(
        {
            "item_id": ["crm.lead", "crm.party"],
            "name": ["party_lead", "party"],
            "parent_id": "crm",
            "gold": True,
        }
    )
    done = ddrerank.change_items(put, ["risk.party", "unknown"], place.store, place.name)
    assert (done.added, done.changed, done.removed) == (1, 1, 1)
    fresh = place.ranker()
    assert ids(fresh.search("ana", "party", filters={"gold": True})) == ["crm.party", "crm.lead"]
    assert "risk.party" not in ids(fresh.search("ben", "party"))
    assert ids(fresh.similar("crm.lead"))[0].startswith("crm.party")
    with pytest.raises(InputError, match="both given and removed"):
        ddrerank.change_items(put, "crm.lead", place.store, place.name)


def test_a_renamed_item_keeps_its_users_boosts(place, ranker):
    renamed = pd.DataFrame({"item_id": ["risk.party", "a"], "name": "counterparty"})
    ddrerank.change_items(renamed, (), place.store, place.name)
    (hit, _) = place.ranker().search("ben", "counterparty", explain=True).hits
    assert (hit.id, hit.score) == ("risk.party", pytest.approx(hit.explanation.score, rel=1e-4))


def test_indices_that_ddrerank_did_not_create_are_left_alone(cluster):
    foreign = [f"{cluster.name}-{suffix}" for suffix in ("items-20200101t000000-abcdef", "notes")]
    for index in foreign:
        cluster.request("PUT", f"/{index}")
    for _ in range(3):
        cluster.build(small_items())
    assert set(foreign) < set(cluster.indices())


def test_a_name_that_is_taken_by_another_index_is_refused(cluster):
    cluster.request("PUT", f"/{cluster.name}-events")
    with pytest.raises(StoreError, match="did not create it"):
        cluster.build(small_items())
    assert cluster.indices() == [f"{cluster.name}-events"]


def test_several_shards_give_the_same_hits(cluster, small):
    cluster.build(small_items(), small_events(), shards=3)
    one, three = (r.search("ana", "party", at=NOW).hits for r in (small, cluster.ranker()))
    assert {h.id: h.score for h in three} == pytest.approx({h.id: h.score for h in one}, rel=1e-3)


def test_killed_builds_harm_no_search_and_lose_no_event(place, ranker):
    small_items().drop(columns="groups").to_csv("items.csv", index=False)
    small_events().to_csv("events.csv", index=False)
    stop, rng = threading.Event(), random.Random(0)

    def load():
        count = 0
        while not stop.wait(0.05):
            assert ids(ranker.search("ben", "party"))[0] == "risk.party"
            ranker.record("ana", "hr.account")
            count += 1
        return count

    with ThreadPoolExecutor(1) as pool:
        recorded = pool.submit(load)
        for _ in range(3):
            with place.start("build", "--items", "items.csv", "--events", "events.csv") as build:
                next(line for line in build.stderr if "Writing" in line)
                time.sleep(rng.uniform(0, 0.15))
                build.kill()
        stop.set()
    assert place.build(small_items(), small_events()).events_recorded == recorded.result()
    assert len(place.builds()) == 2


def test_the_fit_and_its_check_follow_the_admins_synonyms_and_rules(folder):
    items, log = bank_frames()
    log = log[:1500].assign(query=lambda events: events["query"].replace("party", "klient"))
    # Each query is asked by one person only, so that no choice finds the item.
    log["query"] = log["query"].mask(log["query"] == "klient", "klient zq" + log.index.astype(str))
    plain = folder.build(items, log).quality
    folder.ranker().weights.set(synonyms={"klient": ["party"]})
    with_synonym = folder.build(items, log).quality
    assert with_synonym.searches > 1.3 * plain.searches
    folder.ranker().weights.set(rules=[("name", "Party", 0.0001)])
    # The rule lowers the figure, but it applies to the served build too, so nothing is refused.
    assert folder.build(items, log).quality.personal_mrr < 0.8 * with_synonym.personal_mrr


@pytest.mark.parametrize(
    "changes",
    [
        [],
        [{"remove": ["Z", "crm.party"]}],
        [{"items": [{"item_id": "new", "name": "a"}, {"item_id": "é", "name": "a longer name"}]}],
        [{"remove": "é"}, {"items": [{"item_id": "é", "name": "back"}], "remove": "hr.party"}],
    ],
    ids=["built", "removed", "put", "both"],
)
def test_a_folder_keeps_the_arrays_that_its_rows_would_give(folder, changes):
    odd = pd.DataFrame({"item_id": ["\uffff", "😀", "Z", "é"], "name": "party"})
    folder.build(pd.concat([small_items(), odd]), small_events())
    for change in changes:
        folder.change(**change)
    store = folder.ranker().services.store
    manifest = store.manifest()
    store.builds.settle(manifest.model_copy(update={"revision": manifest.revision + 1}))
    *_, kept, remade = (
        {file.name: file.read_bytes() for file in arrays.iterdir()}
        for arrays in sorted(store.builds.folder(manifest.build).path.glob("arrays-*"))
    )
    assert kept == remade
