import json
from pathlib import Path

import pandas as pd
import pytest
import sqlalchemy

from ddrerank import InputError
from ddrerank.config import EventSource, ItemSource
from ddrerank.pipeline.inputs import read_exported, read_items
from tests.hosts.host import ndjson
from tests.support.place import ids
from tests.support.postgres import running_postgres

DICTIONARY_ITEMS = """Object_Type_Id,Model_Code,Object_Code,Comment
1,CRM,,<h1>Customers</h1>
2,CRM,PARTY,<p>Osoby&nbsp;a <b>firmy</b></p><p>People</p>
3,RISK,PARTY,
"""
DICTIONARY_EVENTS = """\
Action_Type_Id,Object_Type_Id,Model_Code,Object_Code,Sub_Object_Code,Accessed_Date,User_Id
1,4,RISK,PARTY,BIRTH_DATE,2022-01-25 10:19:27,7
2,1,CRM,,,2022-01-25 10:20:00,8
2,2,CRM,DROPPED,,2022-01-25 10:21:00,8
"""


def ubi_event(action, item, **fields):
    return {"action_name": action, "client_id": "browser", "timestamp": 1710340200000} | {
        "event_attributes": {"object": {"object_id": item}},
        **fields,
    }


UBI_QUERIES = [{"query_id": "q1", "user_query": "party", "client_id": "browser"}]
UBI_EVENTS = [
    ubi_event("impression", "a", query_id="q1"),
    ubi_event("click", "a", query_id="q1", user_id="ana"),
    ubi_event("click", 12, user_id=""),
    {"action_name": "search", "client_id": "browser", "timestamp": 1710340200000},
]
UBI_ROWS = [
    ["ana", "a", "search", "party"],
    ["browser", "12", "click", ""],
    ["browser", "a", "impression", "party"],
]


def rows(events):
    return sorted(events[["user_id", "item_id", "action", "query"]].to_numpy().tolist())


@pytest.mark.parametrize(("add_unknown", "skipped"), [("false", {"unknown item": 1}), ("true", {})])
def test_a_dictionary_export(folder, add_unknown, skipped):
    Path("items.csv").write_text(DICTIONARY_ITEMS)
    Path("events.csv").write_text(DICTIONARY_EVENTS)
    Path("ddrerank.toml").write_text(
        f'[items]\npath = "items.csv"\nformat = "dictionary"\nadd_unknown = {add_unknown}\n'
        f'[events]\npath = "events.csv"\nformat = "dictionary"\n'
    )
    assert folder.build(None).skipped == skipped
    ranker = folder.ranker()
    assert [ids(ranker.search(user, "party"))[0] for user in "78"] == ["RISK.PARTY", "CRM.PARTY"]
    assert ranker.search(None, "firmy").hits[0].source["description"] == "Osoby a firmy People"
    assert ranker.search(None, "dropped").total == (not skipped)
    assert ids(ranker.search(None, "risk"))[0] == "RISK"
    events = read_exported("events.csv", EventSource(format="dictionary"), store=None)
    assert events.loc[0, ["action", "column"]].tolist() == ["search", "BIRTH_DATE"]


@pytest.mark.parametrize("version", [4, 7, 10, 12])
def test_a_dbt_project_is_searchable_by_its_columns(folder, version):
    def document(kind, **parts):
        return json.dumps(
            {"metadata": {"dbt_schema_version": f"/dbt/{kind}/v{version}.json"}, **parts}
        )

    model = {"resource_type": "model", "name": "orders", "schema": "shop", "columns": {"total": {}}}
    nodes = {"model.p.orders": model, "test.p.unique": model | {"resource_type": "test"}}
    nodes["model.p.cte"] = model | {"config": {"materialized": "ephemeral"}}
    sources = {"source.p.raw.users": {"resource_type": "source", "name": "users", "schema": "raw"}}
    Path("manifest.json").write_text(document("manifest", nodes=nodes, sources=sources))
    Path("catalog.json").write_text(
        document("catalog", sources={"source.p.raw.users": {"columns": {"E_MAIL": {}}}})
    )
    Path("ddrerank.toml").write_text('[items]\ncatalog = "catalog.json"')
    assert folder.build("manifest.json").items == 2
    found = [
        ids(folder.ranker().search(None, query)) for query in ("total", "e_mail", "shop.orders")
    ]
    assert found == [["model.p.orders"], ["source.p.raw.users"], ["model.p.orders"]]
    with pytest.raises(InputError, match="not a dbt manifest"):
        read_items("catalog.json", ItemSource(format="dbt"), store=None)


def test_a_source_given_as_a_dict_replaces_the_one_in_the_settings(folder):
    Path("ddrerank.toml").write_text('[items]\nindex = "elsewhere"')
    Path("items.csv").write_text(DICTIONARY_ITEMS)
    Path("events.csv").write_text(DICTIONARY_EVENTS)
    items = {"path": "items.csv", "format": "dictionary"}
    summary = folder.build(items, items | {"path": "events.csv", "exclude_users": ["8"]})
    assert (summary.items, summary.skipped) == (4, {"excluded user": 2})


def test_a_frame_with_half_a_character_is_refused():
    items = pd.DataFrame({"item_id": ["a"], "name": pd.Series(["\ud800"], dtype=object)})
    with pytest.raises(InputError, match="name holds text that is not Unicode"):
        read_items(items, ItemSource(), None)


def test_ubi_from_a_bulk_file_and_from_its_indices(cluster):
    records = {"ubi_events": UBI_EVENTS, "ubi_queries": UBI_QUERIES}
    lines = [
        line
        for index, listed in records.items()
        for record in listed
        for line in ({"index": {"_index": f"{cluster.name}-{index}"}}, record)
    ]
    Path("ubi.ndjson").write_bytes(ndjson(lines))
    assert not cluster.request("POST", "/_bulk?refresh=true", ndjson(lines))["errors"]
    store = cluster.ranker().services.store
    for source in ({"path": "ubi.ndjson"}, {"index": f"{cluster.name}-ubi_*"}):
        assert rows(read_exported(None, EventSource(format="ubi", **source), store)) == UBI_ROWS


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path}/log.db"
    else:
        with running_postgres() as url:
            yield url


def test_a_sql_query(database):
    with sqlalchemy.create_engine(database, poolclass=sqlalchemy.NullPool).begin() as connection:
        connection.exec_driver_sql(
            "CREATE TABLE log (who BIGINT, what TEXT, at TIMESTAMP WITH TIME ZONE)"
        )
        connection.exec_driver_sql(
            "INSERT INTO log VALUES (9007199254740993, 'a:b', '2024-03-13 15:30:00+01:00'), "
            "(NULL, 'a:c', '2024-03-13 14:30:00+00:00')"
        )
    sql = "SELECT who AS user_id, what AS item_id, at FROM log WHERE what LIKE 'a:%'"
    source = EventSource(url=database, sql=sql, columns={"timestamp": "at"})
    events = read_exported(None, source, store=None)
    assert rows(events) == [["", "a:c", "", ""], ["9007199254740993", "a:b", "", ""]]
    assert events.timestamp.tolist() == [1710340200] * 2
    with pytest.raises(InputError, match="nowhere") as raised:
        read_exported(None, EventSource(url=database, sql="SELECT * FROM nowhere"), store=None)
    assert "s3cret" not in str(raised.value)
