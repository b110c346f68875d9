"""What is served, and whether anything is wrong with it."""

import time
from contextlib import suppress
from dataclasses import dataclass

from ddrerank.admin.jobs import Job, JobLog
from ddrerank.blend.manifest import Quality
from ddrerank.config import Settings
from ddrerank.errors import StoreError
from ddrerank.online.erasure import lost_erasures
from ddrerank.stores.base import Store

DEFAULT_MAX_AGE_HOURS = 48.0

_PARTS = {
    "state": "state (the tuning, jobs and held item changes)",
    "events": "recorded events",
    "live": "live documents (the erasures and users' latest events)",
}


@dataclass(frozen=True)
class Status:
    problems: list[str]
    build: str
    built_at: float
    age_hours: float
    items: int
    users: int
    events: int
    size_in_bytes: int | None  # None without the privilege to see it.
    quality: Quality | None
    previous: str | None  # What `rollback` would serve.
    jobs: list[Job]  # Newest first.


def status(
    store: Store, settings: Settings, max_age_hours: float = DEFAULT_MAX_AGE_HOURS
) -> Status:
    manifest, history, size = store.manifest(), JobLog(store, settings).jobs(), None
    age, lost = (time.time() - manifest.built_at) / 3600, store.builds.lost_parts()
    problems = [f"The store has lost its {_PARTS[part]}. Run `ddrerank repair`." for part in lost]
    problems += store.builds.damage(manifest) + store.builds.write_blocks()
    if not lost and lost_erasures(store):
        problems.append("Some erasures are lost. Run `ddrerank repair`.")
    # While a job runs, the one before it still says how things stand.
    if (last := next((job for job in history if job.ended), None)) and last.state == "failed":
        problems.append(f"The last job failed: {last.message}")
    if age < -1:
        problems.append("The served build is dated in the future. Check the job's clock.")
    if age > max_age_hours:
        problems.append(f"The served build is {age:.0f} hours old; the limit is {max_age_hours:g}.")
    with suppress(StoreError):
        size = store.builds.size_in_bytes(manifest.build)
    return Status(
        problems=problems,
        build=manifest.build,
        built_at=manifest.built_at,
        age_hours=round(age, 2),
        items=manifest.items,
        users=manifest.users,
        events=manifest.events,
        size_in_bytes=size,
        quality=manifest.quality,
        previous=manifest.previous if manifest.previous in store.builds.stored() else None,
        jobs=history,
    )
