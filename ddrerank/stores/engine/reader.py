"""Read a build from the engine."""

from binascii import a2b_base64
from collections.abc import Collection, Iterator
from dataclasses import replace

import orjson

from ddrerank.blend.items import ItemRecord
from ddrerank.blend.manifest import Manifest
from ddrerank.blend.profile import Live, Profile
from ddrerank.query.plan import Page, Plan
from ddrerank.query.search import SearchBodies, has_index_order
from ddrerank.stores.base import UserPart, UserRecord
from ddrerank.stores.engine.builds import user_key
from ddrerank.stores.engine.indices import Indices
from ddrerank.stores.engine.item_documents import from_document
from ddrerank.stores.engine.journal import read_live
from ddrerank.text.conditions import Not, one_of_items
from ddrerank.types import Json


class EngineReader:
    def __init__(self, indices: Indices) -> None:
        self._indices, self._transport = indices, indices.transport
        self._live = indices.alias("live")

    def search(self, manifest: Manifest, plan: Plan) -> Page:
        # The better half of the window is as good as certain. Deeper hits come from the script
        # over all the other matches, so pages never overlap and every score is exact.
        sure, end = plan.window // 2, plan.offset + plan.size
        if not plan.window or end <= sure:
            return self._page(manifest, plan)
        head = self._page(manifest, replace(plan, offset=0, size=sure))
        hits = head.hits[plan.offset :]
        if head.total > sure:
            others = [*plan.required, Not(one_of_items(head.ids))]
            start = max(plan.offset - sure, 0)
            rest = replace(plan, required=others, offset=start, size=end - sure - start)
            hits += self._page(manifest, replace(rest, window=0, unchanged=None)).hits
        return head._replace(hits=hits)

    def items(self, manifest: Manifest, ids: Collection[str]) -> list[ItemRecord]:
        return list(map(from_document, self._indices.get_many(self._index("items", manifest), ids)))

    def user(self, manifest: Manifest, handle: str) -> tuple[Profile | None, Live]:
        wanted = [
            {"_index": self._index("users", manifest), "_id": user_key(handle, "profile")},
            {"_index": self._live, "_id": handle},
        ]
        reply = self._transport.request("POST", "/_mget", {"docs": wanted})
        built, live = map(self._indices.source, reply["docs"])
        return Profile.read(built["body"]) if built else None, read_live(live)

    def stamp(self, handle: str) -> str | None:
        target = f"/{self._live}/_doc/{handle}?_source_includes=stamp"
        reply = self._transport.request("GET", target, accept=[404])
        if "error" in reply:
            raise self._transport.refusal(404, reply["error"], f"a read from {self._live}")
        return next(iter(reply["_source"]["stamp"])) if reply["found"] else None

    def user_ids(self, manifest: Manifest, prefix: str, count: int) -> list[str]:
        wanted = [{"term": {"kind": "profile"}}, {"prefix": {"user": prefix}}]
        body = {
            "query": {"bool": {"filter": wanted}},
            "size": count,
            "sort": "user",
            "_source": False,
        }
        hits = self._transport.search(self._index("users", manifest), body)["hits"]["hits"]
        return [hit["sort"][0] for hit in hits]

    def user_records(self, manifest: Manifest, kind: UserPart) -> Iterator[UserRecord]:
        hits = self._indices.scan(
            self._index("users", manifest), {"term": {"kind": kind}}, size=200
        )
        return (UserRecord(**hit["_source"]) for hit in hits)

    def _page(self, manifest: Manifest, plan: Plan) -> Page:
        bodies = SearchBodies(plan, manifest.vectors, self._live)
        if not plan.window or not plan.size:
            return _read_page(self._found(manifest, bodies.exhaustive()))
        if has_index_order(plan):
            return _read_page(self._found(manifest, bodies.rescored()))
        # A request that rescores cannot sort, so another order of ties takes two.
        picked = self._found(manifest, bodies.candidates())
        among = one_of_items(hit["sort"][-1] for hit in picked["hits"])
        scored = self._page(manifest, replace(plan, required=[among], window=0, unchanged=None))
        return Page(scored.hits, *_total(picked))

    def _found(self, manifest: Manifest, body: Json) -> Json:
        found: Json = self._transport.search(self._index("items", manifest), body)["hits"]
        return found

    def _index(self, role: str, manifest: Manifest) -> str:
        return self._indices.of_build(role, manifest.build)


def _read_page(found: Json) -> Page:
    # Some versions leave out base64's padding, and too much of it does no harm.
    hits = [
        (orjson.loads(a2b_base64(hit["fields"]["source"][0] + "==")), hit["_score"])
        for hit in found["hits"]
    ]
    return Page(hits, *_total(found))


def _total(found: Json) -> tuple[int, bool]:
    return found["total"]["value"], found["total"]["relation"] == "eq"
