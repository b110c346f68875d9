"""The names, mappings and ownership of ddrerank's indices, and ways to read any index."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import orjson

from ddrerank.blend.manifest import FORMAT, require_known_format
from ddrerank.config import Settings
from ddrerank.errors import StoreError
from ddrerank.stores.engine.transport import JOB_SECONDS, Transport
from ddrerank.types import Json

_PACKAGE = Path(__file__).parents[2]
# A wheel has the templates inside the package, and a checkout has them beside it.
_TEMPLATES = (_PACKAGE / "index_templates", _PACKAGE.parent / "index_templates")
_DOCUMENTS_PER_PAGE = 2_000


def template(role: str) -> Json:
    folder = next(folder for folder in _TEMPLATES if folder.is_dir())
    body: Json = orjson.loads((folder / f"{role}.json").read_bytes())
    return body


class Indices:
    """Each index carries a mark in its mapping, and only marked ones are written or deleted."""

    def __init__(self, transport: Transport, settings: Settings) -> None:
        self.transport = transport
        self._settings = settings

    def alias(self, role: str) -> str:
        return f"{self._settings.name}-{role}"

    def of_build(self, role: str, build: str) -> str:
        return f"{self._settings.name}-{role}-{build}"

    def mark(self, index: str, **facts: object) -> Json:
        return {
            "ddrerank": {"name": self._settings.name, "index": index, "format": FORMAT, **facts}
        }

    def create(self, index: str, body: Json, alias: str, **facts: object) -> None:
        """Writes go through `alias`, so that they fail once the index is gone, not remake it."""
        replicas = self._settings.replicas
        copies = (
            {"auto_expand_replicas": "0-1"}
            if replicas is None
            else {"number_of_replicas": replicas}
        )
        request = {
            "settings": {"number_of_shards": self._settings.shards, **copies, **body["settings"]},
            "mappings": body["mappings"] | {"_meta": self.mark(index, **facts)},
            "aliases": {alias: {}},
        }
        self.transport.request("PUT", f"/{index}", request, timeout=JOB_SECONDS / 10)

    def marks(self, pattern: str) -> dict[str, Json]:
        """The marks of this name's indices that match, by index."""
        return {index: mark for index, mark in self._found(pattern).items() if mark}

    def behind(self, alias: str) -> Json | None:
        """The mark of the index that has this alias."""
        found = self._found(alias)
        if len(found) > 1 or None in found.values():
            raise StoreError(
                f"'{alias}' exists in {self.transport.label}, but ddrerank did not create it. "
                f"Choose another name."
            )
        return next(iter(found.values()), None)

    def get_many(self, index: str, ids: Collection[str]) -> list[Json]:
        """The sources of the documents that exist, as they are now."""
        if not ids:
            return []
        reply = self.transport.request("POST", f"/{index}/_mget", {"ids": list(ids)})
        return [source for doc in reply["docs"] if (source := self.source(doc)) is not None]

    def source(self, doc: Json) -> Json | None:
        if "error" in doc:
            raise self.transport.refusal(500, doc["error"], f"a read from {doc['_index']}")
        return doc.get("_source")

    def refresh(self, index: str) -> None:
        self.transport.request("POST", f"/{index}/_refresh", timeout=JOB_SECONDS)

    def scan(self, index: str, query: Json | None = None, **options: object) -> Iterator[Json]:
        """Every hit, as the index stood when the scan began."""
        body = {"size": _DOCUMENTS_PER_PAGE, "sort": "_doc", "query": query or {"match_all": {}}}
        target = f"/{index}/_search?scroll=10m&allow_partial_search_results=false"
        reply = self.transport.request("POST", target, body | options, timeout=JOB_SECONDS)
        unread = reply["hits"]["total"]["value"]
        try:
            while hits := self.transport.whole(reply)["hits"]["hits"]:
                yield from hits
                unread -= len(hits)
                more = {"scroll": "10m", "scroll_id": reply["_scroll_id"]}
                reply = self.transport.request("POST", "/_search/scroll", more, timeout=JOB_SECONDS)
            if unread:  # A page is skipped when its reply is lost and the request is repeated.
                raise StoreError(f"A read of '{index}' missed {unread} documents. Run it again.")
        finally:
            with suppress(StoreError):  # It expires by itself.
                done = {"scroll_id": reply.get("_scroll_id")}
                self.transport.request("DELETE", "/_search/scroll", done)

    def _found(self, pattern: str) -> dict[str, Json | None]:
        reply = self.transport.request("GET", f"/{pattern}/_mapping?ignore_unavailable=true")
        found = {}
        for index, body in reply.items():
            if not isinstance(body, dict) or "mappings" not in body:
                raise self.transport.refusal(200, None, "a request for mappings")
            mark = body["mappings"].get("_meta", {}).get("ddrerank")
            # A copy that someone made of an index has its mark, but not its name.
            ours = mark and mark["name"] == self._settings.name and mark["index"] == index
            if ours:
                require_known_format(mark)
            found[index] = mark if ours else None
        return found
