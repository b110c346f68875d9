"""Every change to the tuning or to an experiment is a numbered revision."""

import getpass
import itertools
import time
from collections.abc import Callable, Iterator

from ddrerank.admin.changes import Change, revision_changes
from ddrerank.blend.tuning import TUNING_DOCUMENT, Revision
from ddrerank.config import validated
from ddrerank.errors import ConflictError
from ddrerank.online.services import Services
from ddrerank.stores.base import stored_revision
from ddrerank.types import Json


class HistoryEntry(Revision):
    changes: list[Change]  # From the revision before it.


class Revisions:
    def __init__(self, services: Services) -> None:
        self._documents, self._watcher = services.store.documents, services.watcher

    def latest(self) -> Revision:
        self._watcher.current()  # Refuses a store that is not built, or is of a newer format.
        return stored_revision(self._documents)

    def numbered(self, number: int) -> Revision | None:
        latest = self.latest()
        return latest if number == latest.number else self._archived(number)

    def history(self) -> Iterator[HistoryEntry]:
        """Newest first. Each is read only when it is asked for."""
        latest = self.latest()
        earlier = filter(None, map(self._archived, reversed(range(latest.number))))
        for after, before in itertools.pairwise(itertools.chain([latest], earlier)):
            yield HistoryEntry(**dict(after), changes=revision_changes(before, after))

    def save(
        self,
        update: Callable[[Revision], Json],
        *,
        note: str = "",
        author: str | None = None,
        base: int | None = None,
    ) -> Revision:
        """Save a revision with the fields that `update` gives for the latest one.

        If they change nothing, nothing is saved, and the latest one is returned.
        """
        self._watcher.refresh()
        stored, version = self._documents.get(TUNING_DOCUMENT)
        old = Revision(**stored or {})
        if base is not None and base != old.number:
            raise ConflictError(
                f"{old.author or 'Someone'} has saved revision {old.number} since revision {base}. "
                f"Look at it, then make the change again."
            )
        signed = {"number": old.number + 1, "at": time.time(), "note": note}
        signed["author"] = author or getpass.getuser()
        new = validated(Revision, dict(old) | update(old) | signed)
        if not revision_changes(old, new):
            return old
        # Archived first: it is the same whoever writes it, and the swap decides who goes on.
        self._documents.put(f"{TUNING_DOCUMENT}-{old.number}", old.model_dump())
        self._documents.swap(TUNING_DOCUMENT, new.model_dump(), version)
        self._watcher.refresh()
        return new

    def _archived(self, number: int) -> Revision | None:
        stored = self._documents.get(f"{TUNING_DOCUMENT}-{number}")[0]
        return Revision(**stored) if stored else None
