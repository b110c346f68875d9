"""A build's tables: JSON that every backend holds whole, such as the vocabulary."""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping

import orjson

from ddrerank.errors import NotBuiltError
from ddrerank.stores.base import Builds, changed
from ddrerank.types import Json


class Tables:
    def __init__(self, builds: Builds, build: str) -> None:
        self._documents, self._build = builds.documents(build), build

    def get(self, name: str) -> Json:
        return self._unpacked(name, self._documents.get(name)[0])

    def put(self, tables: Mapping[str, Json]) -> None:
        for name, table in tables.items():
            self._documents.put(name, _packed(table))

    def change(self, name: str, change: Callable[[Json], Json]) -> None:
        """Changes that are made at once are all kept."""
        changed(self._documents, name, lambda old: _packed(change(self._unpacked(name, old))))

    def _unpacked(self, name: str, document: Json | None) -> Json:
        if not document:
            raise NotBuiltError(f"Build {self._build} has lost its {name}. Run `ddrerank build`.")
        table: Json = orjson.loads(zlib.decompress(b64decode(document["table"])))
        return table


def _packed(table: Json) -> Json:
    """As one string, which an engine need not parse."""
    return {"table": b64encode(zlib.compress(orjson.dumps(table), 1)).decode()}
