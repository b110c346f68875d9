"""Recorded events and each user's live state, in the state database."""

import math
import secrets
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from operator import attrgetter

import orjson

from ddrerank.features.users import LIVE_EVENTS, Live, LiveEvent
from ddrerank.stores.base import Recorded
from ddrerank.stores.embedded.database import Database

# Python hands its lock to another thread at each statement. Logged lists are written beside running
# searches, which a statement for each would interrupt.
_ROWS_PER_INSERT = 500


def read_live(connection: sqlite3.Connection, user_key: str) -> Live:
    sql = "SELECT stamp, events, erased FROM live WHERE handle = ?"
    for version, events, erased in connection.execute(sql, [user_key]).fetchall():
        return Live(version, tuple(map(LiveEvent.read, orjson.loads(events))), erased)
    return Live()


class FolderJournal:
    def __init__(self, state: Database) -> None:
        self._state = state

    def append(self, events: Sequence[Recorded], key_of: Callable[[Recorded], str | None]) -> None:
        by_user, keyed = defaultdict(list), [(event, key_of(event)) for event in events]
        with self._state.transaction() as connection:
            others = [event for event, user_key in keyed if not user_key]
            for start in range(0, len(others), _ROWS_PER_INSERT):
                _insert(connection, others[start : start + _ROWS_PER_INSERT])
            for event, user_key in keyed:
                if user_key and _insert(connection, [event]):
                    by_user[user_key].append(event.live())
            for user_key, arrivals in by_user.items():
                live = read_live(connection, user_key)
                later = [event for event in arrivals if event.at > (live.erased or -math.inf)]
                _write_live(connection, user_key, [*live.events, *later], live.erased)

    def events(self, since: float = 0) -> Iterator[Recorded]:
        rows = self._state.pages("body", "events", "arrived >= ?", since)
        return (Recorded(**orjson.loads(row[1])) for row in rows)

    def users(self) -> set[str]:
        return {row[0] for row in self._state.rows("SELECT DISTINCT user FROM events")}

    def erase(self, users: Collection[str], user_key: str, at: float | None) -> int:
        with self._state.transaction() as connection:
            _write_live(connection, user_key, [], at)
            sql = "DELETE FROM events WHERE user = ?"
            return sum(connection.execute(sql, [user]).rowcount for user in users)

    def discard(self, keys: Collection[str]) -> None:
        with self._state.transaction() as connection:
            connection.executemany("DELETE FROM events WHERE key = ?", [[key] for key in keys])

    def erasures(self, user_keys: Collection[str] | None = None) -> dict[str, float]:
        sql, values = "SELECT handle, erased FROM live WHERE erased IS NOT NULL", []
        if user_keys is not None:
            sql += " AND handle IN (SELECT value FROM json_each(?))"
            values.append(orjson.dumps(list(user_keys)).decode())
        rows = self._state.rows(sql, *values)
        return {row[0]: row[1] for row in rows}

    def expire(self, arrived_before: float) -> None:
        with self._state.transaction() as connection:
            stale = connection.execute("SELECT handle FROM live WHERE oldest < ?", [arrived_before])
            for (user_key,) in stale.fetchall():
                live = read_live(connection, user_key)
                kept = [event for event in live.events if event.arrived >= arrived_before]
                _write_live(connection, user_key, kept, live.erased)
            connection.execute("DELETE FROM live WHERE oldest IS NULL AND erased IS NULL")
            connection.execute("DELETE FROM events WHERE arrived < ?", [arrived_before])


def _insert(connection: sqlite3.Connection, events: Sequence[Recorded]) -> int:
    """Returns how many were new."""
    sql = f"INSERT OR IGNORE INTO events VALUES {', '.join(['(?, ?, ?, ?)'] * len(events))}"
    rows = ((e.key, e.user, e.arrived, orjson.dumps(e._asdict())) for e in events)
    return connection.execute(sql, [value for row in rows for value in row]).rowcount


def _write_live(
    connection: sqlite3.Connection, user_key: str, events: Iterable[LiveEvent], erased: float | None
) -> None:
    latest = sorted(events, key=attrgetter("arrived"))[-LIVE_EVENTS:]
    oldest = latest[0].arrived if latest else None
    row = (user_key, secrets.token_hex(8), erased, oldest, orjson.dumps(list(map(tuple, latest))))
    connection.execute("INSERT OR REPLACE INTO live VALUES (?, ?, ?, ?, ?)", row)
