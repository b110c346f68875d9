"""A call returns within its limit, whatever it waits for.

Each stall lasts until the test ends it, so a call that waited would never return.
"""

import asyncio
import gc
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest
from elasticsearch import AsyncElasticsearch, Elasticsearch

import ddrerank
from ddrerank import StoreError
from tests.hosts.host import PARTY
from tests.support.place import ids
from tests.support.samples import small_events, small_items


@pytest.fixture
def stall(cluster, proxy):
    cluster.build(small_items(), small_events())
    over = threading.Event()
    yield lambda: proxy.when("", lambda forward: (over.wait(), forward())[1])
    over.set()


@pytest.mark.parametrize("client", [str, AsyncElasticsearch])
def test_an_async_call_behind_stalled_searches(cluster, proxy, stall, client, caplog):
    async def main():
        store = client(proxy.url)
        ranker = ddrerank.AsyncRanker(store, cluster.name, timeout=3, profile_timeout=0.2)
        await ranker.search("ana", "party")
        stall()
        searches = [asyncio.create_task(ranker.search(None, "party")) for _ in range(200)]
        await asyncio.sleep(0)
        body = await ranker.personalize("ana", PARTY, "id")
        assert (body, "in time" in body.reason) == (PARTY, True)
        assert not any(search.done() for search in searches)
        # Taking turns on the workers, they would need seven times their limit.
        done = await asyncio.wait_for(asyncio.gather(*searches, return_exceptions=True), 15)
        assert all(isinstance(each, StoreError) for each in done)
        if client is not str:
            await store.close()

    asyncio.run(main())
    gc.collect()
    assert "never retrieved" not in caplog.text


def test_a_ready_client_that_would_retry_for_long(cluster, proxy, stall):
    client = Elasticsearch(proxy.url, retry_on_timeout=True, max_retries=100)
    stall()
    with pytest.raises(StoreError, match="in time"):
        cluster.ranker(client, timeout=0.3).search("ana", "party")


def test_a_locked_folder(folder):
    folder.build(small_items(), small_events())
    patient, hasty = folder.ranker(timeout=3_600, profile_timeout=0.2), folder.ranker(timeout=0.3)
    (state,) = Path(folder.store).glob("*.sqlite")
    with closing(sqlite3.connect(state)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert patient.personalize("ana", PARTY, "id") == PARTY
        with pytest.raises(StoreError):
            hasty.search("ana", "party")
    assert patient.search("ana", "party").personalized


def test_a_hung_node_is_passed_over(cluster, proxy, stall):
    stall()
    ranker = cluster.ranker(f"{proxy.url},{cluster.store}", timeout=4)
    assert [ids(ranker.search("ben", "party"))[0] for _ in range(5)] == ["risk.party"] * 5
    assert len(proxy.seen) == 1
