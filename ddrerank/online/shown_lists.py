"""Log the lists that users are shown: all in an experiment, and searches with `log_searches`."""

import atexit
import logging
import threading
import time
from collections import deque
from typing import NamedTuple

from ddrerank.blend.manifest import Manifest
from ddrerank.config import Settings
from ddrerank.errors import StoreError
from ddrerank.online.assignment import Assignment
from ddrerank.online.recording import keep, random_key
from ddrerank.online.results import Result
from ddrerank.online.search import Request
from ddrerank.online.served import Served
from ddrerank.stores.base import Journal, Recorded
from ddrerank.stores.forks import per_process
from ddrerank.types import Json

ANONYMOUS = ""  # The user of a logged search that had none. No real id is empty.

_FLUSH_SECONDS = 1.0
_MOST_WAITING = 50_000

_log = logging.getLogger(__name__)


class _Waiting(NamedTuple):
    user: str
    at: float
    arrived: float
    query: str | None  # Only in the search log. An experiment alone keeps no query.
    shown: Json


def logs_searches(settings: Settings, manifest: Manifest) -> bool:
    return manifest.is_demo if settings.log_searches is None else settings.log_searches


class ShownLists:
    """Written in batches by a timer, so that no search waits for the log.

    They go into the journal, and so share its retention, erasure and opting out.
    """

    def __init__(self, journal: Journal, settings: Settings) -> None:
        self._journal, self._settings = journal, settings
        self._waiting: deque[_Waiting] = deque(maxlen=_MOST_WAITING)
        self._timer: threading.Timer | None = None
        self._served: Served | None = None
        # A forked child inherits the flush at exit, but must not inherit a lock that is held.
        self._flushing = per_process(threading.Lock)

    def note(self, served: Served, assigned: Assignment, request: Request, result: Result) -> None:
        """Called with every list that `search` or `recommend` returns."""
        # A call for no hits only counts them, and nobody was shown anything to open.
        query = self._logged(served, request.query) if request.size else None
        if query or result.variant:
            shown = {
                "kind": "recommend" if request.query is None else "search",
                "items": [hit.id for hit in result.hits],
                "offset": request.offset,
            }
            self._queue(served, assigned.asker, result.variant, request.at, query, shown)

    def add(
        self,
        served: Served,
        assigned: Assignment,
        at: float | None,
        query: str | None = None,
    ) -> None:
        """For a search that a host runs. No items are logged, since only the host sees them."""
        if (query := self._logged(served, query)) or assigned.variant:
            shown = {"kind": "search", "items": None, "offset": 0}
            self._queue(served, assigned.asker, assigned.variant, at, query, shown)

    def flush(self) -> None:
        with self._flushing():
            # Keys that start alike are stored side by side, which makes the write cheaper.
            prefix, batch = random_key(), []
            for number in range(len(self._waiting)):
                user, at, arrived, query, shown = self._waiting.popleft()
                key = f"{prefix}-{number}"
                batch.append(Recorded(key, user, "", "shown", at, arrived, query, None, shown))
            try:
                if batch and self._served:
                    keep(self._journal, self._served, batch, self._settings.excluded_users)
            except StoreError as error:
                _log.warning("%d shown lists could not be logged. %s", len(batch), error)

    def _logged(self, served: Served, query: str | None) -> str | None:
        if query and logs_searches(self._settings, served.manifest):
            return query.strip() or None
        return None

    def _queue(
        self,
        served: Served,
        user: str | None,
        arm: str | None,
        at: float | None,
        query: str | None,
        shown: Json,
    ) -> None:
        if arm and (experiment := served.revision.experiment):
            shown |= {"experiment": experiment.name, "started": experiment.started, "variant": arm}
        self._served, now = served, time.time()
        self._waiting.append(_Waiting(user or ANONYMOUS, at or now, now, query, shown))
        if self._timer is None or not self._timer.is_alive():
            atexit.unregister(self.flush)
            atexit.register(self.flush)
            self._timer = timer = threading.Timer(_FLUSH_SECONDS, self._flush_until_quiet)
            timer.daemon = True
            timer.start()

    def _flush_until_quiet(self) -> None:
        while self._waiting:
            self.flush()
            time.sleep(_FLUSH_SECONDS)
