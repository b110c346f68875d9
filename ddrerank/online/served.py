"""The build and tuning that this process serves, checked again every few seconds."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TypeVar

from ddrerank.blend.manifest import Manifest
from ddrerank.blend.tuning import TUNING_DOCUMENT, Revision, Tuning
from ddrerank.errors import NotBuiltError, StoreError
from ddrerank.lazy import cached_property
from ddrerank.matching.meaning import MeaningIndex
from ddrerank.matching.query import Requirement, TextQuery
from ddrerank.online.build_tables import BuildTables
from ddrerank.online.people import People
from ddrerank.stores.base import Store
from ddrerank.stores.deadline import deadline, seconds_left
from ddrerank.types import Json

REFRESH_SECONDS = 2.0
ATTACHMENTS_DOCUMENT = "attachments"
# Changes when an erasure has changed what the builds' signals learned.
ERASURES_DOCUMENT = "erasures"

_CACHED_QUERIES = 512

Answer = TypeVar("Answer")
_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Served:
    manifest: Manifest
    revision: Revision
    tables: BuildTables
    attachments: Json = field(default_factory=dict)  # By the host's index.

    @property
    def tuning(self) -> Tuning:
        return self.revision.tuning

    @cached_property
    def weights(self) -> dict[str, float]:
        return self.tuning.weights(self.manifest)

    @cached_property
    def people(self) -> People:
        return self.tables.people()

    @cached_property
    def understand(self) -> Callable[..., TextQuery]:
        """A query is asked again for each page and facet, so the latest ones are kept."""
        tables, synonyms = self.tables, self.tuning.phrases

        @lru_cache(_CACHED_QUERIES)
        def understand(text: str, meanings: MeaningIndex | None, match: Requirement) -> TextQuery:
            return TextQuery.of(text, tables.parser(), synonyms, meanings, match)

        return understand

    def under(self, tuning: Tuning) -> "Served":
        """The same build with another tuning, and no experiment."""
        return Served(self.manifest, Revision(tuning=tuning), self.tables)

    def is_attached(self, id_field: str) -> bool:
        return {"id_field": id_field, "build": self.manifest.build} in self.attachments.values()


class Watcher:
    """There is no background thread: the first call after the interval does the check."""

    def __init__(self, store: Store, patience: float) -> None:
        self._store, self._patience = store, patience
        self._served: Served | None = None
        self._checked = 0.0
        self._checking = threading.Lock()

    def using(self, work: Callable[[Served], Answer]) -> Answer:
        """Run `work` on one build throughout, and again if that build was pruned meanwhile."""
        served = self.current()
        try:
            return work(served)
        except NotBuiltError:
            if (latest := self.refresh()) is served:
                raise
            return work(latest)

    def current(self) -> Served:
        served, age = self._served, time.monotonic() - self._checked
        if served is None:
            return self.refresh()
        # Other threads don't wait for the check, unless what they have is too old to promise.
        wait = seconds_left(self._patience) if age > 2 * REFRESH_SECONDS else 0
        if age > REFRESH_SECONDS and self._checking.acquire(timeout=wait):
            try:
                if time.monotonic() - self._checked > REFRESH_SECONDS:
                    with deadline(self._patience):
                        self.refresh()
            except StoreError as error:
                self._checked = time.monotonic()
                _log.warning("Still serving build %s. %s", served.manifest.build, error)
            finally:
                self._checking.release()
        return self._served or served

    def refresh(self) -> Served:
        started, old = time.monotonic(), self._served
        manifest, documents = self._store.manifest(), self._store.documents
        tables = old.tables.of(manifest) if old else BuildTables(self._store.builds, manifest)
        try:
            with deadline(self._patience):
                tuning, attachments, erasures = (
                    documents.get(name)[0] or {}
                    for name in (TUNING_DOCUMENT, ATTACHMENTS_DOCUMENT, ERASURES_DOCUMENT)
                )
            new = Served(manifest, Revision(**tuning), tables.after(erasures), attachments)
        except StoreError as error:
            _log.warning("The tuning could not be read. %s", error)
            new = Served(manifest, old.revision if old else Revision(), tables)
            new = replace(new, attachments=old.attachments) if old else new
        # Caches are keyed by this object, so it is replaced only when something has changed.
        served = old if old and _facts(old) == _facts(new) else new
        self._served, self._checked = served, started
        return served


def _facts(served: Served) -> tuple[object, ...]:
    return served.manifest, served.revision, served.tables, served.attachments
