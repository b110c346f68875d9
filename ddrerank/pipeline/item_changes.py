"""Add, change and remove items between builds."""

import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

from ddrerank.blend.manifest import Manifest
from ddrerank.config import ItemSource
from ddrerank.data.cells import refuse_joined_values
from ddrerank.errors import InputError, NotBuiltError
from ddrerank.limits import MAX_FILTER_VALUES, checked_ids
from ddrerank.names import plain_name
from ddrerank.pipeline.build_edits import apply_held
from ddrerank.pipeline.held_changes import Held, HeldChange, change_held, read_held
from ddrerank.pipeline.inputs import Given, Sources, read_changed_items, with_sources
from ddrerank.stores import open_store
from ddrerank.stores.base import Store
from ddrerank.stores.history import published
from ddrerank.types import Json


@dataclass(frozen=True)
class ItemChanges:
    added: int
    changed: int
    removed: int


def change_items(
    items: Given = None,
    remove: str | Sequence[str] = (),
    store: Any = None,
    name: str | None = None,
    **settings: Any,
) -> ItemChanges:
    """Put `items` into the served build, and take out the ids in `remove`.

    A column that a row lacks stays as it is, and so does what was learned about the item. The
    change is held through builds and rollbacks, until an export changes the same thing.
    """
    opened, loaded = open_store(store, name=name, **settings)
    with closing(opened):
        manifest, given = opened.manifest(), dict[str, Json | None]()
        has_items = items is not None
        loaded, (items, *_) = with_sources(loaded, Sources(items))
        source = _as_in_build(loaded.items, manifest)
        if has_items:
            given |= read_changed_items(items, source, opened)
        for item in checked_ids("remove", remove, MAX_FILTER_VALUES):
            if given.setdefault(item, None):
                raise InputError(f"The item {item!r} is both given and removed. Choose one.")
        served = _columns(opened, manifest, given)
        _check(given, served, source, manifest)
        put = {item for item, row in given.items() if row}
        done = ItemChanges(
            *map(len, (put - served.keys(), put & served.keys(), served.keys() - put))
        )
        if manifest.items + done.added == done.removed:
            raise InputError("That would remove every item. Keep one at least.")
        _hold(opened, given, served, _newest_columns(opened, manifest, given))
        _apply_everywhere(opened, given)
        return done


def held_changes(store: Any = None, name: str | None = None, **settings: Any) -> list[HeldChange]:
    """The changes that no export has caught up with, oldest first."""
    with closing(open_store(store, name=name, **settings)[0]) as opened:
        opened.manifest()
        return sorted(read_held(opened.documents).values(), key=lambda each: (each.at, each.id))


def drop_changes(
    ids: str | Sequence[str], store: Any = None, name: str | None = None, **settings: Any
) -> None:
    """Stop holding these items' changes, so that the next build takes them from its export."""
    dropped = set(checked_ids("ids", ids, MAX_FILTER_VALUES))

    def without(held: Held) -> Held:
        for item in dropped - held.keys():
            raise InputError(f"No change of {item!r} is held. `ddrerank items` lists them.")
        return {item: each for item, each in held.items() if item not in dropped}

    with closing(open_store(store, name=name, **settings)[0]) as opened:
        opened.manifest()
        change_held(opened.documents, without)


def _as_in_build(source: ItemSource, manifest: Manifest) -> ItemSource:
    return source.model_copy(
        update={
            "list_columns": manifest.list_columns | source.list_columns,
            "text_columns": manifest.text_columns + source.text_columns,
        }
    )


def _columns(store: Store, manifest: Manifest, ids: Iterable[str]) -> dict[str, Json]:
    return {item.id: item.columns for item in store.reader.items(manifest, list(ids))}


def _newest_columns(store: Store, served: Manifest, ids: Iterable[str]) -> dict[str, Json] | None:
    """After a rollback, these items in the build that was rolled back; otherwise None.

    That build, and not the served one, shows what the latest export holds.
    """
    stored = store.builds.stored()
    for later in (each for each in published(store.documents)[:2] if each.previous == served.build):
        with suppress(NotBuiltError):
            if manifest := stored.get(later.build):
                return _columns(store, manifest, ids)
    return None


def _check(
    given: Mapping[str, Json | None],
    served: Mapping[str, Json],
    source: ItemSource,
    manifest: Manifest,
) -> None:
    plain = set(map(plain_name, source.text_columns))
    for item, row in ((item, row) for item, row in given.items() if row):
        if item not in served:
            for column in (c for c in ("name", *manifest.access_columns) if c not in row):
                raise InputError(f"The item {item!r} is new, so it needs the column {column!r}.")
        for column in row.keys() - plain:
            held_a_list = isinstance(served.get(item, {}).get(column), list)
            if column in manifest.access_columns or (held_a_list and column in manifest.columns):
                refuse_joined_values(item, column, row[column])


def _hold(
    store: Store,
    given: Mapping[str, Json | None],
    served: Mapping[str, Json],
    newest: Mapping[str, Json] | None,
) -> None:
    def change(item: str, row: Json | None, old: HeldChange | None) -> HeldChange:
        # A build shows the item as it was exported only if no earlier change has been applied.
        stale = old.stale if old else [e.get(item) for e in (served, newest) if e is not None]
        if row is None:
            return HeldChange(item, time.time(), None, [], stale)
        columns = {*(old.columns if old else ()), *row} - {"item_id"}
        whole = served.get(item, {}) | ((old and old.item) or {}) | row
        return HeldChange(item, time.time(), whole, sorted(columns), stale)

    change_held(
        store.documents,
        lambda held: held | {i: change(i, row, held.get(i)) for i, row in given.items()},
    )


def _apply_everywhere(store: Store, ids: Iterable[str]) -> None:
    """Edit every finished build, the served one first. A running one applies the changes itself."""
    served = store.manifest().build
    for build in sorted(store.builds.stored(), key=lambda each: each != served):
        try:
            apply_held(store, build, set(ids))
        except NotBuiltError:  # Pruned meanwhile, or damaged. A rollback applies the changes again.
            if build == store.manifest().build:
                raise
