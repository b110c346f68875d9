"""What is served, and how the jobs have gone."""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from ddrerank.blend.manifest import Quality
from ddrerank.errors import StoreError
from ddrerank.stores.base import Store, changed
from ddrerank.types import Json

DEFAULT_MAX_AGE_HOURS = 48.0

_JOBS_DOCUMENT = "jobs"
_JOBS_KEPT = 60

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """One run of `build`. One that was killed stays "started"."""

    started: float
    state: Literal["started", "published", "failed"] = "started"
    ended: float | None = None
    message: str = ""
    build: str | None = None
    quality: Json | None = None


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


def note_job(store: Store, job: Job) -> None:
    def noted(old: Json) -> Json:
        others = [each for each in old.get("jobs", []) if each["started"] != job.started]
        return {
            "jobs": sorted([vars(job), *others], key=lambda each: -each["started"])[:_JOBS_KEPT]
        }

    try:
        changed(store.documents, _JOBS_DOCUMENT, noted)
    except StoreError as error:
        _log.warning("The job's outcome could not be stored. %s", error)


def jobs(store: Store) -> list[Job]:
    stored = store.documents.get(_JOBS_DOCUMENT)[0] or {}
    return [Job(**each) for each in stored.get("jobs", [])]


def last_success(store: Store) -> float | None:
    """When the last job that published began. A rollback does not change this."""
    if store.builds.served() is None:
        return None
    return next((job.started for job in jobs(store) if job.state == "published"), None)


def status(store: Store, max_age_hours: float = DEFAULT_MAX_AGE_HOURS) -> Status:
    manifest, history, size = store.manifest(), jobs(store), None
    age = (time.time() - manifest.built_at) / 3600
    problems = []
    # While a job runs, the one before it still says how things stand.
    if (last := next((job for job in history if job.ended), None)) and last.state == "failed":
        problems.append(f"The last job failed: {last.message}")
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
