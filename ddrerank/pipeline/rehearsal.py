"""Do on a cluster all that jobs and backends do, with three items under a scratch name."""

import secrets
from collections.abc import Callable, Iterator
from dataclasses import replace

import pandas as pd

from ddrerank.config import Settings
from ddrerank.errors import StoreError
from ddrerank.online import erasure, recording
from ddrerank.online.assignment import Assignment
from ddrerank.online.recording import Event
from ddrerank.online.search import Request
from ddrerank.online.services import Services
from ddrerank.pipeline.build import build_into
from ddrerank.pipeline.inputs import Sources
from ddrerank.query.painless import attached_source
from ddrerank.stores.engine import EngineStore, open_engine
from ddrerank.stores.engine.transport import EngineError

_ITEMS = {"item_id": ["a.party", "b.party", "b.account"], "name": ["party", "party", "account"]}
_LAYOUT = {"timeout", "vectors", "shards", "replicas", "cache"}
_SCRIPT_REMEDY = (
    "The cluster must allow inline Painless: check script.allowed_types and "
    "script.allowed_contexts, and that search.allow_expensive_queries is not false."
)


class Rehearsal:
    """Each step says in words what worked, or raises. Call `tidy` last, even after a failure."""

    def __init__(self, store: EngineStore, settings: Settings) -> None:
        layout = Settings(**settings.model_dump(include=_LAYOUT), profile_timeout=settings.timeout)
        name = f"{settings.name}-doctor{secrets.token_hex(3)}"
        self._settings = layout.model_copy(update={"name": name})
        self._store = open_engine(store.indices.transport.sender, self._settings)

    def steps(self) -> Iterator[tuple[str, Callable[[], str]]]:
        yield "privileges", self._build
        yield "scripts", self._serve

    def tidy(self) -> str:
        indices = self._store.indices
        for index in indices.marks(indices.alias("*")):
            indices.transport.request("DELETE", f"/{index}")
        return "This account can delete old builds."

    def _build(self) -> str:
        build_into(self._store, self._settings, Sources(pd.DataFrame(_ITEMS)))
        return f"This account can build, with vectors as {self._store.manifest().vectors}."

    def _serve(self) -> str:
        try:
            self._record_and_search()
        except EngineError as error:
            raise StoreError(f"{error} {_SCRIPT_REMEDY}") from None
        return "The scripts that record, score and expire all run."

    def _record_and_search(self) -> None:
        store, services = self._store, Services(self._store, self._settings)
        served = services.watcher.current()
        recording.record(store.journal, served, [Event("doctor", "b.party")], ())
        # With every signal on, so that each part of the script runs.
        user = Assignment("doctor", served.people.key("doctor"), dict.fromkeys(served.weights, 1.0))
        request = Request("party", explain=True)
        for each in (request, replace(request, query=None)):
            hit = services.ranking.for_user(served, user, each).hits[0]
            expected = hit.explanation.score if hit.explanation else 0
            if hit.id != "b.party" or abs(hit.score / expected - 1) > 0.01:
                raise StoreError(f"The engine scores {hit.score}, where {expected} is right.")
        for_hosts = {"script": {"source": attached_source(""), "params": {}}}
        nothing = {"script_score": {"query": {"ids": {"values": ["none"]}}, **for_hosts}}
        store.indices.transport.search(store.indices.alias("items"), {"query": nothing})
        store.journal.expire(served.manifest.built_at * 2)
        erasure.erase(store, served, "doctor")
