"""Erase a user from the journal and from every stored build."""

import secrets
import time
from collections.abc import Collection
from contextlib import suppress
from functools import partial

from ddrerank.blend.manifest import Manifest
from ddrerank.errors import NotBuiltError
from ddrerank.online.served import ERASURES_DOCUMENT
from ddrerank.signals import SIGNALS_TABLE
from ddrerank.stores.base import Store
from ddrerank.stores.tables import Tables
from ddrerank.types import Json


def erase(store: Store, manifest: Manifest, user: str) -> None:
    # The erasure is written first, so readers and builds honour it even if the rest is cut short.
    store.journal.erase(user, manifest.user_key(user), time.time())
    erase_from_builds(store, [manifest.user_key(user)])


def erase_from_builds(store: Store, user_keys: Collection[str]) -> None:
    """A build that is not finished yet calls this itself before it is published."""
    if not user_keys:
        return
    store.builds.drop_users(user_keys)
    for manifest in filter(None, store.builds.stored().values()):
        with suppress(NotBuiltError):  # Pruned meanwhile.
            tables = Tables(store.builds, manifest.build)
            tables.change(SIGNALS_TABLE, partial(_without, manifest, user_keys))
    store.documents.put(ERASURES_DOCUMENT, {"version": secrets.token_hex(8)})


def _without(manifest: Manifest, user_keys: Collection[str], learned: Json) -> Json:
    # What a signal that is no longer installed has learned cannot be cleaned, so it goes.
    return {
        name: manifest.signals[name].forget(table, user_keys)
        for name, table in learned.items()
        if name in manifest.signals
    }
