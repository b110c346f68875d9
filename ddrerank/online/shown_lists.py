"""Log the lists that users are shown while an experiment runs."""

import atexit
import logging
import threading
import time
from collections import deque
from typing import Literal

from ddrerank.errors import StoreError
from ddrerank.online.assignment import Assignment
from ddrerank.online.recording import keep, random_key
from ddrerank.online.results import Result
from ddrerank.online.search import Request
from ddrerank.online.served import Served
from ddrerank.stores.base import Journal, Recorded
from ddrerank.stores.forks import per_process

_FLUSH_SECONDS = 1.0
_MOST_WAITING = 50_000

ListKind = Literal["search", "recommend"]

_log = logging.getLogger(__name__)


class ShownLists:
    """Written in batches by a timer, so that no search waits for the log."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._waiting: deque[Recorded] = deque(maxlen=_MOST_WAITING)
        self._timer: threading.Timer | None = None
        self._served: Served | None = None
        # A forked child inherits the flush at exit, but must not inherit a lock that is held.
        self._flushing = per_process(threading.Lock)

    def note(self, served: Served, assigned: Assignment, request: Request, result: Result) -> None:
        """Called with every list that `search` or `recommend` returns."""
        if result.variant:
            kind: ListKind = "recommend" if request.query is None else "search"
            shown = [hit.id for hit in result.hits]
            self.add(served, assigned, shown, request.at, request.offset, kind)

    def add(
        self,
        served: Served,
        assigned: Assignment,
        items: list[str] | None,
        at: float | None,
        offset: int = 0,
        kind: ListKind = "search",
    ) -> None:
        """`items` is None where a host runs the search."""
        experiment, now = served.revision.experiment, time.time()
        if not (experiment and assigned.variant and assigned.asker):
            return
        self._served = served
        shown = {
            "experiment": experiment.name,
            "started": experiment.started,
            "kind": kind,
            "variant": assigned.variant,
            "items": items,
            "offset": offset,
        }
        self._waiting.append(
            Recorded(random_key(), assigned.asker, "", "shown", at or now, now, shown=shown)
        )
        if self._timer is None or not self._timer.is_alive():
            atexit.unregister(self.flush)
            atexit.register(self.flush)
            self._timer = timer = threading.Timer(_FLUSH_SECONDS, self._flush_until_quiet)
            timer.daemon = True
            timer.start()

    def flush(self) -> None:
        with self._flushing():
            batch = [self._waiting.popleft() for _ in range(len(self._waiting))]
            try:
                if batch and self._served:
                    keep(self._journal, self._served, batch)
            except StoreError as error:
                _log.warning("%d shown lists could not be logged. %s", len(batch), error)

    def _flush_until_quiet(self) -> None:
        while self._waiting:
            self.flush()
            time.sleep(_FLUSH_SECONDS)
