"""Put items into a stored build, and take others out, keeping what it has learned about them."""

import logging
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import orjson

from ddrerank.blend.manifest import Manifest
from ddrerank.data.catalog import Catalog
from ddrerank.errors import SettingsError
from ddrerank.features.items import ItemFeatures, ItemRecord
from ddrerank.matching.matchers.names import ends_with_name
from ddrerank.matching.meaning import CLUSTERS_TABLE, MeaningIndex, cluster_of, with_cluster
from ddrerank.pipeline.held_changes import ById, read_held, with_held
from ddrerank.pipeline.indexed import IndexedCatalog, WholeCatalog
from ddrerank.pipeline.sentence_vectors import item_sentence
from ddrerank.stores.base import Store
from ddrerank.stores.tables import Tables
from ddrerank.text.conditions import any_of, on_parent
from ddrerank.text.tags import item_tag, parent_tag
from ddrerank.text.vocabulary import VOCABULARY_TABLE, Vocabulary
from ddrerank.types import Json
from ddrerank.vectors import encoded, quantised

_PARENTS_PER_REQUEST = 10_000

_log = logging.getLogger(__name__)


def apply_held(store: Store, build: str, ids: Collection[str] | None = None) -> None:
    """Bring a finished build up to the held changes: all of them, or those of these items."""
    held = read_held(store.documents)
    wanted = set(held if ids is None else held.keys() & ids)
    while manifest := store.builds.stored().get(build):
        edit_build(store, manifest, _stored_columns(store, manifest, wanted))
        # This may have undone a change that was made meanwhile, so both are then made again.
        applied, held = held, read_held(store.documents)
        if not (newer := {item for item in held if held[item] != applied.get(item)}):
            return
        wanted |= newer


def edit_build(store: Store, manifest: Manifest, items: ById, **facts: object) -> Manifest:
    """Write these items, and remove those that are None. `facts` go into the manifest.

    Another edit may be running, or may have failed halfway. So the held changes apply to every item
    that is read, and the items are tagged again even if their columns are stored already.
    """
    if not (items or facts):
        return manifest
    held = read_held(store.documents)
    items = with_held(items, held)
    items = with_held(dict(_children(store, manifest, items)), held) | items
    put = list(filter(None, items.values()))
    parent_ids = {item["parent_id"] for item in put if item.get("parent_id")} - items.keys()
    parents = with_held(_stored_columns(store, manifest, parent_ids), held)
    records = _records(store, manifest, put, parents) if put else []
    removed = [item for item, columns in items.items() if columns is None]
    edited = manifest.model_copy(update=_with_columns(manifest, Catalog.of(put)) | facts)
    return store.builds.change_items(edited, records, removed)


def _stored_columns(store: Store, manifest: Manifest, ids: Collection[str]) -> ById:
    found = {item.id: item.columns for item in store.reader.items(manifest, ids)}
    return {item: found.get(item) for item in ids}


def _with_columns(manifest: Manifest, put: Catalog) -> Json:
    """What the manifest says of columns, with those that these items bring."""
    new = [column for column in put.filterable if column not in manifest.columns]
    with_commas = (column for column in put.decimal_comma_columns if column in new)
    return {
        "columns": [*manifest.columns, *new],
        "decimal_comma_columns": (*manifest.decimal_comma_columns, *with_commas),
    }


def _children(store: Store, manifest: Manifest, items: ById) -> Iterator[tuple[str, Json]]:
    """Those that have borrowed tags from one of these items, or must from now on.

    A parent lends its name and columns unless its id ends with that name.
    """
    tags = [
        parent_tag(item)
        if new and not ends_with_name(item, new["name"])
        else on_parent(item_tag(item))
        for item, new in items.items()
    ]
    for start in range(0, len(tags), _PARENTS_PER_REQUEST):
        children = store.reader.columns(manifest, any_of(*tags[start:][:_PARENTS_PER_REQUEST]))
        yield from ((child["item_id"], child) for child in children)


def _records(
    store: Store, manifest: Manifest, put: Sequence[Json], parents: ById
) -> list[ItemRecord]:
    """The items' words join the build's vocabulary first, so that no item is ever unfindable."""
    catalog, tables = Catalog.of(put), Tables.of_build(store.builds, manifest.build)
    stored = {item.id: item for item in store.reader.items(manifest, catalog.ids)}
    lenders = {parent: columns for parent, columns in parents.items() if columns}
    vocabulary = Vocabulary.read(tables.get(VOCABULARY_TABLE))
    whole = WholeCatalog(lenders, vocabulary, manifest.usual_length)
    indexed = IndexedCatalog(catalog, manifest.language, whole=whole)
    tables.change(
        VOCABULARY_TABLE, lambda old: Vocabulary.read(old).joined_by(indexed.vocabulary).stored()
    )
    no_vector = encoded(np.zeros(manifest.dimensions, np.int8))
    unlearned = (
        (dict[str, float](), ItemFeatures(parent, indexed.rare_words(row), {}, no_vector))
        for row, parent in enumerate(indexed.parents)
    )
    records = [
        _with_learned(record._replace(source=orjson.dumps(columns)), stored.get(record.id))
        for record, columns in zip(indexed.records(unlearned), put, strict=True)
    ]
    # An engine would move an item that is written again behind those that it ties with.
    records = [new for new in records if not (new.id in stored and _alike(new, stored[new.id]))]
    return _with_meanings(records, tables) if manifest.semantic else records


def _alike(new: ItemRecord, old: ItemRecord) -> bool:
    return new.columns == old.columns and set(new.tags.text.split()) == set(old.tags.text.split())


def _with_learned(new: ItemRecord, old: ItemRecord | None) -> ItemRecord:
    if old is None:
        return new
    now, before = new.columns, old.columns

    def same(*columns: str) -> bool:
        return all(now.get(column) == before.get(column) for column in columns)

    features = old.features._replace(
        parent=old.id if old.features.parent == old.id else new.features.parent,
        words=old.features.words if same("name", "parent_id") else new.features.words,
    )
    created = old.created if same("created_at") else new.created
    new = new._replace(numbers=old.numbers, features=features, created=created)
    if old.meaning and item_sentence(now) == item_sentence(before):
        return new._replace(meaning=old.meaning, tags=with_cluster(new.tags, cluster_of(old.tags)))
    return new


def _with_meanings(records: list[ItemRecord], tables: Tables) -> list[ItemRecord]:
    if not (lacking := [record for record in records if not record.meaning]):
        return records
    meanings = MeaningIndex.read(tables.get(CLUSTERS_TABLE))
    try:
        vectors = [meanings.encoder().vector(item_sentence(each.columns)) for each in lacking]
    except SettingsError as error:  # A restriction of access must not wait for an encoder.
        _log.warning("These items are found by words only, until the next build. %s", error)
        return records
    return [record for record in records if record.meaning] + [
        record._replace(
            meaning=encoded(quantised(vector)),
            tags=with_cluster(record.tags, int(meanings.cosines(vector).argmax())),
        )
        for record, vector in zip(lacking, vectors, strict=True)
    ]
