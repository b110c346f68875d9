"""The record of how each build has gone, even one that could not say so itself.

A running job holds a lock on its own machine, and sends the store a heartbeat for other machines.
An outcome that the store did not take waits in a file on that machine.
"""

import logging
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import orjson
from filelock import FileLock, Timeout
from xxhash import xxh3_64_hexdigest

from ddrerank.blend.manifest import Manifest
from ddrerank.config import Settings
from ddrerank.errors import DdrerankError, StoreError
from ddrerank.stores.base import Store, changed
from ddrerank.stores.deadline import deadline
from ddrerank.types import Json

_JOBS_DOCUMENT = "jobs"
_JOBS_KEPT = 60
# Some steps of a build keep Python from running other threads for a while, hence the margin.
_HEARTBEAT_SECONDS, _SILENT_SECONDS = 15, 180
_NOTING_SECONDS = 10
_KILLED = "it was killed, or lost its connection to the store"

_log = logging.getLogger(__name__)


@dataclass
class Job:
    """One run of `build`."""

    started: float
    state: Literal["started", "published", "failed"] = "started"
    ended: float | None = None
    message: str = ""
    build: str | None = None
    quality: Json | None = None
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    heartbeat: float = 0

    def succeed(self, manifest: Manifest) -> None:
        self.state, self.build = "published", manifest.build
        self.quality = manifest.quality.model_dump() if manifest.quality else None


class JobLog:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._folder = store, Path(settings.cache).expanduser() / "jobs"
        self._unsent = self._folder / f"{xxh3_64_hexdigest(store.label.encode())}.json"

    def jobs(self) -> list[Job]:
        """Newest first, by the order in which they began rather than by any clock."""
        stored = (self._store.documents.get(_JOBS_DOCUMENT)[0] or {}).get("jobs", [])
        with suppress(OSError, ValueError):
            stored = _with(stored, orjson.loads(self._unsent.read_bytes()))
        return [self._as_it_stands(Job(**each)) for each in stored]

    def last_success(self) -> float | None:
        """When the last job that published began. A rollback does not change this."""
        if self._store.served() is None:
            return None
        started = next((job.started for job in self.jobs() if job.state == "published"), None)
        return started and min(started, time.time())

    @contextmanager
    def running(self) -> Iterator[Job]:
        job, stopping = Job(time.time()), threading.Event()
        heart = threading.Thread(target=self._beat, args=(job, stopping), daemon=True)
        with ExitStack() as stack:
            with suppress(OSError):  # Without the lock, only the heartbeat shows a killed job.
                self._folder.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(self._lock_file(job)))
            self._send(job)
            heart.start()
            try:
                yield job
            except BaseException as error:
                job.state = "failed"
                job.message = str(error) if isinstance(error, DdrerankError) else repr(error)
                raise
            finally:
                stopping.set()
                heart.join()
                job.ended = time.time()
                self._conclude(job)

    def _beat(self, job: Job, stopping: threading.Event) -> None:
        while not stopping.wait(_HEARTBEAT_SECONDS):
            self._send(job)

    def _conclude(self, job: Job) -> None:
        with suppress(OSError):
            if self._send(job):
                self._unsent.unlink(missing_ok=True)
                self._lock_file(job).unlink(missing_ok=True)
            else:
                self._unsent.write_bytes(orjson.dumps(job))

    def _send(self, job: Job) -> bool:
        """Until there is a build, a job leaves no trace in the store."""
        job.heartbeat = time.time()
        try:
            with deadline(_NOTING_SECONDS):
                if "state" not in self._store.builds.lost_parts():
                    self._store.builds.served()  # Refuses a store of a newer format.
                    update = lambda old: {"jobs": _with(old.get("jobs", []), vars(job))}  # noqa: E731
                    changed(self._store.documents, _JOBS_DOCUMENT, update)
        except StoreError as error:
            _log.warning("The job could not be noted in the store. %s", error)
            return False
        return True

    def _as_it_stands(self, job: Job) -> Job:
        if job.ended or self._is_alive(job):
            return job
        return replace(job, state="failed", ended=job.heartbeat or job.started, message=_KILLED)

    def _is_alive(self, job: Job) -> bool:
        if not self._lock_file(job).exists():
            return abs(time.time() - job.heartbeat) < _SILENT_SECONDS
        try:
            with FileLock(self._lock_file(job), timeout=0):
                return False
        except (Timeout, OSError):
            return True

    def _lock_file(self, job: Job) -> Path:
        return self._folder / f"{job.id}.lock"


def _with(jobs: list[Json], job: Json) -> list[Json]:
    updated = [job if each.get("id") == job["id"] else each for each in jobs]
    return (updated if job in updated else [job, *jobs])[:_JOBS_KEPT]
