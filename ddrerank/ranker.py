"""The interface that a search backend calls."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Literal, Self, get_args

from ddrerank import limits
from ddrerank.admin.experiments import Experiments
from ddrerank.admin.tuner import Tuner
from ddrerank.config import PREFIX
from ddrerank.errors import InputError
from ddrerank.limits import checked_count, checked_id, checked_ids, checked_text
from ddrerank.online import erasure, recording
from ddrerank.online.assignment import assign
from ddrerank.online.clock import seconds
from ddrerank.online.erasure import Erasure
from ddrerank.online.hosting import HostRequest
from ddrerank.online.likeness import Likeness
from ddrerank.online.recording import Event
from ddrerank.online.results import HostBody, Result
from ddrerank.online.search import Request
from ddrerank.online.served import Served
from ddrerank.online.services import Services
from ddrerank.query.host_functions import HostFields
from ddrerank.stores import open_store
from ddrerank.stores.deadline import deadline
from ddrerank.stores.forks import per_process
from ddrerank.text.filters import Filters

Match = Literal["any", "all"]


class Ranker:
    """Serves one built catalog. Make one per process, and share it between threads.

    `store` is a URL, a folder or a ready client. Any other setting may be given by keyword; the
    rest come from `DDRERANK_*` variables and `ddrerank.toml`.

    Wherever a method takes `at`, that is the clock for decay, and items and recorded events dated
    after it are hidden. A user of None is anonymous.
    """

    def __init__(self, store: Any = None, name: str | None = None, **settings: Any) -> None:
        # A forked child starts afresh, since another thread may have held any lock at the fork.
        self._services = per_process(partial(Services, *open_store(store, name=name, **settings)))
        self._tuner = per_process(lambda: Tuner(self.services))

    @property
    def services(self) -> Services:
        return self._services()

    def search(
        self,
        user: str | None,
        query: str,
        size: int = 10,
        offset: int = 0,
        filters: Filters | None = None,
        explain: bool = False,
        at: datetime | None = None,
        *,
        match: Match = "any",
        facets: Sequence[str] = (),
        facet_size: int = limits.DEFAULT_FACET_SIZE,
        selected: Filters | None = None,
        highlight: bool = False,
        group: bool = False,
    ) -> Result:
        """The items that the query may mean, in this user's order.

        With `match="all"`, an item must have every word of the query in some form.

        `facets` are columns whose values are counted over all matches. `selected` holds the filters
        that the user chose: a facet's counts leave out the one on its own column. With `group`,
        the shards and versions of one table take one place.
        """
        limits.check_choice("match", match, get_args(Match))
        request = _request(_query(query), size, offset, filters, (), explain, at)
        request = replace(request, match=match, highlight=highlight, group=group)
        return self._for_user(user, _with_facets(request, facets, facet_size, selected))

    def suggest(
        self,
        user: str | None,
        query: str = "",
        size: int = 8,
        filters: Filters | None = None,
        at: datetime | None = None,
        *,
        highlight: bool = False,
        group: bool = False,
    ) -> Result:
        """The items whose names complete what is being typed, the user's own first.

        With nothing typed, the items that they opened last.
        """
        request = _request(_query(query), size, 0, filters, (), False, at)
        request = replace(request, suggesting=True, highlight=highlight, group=group)
        return self._for_user(user, request)

    def recommend(
        self,
        user: str | None,
        size: int = 25,
        offset: int = 0,
        filters: Filters | None = None,
        explain: bool = False,
        at: datetime | None = None,
        exclude: Sequence[str] = (),
        *,
        facets: Sequence[str] = (),
        facet_size: int = limits.DEFAULT_FACET_SIZE,
        selected: Filters | None = None,
        group: bool = False,
    ) -> Result:
        """All items in this user's order, including those that they have used."""
        excluded = checked_ids("exclude", exclude, limits.MAX_FILTER_VALUES)
        request = replace(_request(None, size, offset, filters, excluded, explain, at), group=group)
        return self._for_user(user, _with_facets(request, facets, facet_size, selected))

    def similar(
        self,
        liked: str | Sequence[str],
        disliked: str | Sequence[str] = (),
        size: int = 10,
        offset: int = 0,
        filters: Filters | None = None,
        explain: bool = False,
        at: datetime | None = None,
        *,
        by: Likeness = "all",
        group: bool = False,
    ) -> Result:
        """Other items, like the liked ones and unlike the disliked ones.

        They are alike `by` being used together, by their text, by lineage, or by use and text.
        """
        limits.check_choice("by", by, get_args(Likeness))
        likes = checked_ids("liked", liked, limits.MAX_SIMILAR_ITEMS)
        dislikes = checked_ids("disliked", disliked, limits.MAX_SIMILAR_ITEMS)
        if not likes:
            raise InputError("similar needs at least one liked item.")
        request = _request(None, size, offset, filters, likes + dislikes, explain, at)
        request, ranking = replace(request, group=group), self.services.ranking
        return self._in_time(lambda served: ranking.for_items(served, likes, dislikes, by, request))

    def personalize(
        self,
        user: str | None,
        body: Mapping[str, Any],
        id_field: str,
        parent_field: str | None = None,
        at: datetime | None = None,
        *,
        query: str | None = None,
        index: str | None = None,
    ) -> HostBody:
        """A copy of a request for another index, with the same matches in this user's order.

        If that cannot be done safely or in time, the copy is unchanged and `reason` says why.
        A body with `search_after` needs `at`, and raises instead.

        `query` is the text that was typed, which is otherwise read from the body. With the host's
        `index`, the first call checks that `id_field` holds the build's ids.
        """
        if not isinstance(body, Mapping):
            raise InputError(f"body must be a dict, not {type(body).__name__}.")
        limits.check_json("body", body)
        parent = None if parent_field is None else checked_id("parent_field", parent_field)
        request = HostRequest(
            _user(user),
            body,
            HostFields(checked_id("id_field", id_field), parent),
            seconds(at),
            None if query is None else _query(query),
            None if index is None else checked_id("index", index),
        )
        return self.services.hosting.personalize(request)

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

        With an `event_id`, a retry is counted once. Nothing is kept of a user who has opted out.
        """
        self.record_many([Event(user, item, action, query, at, event_id)])

    def record_many(self, events: Sequence[Event]) -> None:
        """As `record`, in one round of requests. If one event is invalid, none is kept."""
        services, settings = self.services, self.services.settings
        with deadline(settings.timeout):
            journal, served = services.store.journal, services.watcher.current()
            for user_key in recording.record(journal, served, events, settings.excluded_users):
                services.users.evict(user_key)

    def forget(self, user: str) -> Erasure:
        """Erase the user's history, for good. Events that are recorded later start a new one.

        Exports no longer count for the user, until `opt_in`.
        """
        return self._erase(user, opt_out=False)

    def opt_out(self, user: str) -> Erasure:
        """Erase the user's history, and keep or learn nothing more of theirs, until `opt_in`."""
        return self._erase(user, opt_out=True)

    def opt_in(self, user: str) -> None:
        """From now on the user's events count, from every source. Nothing erased comes back."""
        services, user = self.services, checked_id("user", user)
        erasure.opt_in(services.store, services.watcher.refresh(), user)

    @property
    def weights(self) -> Tuner:
        """Show and change the weights, field boosts, synonyms and house rules."""
        return self._tuner()

    @property
    def experiments(self) -> Experiments:
        return Experiments(self.services)

    def close(self) -> None:
        self.services.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _erase(self, user: str, *, opt_out: bool) -> Erasure:
        services, user = self.services, checked_id("user", user)
        services.shown.flush()
        done = erasure.erase(services.store, services.watcher.refresh(), user, opt_out=opt_out)
        services.users.evict(services.watcher.refresh().people.key(user))
        return done

    def _for_user(self, user: str | None, request: Request) -> Result:
        def ranked(served: Served) -> Result:
            assigned = assign(served, _user(user), self.services.settings.excluded_users)
            result = self.services.ranking.for_user(served, assigned, request)
            if not request.suggesting:
                self.services.shown.note(served, assigned, request, result)
            return result

        return self._in_time(ranked)

    def _in_time(self, work: Callable[[Served], Result]) -> Result:
        with deadline(self.services.settings.timeout):
            return self.services.watcher.using(work)


def personalized_search(user: str | None, query: str, **options: Any) -> Result:
    """`Ranker.search` on the store in the settings, through a ranker that is kept between calls."""
    chosen_by = (os.environ.get(f"{PREFIX}{name}") for name in ("STORE", "NAME", "CONFIG"))
    return _kept_ranker(Path.cwd(), *chosen_by).search(user, query, **options)


@lru_cache(maxsize=8)
def _kept_ranker(*_chosen_by: object) -> Ranker:
    return Ranker()


def _user(user: str | None) -> str | None:
    return None if user is None else checked_id("user", user)


def _query(query: str) -> str:
    return checked_text("query", query, limits.MAX_QUERY_CHARACTERS)


def _with_facets(
    request: Request, facets: Sequence[str], size: int, selected: Filters | None
) -> Request:
    columns = checked_ids("facets", facets, limits.MAX_FACETS)
    size = checked_count("facet_size", size, limits.MAX_FACET_SIZE, least=1)
    return replace(request, facets=columns, facet_size=size, selected=selected)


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
