"""A catalog's own index and query, and Elastic's history recipe on top of them."""

import numpy as np
import orjson
import pandas as pd

from benchmarks.workload import requests_to

TEXT = {"type": "text"}
MAPPING = {
    "urn": {"type": "keyword"},
    "schema": {"type": "keyword"},
    "type": {"type": "keyword"},
    "owner": {"type": "keyword"},
    "user": {"type": "keyword"},
    "created": {"type": "date"},
    "name": TEXT | {"fields": {"keyword": {"type": "keyword"}}},
    "schema_words": TEXT,
    "description": TEXT,
}
RECIPE_WEIGHT, RECIPE_HALF_LIFE = 3.5, pd.Timedelta(days=60)


def every_word(query):
    fields = ["name^3", "schema_words", "description"]
    return {
        "multi_match": {"query": query, "type": "cross_fields", "operator": "and", "fields": fields}
    }


def any_word(query):
    """As Amundsen asks."""
    boosts = {"name": 5, "schema_words": 3, "description": 1.5}
    options = {"query": query, "fuzziness": "AUTO"}
    return {"bool": {"should": [{"match": {f: options | {"boost": b}}} for f, b in boosts.items()]}}


class Catalog:
    """It sends its requests as ddrerank does, so that neither gains from its HTTP client."""

    def __init__(self, engine, name, items):
        self.request, self.index, self._history = (
            requests_to(engine),
            f"{name}.host",
            f"{name}.history",
        )
        self._documents = pd.DataFrame(
            {
                "urn": items.item_id,
                "schema": items.parent_id,
                "created": items.created_at,
                "name": items.name.str.replace("_", " ").str.lower(),
                "schema_words": items.parent_id.str.replace("_", " "),
                "description": items.description,
            }
        ).join(items.filter(["type", "owner"]))

    def load(self):
        self._load(self.index, self._documents)

    def load_history(self, events):
        weights = recipe_weights(events, events.timestamp.max()).rename("weight")
        uses = weights.rename_axis(["user", "urn"]).reset_index()
        self._load(self._history, uses.merge(self._documents))

    def search(self, body):
        return self.request("POST", f"/{self.index}/_search", body)["hits"]["hits"]

    def urns(self, body):
        return [hit["_source"]["urn"] for hit in self.search(body | {"_source": ["urn"]})]

    def bm25(self, _user, query, matching=every_word):
        return self.search({"query": matching(query)})

    def page(self, user, query, facets, size):
        """BM25 with facets and highlights, after reading one small document for the user."""
        self.request("POST", f"/{self._history}/_mget", {"ids": [user]})
        body = {
            "query": every_word(query),
            "aggs": {field: {"terms": {"field": field, "size": size}} for field in facets},
            "highlight": {"fields": {"name": {}, "schema_words": {}, "description": {}}},
        }
        return self.request("POST", f"/{self.index}/_search", body)

    def load_profiles(self, events):
        """One document for each user, with their latest items."""
        latest = events.groupby("user_id").item_id.agg(lambda items: list(items.unique()[-50:]))
        actions = ({"index": {"_id": user}} for user in latest.index)
        lines = (
            orjson.dumps(x) + b"\n"
            for a, i in zip(actions, latest, strict=True)
            for x in (a, {"urn": i})
        )
        self.request(
            "PUT",
            f"/{self._history}",
            {"settings": {"number_of_replicas": 0}, "mappings": {"dynamic": False}},
        )
        self.request(
            "POST", f"/{self._history}/_bulk?refresh=true&filter_path=errors", b"".join(lines)
        )

    def recipe(self, user, query, matching=every_word):
        """One search in the user's history, and one in the catalog that boosts what it found."""
        own = {"bool": {"filter": [{"term": {"user": user}}, matching(query)]}}
        body = {"query": own, "size": 100, "_source": ["urn", "weight"]}
        hits = self.request("POST", f"/{self._history}/_search", body)["hits"]["hits"]
        weights = {hit["_source"]["urn"]: hit["_source"]["weight"] for hit in hits}
        return self.search({"query": boosted(matching(query), weights)})

    def _load(self, index, frame):
        self.request(
            "PUT",
            f"/{index}",
            {"settings": {"number_of_replicas": 0}, "mappings": {"properties": MAPPING}},
        )
        for start in range(0, len(frame), 5_000):
            rows = frame[start : start + 5_000].to_dict("records")
            lines = b"".join(b'{"index":{}}\n%b\n' % orjson.dumps(row) for row in rows)
            if self.request("POST", f"/{index}/_bulk?filter_path=errors", lines)["errors"]:
                raise RuntimeError(f"{index} refused a document")
        self.request("POST", f"/{index}/_forcemerge?max_num_segments=1")
        self.request("POST", f"/{index}/_refresh")


def recipe_weights(events, now):
    uses = events.groupby(["user_id", "item_id"]).timestamp.agg(["size", "max"])
    return (np.log1p(uses["size"]) * np.exp2((uses["max"] - now) / RECIPE_HALF_LIFE)).clip(1e-9)


def boosted(query, weights):
    most = max(weights.values(), default=1)
    functions = [
        {"filter": {"term": {"urn": i}}, "weight": RECIPE_WEIGHT * w / most}
        for i, w in weights.items()
    ]
    return {
        "function_score": {
            "query": query,
            "functions": [{"weight": 1}, *functions],
            "score_mode": "sum",
        }
    }
