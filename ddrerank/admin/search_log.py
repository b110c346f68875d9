"""Work out what became of each logged search: whether it found anything, and a hit was opened."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ddrerank.actions import action_weight
from ddrerank.admin.journal import clicked_rank, in_order
from ddrerank.features.users import SESSION_GAP
from ddrerank.online.served import Served
from ddrerank.online.shown_lists import ANONYMOUS
from ddrerank.stores.base import Recorded
from ddrerank.text.query_key import query_key

# A search this soon after a failed one is taken for another try at the same thing. Chosen.
_RETRY_SECONDS = 120


@dataclass(slots=True)
class LoggedSearch:
    user: str
    query: str
    key: str  # The same for queries that differ only in case, word order or a plural.
    at: float
    pages: list[Recorded]
    first_hit: str | None
    found_nothing: bool  # False where a host ran the search, since its hits are not known.
    is_opened: bool = False
    retried_as: str | None = None  # If it failed, the query with which the user then succeeded.

    @property
    def is_unopened(self) -> bool:
        """No event can be traced to a search without a user, so that one is never held to be."""
        return not (self.is_opened or self.found_nothing or self.user == ANONYMOUS)


def logged_searches(events: Iterable[Recorded], served: Served) -> list[LoggedSearch]:
    by_user = defaultdict(list)
    for event in events:
        is_use = not event.shown and action_weight(event.action, served.manifest.action_weights)
        if is_use or (event.shown and event.query):
            by_user[event.user].append(event)
    by_person = defaultdict[str, list[Recorded]](list)
    for user, own in by_user.items():
        by_person[user and served.people.key(user)] += own
    return [each for person, own in by_person.items() for each in _searches_of(person, own)]


def _searches_of(user: str, events: list[Recorded]) -> list[LoggedSearch]:
    searches: list[LoggedSearch] = []
    for event in sorted(events, key=in_order):
        if not event.shown:
            if search := _opened_from(event, list(_recent(searches, event.at))):
                search.is_opened = True
        elif not event.shown["offset"]:
            query, hits = event.query or "", event.shown["items"]
            first_hit, found_nothing = hits[0] if hits else None, hits == []
            searches.append(
                LoggedSearch(user, query, _key(query), event.at, [event], first_hit, found_nothing)
            )
        elif search := _asking(event, _recent(searches, event.at)):
            search.pages.append(event)
    for search, following in itertools.pairwise(searches):
        is_retry = following.at - search.at <= _RETRY_SECONDS and following.key != search.key
        if is_retry and following.is_opened and not search.is_opened:
            search.retried_as = following.query
    return searches


def _recent(searches: Sequence[LoggedSearch], now: float) -> Iterator[LoggedSearch]:
    """The latest first."""
    return itertools.takewhile(lambda each: now - each.at <= SESSION_GAP, reversed(searches))


def _opened_from(click: Recorded, recent: list[LoggedSearch]) -> LoggedSearch | None:
    """The search whose query the click names, or else the latest that showed its item."""
    showing = (s for s in recent if any(clicked_rank(click, p) is not None for p in s.pages))
    return _asking(click, (s for s in recent if not s.found_nothing)) or next(showing, None)


def _asking(event: Recorded, searches: Iterable[LoggedSearch]) -> LoggedSearch | None:
    key = _key(event.query or "")
    return next((search for search in searches if search.key == key), None)


def _key(query: str) -> str:
    return query_key(query) or query
