"""The way to the engine: credentials, TLS, ready clients, and what happens when it goes wrong."""

import asyncio
import base64
import json
import ssl
import time
from contextlib import closing
from functools import partial
from urllib.parse import urlsplit

import pytest
import trustme
from elasticsearch import AsyncElasticsearch, Elasticsearch
from opensearchpy import AsyncHttpConnection, AsyncOpenSearch, OpenSearch

import ddrerank
from ddrerank import SettingsError, StoreError
from ddrerank.config import load_settings
from tests.support.node import free_port
from tests.support.place import ids
from tests.support.proxy import Proxy, altered
from tests.support.samples import small_events, small_items

BASIC = "Basic " + base64.b64encode(b"job:s3/cret").decode()


@pytest.fixture
def built(cluster):
    cluster.build(small_items(), small_events())
    return cluster


def test_a_known_user_costs_one_request_whose_script_never_varies(built, proxy):
    ranker = built.ranker(proxy.url)
    for user in ("ana", "ben"):
        ranker.search(user, "party")
    proxy.seen.clear()
    ranker.search("ana", "account")
    ranker.search("ben", "party address")
    searches = [json.loads(seen.body) for seen in proxy.seen if seen.method == "POST"]
    scripts = [body["query"]["script_score"]["script"] for body in searches]
    assert len(scripts) == 2
    assert scripts[0]["source"] == scripts[1]["source"]


def test_credentials_are_sent(built, proxy, monkeypatch):
    monkeypatch.delenv("DDRERANK_API_KEY", raising=False)
    ways = {
        "ApiKey a2V5": lambda: built.ranker(proxy.url, api_key="a2V5"),
        BASIC: lambda: built.ranker(proxy.url, username="job", password="s3/cret"),
    }
    for header, ranker in ways.items():
        ranker().search("ana", "party")
        assert proxy.seen[-1].headers["authorization"] == header


@pytest.mark.parametrize("password", ["s3%2Fcret", "s3/cret", "s3#cret"])
def test_a_password_in_the_url_is_never_printed(built, proxy, password):
    proxy.when("", lambda forward: (401, b"{}"))
    with pytest.raises((StoreError, SettingsError)) as raised:
        built.ranker(proxy.url.replace("//", f"//job:{password}@")).search("ana", "party")
    assert "cret" not in str(raised.value)


def test_tls_is_verified(built, engine_url, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with closing(Proxy(engine_url, context)) as secure:
        assert built.ranker(secure.url, ca_file=tmp_path / "ca.pem").search("ana", "party").hits
        with pytest.raises(StoreError, match="ca_file"):
            built.ranker(secure.url).search("ana", "party")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))  # The system's store.
        assert built.ranker(secure.url).search("ana", "party").hits


def test_the_proxy_variables_apply_but_not_to_this_machine(built, proxy, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    assert (
        built.ranker(f"http://127.0.0.1:{urlsplit(built.store).port}").search("ana", "party").hits
    )
    assert not proxy.seen
    assert built.ranker("http://search.invalid:9200").search("ana", "party").hits


def test_a_cloud_id_stands_for_the_store(monkeypatch):
    cloud_id = "name:" + base64.b64encode(b"cloud.invalid:9243$search$kibana").decode()
    monkeypatch.setenv("DDRERANK_CLOUD_ID", cloud_id)
    assert load_settings().store == "https://search.cloud.invalid:9243"
    assert load_settings(store="folder").store == "folder"
    with pytest.raises(SettingsError, match="copy it whole"):
        load_settings(cloud_id="name")


@pytest.mark.parametrize("kind", ["elasticsearch", "opensearch"])
def test_a_ready_client_builds_and_serves_with_its_own_credentials(cluster, proxy, kind):
    client = Elasticsearch(proxy.url, basic_auth=("job", "s3/cret"))
    if kind == "opensearch":
        client = OpenSearch(proxy.url, http_auth=("job", "s3/cret"))
    ddrerank.build(small_items(), small_events(), client, cluster.name)
    ranker = cluster.ranker(client)
    ranker.record("newcomer", "hr.party")
    assert ids(ranker.search("newcomer", "party"))[0] == "hr.party"
    assert {seen.headers["authorization"] for seen in proxy.seen} == {BASIC}


@pytest.mark.parametrize(
    "kind",
    [
        AsyncElasticsearch,
        AsyncOpenSearch,
        partial(AsyncOpenSearch, connection_class=AsyncHttpConnection),
    ],
)
def test_an_async_client_serves_the_async_ranker(built, proxy, kind):
    async def search():
        async with (
            kind(proxy.url) as client,
            ddrerank.AsyncRanker(client, built.name, profile_timeout=10) as ranker,
        ):
            for _ in range(2):
                assert (await ranker.personalize("ben", {}, "id")).personalized
            return await ranker.search("ben", "party")

    assert ids(asyncio.run(search()))[0] == "risk.party"


def test_a_dead_node_is_passed_over_and_a_dead_cluster_is_named(built, proxy):
    dead = f"http://127.0.0.1:{free_port()}"
    assert built.ranker(f"{dead},{proxy.url}").search("ana", "party").hits
    with pytest.raises(StoreError, match=f"Cannot reach {dead}"):
        built.ranker(dead).search("ana", "party")


@pytest.mark.parametrize("role", ["users", "live"])
def test_search_answers_when_the_profile_is_gone(built, role):
    warm = built.ranker()
    warm.search("ana", "party")
    built.request("DELETE", "/" + built.indices(f"{role}-*")[0])
    for ranker in [built.ranker(), *[warm] * (role == "live")]:
        result = ranker.search("ana", "party")
        assert (ids(result)[0], result.personalized) == ("loans.party", False)
        assert "could not be read" in result.reason
    built.build(small_items(), small_events())
    assert built.ranker().search("ana", "party").personalized


def test_search_answers_when_the_profile_is_slow(built, proxy):
    proxy.when("_mget", lambda forward: (time.sleep(2), forward())[1])
    assert "in time" in built.ranker(proxy.url, profile_timeout=0.2).search("ana", "party").reason


@pytest.mark.parametrize(
    "fault",
    [
        altered(lambda reply: reply.update(timed_out=True)),
        altered(lambda reply: reply["_shards"].update(failed=1)),
        lambda forward: (time.sleep(2), forward())[1],
    ],
)
def test_part_of_a_result_is_an_error(built, proxy, fault):
    proxy.when("_search", fault)
    with pytest.raises(StoreError):
        built.ranker(proxy.url, timeout=0.5).search("ana", "party")


def test_bulk_writes_back_off_when_the_engine_is_busy(cluster, proxy):
    refusals = iter(range(5))
    proxy.when("_bulk", lambda forward: forward() if next(refusals, None) is None else (429, b"{}"))
    ddrerank.build(small_items(), small_events(), proxy.url, cluster.name)
    assert cluster.ranker().recommend("ana").total == len(small_items())


@pytest.mark.parametrize(("status", "outcome"), [(429, "published"), (400, "refused")])
def test_one_rejected_document_is_sent_again_or_fails_the_build(built, proxy, status, outcome):
    before, once = (
        built.builds(),
        iter([{"status": status, "error": {"type": "t", "reason": "no"}}]),
    )
    proxy.when("_bulk", altered(lambda reply: reply["items"][0]["index"].update(next(once, {}))))
    if outcome == "published":
        ddrerank.build(small_items(), small_events(), proxy.url, built.name)
        assert [seen.body.count(b"\n") for seen in proxy.seen if "_bulk" in seen.path][:2] == [
            38,
            2,
        ]
    else:
        with pytest.raises(StoreError, match=r'refused .*"_id":.*: no'):
            ddrerank.build(small_items(), small_events(), proxy.url, built.name)
        assert built.builds() == before
