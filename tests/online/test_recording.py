import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from types import SimpleNamespace

import pandas as pd
import pytest

from ddrerank import AsyncRanker, Event, InputError
from ddrerank.features.users import LIVE_EVENTS
from tests.support.place import ids
from tests.support.samples import NOW, ago, events, small_events, small_items, times_used


def with_rows(*rows, **columns):
    return pd.concat([small_events(), events(*rows).assign(**columns)])


def test_an_event_from_another_process_counts_at_once(place, ranker):
    for item in ("hr.party", "risk.party"):
        before = ids(ranker.search("newcomer", "party"))[0]
        for _ in range(2):
            assert place.run("record", "newcomer", item).returncode == 0
        result = ranker.search("newcomer", "party")
        assert (before != item, ids(result)[0], result.personalized) == (True, item, True)


def test_an_event_also_lifts_the_items_schema(ranker):
    ranker.record("newcomer", "hr.account")
    assert ids(ranker.search("newcomer", "party"))[0] == "hr.party"


def test_events_at_the_same_moment_are_all_kept(place, ranker):
    writers = [place.ranker() for _ in range(2)]
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda n: writers[n % 2].record("ana", "hr.party", at=NOW), range(60)))
    assert times_used(ranker, "ana", "hr.party") == 60
    assert place.build(small_items(), small_events()).events_used == 70


def test_one_ranker_serves_many_threads(small):
    firsts = {"ana": "crm.party", "ben": "risk.party", None: "loans.party"}
    users = list(firsts) * 50
    with ThreadPoolExecutor(12) as pool:
        found = list(pool.map(lambda user: ids(small.search(user, "party"))[0], users))
    assert found == [firsts[user] for user in users]


def test_a_retry_with_an_event_id_counts_once_before_and_after_a_build(place, ranker):
    for user in ("ana", "ana", "ben"):
        ranker.record(user, "hr.party", event_id="e1")
    assert [times_used(ranker, user, "hr.party") for user in ("ana", "ben")] == [1, 1]
    place.build(small_items(), with_rows(("ana", "hr.party", ago(hours=1)), event_id="e1"))
    ranker.record("ana", "hr.party", event_id="e1")
    assert times_used(place.ranker(), "ana", "hr.party") == 1


def test_a_recorded_event_matches_at_most_one_exported_row(place, ranker):
    for seconds in (0, 1, 2, 60):
        ranker.record("ana", "hr.party", at=NOW - timedelta(seconds=seconds))
    exported = with_rows(
        *[("ana", "hr.party", ago(seconds=3))] * 2, ("ana", "hr.party", ago(hours=1))
    )
    summary = place.build(small_items(), exported)
    assert summary.skipped == {"recorded and exported": 2}
    assert times_used(place.ranker(), "ana", "hr.party") == 4 + 3 - 2


def test_only_a_row_with_the_same_action_or_none_matches(folder):
    folder.build(small_items())
    folder.ranker().record("ana", "hr.party", action="search", at=NOW)
    for action, uses in (("click", 2), ("Search", 1), ("", 1)):
        assert (
            folder.build(
                small_items(), events(("ana", "hr.party", NOW)).assign(action=action)
            ).events_used
            == uses
        )


def test_an_event_dated_before_the_build_still_counts_when_it_arrives_after(ranker):
    ranker.record("ana", "hr.party", at=ago(days=30))
    assert times_used(ranker, "ana", "hr.party") == 1
    assert times_used(ranker, "ana", "hr.party", at=ago(days=31)) == 0


def test_an_impression_is_not_a_use_and_other_actions_can_weigh_more(place):
    place.build(small_items(), action_weights={"Ran Query": 3})
    ranker = place.ranker()
    ranker.record("ana", "hr.party", action="Impression")
    assert not ranker.search("ana", "party").personalized
    ranker.record_many([Event("ana", "hr.party", "ran_query"), Event("ana", "hr.party", "starred")])
    assert times_used(ranker, "ana", "hr.party") == 4


def test_the_live_state_is_bounded_and_the_build_still_gets_everything(place, ranker):
    ranker.record_many([Event("ana", "hr.party")] * (LIVE_EVENTS + 44))
    assert times_used(ranker, "ana", "hr.party") == LIVE_EVENTS
    place.build(small_items(), small_events())
    assert times_used(place.ranker(), "ana", "hr.party") == LIVE_EVENTS + 44


def test_a_batch_with_a_bad_event_keeps_nothing(ranker):
    with pytest.raises(InputError):
        ranker.record_many([Event("ana", "hr.party"), Event("", "hr.party")])
    assert times_used(ranker, "ana", "hr.party") == 0


def test_recorded_events_expire_by_arrival(place, ranker, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("ddrerank.online.recording.time", SimpleNamespace(time=ago(days=9).timestamp))
        ranker.record("newcomer", "hr.party", at=ago(hours=1))
    ranker.record("ana", "hr.party", at=ago(days=900))
    place.build(small_items(), small_events(), retention_days=7)
    fresh = place.ranker()
    assert [event.user for event in fresh.services.store.journal.events()] == ["ana"]
    assert (
        fresh.services.store.reader.live_version(
            fresh.services.store.manifest().user_key("newcomer")
        )
        is None
    )
    assert not fresh.search("newcomer", "party").personalized


def test_the_async_ranker_gives_the_same_answers(place, ranker):
    async def both():
        async with AsyncRanker(place.store, place.name) as other:
            await other.record("newcomer", "hr.party", at=NOW)
            return await asyncio.gather(
                other.search("newcomer", "party", at=NOW), other.similar("hr")
            )

    assert asyncio.run(both()) == [ranker.search("newcomer", "party", at=NOW), ranker.similar("hr")]
