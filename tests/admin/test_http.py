import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi.testclient import TestClient

from ddrerank import SettingsError
from ddrerank.server.app import create_app
from ddrerank.server.middleware import MAX_BODY_BYTES
from tests.support.samples import small_events, small_items, times_used
from tests.support.serving import served

SEARCH = {"user": "ben", "query": "party"}
JSON = {"content-type": "application/json"}
TOKENS = {"search_token": "to-search", "admin_tokens": {"eve": "to-admin"}}


def client_of(place, **settings):
    return TestClient(create_app(place.store, place.name, **settings), "http://127.0.0.1")


def bearer(token):
    return {"authorization": f"Bearer {token}"}


@pytest.fixture
def built(folder):
    folder.build(small_items(), small_events())
    return folder


def test_the_search_endpoints(place, ranker):
    with client_of(place) as client:
        event = {"user": "new", "item": "hr.party", "event_id": "1"}
        assert client.post("/events", json=event).json() == {"recorded": 1}
        assert client.post("/events", json=[event, event | {"event_id": "2"}]).json() == {
            "recorded": 2
        }
        assert times_used(ranker, "new", "hr.party") == 2
        (hit,) = client.post(
            "/search", json={"user": "new", "query": "party", "size": 1, "explain": True}
        ).json()["hits"]
        assert (hit["id"], hit["explanation"]["text_score"]) == (
            "hr.party",
            pytest.approx(7 * 50**2),
        )
        assert (
            client.post("/recommend", json={"user": "ben"}).json()["hits"][0]["id"] == "risk.party"
        )
        assert (
            client.post("/similar", json={"liked": "hr", "disliked": ["crm"]}).json()["total"] == 17
        )
        personal = client.post(
            "/personalize", json={"user": "ben", "body": {}, "id_field": "urn"}
        ).json()
        assert personal["personalized"]
        assert "function_score" in personal["body"]["query"]
        assert client.get("/health").status_code == 200
        assert (
            'ddrerank_requests_total{route="/events",status="200"} 2.0'
            in client.get("/metrics").text
        )
        assert {"/search", "/admin/weights"} <= set(client.get("/openapi.json").json()["paths"])


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("/search", SEARCH | {"size": 5000}, 400, "size must be"),
        ("/search", SEARCH | {"filter": {}}, 422, "filter"),
        ("/search", {"query": "x" * MAX_BODY_BYTES}, 413, "limit"),
        ("/events", [{"user": "ben"}], 422, "item: this is required"),
        ("/admin/experiment/start", {"name": "a b", "variant": None}, 400, "and no spaces"),
        ("/admin/weights/review", {"tuning": {"pins": {"a": 101}}}, 422, "of at most 100."),
        ("/admin/experiment/adopt", {}, 400, "no winner"),
        ("/admin/where", SEARCH | {"item": "zzz"}, 400, "no item 'zzz'"),
        ("/admin/weights/revert", {"number": 9}, 400, "no revision 9"),
        ("/admin/weights/reset", {"base": 9}, 409, "since revision 9"),
    ],
)
def test_errors_are_json_with_a_message(built, path, body, status, message):
    reply = client_of(built).post(path, json=body)
    assert (reply.status_code, message in reply.json()["error"]) == (status, True)


def test_no_text_and_no_depth_causes_a_server_error(built):
    client, nested = client_of(built), {"match_all": {}}
    for _ in range(90):
        nested = {"bool": {"must": [nested]}}
    host = {"user": "ben", "body": {}, "id_field": "id"}
    calls = {
        "/personalize": host | {"parent_field": "parent"},
        "/search": SEARCH | {"filters": {"type": "table"}},
        "/similar": {"liked": "hr"},
        "/events": {"user": "ben", "item": "hr", "action": "a", "query": "q", "event_id": "1"},
        "/admin/forget": {"user": "nobody"},
        "/admin/user": {"user": "ben"},
        "/admin/where": SEARCH | {"item": "hr"},
    }
    for path, body in calls.items():
        for key in body:
            for bad in ("\ud800", {"\ud800": 1}, {"type": "\ud800"}, ["\ud800"], nested):
                content = json.dumps(body | {key: bad})
                reply = client.post(path, content=content, headers=JSON)
                assert reply.status_code in (400, 422), (path, key, reply.text)
    assert "120 levels" in client.post("/personalize", json=host | {"body": nested}).text
    assert client.post("/search", content="[" * 100_000, headers=JSON).status_code in (400, 422)


def test_a_store_that_is_not_built_is_unavailable(folder):
    client = client_of(folder)
    assert (
        client.get("/health").status_code == client.post("/search", json=SEARCH).status_code == 503
    )


def test_every_endpoint_takes_only_its_own_token(built):
    client = client_of(built, host="0.0.0.0", **TOKENS)
    paths = client.get("/openapi.json").json()["paths"]
    for path, method in ((p, m) for p in paths.keys() - {"/health", "/metrics"} for m in paths[p]):
        right = "to-admin" if path.startswith("/admin") else "to-search"
        for token in ("", "to-admin", "to-search"):
            status = client.request(
                method, path, json={}, headers=bearer(token) if token else {}
            ).status_code
            assert (status == 401) == (token != right), (path, token)
    assert client.get("/metrics").status_code == 401
    with pytest.raises(SettingsError, match="must all differ"):
        client_of(built, search_token="same", admin_tokens={"eve": "same"})


def test_changes_and_looks_at_a_history_carry_the_admins_name(built, caplog):
    client = client_of(built, **TOKENS)
    saved = client.patch(
        "/admin/weights", json={"weights": {"recency": 1}}, headers=bearer("to-admin")
    )
    assert saved.json()["author"] == "eve"
    client.post("/admin/user", json={"user": "ana"}, headers=bearer("to-admin"))
    assert caplog.messages == ["'eve' looked at the history of 'ana'"]


@pytest.mark.parametrize("headers", [{"origin": "http://pages.example"}, {"host": "pages.example"}])
def test_without_tokens_another_sites_page_is_refused(built, headers):
    assert (
        client_of(built).post("/admin/weights/reset", json={}, headers=headers).status_code == 403
    )


def test_many_clients_lose_no_event(place, ranker):
    with (
        served(place) as (url, _),
        httpx.Client(base_url=url, timeout=60, trust_env=False) as client,
    ):

        def visit(n):
            client.post(
                "/events", json={"user": f"u{n % 4}", "item": "hr.party"}
            ).raise_for_status()
            return client.post("/search", json=SEARCH | {"user": f"u{n % 4}"}).json()["hits"][0][
                "id"
            ]

        with ThreadPoolExecutor(32) as pool:
            assert set(pool.map(visit, range(200))) == {"hr.party"}
    assert [times_used(ranker, f"u{n}", "hr.party") for n in range(4)] == [50] * 4


def test_the_console_is_told_of_more_pages_to_link_to(built):
    session = client_of(built, links={"Example": "example/"}).get("/admin/session").json()
    assert (session["links"], session["has_token"]) == ({"Example": "example/"}, False)
