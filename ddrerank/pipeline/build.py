"""The nightly job: read, learn, write under new names, and only then publish."""

import logging
import secrets
import time
from contextlib import closing, suppress
from typing import Any

from ddrerank.blend.manifest import Manifest
from ddrerank.config import Settings
from ddrerank.errors import ConflictError, StoreError
from ddrerank.models import blended_models
from ddrerank.pipeline.inputs import Given, Inputs, read_sources, with_journal
from ddrerank.pipeline.learning import Draft, Learner
from ddrerank.pipeline.summary import Summary, summarise
from ddrerank.stores import open_store
from ddrerank.stores.base import Store, overtaken
from ddrerank.types import DAY

_SECRET_DOCUMENT = "secret"

_log = logging.getLogger(__name__)


def build(
    items: Given = None,
    events: Given = None,
    store: Any = None,
    name: str | None = None,
    **settings: Any,
) -> Summary:
    """Learn from the items and events, each a path or a DataFrame, and serve the result.

    What is not given comes from the settings. If this raises, the served build is as it was.
    """
    opened, loaded = open_store(store, name=name, **settings)
    with closing(opened):
        return _build(opened, loaded, items, events)


def _build(store: Store, settings: Settings, items: Given, events: Given) -> Summary:
    started = time.monotonic()
    blended_models(settings)  # A mistake in the settings shows before any work is done.
    served = store.builds.served()
    catalog, exported = read_sources(items, events, settings)
    store.builds.prepare()
    secret = _secret(store, served)
    inputs = with_journal(catalog, exported, store.journal, secret, settings)
    del exported
    _log.info("Indexing %s items", f"{len(catalog):,}")
    draft = Learner(inputs.data, settings).draft(
        inputs.data,
        previous=served and served.build,
        secret=secret,
        vectors=store.builds.vector_dialect(),
    )
    _log.info("Writing build %s", draft.manifest.build)
    _publish(store, draft, inputs, settings)
    return summarise(draft.manifest, inputs, time.monotonic() - started)


def _secret(store: Store, served: Manifest | None) -> str:
    """The key of the store's hashes. The first build makes it, and every later one reuses it."""
    with suppress(ConflictError):
        made = served.secret if served else secrets.token_hex(16)
        store.documents.swap(_SECRET_DOCUMENT, {"key": made}, None)
    return str((store.documents.get(_SECRET_DOCUMENT)[0] or {})["key"])


def _publish(store: Store, draft: Draft, inputs: Inputs, settings: Settings) -> None:
    manifest, builds = draft.manifest, store.builds
    try:
        builds.write(manifest, draft.items(), draft.users(inputs.absorbed, inputs.erasures))
        erased_meanwhile = store.journal.erasures().items() - inputs.erasures.items()
        builds.drop_users([handle for handle, _ in erased_meanwhile])
        # Any other build under way now started from the same one, and can no longer publish.
        stored = builds.stored()
        builds.publish(manifest.build, instead_of=manifest.previous)
    except BaseException as error:
        served = _discard(store, manifest)
        if isinstance(error, StoreError) and served != manifest.previous:
            raise overtaken() from None
        raise
    try:
        for unwanted in stored.keys() - _lineage(manifest.build, stored, settings.keep_builds):
            builds.drop(unwanted)
        store.journal.expire(manifest.built_at - settings.retention_days * DAY)
    except StoreError as error:
        _log.warning("Published, but the next build must finish the tidying. %s", error)


def _discard(store: Store, manifest: Manifest) -> str | None:
    """Drop a build that failed, unless it got as far as being served. Returns the served one."""
    try:
        served = store.builds.served()
        if not served or manifest.build not in (served.build, served.previous):
            store.builds.drop(manifest.build)
    except StoreError:  # The next build clears it.
        return manifest.previous
    return served.build if served else None


def _lineage(build: str, stored: dict[str, Manifest | None], count: int) -> list[str]:
    kept = [build]
    while len(kept) < count and (manifest := stored.get(kept[-1])) and manifest.previous:
        kept.append(manifest.previous)
    return kept
