"""A boost must not lift a partial match over a clearly better one, nor fail in silence."""

import json

import pandas as pd
import pytest

from ddrerank.query.host_text import host_text
from tests.hosts.host import PARTY, ndjson

NAMES = ["clients daily", "crashes daily", "crashes daily summary", "crashes", "crashes by day"]
SCALES = {
    "plain": lambda query: query,
    "huge": lambda query: {"bool": {"must": query, "boost": 1e6}},
    "flat": lambda query: {"function_score": {"query": query, "weight": 1e3, "boost_mode": "sum"}},
}


@pytest.fixture
def first_hit(cluster):
    """The build knows `NAMES`. The host also has a newer table, and tags."""
    index, rows = f"{cluster.name}-host", [{"item_id": name, "name": name} for name in NAMES]
    documents = [*rows, {"item_id": "new", "name": "clients summary"}]
    tagged = (each | {"tags": "gold" * (each["name"] in NAMES[:2])} for each in documents)
    lines = [line for each in tagged for line in ({"index": {"_id": each["item_id"]}}, each)]
    cluster.request("POST", f"/{index}/_bulk?refresh=true", ndjson(lines))
    cluster.build(pd.DataFrame(rows).assign(parent_id="telemetry"))
    ranker = cluster.ranker()

    def after_clicks_on(item, text, scale="plain", **options):
        for _ in range(5):
            ranker.record(item, item)
        query = {"multi_match": {"query": text, "fields": ["name", "tags"], "fuzziness": "AUTO"}}
        body = ranker.personalize(item, {"query": SCALES[scale](query)}, "_id", **options)
        assert body.personalized
        return cluster.request("POST", f"/{index}/_search", dict(body))["hits"]["hits"][0]["_id"]

    return after_clicks_on


@pytest.mark.parametrize("scale", SCALES)
def test_the_table_that_was_named_stays_first(first_hit, scale):
    for clicked in NAMES:
        for named in ("crashes daily", "crashes"):
            assert first_hit(clicked, named, scale) == named
        assert first_hit(clicked, "clients summary", scale) == "new"
    assert first_hit("clients daily", "crahses daily", scale).startswith("crashes daily")


def test_history_still_chooses_among_good_matches(first_hit):
    for clicked in NAMES[:2]:
        for text in ("daily", "dialy", "the daily table", "gold"):
            assert first_hit(clicked, text) == clicked


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ({"match": {"title": {"query": "a b"}}}, "a b"),
        ({"bool": {"should": [{"match": {"t": "A b"}}, {"wildcard": {"u": "*a_b*"}}]}}, "A b"),
        ({"bool": {"must": {"fuzzy": {"t": "a"}}, "filter": {"match": {"kind": "table"}}}}, "a"),
        ({"dis_max": {"queries": [{"prefix": {"t": {"value": "a"}}}, {"match": {"t": 7}}]}}, "a 7"),
        ({"simple_query_string": {"query": "a~2 -b"}}, "a"),
        ({"term": {"match": {"value": "a"}}}, ""),
        ({"wrapper": {"query": "e30="}}, None),
    ],
)
def test_the_text_is_read_from_the_body(query, text):
    assert host_text({"query": query}).text == text


def test_text_that_cannot_be_read_is_asked_for(ranker, host):
    body = {"query": {"intervals": {"title": {"match": {"query": "party"}}}}}
    unread = ranker.personalize("ben", body, "urn")
    assert (unread, "pass it as `query`" in unread.reason) == (body, True)
    assert host.urns(ranker.personalize("ben", body, "urn", query="party"))[0] == "RISK.Party"


@pytest.mark.parametrize("field", ["_id", "typo", "title", "title.keyword", "schema"])
def test_a_wrong_id_field_is_reported_with_the_one_that_works(place, ranker, host, field):
    body = ranker.personalize("ben", PARTY, field, index=host.index)
    assert (body, body.personalized, "Use 'urn'" in body.reason) == (PARTY, False, True)


def test_doctor_samples_the_hosts_ids(place, host):
    right, wrong = (
        place.run("doctor", "--index", host.index, "--id-field", field, "--json")
        for field in ("urn", "status")
    )
    assert (right.returncode, wrong.returncode) == (0, 1)
    assert "Use 'urn', which does for" in json.loads(wrong.stdout)[-1]["detail"]
    assert "There is no index" in place.run("doctor", "--index", "nowhere").stdout


def test_the_ids_are_checked_once(place, host, proxy):
    ranker = place.ranker(proxy.url)
    for _ in range(3):
        assert ranker.personalize("ben", PARTY, "urn", index=host.index).personalized
    assert sum("_field_caps" in seen.path for seen in proxy.seen) == 1
