"""Tables: JSON that is read whole and may be large, such as a build's vocabulary."""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping

import orjson

from ddrerank.errors import NotBuiltError
from ddrerank.stores.base import Builds, Documents, changed
from ddrerank.types import Json


class Tables:
    """A table that outlasts builds starts empty. It is an error if one of a `build` is lost."""

    def __init__(self, documents: Documents, build: str | None = None) -> None:
        self._documents, self._build = documents, build

    @classmethod
    def of_build(cls, builds: Builds, build: str) -> "Tables":
        return cls(builds.documents(build), build)

    def get(self, name: str) -> Json:
        return self._unpacked(name, self._documents.get(name)[0])

    def put(self, tables: Mapping[str, Json]) -> None:
        for name, table in tables.items():
            self._documents.put(name, _packed(table))

    def change(self, name: str, change: Callable[[Json], Json]) -> None:
        """Changes that are made at once are all kept."""
        changed(self._documents, name, lambda old: _packed(change(self._unpacked(name, old))))

    def _unpacked(self, name: str, document: Json | None) -> Json:
        if not document and self._build:
            raise NotBuiltError(f"Build {self._build} has lost its {name}. Run `ddrerank build`.")
        return orjson.loads(zlib.decompress(b64decode(document["table"]))) if document else {}


def _packed(table: Json) -> Json:
    """As one string, which an engine need not parse."""
    return {"table": b64encode(zlib.compress(orjson.dumps(table), 1)).decode()}
