"""Read the builds that format 1 wrote, for `migrate`. Nothing else reads them."""

from base64 import b64decode
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple, Protocol

import orjson

from ddrerank.features.items import ItemFeatures
from ddrerank.stores.base import Store, UserRecord
from ddrerank.stores.embedded.builds import FolderBuilds
from ddrerank.stores.engine import cluster_of
from ddrerank.stores.engine.indices import Indices
from ddrerank.types import Json


class OldItem(NamedTuple):
    source: Json
    created: float | None
    numbers: dict[str, float]
    features: ItemFeatures  # Its words are not stemmed.


class OldBuilds(Protocol):
    def manifest(self, build: str) -> Json | None: ...

    def items(self, build: str) -> Iterator[OldItem]: ...

    def users(self, build: str) -> Iterator[UserRecord]: ...


def old_builds(store: Store) -> OldBuilds:
    if isinstance(store.builds, FolderBuilds):
        return _InFolder(store.builds)
    return _InEngine(cluster_of(store, "migrate"))


class _InFolder:
    def __init__(self, builds: FolderBuilds) -> None:
        self._builds = builds

    def manifest(self, build: str) -> Json | None:
        return self._builds.folder(build).facts()

    def items(self, build: str) -> Iterator[OldItem]:
        with closing(self._builds.folder(build).database) as database:
            for _, source, rest in database.pages("source, rest", "items", "true"):
                _tags, _length, created, statistics, card = orjson.loads(rest)
                yield OldItem(orjson.loads(source), created, statistics, _features(*card))

    def users(self, build: str) -> Iterator[UserRecord]:
        with closing(self._builds.folder(build).database) as database:
            for _, key, user, kind, body in database.pages("*", "users", "true"):
                yield UserRecord(key, user, kind, orjson.loads(body))


class _InEngine:
    def __init__(self, indices: Indices) -> None:
        self._indices = indices

    def manifest(self, build: str) -> Json | None:
        marks = self._indices.marks(self._indices.of_build("items", build))
        return next((mark.get("manifest") for mark in marks.values()), None)

    def items(self, build: str) -> Iterator[OldItem]:
        wanted = ["source", "created", "statistics", "card"]
        for hit in self._indices.scan(self._indices.of_build("items", build), _source=wanted):
            stored = hit["_source"]
            source, card = orjson.loads(b64decode(stored["source"])), orjson.loads(stored["card"])
            statistics = stored.get("statistics", {})
            yield OldItem(source, stored.get("created"), statistics, _features(*card))

    def users(self, build: str) -> Iterator[UserRecord]:
        for hit in self._indices.scan(self._indices.of_build("users", build), size=200):
            yield UserRecord(*map(hit["_source"].get, ("handle", "user", "kind", "body")))


def _features(
    parent: str, _sketch: int, words: dict[str, float], neighbours: Json, vector: str
) -> ItemFeatures:
    return ItemFeatures(parent, words, neighbours, vector)
