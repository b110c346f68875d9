"""One SQLite file, shared by threads and processes.

It has a rollback journal and not a write-ahead log. That holds no lock between statements, so the
file can be copied or sit on a read-only disk, and deleted rows linger nowhere. The price is that a
long read would hold up writers, so `pages` reads a little at a time.
"""

import re
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ddrerank.errors import NotBuiltError, StoreError
from ddrerank.stores.deadline import locked, seconds_left
from ddrerank.stores.forks import per_process

ROWS_PER_PAGE = 2_000
_DAMAGED = re.compile("not a database|malformed|no such table")


class Database:
    def __init__(self, path: Path, timeout: float) -> None:
        self.path, self._timeout = path, timeout
        self._writing = per_process(threading.Lock)
        self._idle = per_process(list[sqlite3.Connection])

    def create(self, schema: str) -> None:
        with self.connection(mode="rwc") as connection:
            connection.executescript(schema)

    def rows(self, sql: str, *values: object) -> list[Sequence[Any]]:
        with self.connection() as connection:
            return connection.execute(sql, values).fetchall()

    def pages(
        self, columns: str, table: str, where: str, *values: object
    ) -> Iterator[Sequence[Any]]:
        """The rows that match, each with its rowid first."""
        sql = f"SELECT rowid, {columns} FROM {table} WHERE rowid > ? AND {where} ORDER BY 1 LIMIT ?"
        last = 0
        while page := self.rows(sql, last, *values, ROWS_PER_PAGE):
            yield from page
            last = page[-1][0]

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        # Threads queue here, since SQLite's own waiting is by polling.
        with locked(self._writing()), self.connection() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def connection(self, mode: str = "rw") -> Iterator[sqlite3.Connection]:
        try:
            connection = self._borrow(mode)
            try:
                connection.execute(f"PRAGMA busy_timeout = {_wait_milliseconds(self._timeout)}")
                yield connection
            finally:
                self._idle().append(connection)
        except sqlite3.Error as error:
            if self.path.exists() and not _DAMAGED.search(str(error)):
                raise StoreError(f"Cannot use {self.path}: {error}. Check the folder.") from None
            remedy = "Restore it from a backup, or delete it and run `ddrerank build`."
            raise NotBuiltError(f"{self.path} is lost or damaged ({error}). {remedy}") from None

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
                timeout=seconds_left(self._timeout),
                isolation_level=None,
                check_same_thread=False,
            )
            connection.execute("PRAGMA secure_delete = ON")
            return connection


def _wait_milliseconds(timeout: float) -> int:
    """In coarse steps, since SQLite compiles each statement that it has not seen."""
    return int(seconds_left(timeout) * 20) * 50
