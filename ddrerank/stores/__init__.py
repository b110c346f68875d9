"""Where builds and recorded events are kept: a search engine, or a folder."""

import re
from pathlib import Path
from typing import Any

from ddrerank.config import Settings, load_settings
from ddrerank.errors import SettingsError
from ddrerank.stores.base import Store
from ddrerank.stores.embedded import open_folder
from ddrerank.stores.engine import open_engine
from ddrerank.stores.engine.clients import ClientSender

_LIKE_AN_ADDRESS = re.compile(r"://|^https?:|^[\w.-]+:\d+/?$|@.*:\d+")


def open_store(store: Any = None, **overrides: Any) -> tuple[Store, Settings]:
    """`store` is a URL, a folder, a ready client, or None for the one in the settings.

    Nothing is contacted or created until the store is used.
    """
    place = str(store) if isinstance(store, str | Path) else None
    settings = load_settings(store=place, **overrides)
    return store_of(store, settings), settings


def store_of(store: Any, settings: Settings) -> Store:
    """The ready client's if `store` is one, and otherwise the one in the settings."""
    if not isinstance(store, str | Path | None):
        return open_engine(ClientSender(store), settings)
    if settings.store.lower().startswith(("http://", "https://")):
        from ddrerank.stores.engine.http import HttpSender  # Slow to import.

        return open_engine(HttpSender(settings), settings)
    if _LIKE_AN_ADDRESS.search(settings.store):
        raise SettingsError("Setting 'store': a cluster's URL starts with http:// or https://.")
    return open_folder(Path(settings.store).expanduser().absolute(), settings)
