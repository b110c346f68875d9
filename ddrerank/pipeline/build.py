"""The nightly job: read, learn, write under new names, and only then publish."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ddrerank.admin.jobs import JobLog
from ddrerank.blend.manifest import Manifest, keyed_hash
from ddrerank.config import Settings, connection_settings
from ddrerank.data.catalog import Catalog
from ddrerank.errors import DdrerankError, SettingsError
from ddrerank.online.people import PEOPLE_TABLE
from ddrerank.pipeline.access import access_columns, check_access_columns
from ddrerank.pipeline.build_edits import apply_held
from ddrerank.pipeline.checks import check_ids, check_quality, check_size
from ddrerank.pipeline.garbage import rare_collections
from ddrerank.pipeline.held_changes import Held, after_build, change_held, read_held, with_held
from ddrerank.pipeline.inputs import Given, Sources, read_sources, with_sources
from ddrerank.pipeline.journalled import Inputs, with_journal
from ddrerank.pipeline.learning import Learner, check_settings
from ddrerank.pipeline.publishing import clear_abandoned, discarded_on_failure, publish
from ddrerank.pipeline.repair import prepare
from ddrerank.pipeline.summary import Summary, summarise
from ddrerank.stores import open_store, store_of
from ddrerank.stores.base import Store, UserRecord, stored_revision
from ddrerank.stores.tables import Tables
from ddrerank.types import Json

_log = logging.getLogger(__name__)


def build(
    items: Given = None,
    events: Given | Sequence[Given] = None,
    store: Any = None,
    name: str | None = None,
    *,
    users: Given = None,
    lineage: Given = None,
    force: bool = False,
    **settings: Any,
) -> Summary:
    """Learn from items and events, and publish. `events` may be a list of sources.

    Each source is a path, a DataFrame or a dict of its keys; what is not given comes from the
    settings. `force` publishes a build that looks broken. If this raises, the served build is as
    it was.
    """
    try:
        opened, loaded = open_store(store, name=name, **settings)
    except SettingsError as error:
        _note_failure(error, store, name, settings)
        raise
    with closing(opened):
        return build_into(opened, loaded, Sources(items, events, users, lineage), force=force)


@rare_collections()
def build_into(
    store: Store,
    settings: Settings,
    given: Sources,
    *,
    force: bool = False,
    is_demo: bool = False,
) -> Summary:
    with JobLog(store, settings).running() as job:
        settings, given = with_sources(settings, given)
        check_settings(settings)
        served = store.served()
        earlier = {} if "state" in store.builds.lost_parts() else read_held(store.documents)
        exports = read_sources(given, settings, store)
        exported = exports.catalog
        access = access_columns(settings, served, store)
        check_access_columns(exported, access, settings.items)
        secret = prepare(store)
        if served:
            clear_abandoned(store, served, settings.keep_builds)
        held = after_build(read_held(store.documents), earlier, exported.record)
        changed = with_held({item: exported.record(item) for item in held}, held)
        exports = replace(exports, catalog=exported.changed(changed))
        inputs = with_journal(exports, store, served, secret, settings)
        facts = {
            "previous": served.build if served else None,
            "secret": secret,
            "is_demo": is_demo,
            "access_columns": access,
            "excluded": [keyed_hash(secret, user) for user in sorted(inputs.excluded)],
            "has_user_aliases": bool(inputs.links),
        }
        yardstick = None if force or not served or served.is_demo else served
        if yardstick:
            check_size(yardstick, len(inputs.data.catalog), inputs.on_known_items)
        if not force:
            check_ids(inputs)
        manifest = _build(store, settings, inputs, yardstick, facts, (earlier, exported))
        job.succeed(manifest)
        return summarise(manifest, inputs, len(held), time.time() - job.started)


def _build(
    store: Store,
    settings: Settings,
    inputs: Inputs,
    yardstick: Manifest | None,
    facts: Json,
    export: tuple[Held, Catalog],
) -> Manifest:
    """Learn, write and publish. The build is refused if it ranks far worse than `yardstick`.

    `export` holds the item changes that were held before the items were read, and those items.
    """
    _log.info("Indexing %s items", f"{len(inputs.data.catalog):,}")
    tuning = stored_revision(store.documents).tuning
    learner, vectors = Learner(settings, tuning), store.builds.vector_dialect()
    facts = facts | {"exported": inputs.on_known_items, "trusted_time": inputs.trusted_time}
    draft = learner.draft(inputs.data, vectors=vectors, **facts)
    with discarded_on_failure(store, draft.manifest), ThreadPoolExecutor(1) as background:
        with learner.fitting(draft) as fitted:
            _log.info("Writing build %s", draft.manifest.build)
            table = draft.item_table()
            store.builds.begin(draft.manifest, draft.models.records(table.numbers))
            Tables.of_build(store.builds, draft.manifest.build).put(
                draft.tables() | {PEOPLE_TABLE: inputs.links}
            )
            settled = background.submit(store.builds.settle, draft.manifest, table)
            draft = fitted()
        if yardstick:
            check_quality(yardstick, draft, learner, store.reader, inputs.excluded)
        users = draft.users(inputs.absorbed, inputs.erasures)
        store.builds.finish(draft.manifest, _until_settled(users, settled))
        earlier, exported = export
        # `change_items` edits only finished builds, so this one lacks the changes made while it
        # ran.
        later = {
            item for item, each in read_held(store.documents).items() if each != earlier.get(item)
        }
        apply_held(store, draft.manifest.build, later)
        publish(store, draft.manifest, inputs.erasures, settings.keep_builds)
    if earlier or read_held(store.documents):
        change_held(store.documents, lambda held: after_build(held, earlier, exported.record))
    return draft.manifest


def _until_settled(users: Iterable[UserRecord], settled: Future[None]) -> Iterator[UserRecord]:
    """Users are stored while the items settle, but the build is not finished before that ends."""
    yield from users
    settled.result()


def _note_failure(error: SettingsError, store: Any, name: str | None, overrides: Json) -> None:
    """Record a failed job for `status` to show, if the settings at least say where the store is."""
    with suppress(DdrerankError):
        given = str(store) if isinstance(store, str | Path) else None
        settings = connection_settings(store=given, name=name, **overrides)
        with closing(store_of(store, settings)) as opened, JobLog(opened, settings).running():
            raise error
