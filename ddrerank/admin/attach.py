"""Copy the served build's per-item fields onto a host's documents, and take them off again."""

import itertools
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import quote

from ddrerank.admin.update_safety import refuse_lossy_numbers, refuse_unsafe_indices
from ddrerank.blend.manifest import Manifest
from ddrerank.errors import InputError
from ddrerank.online.served import ATTACHMENTS_DOCUMENT
from ddrerank.query.host_functions import ATTACHED, stamped
from ddrerank.stores import open_store
from ddrerank.stores.base import Store, changed
from ddrerank.stores.engine import cluster_of
from ddrerank.stores.engine.item_documents import signal_fields, signal_mappings
from ddrerank.stores.engine.transport import JOB_SECONDS
from ddrerank.types import Json

_DOCUMENTS_PER_REQUEST = 1_000
_BATCHES_AT_ONCE = 2  # So that one is read while the other is written.
_TRIES_AGAINST_WRITERS = 10
# Replacing the whole object leaves no stale key, which a partial update would.
_SET = f"ctx._source.{ATTACHED} = params.by_id[ctx._id]"
_UNSET = f"ctx._source.remove('{ATTACHED}')"


@dataclass(frozen=True)
class Attached:
    """Counts of the host's documents. In a dry run, `changed` is what would change."""

    index: str
    dry_run: bool
    mapping: Json | None  # What is added to the host's mapping.
    changed: int = 0
    up_to_date: int = 0
    unknown: int = 0  # Without an id, or with one that the build lacks.
    contended: int = 0  # Rewritten by the host at every try.


def attach(
    index: str,
    id_field: str,
    store: Any = None,
    name: str | None = None,
    *,
    dry_run: bool = False,
    undo: bool = False,
    **settings: Any,
) -> Attached:
    """Let `personalize` apply every signal to this index. Run it again after each build."""
    with closing(open_store(store, name=name, **settings)[0]) as opened:
        host = _Host(opened, index, dry_run)
        return host.detach() if undo else host.attach(id_field)


class _Host:
    def __init__(self, store: Store, index: str, dry_run: bool) -> None:
        self._store, self._index, self._dry_run = store, index, dry_run
        self._indices = cluster_of(store, "attach")
        self._request, self._path = self._indices.transport.request, quote(index, safe=",*")
        self._mappings = self._request("GET", f"/{self._path}/_mapping", accept=[404])
        if not self._mappings or "error" in self._mappings:
            raise InputError(f"There is no index {index!r}. Check --index.")
        refuse_unsafe_indices(self._indices, index, self._mappings)

    def attach(self, id_field: str) -> Attached:
        manifest = self._store.manifest()
        self._refuse_unmatchable(id_field)
        unmapped = any(
            ATTACHED not in b["mappings"].get("properties", {}) for b in self._mappings.values()
        )
        self._indices.refresh(self._path)
        refuse_lossy_numbers(self._indices, self._index, _lacking(manifest))
        if not self._dry_run:
            self._request("PUT", f"/{self._path}/_mapping", _mapping(manifest), timeout=JOB_SECONDS)
        counts = Counter(up_to_date=self._count(stamped(_revision(manifest))))
        with ThreadPoolExecutor(_BATCHES_AT_ONCE) as pool:
            for concrete in self._mappings:
                pending = self._pending(concrete, id_field, manifest)
                work = partial(self._attach_batch, concrete, manifest)
                counts = sum(pool.map(work, _batches(pending)), counts)
        self._register({"id_field": id_field, "build": manifest.build})
        return Attached(
            self._index, self._dry_run, _mapping(manifest) if unmapped else None, **counts
        )

    def detach(self) -> Attached:
        self._indices.refresh(self._path)
        attached = {"exists": {"field": f"{ATTACHED}.build"}}
        refuse_lossy_numbers(self._indices, self._index, attached)
        self._register(None)
        counts = Counter(changed=self._count(attached))
        if not self._dry_run:
            counts = self._update(attached, {"source": _UNSET})
            self._indices.refresh(self._path)
        return Attached(self._index, self._dry_run, None, **counts)

    def _pending(self, index: str, id_field: str, manifest: Manifest) -> Iterator[tuple[str, str]]:
        """The `_id` and item id of each document that lacks the current fields."""
        wanted = [] if id_field == "_id" else [id_field]
        query = _lacking(manifest, _in(index))
        for hit in self._indices.scan(self._path, query, _source=False, docvalue_fields=wanted):
            values = hit.get("fields", {}).get(id_field, [""]) if wanted else [hit["_id"]]
            yield hit["_id"], str(values[0])

    def _attach_batch(self, index: str, manifest: Manifest, batch: dict[str, str]) -> Counter[str]:
        items = self._store.reader.items(manifest, set(batch.values()) - {""})
        # Searches check only the first, so that one changed item does not outdate all the others.
        stamps = [manifest.build, _revision(manifest)]
        fields = {item.id: signal_fields(item, "binary") | {"build": stamps} for item in items}
        by_id = {key: fields[item] for key, item in batch.items() if item in fields}
        counts = Counter(changed=len(by_id))
        if by_id and not self._dry_run:
            query = _lacking(manifest, _in(index), {"ids": {"values": list(by_id)}})
            counts = self._update(query, {"source": _SET, "params": {"by_id": by_id}})
        return counts + Counter(unknown=len(batch) - len(by_id))

    def _update(self, query: Json, script: Json) -> Counter[str]:
        """By query, which never creates a document and never overwrites a newer version of one.

        It goes through the name that was given, so that an alias's filter applies.
        """
        target, updated = f"/{self._path}/_update_by_query?conflicts=proceed&pipeline=_none", 0
        for _ in range(_TRIES_AGAINST_WRITERS):
            reply = self._request(
                "POST", target, {"query": query, "script": script}, timeout=JOB_SECONDS
            )
            updated += self._indices.transport.whole(reply)["updated"]
            if not reply["version_conflicts"]:
                break
            self._indices.refresh(self._path)
        return Counter(changed=updated, contended=reply["version_conflicts"])

    def _count(self, query: Json) -> int:
        return int(self._request("POST", f"/{self._path}/_count", {"query": query})["count"])

    def _register(self, attachment: Json | None) -> None:
        if not self._dry_run:
            self._indices.refresh(self._path)
            changed(
                self._store.documents,
                ATTACHMENTS_DOCUMENT,
                lambda old: old | {self._index: attachment},
            )

    def _refuse_unmatchable(self, id_field: str) -> None:
        reply = self._request("GET", f"/{self._path}/_field_caps?fields={quote(id_field)}")
        types = reply["fields"].get(id_field, {})
        if not types or "text" in types:
            raise InputError(
                f"{self._index!r} has no keyword field {id_field!r}. Give --id-field the field "
                f"that holds each item_id exactly, such as '{id_field}.keyword'."
            )


def _batches(pending: Iterator[tuple[str, str]]) -> Iterator[dict[str, str]]:
    while batch := dict(itertools.islice(pending, _DOCUMENTS_PER_REQUEST)):
        yield batch


def _revision(manifest: Manifest) -> str:
    """It changes with every change of the items."""
    return f"{manifest.build}.{manifest.revision}"


def _lacking(manifest: Manifest, *conditions: Json) -> Json:
    return {"bool": {"filter": conditions, "must_not": stamped(_revision(manifest))}}


def _in(index: str) -> Json:
    return {"term": {"_index": index}}


def _mapping(manifest: Manifest) -> Json:
    # Always bytes: a dense_vector's size is fixed for good, and a later build's may differ.
    fields = signal_mappings(manifest, "binary") | {"build": {"type": "keyword"}}
    return {"properties": {ATTACHED: {"dynamic": False, "properties": fields}}}
