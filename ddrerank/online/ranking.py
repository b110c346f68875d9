"""Search, suggest, recommend and similar: one way of ranking, with or without a query or a user."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from ddrerank.config import Settings
from ddrerank.errors import StoreError
from ddrerank.features.users import Profile
from ddrerank.online.assignment import Assignment
from ddrerank.online.context import UserContext
from ddrerank.online.likeness import Likeness, alike
from ddrerank.online.presenting import present
from ddrerank.online.results import Result
from ddrerank.online.search import Request, Retrieved, Search
from ddrerank.online.served import Served
from ddrerank.online.suggestions import Suggestions
from ddrerank.online.users import Users
from ddrerank.stores.base import Reader
from ddrerank.stores.deadline import deadline


class Ranking:
    def __init__(self, reader: Reader, users: Users, settings: Settings) -> None:
        self._reader, self._users, self._settings = reader, users, settings

    def for_user(self, served: Served, assigned: Assignment, request: Request) -> Result:
        kind = Suggestions if request.suggesting else Search
        search = kind(served, request, self._reader, self._settings)
        user, weights, at = assigned.user_key, assigned.weights, request.at
        if user is None:
            return present(search, search.run(impersonal(served, weights, at)), assigned)
        if found := self._from_cache(search, user, weights):
            return present(search, found, assigned)
        try:
            with deadline(self._settings.profile_timeout):
                state = self._users.read(served.manifest, user)
        except StoreError as error:
            self._users.evict(user)
            if request.for_host:
                raise
            result = present(search, search.run(impersonal(served, weights, at)), assigned)
            return replace(result, reason=f"the profile could not be read: {error}")
        return present(search, search.run(state.context(served, at, weights)), assigned)

    def for_items(
        self,
        served: Served,
        liked: Sequence[str],
        disliked: Sequence[str],
        by: Likeness,
        request: Request,
    ) -> Result:
        search = Search(served, request, self._reader, self._settings)
        anyone = Assignment(None, None, {}, reason="similar items are the same for everyone")
        return present(search, alike(search, liked, disliked, by), anyone)

    def _from_cache(
        self, search: Search, user: str, weights: Mapping[str, float]
    ) -> Retrieved | None:
        """In one request, which finds nothing if the cached profile is out of date."""
        served, request = search.served, search.request
        cached = self._users.cached(served.manifest, user)
        # Most keystrokes follow another keystroke, and not a click.
        if cached and (request.suggesting or not cached.is_at_work):
            with suppress(StoreError):
                found = search.run(cached.context(served, request.at, weights), cached.version)
                return found if found.page.total else None
        return None


def impersonal(served: Served, weights: Mapping[str, float], at: float | None) -> UserContext:
    return UserContext.of(served, Profile(), time.time() if at is None else at, weights)
