"""One SQLite file, shared by threads and processes."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ddrerank.errors import NotBuiltError, StoreError
from ddrerank.stores.forks import per_process


class Database:
    def __init__(self, path: Path, timeout: float) -> None:
        self.path, self._timeout = path, timeout
        self._idle = per_process(list[sqlite3.Connection])

    def create(self, schema: str) -> None:
        with self.connection(mode="rwc") as connection:
            connection.executescript(schema)

    def rows(self, sql: str, *values: object) -> list[Sequence[Any]]:
        with self.connection() as connection:
            return connection.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self.connection() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def connection(self, mode: str = "rw") -> Iterator[sqlite3.Connection]:
        try:
            connection = self._borrow(mode)
            try:
                yield connection
            finally:
                self._idle().append(connection)
        except sqlite3.Error as error:
            kind = StoreError if self.path.exists() else NotBuiltError
            raise kind(f"Cannot use {self.path}: {error}. Check the folder, or build.") from None

    def scrub(self) -> None:
        """Empty the write-ahead log, which would otherwise keep the bytes of deleted rows."""
        self.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        while self._idle():
            self._idle().pop().close()

    def _borrow(self, mode: str) -> sqlite3.Connection:
        try:
            return self._idle().pop()
        except IndexError:
            connection = sqlite3.connect(
                f"{self.path.as_uri()}?mode={mode}",
                uri=True,
                timeout=self._timeout,
                isolation_level=None,
                check_same_thread=False,
            )
            connection.execute("PRAGMA secure_delete = ON")
            return connection
