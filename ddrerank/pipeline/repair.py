"""Notice that a part of the store which outlasts builds is lost, and make good what can be."""

import logging
import secrets
from contextlib import suppress

from ddrerank.errors import BuildRefusedError, ConflictError
from ddrerank.online.erasure import copy_erasures, erase_from_builds, lost_erasures
from ddrerank.stores.base import Store

_SECRET_DOCUMENT = "secret"

_log = logging.getLogger(__name__)


def prepare(store: Store) -> str:
    """Make the store ready for a build, unless that could bring back what was erased or hidden.

    Returns the key of the store's hashes.
    """
    lost, has_builds = store.builds.lost_parts(), any(store.builds.stored().values())
    if "state" in lost and (has_builds or ("live" not in lost and store.journal.erasures())):
        raise BuildRefusedError(
            f"{store.label} has lost its state, with its record of erasures and of held item "
            f"changes. Restore it from a backup. If you cannot, run `ddrerank repair "
            f"--accept-loss`, and then repeat each `forget`, `opt-out` and `items` change."
        )
    if "state" not in lost and (missing := lost_erasures(store, "live" not in lost)):
        raise BuildRefusedError(
            f"{store.label} has lost {len(missing):,} of its erasures, so a build would bring "
            f"those people back. Run `ddrerank repair` to write them again from their copy."
        )
    if lost and has_builds:
        _log.warning("The store had lost its %s. Made it again, empty.", " and ".join(lost))
    store.builds.prepare()
    copy_erasures(store)
    return _secret(store)


def repair(store: Store, *, accept_loss: bool = False) -> str:
    """Returns what was done, in words."""
    lost = store.builds.lost_parts()
    if "state" in lost and not accept_loss:
        prepare(store)  # Raises an error that says what would be lost.
    store.builds.prepare()
    _secret(store)
    missing = lost_erasures(store)
    for key, at in missing.items():
        store.journal.erase((), key, at)
    erase_from_builds(store, store.journal.erasures() if missing else ())
    copy_erasures(store)
    made = f"Made the lost {' and '.join(lost)} again, empty. " if lost else ""
    return f"{made}Wrote {len(missing):,} erasures again. Now run `ddrerank build`."


def _secret(store: Store) -> str:
    """The first build makes it, and every later one reuses it."""
    kept = next(filter(None, store.builds.stored().values()), None)
    with suppress(ConflictError):
        made = kept.secret if kept else secrets.token_hex(16)
        store.documents.swap(_SECRET_DOCUMENT, {"key": made}, None)
    return str((store.documents.get(_SECRET_DOCUMENT)[0] or {})["key"])
