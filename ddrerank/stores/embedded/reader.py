"""Read a build from its folder, and score every match with the NumPy formula."""

import math
import threading
from collections.abc import Collection, Container, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import orjson

from ddrerank.blend.formula import RuleEffects, log_scores
from ddrerank.blend.manifest import Manifest
from ddrerank.features.columns import Columns
from ddrerank.features.items import ItemRecord, ItemTable
from ddrerank.features.users import Live, Profile
from ddrerank.query.plan import NO_HITS, Page, Plan
from ddrerank.stores.base import UserPart, UserRecord
from ddrerank.stores.embedded.builds import FolderBuilds
from ddrerank.stores.embedded.database import ROWS_PER_PAGE, Database
from ddrerank.stores.embedded.journal import read_live
from ddrerank.stores.forks import per_process
from ddrerank.text.conditions import Condition
from ddrerank.text.index import Selection
from ddrerank.types import Floats, Ints, Json

_OPEN_BUILDS = 2
_LARGE_BLOCK_BYTES = 30 * 2**20


class _Loaded(NamedTuple):
    items: ItemTable
    rowids: Ints  # Each row's number in SQLite.
    columns: Columns


class FolderReader:
    def __init__(self, builds: FolderBuilds, state: Database) -> None:
        self._state = state
        self._folder = lru_cache(_OPEN_BUILDS)(builds.folder)
        self._arrays = lru_cache(_OPEN_BUILDS)(self._load_arrays)
        self._loading = per_process(threading.Lock)

    def search(self, manifest: Manifest, plan: Plan) -> Page:
        expected = plan.profile_version
        if expected and self.live_version(expected.user_key) != expected.version:
            return NO_HITS
        items, rowids, columns = self._loaded(manifest)
        matches = columns.mask(plan.required)
        if plan.until is not None:
            matches &= ~(items.created > plan.until)
        counts = {
            name: columns.counts(facet.column, matches & columns.mask(facet.selected), facet.size)
            for name, facet in plan.facets.items()
        }
        rows = np.flatnonzero(matches & columns.mask(plan.selected))
        selection = Selection(items.tags, rows)
        scores = log_scores(
            plan.text.logs(selection, items.meanings),
            plan.boosts.exponents(items, selection) + selection.summed(plan.query_boosts),
            RuleEffects.of(plan.rules, selection),
        )
        end = plan.offset + plan.size
        if plan.grouped:
            best = _best_of_groups(plan, scores, items, rows, columns)[plan.offset : end]
        else:
            best = plan.boosts.top(scores, items, rows, end)[plan.offset :]
        wanted = rowids[rows[best]].tolist()
        sql = "SELECT number, source FROM items WHERE number IN (SELECT value FROM json_each(?))"
        found = self._folder(manifest.build).database.rows(sql, str(wanted))
        sources = {row[0]: orjson.loads(row[1]) for row in found}
        ranked = zip(wanted, scores[best].tolist(), strict=True)
        hits = [(sources[number], math.exp(score)) for number, score in ranked if number in sources]
        return Page(hits, len(rows), True, counts)

    def items(self, manifest: Manifest, ids: Collection[str]) -> list[ItemRecord]:
        return [item for _, item in self._folder(manifest.build).items(ids)]

    def columns(self, manifest: Manifest, condition: Condition) -> Iterator[Json]:
        items, rowids, _ = self._loaded(manifest)
        wanted, database = rowids[items.matches([condition])], self._folder(manifest.build).database
        sql = "SELECT source FROM items WHERE number IN (SELECT value FROM json_each(?))"
        for start in range(0, len(wanted), ROWS_PER_PAGE):
            rows = database.rows(sql, str(wanted[start : start + ROWS_PER_PAGE].tolist()))
            yield from (orjson.loads(source) for (source,) in rows)

    def user(self, manifest: Manifest, user_key: str) -> tuple[Profile | None, Live]:
        sql = "SELECT body FROM users WHERE handle = ? AND kind = 'profile'"
        found = self._folder(manifest.build).database.rows(sql, user_key)
        with self._state.connection() as connection:
            live = read_live(connection, user_key)
        return Profile.read(orjson.loads(found[0][0])) if found else None, live

    def live_version(self, user_key: str) -> str | None:
        found = self._state.rows("SELECT stamp FROM live WHERE handle = ?", user_key)
        return found[0][0] if found else None

    def user_ids(self, manifest: Manifest) -> set[str]:
        rows = self._folder(manifest.build).database.rows("SELECT DISTINCT user FROM users")
        return {row[0] for row in rows}

    def user_records(self, manifest: Manifest, kind: UserPart) -> Iterator[UserRecord]:
        rows = self._folder(manifest.build).database.rows(
            "SELECT * FROM users WHERE kind = ?", kind
        )
        return (
            UserRecord(user_key, user, kind, orjson.loads(body)) for user_key, user, _, body in rows
        )

    def close(self) -> None:
        self._arrays.cache_clear()
        self._folder.cache_clear()
        self._state.close()

    def _loaded(self, manifest: Manifest) -> _Loaded:
        return self._arrays(
            manifest.build,
            manifest.revision,
            tuple(manifest.numbers),
            manifest.decimal_comma_columns,
        )

    def _load_arrays(
        self,
        build: str,
        revision: int,
        numbers: Sequence[str],
        decimal_comma_columns: Container[str],
    ) -> _Loaded:
        # This block is freed at once, which makes glibc keep freed memory for reuse. Otherwise it
        # returns each search's arrays to the system, and `recommend` takes up to thrice as long.
        np.empty(_LARGE_BLOCK_BYTES, np.uint8)
        with self._loading():  # Python 3.11 cannot parse two arrays' headers at once.
            items, rowids = self._folder(build).load_arrays(revision, numbers)

        def sources() -> Iterator[tuple[int, Json]]:
            row_of = {rowid: row for row, rowid in enumerate(rowids.tolist())}
            stored = self._folder(build).database.pages("source", "items", "true")
            return ((row_of[n], orjson.loads(source)) for n, source in stored if n in row_of)

        return _Loaded(items, rowids, Columns(items.tags, sources, decimal_comma_columns))


def _best_of_groups(
    plan: Plan, scores: Floats, items: ItemTable, rows: Ints, columns: Columns
) -> Ints:
    """The position of each group's best row, best first. Of equals, the latest edition wins."""
    groups, editions = (each.codes[rows] for each in columns.editions)
    numbers = [-items.numbers[name][rows] for name in reversed(plan.boosts.tie_breakers)]
    order = np.lexsort([-editions, groups, *numbers, -scores])
    _, firsts = np.unique(groups[order], return_index=True)
    return order[np.sort(firsts)]
