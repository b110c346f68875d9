"""Read a build from the engine."""

from binascii import a2b_base64
from collections.abc import Collection, Iterator
from dataclasses import replace

import orjson

from ddrerank.blend.manifest import Manifest
from ddrerank.config import MAX_WINDOW
from ddrerank.features.items import ItemRecord
from ddrerank.features.users import Live, Profile
from ddrerank.query.clauses import clause
from ddrerank.query.facets import counting_body, read_counts
from ddrerank.query.painless import read_score
from ddrerank.query.plan import Page, Plan
from ddrerank.query.search import SearchBodies, has_index_order
from ddrerank.stores.base import UserPart, UserRecord
from ddrerank.stores.engine.builds import record_id
from ddrerank.stores.engine.indices import Indices
from ddrerank.stores.engine.item_documents import from_document
from ddrerank.stores.engine.journal import read_live
from ddrerank.text.conditions import Condition, Not, one_of_items
from ddrerank.types import Json

_WIDER = 10


class EngineReader:
    def __init__(self, indices: Indices) -> None:
        self._indices, self._transport = indices, indices.transport
        self._live = indices.alias("live")

    def search(self, manifest: Manifest, plan: Plan) -> Page:
        """The better half of a window is as good as certain. Deeper hits come from a wider window
        over the other matches, and then from the script over all the rest. So pages never overlap,
        and every score is exact."""
        end, ahead, counted = plan.offset + plan.size, list[tuple[Json, float]](), None
        for window in (plan.window, min(_WIDER * plan.window, MAX_WINDOW), 0):
            is_last = not window or end <= len(ahead) + window // 2
            offset = max(plan.offset - len(ahead), 0) if is_last else 0
            size = end - len(ahead) - offset if is_last else window // 2
            page = self._page(
                manifest, replace(_after(plan, ahead), window=window, offset=offset, size=size)
            )
            counted = counted or page
            if is_last:
                return counted._replace(hits=ahead[plan.offset :] + page.hits)
            ahead += page.hits
            if len(page.hits) < size:
                break
        return (counted or page)._replace(hits=ahead[plan.offset :])

    def items(self, manifest: Manifest, ids: Collection[str]) -> list[ItemRecord]:
        return list(map(from_document, self._indices.get_many(self._index("items", manifest), ids)))

    def columns(self, manifest: Manifest, condition: Condition) -> Iterator[Json]:
        wanted: Json = {"stored_fields": ["_id"], "docvalue_fields": ["source"]}
        hits = self._indices.scan(self._index("items", manifest), clause(condition), **wanted)
        return map(_columns, hits)

    def user(self, manifest: Manifest, user_key: str) -> tuple[Profile | None, Live]:
        wanted = [
            {"_index": self._index("users", manifest), "_id": record_id(user_key, "profile")},
            {"_index": self._live, "_id": user_key},
        ]
        reply = self._transport.request("POST", "/_mget", {"docs": wanted})
        built, live = map(self._indices.source, reply["docs"])
        return Profile.read(built["body"]) if built else None, read_live(live)

    def live_version(self, user_key: str) -> str | None:
        target = f"/{self._live}/_mget?_source_includes=stamp"
        (found,) = self._transport.request("POST", target, {"ids": [user_key]})["docs"]
        return next(iter(live["stamp"])) if (live := self._indices.source(found)) else None

    def user_ids(self, manifest: Manifest) -> set[str]:
        return self._indices.distinct(self._index("users", manifest), "user")

    def user_records(self, manifest: Manifest, kind: UserPart) -> Iterator[UserRecord]:
        hits = self._indices.scan(
            self._index("users", manifest), {"term": {"kind": kind}}, size=200
        )
        return (UserRecord(**hit["_source"]) for hit in hits)

    def _page(self, manifest: Manifest, plan: Plan) -> Page:
        bodies = SearchBodies(plan, manifest.vectors, self._live)
        if not plan.window or not plan.size:
            return _read_page(*self._found(manifest, plan, bodies.exhaustive()))
        if has_index_order(plan):
            return _read_page(*self._found(manifest, plan, bodies.rescored()))
        # A request that rescores cannot sort, so another order of ties takes two.
        picked, counts = self._found(manifest, plan, bodies.candidates())
        among = one_of_items(hit["sort"][-1] for hit in picked["hits"])
        only_those = replace(plan, required=[among], window=0, profile_version=None, facets={})
        return Page(self._page(manifest, only_those).hits, *_total(picked), counts)

    def _found(self, manifest: Manifest, plan: Plan, body: Json) -> tuple[Json, Json]:
        """The hits, and the counts of the plan's facets."""
        index = self._index("items", manifest)
        if not plan.facets:
            return self._transport.search(index, body)["hits"], {}
        counted, found = self._transport.search_together(index, counting_body(plan), body)
        return found["hits"], read_counts(plan, counted)

    def _index(self, role: str, manifest: Manifest) -> str:
        return self._indices.of_build(role, manifest.build)


def _after(plan: Plan, ahead: list[tuple[Json, float]]) -> Plan:
    if not ahead:
        return plan
    others = Not(one_of_items(source["item_id"] for source, _ in ahead))
    required = [*plan.required, others]
    return replace(plan, required=required, profile_version=None, count_up_to=1, facets={})


def _read_page(found: Json, counts: Json) -> Page:
    hits = [(_columns(hit), read_score(hit["_score"])) for hit in found["hits"]]
    return Page(hits, *_total(found), counts)


def _columns(hit: Json) -> Json:
    # Some versions leave out base64's padding, and too much of it does no harm.
    columns: Json = orjson.loads(a2b_base64(hit["fields"]["source"][0] + "=="))
    return columns


def _total(found: Json) -> tuple[int, bool]:
    return found["total"]["value"], found["total"]["relation"] == "eq"
