"""Small named documents in the state database."""

from typing import Any

import orjson

from ddrerank.stores.base import changed_meanwhile
from ddrerank.stores.embedded.database import Database
from ddrerank.types import Json

_PUT = """
    INSERT INTO documents VALUES (?, 1, ?)
    ON CONFLICT (name) DO UPDATE SET version = version + 1, body = excluded.body
"""


class FolderDocuments:
    def __init__(self, state: Database) -> None:
        self._state = state

    def get(self, name: str) -> tuple[Json | None, Any]:
        for body, version in self._state.rows(
            "SELECT body, version FROM documents WHERE name = ?", name
        ):
            return orjson.loads(body), version
        return None, None

    def put(self, name: str, body: Json) -> None:
        self._state.rows(_PUT, name, orjson.dumps(body))

    def swap(self, name: str, body: Json, version: Any) -> None:
        sql = f"{_PUT} WHERE version IS ? RETURNING version"
        if not self._state.rows(sql, name, orjson.dumps(body), version):
            raise changed_meanwhile(name)
