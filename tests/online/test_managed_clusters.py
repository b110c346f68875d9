"""Clusters that others run, or share. The proxy answers as each provider's sources say."""

import json
import re
from contextlib import closing

import pytest

import ddrerank
from ddrerank import StoreError
from ddrerank.stores import open_store
from tests.support.node import running_node
from tests.support.place import Place, command, ids
from tests.support.samples import small_events, small_items


def reply(status, **body):
    return status, json.dumps(body).encode()


def refusal(status, kind, reason):
    return reply(status, error={"type": kind, "reason": reason})


def build(cluster, url, **settings):
    ddrerank.build(small_items(), small_events(), url, cluster.name, **settings)
    ranker = cluster.ranker(url)
    ranker.record("newcomer", "hr.party")
    assert ids(ranker.search("newcomer", "party"))[0] == "hr.party"


def run(cluster, proxy, name):
    return command(name, "--store", proxy.url, "--name", cluster.name)


def test_elastic_cloud_serverless(cluster, proxy):
    def serverless(seen, forward):
        if seen.path == "/":
            return reply(200, version={"number": "8.11.0", "build_flavor": "serverless"})
        if re.search("_forcemerge|_stats|_cluster", seen.path):
            return refusal(410, "api_not_available_exception", "not available in serverless mode")
        if re.search(rb"number_of_|auto_expand|search\.default_pipeline", seen.body):
            return refusal(400, "illegal_argument_exception", "not available in serverless mode")
        return forward()

    proxy.interfere = serverless
    build(cluster, proxy.url, vectors="binary")  # The node behind the proxy has no dense_vector.
    assert run(cluster, proxy, "status").returncode == 0
    # For that very reason, doctor shows that it tries the mapping that this engine would get.
    assert "dense_vector" in run(cluster, proxy, "doctor").stdout
    assert not cluster.indices("doctor*")


def test_amazons_compatibility_mode(cluster, proxy):
    hello = reply(200, version={"number": "7.10.2"}, tagline="The OpenSearch Project")
    proxy.interfere = lambda seen, forward: hello if seen.path == "/" else forward()
    build(cluster, proxy.url)
    assert run(cluster, proxy, "doctor").returncode == 0


def test_amazons_serverless_is_named(cluster, proxy):
    proxy.interfere = lambda seen, forward: (404, b"") if seen.path == "/" else forward()
    with pytest.raises(StoreError, match="Amazon OpenSearch Serverless"):
        build(cluster, proxy.url)
    assert not cluster.indices()


def test_a_cluster_that_balances_three_zones():
    awareness = "cluster.routing.allocation.awareness"
    zones = {
        "discovery.type": "single-node",
        "node.attr.zone": "a",
        f"{awareness}.attributes": "zone",
        f"{awareness}.force.zone.values": "a,b,c",
        f"{awareness}.balance": "true",
    }
    with running_node(heap="512m", cluster=zones) as url, closing(open_store(url)[0]) as store:
        place = Place(url, "zoned", store.indices.transport.request)
        build(place, url)
        assert "0-2" in str(place.request("GET", "/zoned-items/_settings"))
        place.close()


def test_a_batch_that_is_too_large_is_split(cluster, proxy):
    too_large = lambda seen: "_bulk" in seen.path and len(seen.body) > 4_000  # noqa: E731
    proxy.interfere = lambda seen, forward: (413, b"") if too_large(seen) else forward()
    build(cluster, proxy.url)
    assert any(map(too_large, proxy.seen))
    assert len(cluster.visible()) == len(small_items())


def test_an_index_whose_reply_was_lost_is_used(cluster, proxy):
    def lose_first_reply(seen, forward):
        is_creation = seen.method == "PUT" and seen.path.count("/") == 1
        is_first = sum(each[:2] == seen[:2] for each in proxy.seen) == 1
        return (forward(), (502, b"Bad Gateway"))[1] if is_creation and is_first else forward()

    proxy.interfere = lose_first_reply
    build(cluster, proxy.url)


@pytest.mark.parametrize("block", ["write", "read_only_allow_delete"])
def test_a_write_block_says_what_it_is(cluster, block):
    build(cluster, cluster.store)
    ranker, settings = cluster.ranker(), f"/{cluster.name}-*/_settings"
    cluster.request("PUT", settings, {f"index.blocks.{block}": True})
    try:
        for write in (lambda: ranker.record("ana", "hr"), lambda: ranker.weights.set({"words": 1})):
            with pytest.raises(StoreError, match="writes are blocked"):
                write()
    finally:
        cluster.request("PUT", settings, {f"index.blocks.{block}": None})


@pytest.fixture
def their_template(cluster):
    """Adds a template for every index of this name, with an alias and pipelines that fail."""
    name, pipeline = cluster.name, f"/_ingest/pipeline/{cluster.name}"
    cluster.request("PUT", pipeline, {"processors": [{"fail": {"message": "theirs"}}]})
    made = {
        "aliases": {f"{name}.theirs": {}},
        "settings": {"default_pipeline": name, "final_pipeline": name},
    }
    yield made
    cluster.request("DELETE", f"/_index_template/{name}", accept=[404])
    cluster.request("DELETE", f"/_template/{name}", accept=[404])
    cluster.close()
    cluster.request("DELETE", pipeline)


@pytest.mark.parametrize("kind", ["_index_template", "_template", "already applied"])
def test_nobody_elses_template_adds_an_alias_or_a_pipeline(cluster, their_template, kind):
    name = cluster.name
    if kind == "already applied":
        build(cluster, cluster.store)
        cluster.request("PUT", f"/{name}-*/_alias/{name}.theirs")
        cluster.request("PUT", f"/{name}-*/_settings", their_template["settings"])
    else:
        made = their_template if kind == "_template" else {"template": their_template}
        cluster.request("PUT", f"/{kind}/{name}", {"index_patterns": [f"{name}-*"], **made})
    build(cluster, cluster.store)
    assert "theirs" not in str(cluster.request("GET", f"/{name}-*/_alias"))
