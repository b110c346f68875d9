"""A forked worker, as gunicorn makes one, starts afresh."""

import asyncio
import multiprocessing
import threading

import pytest

import ddrerank
from ddrerank.online import served
from tests.support.place import ids

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def in_a_child(work):
    context = multiprocessing.get_context("fork")
    here, there = context.Pipe()
    child = context.Process(target=lambda: there.send(work()))
    child.start()
    try:
        assert here.poll(30), "The child hangs."
        return here.recv()
    finally:
        child.kill()
        child.join()


def test_an_async_ranker_that_was_used_before(place, ranker):
    used = ddrerank.AsyncRanker(place.store, place.name, profile_timeout=10)

    def first():
        return ids(asyncio.run(used.search("ben", "party")))[0]

    assert first() == in_a_child(first) == first() == "risk.party"
    asyncio.run(used.close())


def test_a_ranker_that_another_thread_is_refreshing(place, ranker, monkeypatch):
    def shows_it():
        return "hr.party" in ids(ranker.search(None, "party", filters={"groups": "staff"}))

    assert shows_it()
    monkeypatch.setattr(served, "REFRESH_SECONDS", 0)
    entered, release = threading.Event(), threading.Event()
    stalled = lambda: (entered.set(), release.wait())  # noqa: E731
    monkeypatch.setattr(ranker.services.watcher, "refresh", stalled)
    refreshing = threading.Thread(target=shows_it)
    refreshing.start()
    try:
        entered.wait()
        place.change([{"item_id": "hr.party", "groups": ["hr"]}])
        assert not in_a_child(shows_it)
    finally:
        release.set()
        refreshing.join()
