"""The manual's table of privileges is worked out from the requests that each account sends."""

import json
import re
from collections import defaultdict
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import ddrerank
from ddrerank.server.app import create_app
from tests.hosts.host import PARTY
from tests.support.place import Place
from tests.support.samples import small_events, small_items

MANUAL = Path(__file__).parents[2] / "docs/operations.md"
ROLES = ("items", "users", "events", "live", "state")
# By Elasticsearch's IndexPrivilege. The first pattern that matches a request applies.
NEEDS = {
    r"_(update|delete)_by_query": {"read", "write"},
    r"_refresh|_forcemerge": {"maintenance"},
    r"GET .*/_(mapping|alias|settings|field_caps)": {"view_index_metadata"},
    r"/_(search|count|mget)|GET .*/_doc/": {"read"},
    r"/_(bulk|doc)": {"write"},
    r"/_stats": {"monitor"},
    r"^(PUT|DELETE) |/_aliases": {"manage"},
}
IN_MANAGE = {"maintenance", "monitor", "view_index_metadata"}


def job(place):
    for _ in range(3):
        place.build(small_items(), small_events())
    place.change([{"item_id": "hr", "type": "x"}], "007")
    place.rollback()
    for name in ("repair", "migrate", "status"):
        assert place.run(name).returncode == 0


def backend(place):
    ranker = place.ranker()
    ranker.record("ana", "hr.party", event_id="1")
    ranker.record("ana", "hr.party", event_id="1")
    ranker.search("ana", "party", explain=True)
    ranker.recommend("ana")
    ranker.similar("hr.party")
    ranker.personalize("ana", PARTY, "id")
    ranker.personalize("ana", {}, "id")
    ranker.close()


def admin(place):
    backend(place)
    with TestClient(create_app(place.store, place.name), "http://127.0.0.1/admin") as client:
        for path in ("/status", "/weights", "/users", "/experiment"):
            client.get(path).raise_for_status()
        client.patch("/weights", json={"weights": {"recency": 1}}).raise_for_status()
        for path in ("/user", "/forget", "/opt-out", "/opt-in"):
            client.post(path, json={"user": "ana"}).raise_for_status()


def derived(requests, name):
    cluster, roles = "none", defaultdict(set)
    for seen in requests:
        request = f"{seen.method} {seen.path}"
        if request == "GET /":
            cluster = "`monitor`"
        elif "/_search/scroll" not in request:
            privileges = next(found for key, found in NEEDS.items() if re.search(key, request))
            named = re.findall(rf"{name}-([a-z*]+)", seen.path) or re.findall(
                rf"{name}-([a-z]+)", json.dumps(json.loads(seen.body))
            )
            for privilege in privileges:
                roles[privilege] |= set(ROLES if "*" in named else named)
    needed = sorted(roles.keys() - (IN_MANAGE if roles.get("manage") == set(ROLES) else set()))
    on = {p: ", ".join(role for role in ROLES if role in roles[p]) for p in needed}
    spelt = (f"`{p}` on {'all' if roles[p] == set(ROLES) else on[p]}" for p in needed)
    return f"| {cluster} | {'; '.join(spelt)} |"


@pytest.mark.parametrize("account", [job, backend, admin])
def test_the_manual_lists_just_what_each_account_needs(cluster, proxy, account):
    if account is not job:
        ddrerank.build(small_items(), small_events(), cluster.store, cluster.name)
        cluster.ranker().experiments.start("test", {"recency": 1})
    account(Place(proxy.url, cluster.name))
    row = f"| {account.__name__.title()} {derived(proxy.seen, cluster.name)}"
    assert row in MANUAL.read_text("utf-8").splitlines()
