"""The interface that a search backend calls."""

import os
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from ddrerank import limits
from ddrerank.config import PREFIX
from ddrerank.errors import InputError
from ddrerank.limits import checked_count, checked_id, checked_text
from ddrerank.serving import recording
from ddrerank.serving.clock import seconds
from ddrerank.serving.ranking import Ranking, Request
from ddrerank.serving.recording import Event
from ddrerank.serving.results import Result
from ddrerank.serving.served import Watcher
from ddrerank.serving.visitors import Visitors
from ddrerank.stores import open_store
from ddrerank.text.filters import Filters


class Ranker:
    """Serves one built catalog. Make one per process, and share it between threads.

    `store` is a URL, a folder or a ready client. Any other setting may be given by keyword; the
    rest come from `DDRERANK_*` variables and `ddrerank.toml`.

    Wherever a method takes `at`, that is the clock for decay, and items and recorded events dated
    after it are hidden. A user of None is anonymous.
    """

    def __init__(self, store: Any = None, name: str | None = None, **settings: Any) -> None:
        self.store, self.settings = open_store(store, name=name, **settings)
        self._watcher = Watcher(self.store, self.settings.profile_timeout)
        self._visitors = Visitors(self.store.reader)
        self._ranking = Ranking(self.store.reader, self._visitors, self.settings)

    def search(
        self,
        user: str | None,
        query: str,
        size: int = 10,
        offset: int = 0,
        filters: Filters | None = None,
        explain: bool = False,
        at: datetime | None = None,
    ) -> Result:
        """The items that match every word of the query, in this user's order."""
        text = checked_text("query", query, limits.MAX_QUERY_CHARACTERS)
        return self._for_user(user, _request(text, size, offset, filters, (), explain, at))

    def recommend(
        self,
        user: str | None,
        size: int = 25,
        offset: int = 0,
        filters: Filters | None = None,
        explain: bool = False,
        at: datetime | None = None,
        exclude: Sequence[str] = (),
    ) -> Result:
        """All items in this user's order, including those that they have used."""
        excluded = _ids("exclude", exclude, limits.MAX_FILTER_VALUES)
        return self._for_user(user, _request(None, size, offset, filters, excluded, explain, at))

    def similar(
        self,
        liked: str | Sequence[str],
        disliked: str | Sequence[str] = (),
        size: int = 10,
        offset: int = 0,
        filters: Filters | None = None,
        explain: bool = False,
        at: datetime | None = None,
    ) -> Result:
        """Other items, like the liked ones and unlike the disliked ones."""
        likes = _ids("liked", liked, limits.MAX_SIMILAR_ITEMS)
        dislikes = _ids("disliked", disliked, limits.MAX_SIMILAR_ITEMS)
        if not likes:
            raise InputError("similar needs at least one liked item.")
        request = _request(None, size, offset, filters, likes + dislikes, explain, at)
        return self._watcher.using(lambda s: self._ranking.for_items(s, likes, dislikes, request))

    def record(
        self,
        user: str,
        item: str,
        action: str = "click",
        query: str | None = None,
        at: datetime | None = None,
        event_id: str | None = None,
    ) -> None:
        """Once this returns, the event shapes the user's searches in every process.

        With an `event_id`, a retry is counted once.
        """
        self.record_many([Event(user, item, action, query, at, event_id)])

    def record_many(self, events: Sequence[Event]) -> None:
        """As `record`, in one round of requests. If one event is invalid, none is kept."""
        for user in recording.record(self.store, self._watcher.current().manifest, events):
            self._visitors.evict(user)

    def forget(self, user: str) -> None:
        """Erase the user's history, for good. Their later events start a new one."""
        user = checked_id("user", user)
        recording.erase(self.store, self._watcher.refresh().manifest, user)
        self._visitors.evict(user)

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _for_user(self, user: str | None, request: Request) -> Result:
        known = None if user is None else checked_id("user", user)
        return self._watcher.using(lambda s: self._ranking.for_user(s, known, request, s.weights))


def personalized_search(user: str | None, query: str, **options: Any) -> Result:
    """`Ranker.search` on the store in the settings, through a ranker that is kept between calls."""
    chosen_by = (os.environ.get(f"{PREFIX}{name}") for name in ("STORE", "NAME", "CONFIG"))
    return _kept_ranker(Path.cwd(), *chosen_by).search(user, query, **options)


@lru_cache(maxsize=8)
def _kept_ranker(*_chosen_by: object) -> Ranker:
    return Ranker()


def _request(
    query: str | None,
    size: int,
    offset: int,
    filters: Filters | None,
    exclude: Sequence[str],
    explain: bool,
    at: datetime | None,
) -> Request:
    size = checked_count("size", size, limits.MAX_PAGE_SIZE)
    offset = checked_count("offset", offset, limits.MAX_OFFSET)
    return Request(query, size, offset, filters, exclude, explain, seconds(at))


def _ids(what: str, given: str | Sequence[str], most: int) -> list[str]:
    ids = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if len(ids) > most:
        raise InputError(f"{what} has {len(ids):,} items; the limit is {most:,}.")
    return list(dict.fromkeys(checked_id(f"An item in {what}", item) for item in ids))
