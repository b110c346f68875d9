"""Recorded events: each is a document, and a user's latest are also in their live document."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from ddrerank.features.users import LIVE_EVENTS, Live, LiveEvent
from ddrerank.query.painless import compact
from ddrerank.stores.base import Recorded
from ddrerank.stores.engine import bulk
from ddrerank.stores.engine.indices import Indices
from ddrerank.stores.engine.transport import JOB_SECONDS
from ddrerank.text.tags import EVERY_ITEM
from ddrerank.types import Json

_CONFLICT = 409
_RETRIES_ON_CONFLICT = 200
_KEY, _AT, _ARRIVED = (LiveEvent._fields.index(name) for name in ("key", "at", "arrived"))

# The scripts run inside the engine's own versioned update, so concurrent events are all kept.
_RESTAMP = f"""
    live.stamp = params.stamp;
    live.oldest = null;
    for (def event : live.events) {{
        if (live.oldest == null || event[{_ARRIVED}] < live.oldest) {{
            live.oldest = event[{_ARRIVED}];
        }}
    }}
"""
_APPEND = compact(f"""
    Map live = ctx._source;
    Set known = new HashSet();
    for (def event : live.events) {{ known.add(event[{_KEY}]); }}
    for (def event : params.events) {{
        boolean erased = live.erased != null && event[{_AT}] <= live.erased;
        if (!erased && known.add(event[{_KEY}])) {{ live.events.add(event); }}
    }}
    live.events.sort((a, b) -> Double.compare(a[{_ARRIVED}], b[{_ARRIVED}]));
    while (live.events.size() > {LIVE_EVENTS}) {{ live.events.remove(0); }}
    {_RESTAMP}
""")
_EXPIRE = compact(f"""
    Map live = ctx._source;
    double cutoff = params.cutoff;
    live.events.removeIf(event -> event[{_ARRIVED}] < cutoff);
    if (live.events.isEmpty() && live.erased == null) {{ ctx.op = 'delete'; }}
    {_RESTAMP}
""")


def read_live(document: Json | None) -> Live:
    if document is None:
        return Live()
    events = tuple(map(LiveEvent.read, document["events"]))
    return Live(next(iter(document["stamp"])), events, document.get("erased"))


class EngineJournal:
    def __init__(self, indices: Indices) -> None:
        self._indices, self._transport = indices, indices.transport
        self._events, self._live = indices.alias("events"), indices.alias("live")

    def append(self, events: Sequence[Recorded], key_of: Callable[[Recorded], str | None]) -> None:
        creations = [bulk.action("create", event.key, event._asdict()) for event in events]
        statuses = self._write(self._events, creations, accept=[_CONFLICT])
        # A retry goes on with the event as first stored, in case that attempt stopped here.
        retried = {e.key for e, status in zip(events, statuses, strict=True) if status == _CONFLICT}
        kept = [event for event in events if event.key not in retried]
        kept += (Recorded(**source) for source in self._indices.get_many(self._events, retried))
        by_user = defaultdict(list)
        for event in kept:
            if user_key := key_of(event):
                by_user[user_key].append(tuple(event.live()))
        self._write(self._live, [_appending(*entry) for entry in by_user.items()])

    def events(self, since: float = 0) -> Iterator[Recorded]:
        hits = self._current(self._events, {"range": {"arrived": {"gte": since}}})
        return (Recorded(**hit["_source"]) for hit in hits)

    def users(self) -> set[str]:
        self._indices.refresh(self._events)
        return self._indices.distinct(self._events, "user")

    def erase(self, users: Collection[str], user_key: str, at: float | None) -> int:
        tombstone = _empty_live() | {"erased": at}
        self._write(self._live, [bulk.action("index", user_key, tombstone)])
        theirs = {"query": {"terms": {"user": list(users)}}}
        return int(self._by_query(self._events, "delete", theirs)["deleted"]) if users else 0

    def discard(self, keys: Collection[str]) -> None:
        self._write(self._events, [bulk.action("delete", key) for key in keys])

    def erasures(self, user_keys: Collection[str] | None = None) -> dict[str, float]:
        if user_keys is None:
            hits: Iterable[Json] = self._current(self._live, {"exists": {"field": "erased"}})
        else:
            target = f"/{self._live}/_mget?_source_includes=erased"
            hits = self._transport.request("POST", target, {"ids": list(user_keys)})["docs"]
        found = ((hit["_id"], (self._indices.source(hit) or {}).get("erased")) for hit in hits)
        return {user_key: erased for user_key, erased in found if erased is not None}

    def expire(self, arrived_before: float) -> None:
        before = {"lt": arrived_before}
        script = {"source": _EXPIRE, "params": {"cutoff": arrived_before, "stamp": _stamp()}}
        self._by_query(
            self._live, "update", {"query": {"range": {"oldest": before}}, "script": script}
        )
        self._by_query(self._events, "delete", {"query": {"range": {"arrived": before}}})

    def _write(self, alias: str, actions: list[bytes], accept: Sequence[int] = ()) -> list[int]:
        target = f"/{alias}/_bulk?require_alias=true"
        return bulk.send(self._transport, target, actions, accept=accept, patient=False)

    def _current(self, alias: str, query: Json) -> Iterator[Json]:
        self._indices.refresh(alias)
        return self._indices.scan(alias, query)

    def _by_query(self, alias: str, verb: str, body: Json) -> Json:
        self._indices.refresh(alias)
        target = f"/{alias}/_{verb}_by_query?conflicts=proceed&refresh=true"
        reply = self._transport.request("POST", target, body, timeout=JOB_SECONDS)
        return self._transport.whole(reply)


def _stamp() -> Json:
    """A new version for a live document, in the shape that a search's `terms` lookup reads."""
    return {secrets.token_hex(8): EVERY_ITEM}


def _empty_live() -> Json:
    return {"exists": EVERY_ITEM, "stamp": _stamp(), "events": []}


def _appending(user_key: str, events: list[tuple[object, ...]]) -> bytes:
    script = {"source": _APPEND, "params": {"events": events, "stamp": _stamp()}}
    body = {"script": script, "scripted_upsert": True, "upsert": _empty_live()}
    return bulk.action("update", user_key, body, retry_on_conflict=_RETRIES_ON_CONFLICT)
