"""The record of how each build has gone."""

import logging
from dataclasses import dataclass
from typing import Literal

from ddrerank.errors import StoreError
from ddrerank.stores.base import Store, changed
from ddrerank.types import Json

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
    if store.served() is None:
        return None
    return next((job.started for job in jobs(store) if job.state == "published"), None)
