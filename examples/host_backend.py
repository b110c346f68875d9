"""A backend with its own index and query, made personal by one line.

    python examples/host_backend.py http://localhost:9200

It creates the index `example-tables`, and ddrerank's own under the name `example`.
"""

import json
import sys
from urllib.request import Request, urlopen

import pandas as pd

import ddrerank

CLUSTER = sys.argv[1]


def send(method, path, body):
    headers = {"content-type": "application/json"}
    with urlopen(
        Request(CLUSTER + path, json.dumps(body).encode(), headers, method=method)
    ) as reply:
        return json.load(reply)


# The catalog as it is today.
for schema in ("CRM", "RISK", "LOANS"):
    table = {"urn": f"urn:{schema}.Party", "title": "Party", "schema": schema}
    send("PUT", f"/example-tables/_doc/{schema}?refresh=true", table)

# The nightly job. Its items come straight from that index.
clicks = pd.DataFrame({"user_id": ["ana", "ben"], "item_id": ["urn:LOANS.Party", "urn:RISK.Party"]})
source = {
    "index": "example-tables",
    "columns": {"item_id": "urn", "name": "title", "parent_id": "schema"},
}
ddrerank.build(source, clicks.assign(timestamp="2026-12-01"), CLUSTER, "example")

ranker = ddrerank.Ranker(CLUSTER, "example")


def search(user, text):
    body = {"query": {"match": {"title": text}}}
    body = ranker.personalize(user, body, id_field="urn.keyword", parent_field="schema.keyword")
    return [
        hit["_source"]["urn"]
        for hit in send("POST", "/example-tables/_search", body)["hits"]["hits"]
    ]


for user in ("ana", "ben"):
    print(user, search(user, "party")[0])
