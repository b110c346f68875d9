"""Move the pointer to a build, and clear away the builds that are no longer needed."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ddrerank.blend.manifest import Manifest, build_id
from ddrerank.errors import StoreError
from ddrerank.online.erasure import erase_from_builds
from ddrerank.stores.base import Store, overtaken
from ddrerank.stores.history import note_published
from ddrerank.types import DAY

_ABANDONED_SECONDS = DAY / 2

_log = logging.getLogger(__name__)


def publish(store: Store, manifest: Manifest, erasures: Mapping[str, float], keep: int) -> None:
    """Serve the build, and prune the others."""
    # Listed before the pointer moves. Any listed build that is still running began from the build
    # that this one replaces, so it can no longer publish, and may be dropped.
    stored = store.builds.stored()
    move_pointer(store, manifest, manifest.previous, erasures)
    try:
        for unwanted in stored.keys() - _lineage(manifest.build, stored, keep):
            store.builds.drop(unwanted)
        store.journal.expire(manifest.trusted_time - manifest.retention_days * DAY)
    except StoreError as error:
        _log.warning("Published, but the next build must finish the tidying. %s", error)


def move_pointer(
    store: Store, manifest: Manifest, instead_of: str | None, erasures: Mapping[str, float]
) -> None:
    """`erasures` are those that were known when the build's events were read."""
    erased_meanwhile = store.journal.erasures().items() - erasures.items()
    # Older builds are kept for rollback, and may hold the profile of a newly excluded account.
    kept = (store.builds.served() or {}).get("excluded", ()) if instead_of else manifest.excluded
    erase_from_builds(store, {*dict(erased_meanwhile), *set(manifest.excluded) - set(kept)})
    store.builds.publish(manifest.build, instead_of)
    note_published(store.documents, manifest)


def clear_abandoned(store: Store, served: Manifest, keep: int) -> None:
    """Drop what killed builds left long ago, so that builds that keep dying fill no disk."""
    stored, long_ago = store.builds.stored(), build_id(time.time() - _ABANDONED_SECONDS)
    for build in stored.keys() - _lineage(served.build, stored, keep):
        if build < long_ago:
            store.builds.drop(build)


@contextmanager
def discarded_on_failure(store: Store, manifest: Manifest) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A build whose indices were pruned under it fails to write, but that is not the cause.
        if _discard(store, manifest) != manifest.previous and isinstance(error, StoreError):
            raise overtaken() from None
        raise


def _discard(store: Store, manifest: Manifest) -> str | None:
    """Drop a build, unless it got as far as being served. Returns the served one."""
    try:
        served = store.builds.served() or {}
        if manifest.build not in (served.get("build"), served.get("previous")):
            store.builds.drop(manifest.build)
    except StoreError:  # The next build drops what is left of it.
        return manifest.previous
    return served.get("build")


def _lineage(build: str, stored: Mapping[str, Manifest | None], count: int) -> list[str]:
    kept = [build]
    while len(kept) < count and (manifest := stored.get(kept[-1])) and manifest.previous:
        kept.append(manifest.previous)
    return kept
