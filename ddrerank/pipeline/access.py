"""The columns that decide who may see an item."""

from collections.abc import Collection

from ddrerank.blend.manifest import Manifest
from ddrerank.config import ItemSource, Settings
from ddrerank.data.catalog import Catalog
from ddrerank.data.cells import refuse_joined_values
from ddrerank.errors import SettingsError
from ddrerank.names import plain_name
from ddrerank.stores.base import Store
from ddrerank.stores.history import published


def access_columns(settings: Settings, served: Manifest | None, store: Store) -> list[str]:
    """Without the setting, the last build's are kept, so that forgetting it exposes no item."""
    if settings.access_columns is not None:
        return list(map(plain_name, settings.access_columns))
    history = [] if "state" in store.builds.lost_parts() else published(store.documents)
    last = served or next(iter(history), None)
    return last.access_columns if last else []


def check_access_columns(catalog: Catalog, columns: Collection[str], source: ItemSource) -> None:
    for column in set(columns) - set(catalog.filterable):
        raise SettingsError(
            f"Setting 'access_columns': the items have no column {column!r} to filter on. Add it "
            f"to the export, or give the setting without it."
        )
    for column in set(columns) - set(map(plain_name, source.text_columns)):
        for item, cell in zip(catalog.ids, catalog.frame[column].tolist(), strict=True):
            refuse_joined_values(item, column, cell)
