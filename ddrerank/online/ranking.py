"""Search, recommend and similar: one way of ranking, with and without a query or a user."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from ddrerank.config import Settings
from ddrerank.errors import InputError, StoreError
from ddrerank.features.items import meeting
from ddrerank.features.users import Profile
from ddrerank.online.assignment import Assignment
from ddrerank.online.context import UserContext
from ddrerank.online.results import Result
from ddrerank.online.search import Request, Search
from ddrerank.online.served import Served
from ddrerank.online.users import Users
from ddrerank.signals import user_features
from ddrerank.stores.base import Reader
from ddrerank.stores.deadline import deadline

# What `similar` gives each model. It ignores the tuned weights, which are about people.
_LIKENESS = {
    "words": 0.7,
    "neighbours": 0.3,
    "content": 4.0,
    "item2vec": 0.8,
    "item_knn": 0.3,
}


class Ranking:
    def __init__(self, reader: Reader, users: Users, settings: Settings) -> None:
        self._reader, self._users, self._settings = reader, users, settings

    def for_user(self, served: Served, assigned: Assignment, request: Request) -> Result:
        search = Search(served, request, assigned, self._reader, self._settings)
        user, weights, at = assigned.user_key, assigned.weights, request.at
        if user is None:
            return search.run(impersonal(served, weights, at))
        cached, result = self._users.cached(served.manifest, user), None
        if cached:
            # One request, which finds nothing if the cached profile is out of date.
            with suppress(StoreError):
                result = search.run(cached.context(served, at, weights), cached.version)
        if result and result.total:
            return result
        try:
            with deadline(self._settings.profile_timeout):
                state = self._users.read(served.manifest, user)
        except StoreError as error:
            self._users.evict(user)
            if request.for_host:
                raise
            result = search.run(impersonal(served, weights, at))
            return replace(result, reason=f"the profile could not be read: {error}")
        if result and cached and cached.version == state.version:
            return result
        return search.run(state.context(served, at, weights))

    def for_items(
        self, served: Served, liked: Sequence[str], disliked: Sequence[str], request: Request
    ) -> Result:
        anyone = Assignment(None, None, _LIKENESS)
        search = Search(served, request, anyone, self._reader, self._settings)
        records = self._reader.items(served.manifest, {*liked, *disliked})
        items = {record.id: record.features for record in meeting(records, search.access)}
        for item in (item for item in (*liked, *disliked) if item not in items):
            raise InputError(f"Unknown item {item!r}. Give an item_id of the served build.")
        attention = [(items[item], 1 / len(liked)) for item in liked]
        attention += [(items[item], -1 / max(len(liked), len(disliked))) for item in disliked]
        profile = Profile(features=user_features(attention, served.manifest.signals.values()))
        result = search.run(UserContext.of(served, profile, 0, _LIKENESS))
        return replace(result, reason="similar items are the same for everyone")


def impersonal(served: Served, weights: Mapping[str, float], at: float | None) -> UserContext:
    return UserContext.of(served, Profile(), time.time() if at is None else at, weights)
