"""Add, change and remove items in the served build, without waiting for the next."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from ddrerank.blend.manifest import Manifest
from ddrerank.data.catalog import Catalog
from ddrerank.errors import InputError, SettingsError
from ddrerank.features.items import ItemFeatures, ItemRecord
from ddrerank.limits import MAX_FILTER_VALUES, checked_ids
from ddrerank.matching.meaning import CLUSTERS_TABLE, MeaningIndex
from ddrerank.pipeline.indexed import IndexedCatalog, WholeCatalog
from ddrerank.pipeline.inputs import Given, read_items, with_sources
from ddrerank.pipeline.sentence_vectors import SentenceVectors, added_sentence_vectors
from ddrerank.stores import open_store
from ddrerank.stores.base import Store, overtaken
from ddrerank.stores.tables import Tables
from ddrerank.text.vocabulary import VOCABULARY_TABLE, Vocabulary
from ddrerank.vectors import encoded

_log = logging.getLogger(__name__)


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
            put, changed = _records(catalog, manifest, opened)
            columns = list(dict.fromkeys(columns + catalog.filterable))
        count = manifest.items + len(put) - changed - len(gone)
        if not count:
            raise InputError("That would remove every item. Keep one at least.")
        facts = {"revision": manifest.revision + 1, "columns": columns, "items": count}
        opened.builds.change_items(manifest.model_copy(update=facts), put, gone)
        if opened.manifest().build != manifest.build:
            raise overtaken()
        return ItemChanges(len(put) - changed, changed, len(gone))


def _records(catalog: Catalog, manifest: Manifest, store: Store) -> tuple[list[ItemRecord], int]:
    """The records, and how many of them replace one. Their words join the build's vocabulary."""
    wanted = {*catalog.ids, *catalog.text("parent_id")} - {""}
    stored = {item.id: item for item in store.reader.items(manifest, wanted)}
    tables = Tables(store.builds, manifest.build)
    names = {item.id: item.columns["name"] for item in stored.values()}
    whole = WholeCatalog(
        names, Vocabulary.read(tables.get(VOCABULARY_TABLE)), manifest.usual_length
    )
    sentences = _sentences(catalog, tables) if manifest.semantic else None
    indexed = IndexedCatalog(catalog, manifest.language, sentences, whole)
    tables.change(
        VOCABULARY_TABLE, lambda old: Vocabulary.read(old).joined_by(indexed.vocabulary).stored()
    )
    no_vector = encoded(np.zeros(manifest.dimensions, np.int8))

    def learned() -> Iterator[tuple[dict[str, float], ItemFeatures]]:
        for row, item in enumerate(catalog.ids):
            new = ItemFeatures(indexed.parents[row], indexed.rare_words(row), {}, no_vector)
            if old := stored.get(item):
                new = new._replace(neighbours=old.features.neighbours, vector=old.features.vector)
            yield old.numbers if old else {}, new

    return list(indexed.records(learned())), len(stored.keys() & catalog.ids)


def _sentences(catalog: Catalog, tables: Tables) -> SentenceVectors | None:
    try:
        return added_sentence_vectors(catalog, MeaningIndex.read(tables.get(CLUSTERS_TABLE)))
    except SettingsError as error:  # A restriction of access must not wait for an encoder.
        _log.warning("These items are found by words only, until the next build. %s", error)
        return None
