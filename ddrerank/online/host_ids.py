"""Check that a field of a host's index holds the ids that a build knows."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from ddrerank.blend.formula import NO_BOOSTS
from ddrerank.blend.manifest import Manifest
from ddrerank.errors import InputError
from ddrerank.query.plan import Plan
from ddrerank.stores.base import Store
from ddrerank.stores.engine import cluster_of
from ddrerank.stores.engine.transport import MissingIndexError
from ddrerank.text.conditions import one_of_items
from ddrerank.types import Json

_SAMPLE = 200
_RECHECK_SECONDS = 60  # The host may be in the middle of loading its index.
_MOST_FIELDS = 90  # The engines return 100 at most.
_ID_TYPES = {"keyword", "wildcard", "long", "integer"}


@dataclass(frozen=True)
class IdMatch:
    index: str
    field: str
    sampled: int
    share: float  # Of the sampled documents, those whose field names a different known item.
    better: tuple[str, float] | None  # Another field, with at least twice the share.

    @property
    def works(self) -> bool:
        return self.share > 0 and not self.better

    def __str__(self) -> str:
        found = (
            f"In {self.index!r}, {self.field!r} holds an id that the build knows for "
            f"{self.share:.0%} of {self.sampled} sampled documents."
        )
        if self.better:
            return f"{found} Use {self.better[0]!r}, which does for {self.better[1]:.0%}."
        return found if self.works else f"{found} No other field does: build with the host's ids."


class IdChecks:
    """Remembers each check, so that only a process's first call pays for it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._found: dict[tuple[str, str], tuple[str | None, float]] = {}

    def problem(self, manifest: Manifest, index: str | None, field: str) -> str | None:
        if index is None:
            return None
        problem, expires = self._found.get((index, field), (None, -math.inf))
        if time.monotonic() > expires:
            try:
                match = id_match(self._store, manifest, index, field)
                problem = None if match.works else str(match)
            except InputError as error:
                problem = str(error)
            expires = time.monotonic() + _RECHECK_SECONDS if problem else math.inf
            self._found[index, field] = problem, expires
        return problem


def id_match(store: Store, manifest: Manifest, index: str, field: str) -> IdMatch:
    transport, path = cluster_of(store, "Checking a host's index").transport, quote(index, ",*")
    try:
        capabilities = transport.request("GET", f"/{path}/_field_caps?fields=*")["fields"]
    except MissingIndexError:
        raise InputError(f"There is no index {index!r} on {transport.label}.") from None
    others = sorted(filter(lambda name: _may_hold_ids(name, capabilities), capabilities), key=len)
    at_random = {"function_score": {"random_score": {"seed": 0, "field": "_seq_no"}}}
    wanted = {"_source": False, "fields": [field, *others[:_MOST_FIELDS]]}
    hits = transport.search(path, {"query": at_random, "size": _SAMPLE, **wanted})["hits"]["hits"]

    def share(name: str) -> float:
        """Searches for the ids, since a text field can hold them and yet not match them whole."""
        if not (values := _values(hits, name)):
            return 0
        plan = Plan([one_of_items(values)], NO_BOOSTS, size=0, count_up_to=_SAMPLE)
        if not (known := store.reader.search(manifest, plan).total):
            return 0
        query = {"terms": {name: values}}
        found = transport.request("POST", f"/{path}/_count", {"query": query})["count"]
        return min(known, int(found)) / len(hits)

    given = share(field)
    shares = {} if given > 0.5 else {name: share(name) for name in ["_id", *others[:_MOST_FIELDS]]}
    best = max(shares.items(), key=lambda each: each[1], default=("", 0))
    return IdMatch(index, field, len(hits), given, best if best[1] > 2 * given else None)


def _may_hold_ids(name: str, capabilities: Json) -> bool:
    return not name.startswith(("_", "ddrerank.")) and capabilities[name].keys() <= _ID_TYPES


def _values(hits: Sequence[Json], field: str) -> list[str]:
    found = ([hit["_id"]] if field == "_id" else hit.get("fields", {}).get(field) for hit in hits)
    return sorted({str(values[0]) for values in found if values})
