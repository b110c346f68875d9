"""Add, change and remove items in the served build, without waiting for the next."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from ddrerank.blend.items import ItemFeatures, ItemRecord, encoded
from ddrerank.blend.manifest import Manifest
from ddrerank.data.catalog import Catalog
from ddrerank.errors import InputError
from ddrerank.limits import MAX_FILTER_VALUES, checked_ids
from ddrerank.pipeline.indexed import IndexedCatalog, item_records
from ddrerank.pipeline.inputs import Given, read_items, with_sources
from ddrerank.stores import open_store
from ddrerank.stores.base import Reader, overtaken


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
    """Put `items`, each whole, into the served build, and take out the ids in `remove`.

    A changed item keeps what was learned about it. A new one is found by its text and ranked by
    its parent, name and words at once; the next build gives it vectors.
    """
    opened, loaded = open_store(store, name=name, **settings)
    with closing(opened):
        manifest, reader = opened.manifest(), opened.reader
        removed = checked_ids("remove", remove, MAX_FILTER_VALUES)
        gone = [item.id for item in reader.items(manifest, removed)]
        put: list[ItemRecord] = []
        columns, changed = manifest.columns, 0
        if items is not None:
            loaded, items, _ = with_sources(loaded, items, None)
            catalog = read_items(items, loaded.items, opened)
            for item in set(catalog.ids) & set(removed):
                raise InputError(f"The item {item!r} is both given and removed. Choose one.")
            put, changed = _records(catalog, manifest, reader)
            columns = list(dict.fromkeys(columns + catalog.filterable))
        count = manifest.items + len(put) - changed - len(gone)
        if not count:
            raise InputError("That would remove every item. Keep one at least.")
        facts = {"revision": manifest.revision + 1, "columns": columns, "items": count}
        opened.builds.change_items(manifest.model_copy(update=facts), put, gone)
        if opened.manifest().build != manifest.build:
            raise overtaken()
        return ItemChanges(len(put) - changed, changed, len(gone))


def _records(catalog: Catalog, manifest: Manifest, reader: Reader) -> tuple[list[ItemRecord], int]:
    """The records, and how many of them replace one."""
    stored = {
        i.id: i for i in reader.items(manifest, {*catalog.ids, *catalog.text("parent_id")} - {""})
    }
    indexed = IndexedCatalog(catalog, manifest.language, {i.id: i.name for i in stored.values()})
    no_vector = encoded(np.zeros(manifest.dimensions, np.int8))

    def learned() -> Iterator[tuple[dict[str, float], ItemFeatures]]:
        for row, item in enumerate(catalog.ids):
            card = ItemFeatures(*indexed.traits(row), {}, no_vector)
            if old := stored.get(item):
                card = card._replace(neighbours=old.card.neighbours, vector=old.card.vector)
            yield old.statistics if old else {}, card

    return list(item_records(catalog, indexed, learned())), len(stored.keys() & catalog.ids)
