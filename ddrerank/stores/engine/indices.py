"""The names, mappings and ownership of ddrerank's indices, and ways to read any index."""

import logging
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import orjson

from ddrerank.blend.manifest import FORMAT, require_known_format
from ddrerank.config import Settings
from ddrerank.errors import StoreError
from ddrerank.lazy import cached_property
from ddrerank.stores.engine.flavour import Flavour
from ddrerank.stores.engine.transport import JOB_SECONDS, EngineError, Parser, Transport
from ddrerank.types import Json

_PACKAGE = Path(__file__).parents[2]
# A wheel has the templates inside the package, and a checkout has them beside it.
_TEMPLATES = (_PACKAGE / "index_templates", _PACKAGE.parent / "index_templates")
_DOCUMENTS_PER_PAGE = 2_000
# Without these, a template of someone else's that matches the name could set a pipeline.
_NO_PIPELINES = {"default_pipeline": "_none", "final_pipeline": "_none"}
# OpenSearch's words, where it balances copies over zones.
_ZONES_REFUSAL = re.compile(r"auto expand to be a multiple of total awareness attributes \[(\d+)")

_log = logging.getLogger(__name__)


def writer_alias(index: str) -> str:
    return f"{index}-writer"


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

    @cached_property
    def flavour(self) -> Flavour:
        return Flavour.of(self.transport)

    def create(self, index: str, body: Json, alias: str, **facts: object) -> None:
        """Writes go through `alias`, so that they fail once the index is gone, not remake it."""
        request = {
            "settings": self._with_layout(_NO_PIPELINES | body["settings"]),
            "mappings": body["mappings"] | {"_meta": self.mark(index, **facts)},
            "aliases": {alias: {}},
        }
        if self.flavour.is_opensearch:
            request["settings"]["search.default_pipeline"] = "_none"
        try:
            self._put_index(index, request)
        except EngineError as error:
            # It is there if only the reply was lost, or if another build has just made it.
            if not self.marks(index):
                remedy = "If another's index template matches this name, choose another `name`."
                raise StoreError(f"{error} {remedy}") if error.status == 400 else error from None
        self._drop_foreign_aliases(index)

    def undo_templates(self) -> None:
        """Take from this name's indices any pipeline or alias that another's template gave them."""
        indices = ",".join(self.marks(self.alias("*")))
        target = f"/{indices}/_settings/index.*_pipeline?flat_settings=true"
        for index, found in self.transport.request("GET", target).items() if indices else ():
            if set(found["settings"].values()) - {"_none"}:
                self.transport.request("PUT", f"/{index}/_settings", _NO_PIPELINES)
        if indices:
            self._drop_foreign_aliases(indices)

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

    def distinct(self, index: str, field: str) -> set[str]:
        found: set[str] = set()
        page: Json = {"size": 10_000, "sources": {"value": {"terms": {"field": field}}}}
        while True:
            body = {"size": 0, "aggs": {"page": {"composite": page}}}
            reply = self.transport.search(index, body)["aggregations"]["page"]
            found.update(bucket["key"]["value"] for bucket in reply["buckets"])
            if len(reply["buckets"]) < page["size"]:
                return found
            page["after"] = reply["after_key"]

    def refresh(self, index: str) -> None:
        self.transport.request("POST", f"/{index}/_refresh", timeout=JOB_SECONDS)

    def scan(
        self, index: str, query: Json | None = None, parse: Parser = orjson.loads, **options: object
    ) -> Iterator[Json]:
        """Every hit, as the index stood when the scan began."""
        body = {"size": _DOCUMENTS_PER_PAGE, "sort": "_doc", "query": query or {"match_all": {}}}
        target = f"/{index}/_search?scroll=10m&allow_partial_search_results=false"
        post = partial(self.transport.request, "POST", timeout=JOB_SECONDS, parse=parse)
        reply = post(target, body | options)
        unread = reply["hits"]["total"]["value"]
        try:
            while hits := self.transport.whole(reply)["hits"]["hits"]:
                yield from hits
                unread -= len(hits)
                more = {"scroll": "10m", "scroll_id": reply["_scroll_id"]}
                reply = post("/_search/scroll", more)
            if unread:  # A page is skipped when its reply is lost and the request is repeated.
                raise StoreError(f"A read of '{index}' missed {unread} documents. Run it again.")
        finally:
            with suppress(StoreError):  # It expires by itself.
                done = {"scroll_id": reply.get("_scroll_id")}
                self.transport.request("DELETE", "/_search/scroll", done)

    def _with_layout(self, settings: Json) -> Json:
        shards, replicas = self._settings.shards, self._settings.replicas
        if self.flavour.is_serverless:
            return {name: value for name, value in settings.items() if name != "number_of_shards"}
        if replicas is None:
            return {"number_of_shards": shards, "auto_expand_replicas": "0-1"} | settings
        return {"number_of_shards": shards, "number_of_replicas": replicas} | settings

    def _put_index(self, index: str, request: Json) -> None:
        try:
            self.transport.request("PUT", f"/{index}", request, timeout=JOB_SECONDS / 10)
        except EngineError as error:
            if not (zones := _ZONES_REFUSAL.search(str(error))):
                raise
            request["settings"]["auto_expand_replicas"] = f"0-{int(zones[1]) - 1}"
            self.transport.request("PUT", f"/{index}", request, timeout=JOB_SECONDS / 10)

    def _drop_foreign_aliases(self, indices: str) -> None:
        """Through such an alias, another's searches would return our profiles and events."""
        removals = [
            {"remove": {"index": index, "alias": alias}}
            for index, found in self.transport.request("GET", f"/{indices}/_alias").items()
            for alias in found["aliases"]
            if alias not in (self._role_alias(index), writer_alias(index))
        ]
        if removals:
            _log.warning("Removing aliases that ddrerank did not make: %s", removals)
            self.transport.request("POST", "/_aliases", {"actions": removals}, accept=[404])

    def _role_alias(self, index: str) -> str:
        return self.alias(index.removeprefix(self.alias("")).partition("-")[0])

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
