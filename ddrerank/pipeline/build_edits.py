"""Put items into a stored build, and take others out, keeping what it has learned about them."""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
import orjson

from ddrerank.blend.manifest import Manifest
from ddrerank.data.catalog import Catalog
from ddrerank.errors import SettingsError
from ddrerank.features.items import ItemFeatures, ItemRecord
from ddrerank.matching.matchers.names import ends_with_name
from ddrerank.matching.meaning import CLUSTERS_TABLE, MeaningIndex, cluster_of, with_cluster
from ddrerank.pipeline.held_changes import read_held
from ddrerank.pipeline.indexed import IndexedCatalog, WholeCatalog
from ddrerank.pipeline.sentence_vectors import item_sentence
from ddrerank.stores.base import Store
from ddrerank.stores.tables import Tables
from ddrerank.text.conditions import any_of
from ddrerank.text.tags import parent_tag
from ddrerank.text.vocabulary import VOCABULARY_TABLE, Vocabulary
from ddrerank.types import Json
from ddrerank.vectors import encoded, quantised

_PARENTS_PER_REQUEST = 10_000

_log = logging.getLogger(__name__)


def apply_held(store: Store, build: str, ids: Collection[str] | None = None) -> None:
    """Bring a finished build up to the held changes: all of them, or those of these items."""
    applied = None
    # Repeated until the held changes stay the same, or this could undo a change made meanwhile.
    while (held := read_held(store.documents)) != applied:
        if (manifest := store.builds.stored().get(build)) is None:
            return
        wanted = held.keys() if ids is None else held.keys() & ids
        stored = {item.id: item.columns for item in store.reader.items(manifest, wanted)}
        edit_build(store, manifest, {i: held[i].applied_to(stored.get(i)) for i in wanted})
        applied = held


def edit_build(
    store: Store, manifest: Manifest, items: Mapping[str, Json | None], **facts: object
) -> Manifest:
    """`items` has each one's columns, or None to remove it. `facts` go into the manifest.

    The store is called even if it has these columns already. An edit that was interrupted may have
    stored them without making them searchable.
    """
    if not (items or facts):
        return manifest
    before = {item.id: item.columns for item in store.reader.items(manifest, items)}
    changed = {item: new for item, new in items.items() if new != before.get(item)}
    removed = [item for item, new in changed.items() if new is None]
    # Children come first, since a repeated edit finds them only while their parent is unchanged.
    put = [*_children(store, manifest, changed, before), *filter(None, changed.values())]
    records = _records(store, manifest, put, removed) if put else []
    edited = manifest.model_copy(update=_with_columns(manifest, items) | facts)
    return store.builds.change_items(edited, records, removed)


def _with_columns(manifest: Manifest, items: Mapping[str, Json | None]) -> Json:
    """What the manifest says of columns, with those that these items bring."""
    put = Catalog.of([*filter(None, items.values())])
    new = [column for column in put.filterable if column not in manifest.columns]
    with_commas = (column for column in put.decimal_comma_columns if column in new)
    return {
        "columns": [*manifest.columns, *new],
        "decimal_comma_columns": (*manifest.decimal_comma_columns, *with_commas),
    }


def _children(
    store: Store, manifest: Manifest, changed: Mapping[str, Json | None], before: Mapping[str, Json]
) -> Iterator[Json]:
    """The items that must be tagged again because their parent changed.

    A child has its parent's name and columns among its tags, unless the parent's id ends with that
    name.
    """
    lending = [
        parent_tag(item)
        for item, new in changed.items()
        if any(not ends_with_name(item, each["name"]) for each in (new, before.get(item)) if each)
    ]
    for start in range(0, len(lending), _PARENTS_PER_REQUEST):
        children = store.reader.columns(manifest, any_of(*lending[start:][:_PARENTS_PER_REQUEST]))
        yield from (child for child in children if child["item_id"] not in changed)


def _records(
    store: Store, manifest: Manifest, put: Sequence[Json], removed: Collection[str]
) -> list[ItemRecord]:
    """The items' words join the build's vocabulary first, so that no item is ever unfindable."""
    catalog, tables = Catalog.of(put), Tables.of_build(store.builds, manifest.build)
    wanted = {*catalog.ids, *catalog.text("parent_id")} - {"", *removed}
    stored = {item.id: item for item in store.reader.items(manifest, wanted)}
    parents = {item.id: item.columns for item in stored.values()}
    vocabulary = Vocabulary.read(tables.get(VOCABULARY_TABLE))
    whole = WholeCatalog(parents, vocabulary, manifest.usual_length)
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
    return _with_meanings(records, tables) if manifest.semantic else records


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
