"""Two data nodes, and a third that only manages the cluster, as a quorum needs."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from ddrerank.stores import open_store
from tests.support.node import free_port, running_node
from tests.support.place import Place
from tests.support.samples import small_events, small_items

pytestmark = pytest.mark.two_nodes


@pytest.fixture
def nodes():
    """The data nodes' URLs, and a function that kills the first."""
    port = free_port()
    shared = {
        "discovery.seed_hosts": f'["127.0.0.1:{port}"]',
        "cluster.initial_cluster_manager_nodes": "[m]",
    }
    manager = shared | {"node.name": "m", "node.roles": "[cluster_manager]", "transport.port": port}
    with ExitStack() as others, ExitStack() as first:
        others.enter_context(running_node(heap="512m", cluster=manager))
        data = shared | {"node.roles": "[data]"}
        urls = [
            stack.enter_context(running_node(heap="512m", cluster=data))
            for stack in (first, others)
        ]
        yield ",".join(urls), first.close


def edition(number):
    """Each build names its items differently, so that mixing two would find no history."""
    items, events = small_items(), small_events()
    return items.assign(item_id=items.item_id + str(number)), events.assign(
        item_id=events.item_id + str(number)
    )


def test_searches_and_events_go_on_through_publishes_and_the_loss_of_a_node(nodes):
    urls, kill_first = nodes
    request, place = open_store(urls)[0].indices.transport.request, Place(urls, "catalog")
    request("GET", "/_cluster/health?wait_for_nodes=3&timeout=60s", timeout=70)
    place.build(*edition(0))
    request("GET", "/_cluster/health?wait_for_status=green&timeout=60s", timeout=70)
    assert all(
        s["settings"]["index"]["number_of_replicas"] == "1"
        for s in request("GET", "/catalog-*/_settings").values()
    )
    stop, editions = threading.Event(), set()

    def visit(user):
        ranker, count = place.ranker(), 0
        while not stop.wait(0.02):
            result = ranker.search("ben", "party")
            assert (result.personalized, result.hits[0].id[:-1]) == (True, "risk.party")
            assert len({hit.id[-1] for hit in result.hits}) == 1
            editions.add(result.hits[0].id[-1])
            ranker.record(user, "hr.account3")
            count += 1
        return count

    with ThreadPoolExecutor(3) as pool:
        visits = [pool.submit(visit, f"visitor{n}") for n in range(3)]
        try:
            for step in (
                lambda: place.build(*edition(1)),
                kill_first,
                lambda: place.build(*edition(2)),
            ):
                step()
                time.sleep(5)
        finally:
            stop.set()
    assert editions >= {"1", "2"}
    assert place.build(*edition(3)).events_recorded == sum(visit.result() for visit in visits)
