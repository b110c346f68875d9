import copy
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ddrerank import InputError, StoreError
from tests.hosts.host import PARTY, ndjson
from tests.support.samples import NOW

TIE_BREAK = [{"_score": "desc"}, {"serial": "asc"}]
HIGHLIGHT = {"fields": {"*": {}}, "require_field_match": False}
ONE_HIT = {
    "filter": {"term": {"urn": "RISK.Party"}},
    "aggs": {"hit": {"top_hits": {"highlight": HIGHLIGHT, "sort": "serial"}}},
}

leaves = st.sampled_from(
    [
        {"match": {"title": {"query": "party", "_name": "by-title"}}},
        {"multi_match": {"query": "party adress", "fields": ["title^3", "about"], "fuzziness": 1}},
        {"match_phrase": {"about": "the bank"}},
        {"bool": {"filter": {"term": {"status": {"value": "current", "_name": "live"}}}}},
        {"match_all": {}},
    ]
)
queries = st.recursive(
    leaves,
    lambda inner: st.one_of(
        st.builds(lambda a, b: {"bool": {"must": a, "should": b}}, inner, inner),
        st.builds(lambda a: {"bool": {"must": a, "must_not": {"term": {"schema": "CRM"}}}}, inner),
        st.builds(
            lambda a: {"bool": {"must": a, "should": {"rank_feature": {"field": "usage"}}}}, inner
        ),
        st.builds(
            lambda a: {"function_score": {"query": a, "weight": 2, "boost_mode": "sum"}}, inner
        ),
        st.builds(lambda a, b: {"dis_max": {"queries": [a, b]}}, inner, inner),
    ),
    max_leaves=3,
)
rescorers = st.builds(
    lambda query, mode: {
        "window_size": 2000,
        "query": {"rescore_query": query, "score_mode": mode},
    },
    leaves,
    st.sampled_from(["total", "multiply", "max", "avg"]),
)
bodies = st.builds(
    lambda parts, order: {"size": 2000, "track_total_hits": True, **parts, **order},
    st.fixed_dictionaries(
        {},
        optional={
            "query": queries,
            "min_score": st.sampled_from([0, 0.7, 1, 2.5]),
            "post_filter": st.just({"prefix": {"schema": "CRM"}}),
            "aggs": st.just({"by": {"terms": {"field": "schema", "size": 99}}, "one": ONE_HIT}),
            "highlight": st.just(HIGHLIGHT),
        },
    ),
    st.one_of(
        st.fixed_dictionaries({}, optional={"rescore": rescorers}),
        st.fixed_dictionaries(
            {"sort": st.sampled_from([TIE_BREAK, ["_score", "serial"], "_score"])}
        ),
    ),
)


def apart_from_order(reply):
    hits = {
        hit["_id"]: (hit.get("highlight"), sorted(hit.get("matched_queries", [])))
        for hit in reply["hits"]["hits"]
    }
    return hits, reply["hits"]["total"], reply.get("aggregations")


@settings(max_examples=120)
@given(body=bodies, user=st.sampled_from(["ana", "ben", "stranger"]))
def test_only_the_order_changes(ranker, host, body, user):
    untouched = copy.deepcopy(body)
    personal = ranker.personalize(user, body, id_field="urn", parent_field="schema")
    assert body == untouched
    assert personal.personalized == (user != "stranger")
    before, after = host.search(body), host.search(personal)
    assert apart_from_order(after) == apart_from_order(before)
    # The user's own table is lifted, so it can only gain on a document that has no id.
    old, new = ([hit["_source"].get("urn") for hit in r["hits"]["hits"]] for r in (before, after))
    if (
        user == "ana"
        and {"CRM.Party", None} <= set(old)
        and old.index("CRM.Party") < old.index(None)
    ):
        assert new.index("CRM.Party") < new.index(None)


@pytest.mark.parametrize(
    "body",
    [
        PARTY,
        {"query": {"bool": {"filter": PARTY["query"]}}},
        PARTY | {"sort": TIE_BREAK},
        PARTY | {"collapse": {"field": "title.keyword"}},
        PARTY
        | {
            "rescore": {
                "window_size": 500,
                "query": {"rescore_query": PARTY["query"], "query_weight": 0},
            }
        },
    ],
)
def test_each_user_gets_their_own_table_first(ranker, host, body):
    firsts = [host.urns(ranker.personalize(user, body, "urn"))[0] for user in ("ana", "ben")]
    assert firsts == ["CRM.Party", "RISK.Party"]


def test_top_hits_and_msearch_follow_the_new_order(ranker, host):
    body = PARTY | {"size": 0, "aggs": {"best": {"top_hits": {"size": 1}}}}
    lines = [x for user in ("ana", "ben") for x in ({}, ranker.personalize(user, body, "urn"))]
    replies = host.request("POST", f"/{host.index}/_msearch", ndjson(lines))["responses"]
    best = [reply["aggregations"]["best"]["hits"]["hits"][0]["_source"]["urn"] for reply in replies]
    assert best == ["CRM.Party", "RISK.Party"]


def test_a_recorded_event_lifts_the_item_and_its_schema_at_once(place, ranker, host):
    ranker.personalize("visitor", PARTY, "urn", "schema")
    place.ranker().record("visitor", "AML_SK_STAGE.Alert")
    assert (
        host.urns(ranker.personalize("visitor", PARTY, "urn", "schema"))[0] == "AML_SK_STAGE.Party"
    )


def test_search_after_pages_through_everything_once(place, host):
    body, seen = PARTY | {"sort": TIE_BREAK, "size": 25}, []
    while hits := host.search(place.ranker().personalize("ana", body, "urn", at=NOW))["hits"][
        "hits"
    ]:
        seen += [hit["_id"] for hit in hits]
        body = body | {"search_after": hits[-1]["sort"]}
    assert len(seen) == len(set(seen)) == host.search(PARTY)["hits"]["total"]["value"]


def test_search_after_raises_rather_than_falling_back(ranker, cluster):
    body = PARTY | {"sort": TIE_BREAK, "search_after": [1.5, 3]}
    with pytest.raises(InputError, match="needs `at`"):
        ranker.personalize("ana", body, "urn")
    with pytest.raises(StoreError):
        cluster.ranker().personalize("ana", body, "urn", at=NOW)


@pytest.mark.parametrize(
    "body",
    [
        PARTY | {"sort": ["title.keyword", "_score"]},
        PARTY | {"sort": {"_score": {"order": "asc"}}},
        PARTY | {"knn": {"field": "v"}},
        PARTY | {"rescore": {"learning_to_rank": {}}},
        PARTY | {"min_score": 1, "indices_boost": [{"a": 2}]},
        {"query": {"hybrid": {"queries": []}}},
        {"query": {"bool": {"must": [{"pinned": {"ids": ["1"], "organic": {}}}]}}},
    ],
)
def test_an_unsafe_body_comes_back_unchanged_with_a_reason(ranker, body):
    result = ranker.personalize("ana", body, "urn")
    assert (result, result.personalized, bool(result.reason)) == (body, False, True)
    assert result is not body


def test_the_hosts_search_goes_on_without_ddrerank(place, cluster, proxy):
    proxy.when("", lambda forward: (time.sleep(5), forward())[1])
    missing, slow = cluster.ranker(), place.ranker(proxy.url, profile_timeout=0.2)
    for ranker, reason in ((missing, "Nothing is built"), (slow, "in time")):
        result = ranker.personalize("ana", PARTY, "urn")
        assert result == PARTY
        assert reason in result.reason
