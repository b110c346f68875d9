"""Runs beside the real Amundsen: loads the demo's bank under its mapping, and uses its API."""

import json
import os
import sys
from unittest.mock import patch

from amundsen_proxy import USER_HEADER, PersonalProxy, application
from databuilder.task.search.document_mappings import Table
from elasticsearch import Elasticsearch
from elasticsearch.helpers import bulk
from elasticsearch_dsl import Index

import ddrerank
from ddrerank.data.bank import bank

INDEX = sys.argv[1]


def key_of(item):
    return "hive://gold.{}/{}".format(*item.split("."))


def document(item):
    names = {"name": item.name, "display_name": item.item_id, "schema": item.parent_id}
    fixed = {"database": "hive", "cluster": "gold", "resource_type": "table"}
    return {"key": key_of(item.item_id), "description": item.description, **names, **fixed}


def first_hit(user, text):
    request = {"query_term": text, "page_index": 0, "results_per_page": 5, "filters": []}
    request |= {
        "resource_types": ["table"],
        "highlight_options": {"table": {"enable_highlight": True}},
    }
    reply = service.post("/v2/search", json=request, headers={USER_HEADER: user})
    return reply.json["results"]["table"]["results"][0]


def click(user, item):
    service.post("/clicks", json={"key": key_of(item)}, headers={USER_HEADER: user})


client, items = Elasticsearch(os.environ["PROXY_ENDPOINT"]), bank()[0].query("parent_id != ''")
index = Index(f"{INDEX}-1", using=client)
index.document(Table)
index.settings(max_shingle_diff=10)  # As its loader sets it.
index.create()
client.indices.put_alias(index=f"{INDEX}-1", name=INDEX)
bulk(client, map(document, items.itertuples()), index=INDEX, refresh=True)
columns = {"item_id": "key", "parent_id": "schema"}
ddrerank.build({"index": INDEX, "columns": columns}, None, client)

app = application()
app.config["ES_INDEX_ALIAS_TEMPLATE"] = INDEX
service = app.test_client()
click("ana", "CRM.Party")
click("ben", "RISK.Party")
click("eva", "CRM.Party_Address")
with patch.object(PersonalProxy, "personalized", lambda self, search: search):
    names = [name for name in sorted(set(items.name)) if first_hit("eva", name)["table"] == name]
assert len(names) > 10
found = {
    "firsts": [first_hit(user, "party")["key"] for user in ("ana", "ben")],
    "highlight": first_hit("ana", "party")["highlight"]["name"],
    "misplaced": [name for name in names if first_hit("eva", name)["table"] != name],
}
print(json.dumps(found))
