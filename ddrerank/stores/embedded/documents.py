"""Named documents in a database: the state's, or a build's."""

from typing import Any

import orjson

from ddrerank.stores.base import changed_meanwhile
from ddrerank.stores.embedded.database import Database
from ddrerank.types import Json

DOCUMENTS_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS documents (name TEXT PRIMARY KEY, version INTEGER, body BLOB);"
)
_PUT = """
    INSERT INTO documents VALUES (?, 1, ?)
    ON CONFLICT (name) DO UPDATE SET version = version + 1, body = excluded.body
"""


class FolderDocuments:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, name: str) -> tuple[Json | None, Any]:
        for body, version in self._database.rows(
            "SELECT body, version FROM documents WHERE name = ?", name
        ):
            return orjson.loads(body), version
        return None, None

    def put(self, name: str, body: Json) -> None:
        self._database.rows(_PUT, name, orjson.dumps(body))

    def swap(self, name: str, body: Json, version: Any) -> None:
        sql = f"{_PUT} WHERE version IS ? RETURNING version"
        if not self._database.rows(sql, name, orjson.dumps(body), version):
            raise changed_meanwhile(name)
