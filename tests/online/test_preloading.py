"""Profiles that are read ahead of need save a request, and never change an answer."""

import threading

import pytest

from ddrerank import Event
from tests.support.place import ids
from tests.support.samples import ago, events, small_items

USERS = [f"user{number}" for number in range(220)]
EARLY, LATE = USERS[:120], USERS[120:]


@pytest.fixture
def built(cluster):
    cluster.build(small_items(), events(*((user, "crm.party", ago(days=9)) for user in USERS)))
    return cluster


def warmed(place, proxy, **settings):
    ranker, before = place.ranker(proxy.url, **settings), set(threading.enumerate())
    for user in EARLY:
        ranker.search(user, "party")
    for thread in set(threading.enumerate()) - before:
        if thread.name == "ddrerank-preload":
            thread.join()
    return ranker


def profile_reads(ranker, proxy, users):
    proxy.seen.clear()
    assert all(ranker.search(user, "party").personalized for user in users)
    return sum(seen.path == "/_mget" for seen in proxy.seen)


def test_a_first_search_reads_no_profile_and_gives_the_same_answer(built, proxy):
    ranker = warmed(built, proxy)
    assert profile_reads(ranker, proxy, LATE) == 0
    assert ranker.search(LATE[0], "party", at=ago(days=1)) == built.ranker().search(
        LATE[0], "party", at=ago(days=1)
    )


def test_another_process_can_still_record_for_a_preloaded_user_or_erase_them(built, proxy):
    ranker, other = warmed(built, proxy), built.ranker()
    other.record_many([Event(user, "hr.party") for user in LATE[:2] * 2])
    for user in LATE[2:4]:
        other.forget(user)
    assert ids(ranker.search(LATE[0], "party"))[0] == "hr.party"
    assert "hr.party" in str(ranker.personalize(LATE[1], {}, "urn"))
    assert not ranker.search(LATE[2], "party").personalized
    assert not ranker.personalize(LATE[3], {}, "urn").personalized


def test_nothing_is_preloaded_where_many_users_have_recorded_events(built, proxy):
    built.ranker().record_many([Event(user, "hr.party") for user in EARLY[::4]])
    assert profile_reads(warmed(built, proxy), proxy, LATE) == len(LATE)


def test_no_more_is_preloaded_than_the_setting_allows(built, proxy):
    assert profile_reads(warmed(built, proxy, preload_mb=0), proxy, LATE) == len(LATE)
    assert 0 < profile_reads(warmed(built, proxy, preload_mb=0.06), proxy, LATE) < len(LATE)


def test_searches_go_on_if_preloading_fails(built, proxy):
    proxy.when("scroll", lambda _: (403, b"{}"))
    assert profile_reads(warmed(built, proxy), proxy, LATE) == len(LATE)
