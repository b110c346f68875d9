"""Who is erased stays erased."""

import pandas as pd
import pytest
from fastapi.testclient import TestClient

from ddrerank import BuildRefusedError
from ddrerank.server.app import create_app
from ddrerank.stores.base import Recorded
from tests.support.builds import during_next_build, shift_clock
from tests.support.samples import NOW, ago, events, small_events, small_items, times_used

USER = "someone@example.com"


def log():
    return small_events().replace("ana", USER)


def test_nothing_brings_a_forgotten_user_back(place):
    place.build(small_items(), log())
    ranker, other = place.ranker(), place.ranker()
    ranker.experiments.start("test", {"recency": 1})
    ranker.record(USER, "hr.party")
    place.build(small_items(), log())
    assert ranker.search(USER, "party").personalized
    assert other.search(USER, "party").personalized
    other.services.shown.flush()
    assert USER in place.everything_stored()

    ranker.forget(USER)
    assert USER not in place.everything_stored()
    assert not other.search(USER, "party").personalized
    assert place.run("rollback").returncode == 0
    assert not place.ranker().search(USER, "party").personalized
    ranker.record(USER, "hr.party", at=ago(days=1))
    assert place.build(small_items(), log()).skipped["erased"] == 3
    assert not place.ranker().search(USER, "party").personalized
    assert place.ranker().search("ben", "party").personalized


def test_a_build_in_progress_does_not_keep_them(place, monkeypatch):
    place.build(small_items(), log())
    during_next_build(monkeypatch, lambda: place.ranker().forget(USER))
    place.build(small_items(), log())
    assert USER not in place.everything_stored()


def test_later_events_start_a_new_history(place):
    place.build(small_items(), log())
    ranker = place.ranker()
    ranker.forget(USER)
    ranker.record(USER, "hr.party")
    for _ in range(2):
        assert [times_used(place.ranker(), USER, item) for item in ("crm.party", "hr.party")] == [
            0,
            1,
        ]
        place.build(small_items(), log())


@pytest.mark.parametrize("hours_ahead", [0.01, 11, 20])
def test_a_row_with_a_later_time_does_not_come_back_even_after_opting_in(place, hours_ahead):
    rows = pd.concat([log(), events((USER, "hr.party", ago(hours=-hours_ahead)))])
    place.build(small_items(), rows)
    place.ranker().forget(USER)
    place.build(small_items(), rows)
    assert USER not in place.everything_stored()
    place.ranker().opt_in(USER)
    place.build(small_items(), rows)
    assert USER not in place.everything_stored()


def test_a_slow_clock_at_the_erasure_lets_nothing_back(place):
    place.build(small_items(), log())
    place.ranker().record(USER, "hr.party")
    with pytest.MonkeyPatch.context() as patch:
        shift_clock(patch, days=-30)
        place.ranker().forget(USER)
    assert not place.ranker().search(USER, "party").personalized
    place.ranker().opt_in(USER)
    place.build(small_items(), log())
    assert USER not in place.everything_stored()


def test_exports_count_again_from_the_opt_in(place):
    place.build(small_items(), log())
    ranker = place.ranker()
    ranker.forget(USER)
    rows = pd.concat([log(), events((USER, "hr.party", ago(hours=-10)))])
    assert place.build(small_items(), rows).skipped["erased"] == 4
    ranker.opt_in(USER)
    assert place.build(small_items(), rows).skipped["erased"] == 3


def test_an_erasure_says_what_it_found(place, ranker):
    ranker.record("ana", "hr.party")
    ranker.record("Ána", "hr.party")
    assert ranker.forget("áNA").other_cases == ["Ána"]
    missed = place.run("forget", "ANA").stdout
    assert ("Nothing was known under 'ANA'" in missed, "'ana'" in missed) == (True, True)
    assert ranker.search("ana", "party").personalized
    assert "2 items, and 1 recorded event" in place.run("forget", "ana").stdout


def test_nothing_is_kept_of_someone_who_has_opted_out(place):
    place.build(small_items(), log())
    ranker = place.ranker()
    ranker.experiments.start("test", {"popularity": 0})
    assert place.run("opt-out", USER).returncode == 0
    ranker.record(USER, "hr.party", query="party")
    ranker.forget(USER)
    ranker.record(USER, "hr.party")
    result, anyone = ranker.search(USER, "party"), ranker.search(None, "party")
    assert (result.hits, result.reason) == (anyone.hits, "the user has opted out")
    assert ranker.personalize(USER, {}, "id").reason == result.reason
    ranker.services.shown.flush()
    assert USER not in place.everything_stored()
    place.build(small_items(), pd.concat([log(), events((USER, "hr.party", ago(hours=-1)))]))
    assert USER not in place.everything_stored()

    assert place.run("opt-in", USER).returncode == 0
    ranker.experiments.stop()
    ranker.record(USER, "hr.account")
    assert [times_used(ranker, USER, item) for item in ("hr.party", "hr.account")] == [0, 1]


def test_the_same_over_http(folder):
    folder.build(small_items(), small_events())
    with TestClient(create_app(folder.store, folder.name), "http://127.0.0.1") as client:

        def reason():
            client.post("/events", json={"user": "ana", "item": "hr.party"})
            return client.post("/search", json={"user": "ana", "query": "party"}).json()["reason"]

        assert client.post("/admin/opt-out", json={"user": "ana"}).json()["items"] == 2
        assert reason() == "the user has opted out"
        assert client.post("/admin/opt-in", json={"user": "ana"}).is_success
        assert reason() is None


def test_an_excluded_account_is_treated_the_same_by_backends_that_lack_the_setting(place):
    place.build(small_items(), log())
    place.ranker().record(USER, "hr.party")
    log().to_csv("events.csv")
    place.build(small_items(), {"path": "events.csv", "exclude_users": [USER]})
    ranker = place.ranker()
    ranker.record(USER, "hr.account")
    assert ranker.search(USER, "party").reason == "the account is in exclude_users"
    assert USER not in place.everything_stored()
    place.rollback()
    assert not place.ranker().search(USER, "party").personalized


@pytest.mark.parametrize("remade", [False, True])
def test_lost_erasures_refuse_a_build_until_they_are_written_again(cluster, remade):
    cluster.build(small_items(), log())
    cluster.ranker().forget(USER)
    cluster.request("DELETE", "/" + cluster.indices("live-*")[0])
    if remade:  # As after restoring an older snapshot of that index.
        cluster.ranker().services.store.builds.prepare()
    with pytest.raises(BuildRefusedError, match="lost 1 of its erasures"):
        cluster.build(small_items(), log(), force=True)
    assert cluster.run("status").returncode == 2
    assert "Wrote 1 erasure" in cluster.run("repair").stdout
    cluster.build(small_items(), log())
    assert USER not in cluster.everything_stored()


def test_a_build_deletes_every_shown_list_that_an_erasure_missed(place, ranker):
    ranker.forget("ana")
    journal, times = ranker.services.store.journal, (ago(hours=1), ago(hours=2), ago(hours=-1))
    lists = [
        Recorded(str(n), "ana", "", "shown", at.timestamp(), NOW.timestamp(), shown={"items": []})
        for n, at in enumerate(times)
    ]
    journal.append(lists, lambda _: None)
    place.build(small_items(), small_events())
    assert [event.key for event in journal.events()] == ["2"]
