"""Serve the previous build again, without undoing who may see what."""

from ddrerank.blend.manifest import Manifest
from ddrerank.errors import InputError, NotBuiltError
from ddrerank.pipeline.build_edits import apply_held, edit_build
from ddrerank.pipeline.held_changes import ById
from ddrerank.stores.base import Store
from ddrerank.stores.history import note_published, published
from ddrerank.text.tags import EVERY_ITEM

# These describe the items, or protect people, so they stay as the newer build had them.
_ABOUT_COLUMNS = (
    "columns",
    "list_columns",
    "text_columns",
    "decimal_comma_columns",
    "columns_digest",
)
_PROTECTIONS = ("access_columns", "excluded")


def rollback(store: Store, *, older_columns: bool = False) -> Manifest:
    """Serve the previous build. Its items get their current columns, unless `older_columns`."""
    served, history = store.served(), published(store.documents)
    if (left := served or next(iter(history), None)) is None:
        return store.manifest()  # Raises NotBuiltError.
    previous = store.builds.stored().get(left.previous or "")
    if previous is None or store.builds.damage(previous):
        raise InputError(
            f"No build before {left.build} is kept whole. Run `ddrerank build`, and raise "
            f"keep_builds for next time."
        )
    facts = {name: getattr(left, name) for name in _PROTECTIONS if hasattr(left, name)}
    items: ById = {}
    if not older_columns and left.columns_digest != previous.columns_digest:
        items = _differences(store, previous, served)
        facts |= {name: getattr(left, name) for name in _ABOUT_COLUMNS}
    previous = edit_build(store, previous, items, **facts)
    apply_held(store, previous.build)
    store.builds.publish(previous.build, instead_of=served.build if served else None)
    note_published(store.documents, previous)
    return previous


def _differences(store: Store, older: Manifest, newer: Manifest | None) -> ById:
    try:
        if newer is None:
            raise NotBuiltError
        items: ById = {item["item_id"]: item for item in store.reader.columns(newer, EVERY_ITEM)}
    except NotBuiltError:
        raise NotBuiltError(
            "The newer build's items are lost, and they differed from the older one's, so a "
            "rollback could show what they hid. Run `ddrerank build`, or accept that with "
            "`ddrerank rollback --older-columns`."
        ) from None
    for item in store.reader.columns(older, EVERY_ITEM):
        if items.setdefault(item["item_id"], None) == item:
            del items[item["item_id"]]
    return items
