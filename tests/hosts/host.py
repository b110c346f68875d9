"""Someone else's index of the demo's bank, on several shards, with its own ids and mapping."""

import secrets

import orjson

from tests.support.samples import bank_frames

KEYWORD = {"type": "keyword"}
PROPERTIES = {
    "urn": KEYWORD,
    "schema": KEYWORD,
    "status": KEYWORD,
    "title": {"type": "text", "fields": {"keyword": KEYWORD}},
    "about": {"type": "text"},
    "serial": {"type": "integer"},
    "usage": {"type": "rank_feature"},
}
PARTY = {"query": {"match": {"title": "party"}}}


class Host:
    def __init__(self, request):
        self.request, self.index = request, f"host-{secrets.token_hex(4)}"
        self.load()

    def load(self, **mapping):
        items = bank_frames()[0]
        documents = [
            {"urn": i.item_id, "schema": i.parent_id, "status": i.status, "about": i.description}
            | {"title": i.name.replace("_", " "), "usage": 1 + len(i.item_id)}
            for i in items[items.item_id.str.match("CRM|RISK|AML")].itertuples()
        ]
        documents += [{"title": "Party"}, {"title": "Party", "urn": "not.in.the.build"}]
        settings = {"number_of_shards": 3, "number_of_replicas": 0}
        mappings = {"dynamic": "strict", "properties": PROPERTIES} | mapping
        self.request("PUT", f"/{self.index}", {"settings": settings, "mappings": mappings})
        lines = [
            line
            for n, document in enumerate(documents)
            for line in ({"index": {"_id": n, "routing": f"r{n % 7}"}}, document | {"serial": n})
        ]
        assert not self.request("POST", f"/{self.index}/_bulk?refresh=true", ndjson(lines))[
            "errors"
        ]
        self.size = len(documents)

    def search(self, body):
        reply = self.request("POST", f"/{self.index}/_search", dict(body))
        assert not reply["_shards"]["failed"], reply["_shards"]
        return reply

    def urns(self, body):
        return [hit["_source"].get("urn") for hit in self.search(body)["hits"]["hits"]]

    def sources(self):
        return {hit["_id"]: hit["_source"] for hit in self.search({"size": 2000})["hits"]["hits"]}

    def close(self):
        self.request("DELETE", f"/{self.index}")


def ndjson(lines):
    return b"".join(orjson.dumps(line) + b"\n" for line in lines)
