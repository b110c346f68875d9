"""How an item is shown to an admin, since its id may be only a number."""

from collections.abc import Iterable
from dataclasses import dataclass

from ddrerank.blend.manifest import Manifest
from ddrerank.stores.base import Reader


@dataclass(frozen=True)
class Label:
    id: str
    name: str
    parent: str = ""  # Its parent's name.


def item_labels(reader: Reader, manifest: Manifest, ids: Iterable[str]) -> dict[str, Label]:
    """By id. An item or a parent that the build lacks is named by its id."""
    wanted = set(ids)
    items = {record.id: record.columns for record in reader.items(manifest, wanted)}
    parents = {columns.get("parent_id") or "" for columns in items.values()} - {"", *items}
    items |= {record.id: record.columns for record in reader.items(manifest, parents)}

    def name(item: str) -> str:
        return str(items.get(item, {}).get("name") or item)

    return {i: Label(i, name(i), name(items.get(i, {}).get("parent_id") or "")) for i in wanted}
