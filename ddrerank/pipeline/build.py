"""The nightly job: read, learn, write under new names, and only then publish."""

import logging
import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

from ddrerank.admin.jobs import Job, note_job
from ddrerank.blend.manifest import Manifest
from ddrerank.config import Settings
from ddrerank.errors import ConflictError, DdrerankError
from ddrerank.pipeline.checks import check_quality, check_size
from ddrerank.pipeline.inputs import Given, read_sources, with_sources
from ddrerank.pipeline.journalled import Inputs, with_journal
from ddrerank.pipeline.learning import Learner, check_settings
from ddrerank.pipeline.publishing import clear_abandoned, discarded_on_failure, publish
from ddrerank.pipeline.summary import Summary, summarise
from ddrerank.stores import open_store
from ddrerank.stores.base import Store, stored_revision
from ddrerank.stores.tables import Tables
from ddrerank.types import Json

_SECRET_DOCUMENT = "secret"

_log = logging.getLogger(__name__)


def build(
    items: Given = None,
    events: Given = None,
    store: Any = None,
    name: str | None = None,
    *,
    force: bool = False,
    **settings: Any,
) -> Summary:
    """Learn from items and events, each a path, a DataFrame or a source's keys, and publish.

    What is not given comes from the settings. `force` publishes a build that looks broken. If this
    raises, the served build is as it was.
    """
    opened, loaded = open_store(store, name=name, **settings)
    with closing(opened):
        return build_into(opened, *with_sources(loaded, items, events), force=force)


def build_into(
    store: Store,
    settings: Settings,
    items: Given,
    events: Given,
    *,
    force: bool = False,
    is_demo: bool = False,
) -> Summary:
    check_settings(settings)
    job, served = Job(started=time.time()), store.served()
    if served:  # Until there is a build, a failure leaves no trace in the store.
        note_job(store, job)
    try:
        inputs, secret = _read(store, settings, served, items, events)
        yardstick = None if force or not served or served.is_demo else served
        facts = {"previous": served.build if served else None, "secret": secret, "is_demo": is_demo}
        manifest = _build(store, settings, inputs, yardstick, facts)
    except BaseException as error:
        if served:
            message = str(error) if isinstance(error, DdrerankError) else repr(error)
            note_job(store, replace(job, state="failed", ended=time.time(), message=message))
        raise
    ended, quality = time.time(), manifest.quality.model_dump() if manifest.quality else None
    note_job(store, Job(job.started, "published", ended, "", manifest.build, quality))
    return summarise(manifest, inputs, ended - job.started)


def _read(
    store: Store, settings: Settings, served: Manifest | None, items: Given, events: Given
) -> tuple[Inputs, str]:
    catalog, exported = read_sources(items, events, settings, store)
    store.builds.prepare()
    if served:
        clear_abandoned(store, served, settings.keep_builds)
    secret = _secret(store, served)
    return with_journal(catalog, exported, store.journal, secret, settings), secret


def _build(
    store: Store, settings: Settings, inputs: Inputs, yardstick: Manifest | None, facts: Json
) -> Manifest:
    """`yardstick` is the build that this one must not fall far short of."""
    if yardstick:
        check_size(yardstick, len(inputs.data.catalog), inputs.on_known_items)
    _log.info("Indexing %s items", f"{len(inputs.data.catalog):,}")
    tuning = stored_revision(store.documents).tuning
    learner, vectors = Learner(inputs.data.catalog, settings, tuning), store.builds.vector_dialect()
    draft = learner.draft(inputs.data, vectors=vectors, exported=inputs.on_known_items, **facts)
    with discarded_on_failure(store, draft.manifest), ThreadPoolExecutor(1) as background:
        _log.info("Writing build %s", draft.manifest.build)
        store.builds.begin(draft.manifest, draft.items())
        Tables(store.builds, draft.manifest.build).put(draft.tables())
        settled = background.submit(store.builds.settle, draft.manifest)
        draft = learner.fitted(draft)
        if yardstick:
            check_quality(yardstick, draft, learner, store.reader, settings.events.exclude_users)
        store.builds.finish(draft.manifest, draft.users(inputs.absorbed, inputs.erasures))
        settled.result()
        publish(store, draft.manifest, inputs.erasures, settings.keep_builds)
    return draft.manifest


def _secret(store: Store, served: Manifest | None) -> str:
    """The key of the store's hashes. The first build makes it, and every later one reuses it."""
    with suppress(ConflictError):
        made = served.secret if served else secrets.token_hex(16)
        store.documents.swap(_SECRET_DOCUMENT, {"key": made}, None)
    return str((store.documents.get(_SECRET_DOCUMENT)[0] or {})["key"])
