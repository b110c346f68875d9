"""One build on disk: its manifest, its rows in SQLite, and arrays made from them for scoring."""

import itertools
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from ddrerank.blend.manifest import Manifest
from ddrerank.errors import NotBuiltError
from ddrerank.features.items import ItemFeatures, ItemRecord, ItemTable
from ddrerank.stores.base import UserRecord
from ddrerank.stores.embedded.arrays import Arrays
from ddrerank.stores.embedded.database import Database
from ddrerank.stores.embedded.documents import DOCUMENTS_SCHEMA
from ddrerank.text.tags import ItemTags
from ddrerank.types import Ints, Json

MANIFEST_FILE = "manifest.json"

_SCHEMA = f"""
    {DOCUMENTS_SCHEMA}
    CREATE TABLE items (
        number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, name_length INTEGER,
        source BLOB, rest BLOB);
    CREATE TABLE users (handle TEXT, user TEXT, kind TEXT, body BLOB, PRIMARY KEY (handle, kind));
"""
_PUT_ITEM = """
    INSERT INTO items (id, name_length, source, rest) VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
    SET name_length = excluded.name_length, source = excluded.source, rest = excluded.rest
"""
_ROWS_PER_TRANSACTION = 5_000
_CHANGE_SECONDS = 600


class BuildFolder:
    def __init__(self, path: Path, timeout: float) -> None:
        self.path = path
        self.database = Database(path / "rows.sqlite", timeout)

    def facts(self) -> Json | None:
        """The manifest as it is stored; None if it is missing or damaged."""
        try:
            stored: Json = orjson.loads((self.path / MANIFEST_FILE).read_bytes())
        except (FileNotFoundError, orjson.JSONDecodeError):
            return None
        return stored

    def manifest(self) -> Manifest | None:
        return Manifest.if_current(self.facts())

    def damage(self, manifest: Manifest) -> list[str]:
        found = []
        for check in (
            lambda: self.database.rows("SELECT 1 FROM items, documents LIMIT 1"),
            lambda: self.load_arrays(manifest.revision, manifest.numbers),
        ):
            try:
                check()
            except NotBuiltError as error:
                found.append(str(error))
        return found

    def create(self) -> None:
        self.path.mkdir()
        self.database.create(_SCHEMA)

    def save_manifest(self, manifest: Manifest) -> None:
        draft = self.path / f"{MANIFEST_FILE}.new"
        draft.write_text(manifest.model_dump_json(), "utf-8")
        draft.replace(self.path / MANIFEST_FILE)

    def put_items(self, items: Iterable[ItemRecord]) -> None:
        self._insert(_PUT_ITEM, map(_to_row, items))

    def put_users(self, users: Iterable[UserRecord]) -> None:
        rows = ((*record[:-1], orjson.dumps(record.body)) for record in users)
        self._insert("INSERT INTO users VALUES (?, ?, ?, ?)", rows)

    def delete(self, table: str, column: str, values: Collection[str]) -> None:
        self._insert(f"DELETE FROM {table} WHERE {column} = ?", ((value,) for value in values))

    def items(self, ids: Collection[str] | None = None) -> Iterator[tuple[int, ItemRecord]]:
        """With their numbers; all of them, unless `ids` are given."""
        if ids is None:
            columns = "id, name_length, source, rest"
            rows: Iterable[Sequence[Any]] = self.database.pages(columns, "items", "true")
        else:
            sql = "SELECT * FROM items WHERE id IN (SELECT value FROM json_each(?))"
            rows = self.database.rows(sql, orjson.dumps(list(ids)).decode())
        return ((number, _from_row(*row)) for number, *row in rows)

    def change_items(
        self, manifest: Manifest, put: Sequence[ItemRecord], removed: Collection[str]
    ) -> Manifest:
        """Change the rows, write the next revision's arrays, and only then save its manifest."""
        with self._changing():
            last = (self.manifest() or manifest).revision
            old = self.load_arrays(last, manifest.numbers)
            # The next arrays' folder is made before any row changes. If it is there already, a
            # change was interrupted, and the old arrays may be out of date for any row.
            was_interrupted = self._arrays(last + 1).exists()
            self._arrays(last + 1).mkdir(exist_ok=True)
            self.put_items(put)
            self.delete("items", "id", removed)
            if was_interrupted:
                arrays = self._from_rows(manifest)
            else:
                arrays = old.updated(self._rowids(), dict(self.items([item.id for item in put])))
            arrays.save(self._arrays(last + 1))
            # The last revision is kept for those who still read it.
            shutil.rmtree(self._arrays(last - 1), ignore_errors=True)
            facts = {"revision": last + 1, "items": len(arrays.rowids)}
            self.save_manifest(revised := manifest.model_copy(update=facts))
            return revised

    def save_arrays(self, manifest: Manifest, table: ItemTable | None = None) -> None:
        """Without a `table`, they are made from the rows."""
        arrays = Arrays(table, self._rowids()) if table else self._from_rows(manifest)
        arrays.save(self._arrays(manifest.revision))

    def load_arrays(self, revision: int, numbers: Sequence[str]) -> Arrays:
        return Arrays.load(self._arrays(revision), numbers)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Keeps two changes of the items from writing the same arrays. A crash releases it."""
        with closing(Database(self.path / "changing.sqlite", _CHANGE_SECONDS)) as lock:
            lock.create("")
            with lock.transaction():
                yield

    def _from_rows(self, manifest: Manifest) -> Arrays:
        rowids, slim = self._rowids(), {number: _slim(item) for number, item in self.items()}
        return Arrays(ItemTable.of([slim[n] for n in rowids.tolist()], manifest.numbers), rowids)

    def _rowids(self) -> Ints:
        """In the order of the arrays' rows."""
        sql = "SELECT number FROM items ORDER BY name_length, id"
        return np.array([number for (number,) in self.database.rows(sql)], int)

    def _arrays(self, revision: int) -> Path:
        return self.path / f"arrays-{revision}"

    def _insert(self, sql: str, rows: Iterator[tuple[object, ...]]) -> None:
        # In short transactions, so that an erasure never waits for a whole build.
        while batch := list(itertools.islice(rows, _ROWS_PER_TRANSACTION)):
            with self.database.transaction() as connection:
                connection.executemany(sql, batch)


def _to_row(item: ItemRecord) -> tuple[str, int, bytes, bytes]:
    tags = item.tags.text, item.tags.impacts.hex()
    rest = *tags, item.created, item.numbers, tuple(item.features), item.meaning
    return item.id, item.name_length, item.source, orjson.dumps(rest)


def _from_row(item: str, name_length: int, source: bytes, rest: bytes) -> ItemRecord:
    text, impacts, created, numbers, features, meaning = orjson.loads(rest)
    tags = ItemTags(text, bytes.fromhex(impacts))
    return ItemRecord(
        item, source, tags, name_length, created, numbers, ItemFeatures(*features), meaning
    )


def _slim(item: ItemRecord) -> ItemRecord:
    return item._replace(source=b"", features=ItemFeatures("", {}, {}, item.features.vector))
