"""Gather what `personalize` needs, within a deadline, and never stop the host's search."""

import math
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from ddrerank.blend.formula import Boosts
from ddrerank.config import Settings
from ddrerank.errors import InputError, StoreError
from ddrerank.online.assignment import Assignment, assign
from ddrerank.online.ranking import impersonal
from ddrerank.online.results import HostBody
from ddrerank.online.search import why_not_personal
from ddrerank.online.served import Served, Watcher
from ddrerank.online.shown_lists import ShownLists
from ddrerank.online.users import Users
from ddrerank.query import host
from ddrerank.query.plan import Plan
from ddrerank.stores.base import Reader
from ddrerank.stores.deadline import deadline

_POPULAR_ITEMS = 200


@dataclass(frozen=True)
class HostRequest:
    user: str | None
    body: Mapping[str, Any]
    id_field: str
    parent_field: str | None
    at: float | None


class Hosting:
    def __init__(
        self,
        reader: Reader,
        watcher: Watcher,
        users: Users,
        shown: ShownLists,
        settings: Settings,
    ) -> None:
        self._reader, self._watcher, self._users = reader, watcher, users
        self._shown, self._settings = shown, settings
        self._popular: WeakKeyDictionary[Served, dict[object, dict[str, float]]] = (
            WeakKeyDictionary()
        )
        self._levels: WeakKeyDictionary[Boosts, dict[str | None, host.HostBoosts]] = (
            WeakKeyDictionary()
        )

    def personalize(self, request: HostRequest) -> HostBody:
        if reason := host.obstacle(request.body):
            return HostBody(deepcopy(dict(request.body)), reason)
        # A cursor holds a personalised score, which means nothing to any other ranking.
        has_cursor = bool(request.body.get("search_after"))
        if has_cursor and request.at is None:
            raise InputError("A body with search_after needs `at`: pass the same for every page.")
        try:
            with deadline(self._settings.profile_timeout):
                return self._watcher.using(lambda served: self._personalized(served, request))
        except StoreError as error:
            if has_cursor:
                raise
            return HostBody(deepcopy(dict(request.body)), f"ddrerank could not be read: {error}")

    def _personalized(self, served: Served, request: HostRequest) -> HostBody:
        assigned = assign(served, request.user, self._settings.events.exclude_users)
        if assigned.user is None:
            user = impersonal(served, assigned.weights, request.at)
        else:
            state = self._users.current(served.manifest, assigned.user)
            user = state.context(served, request.at, assigned.weights)
        boosts, strength = user.boosts, self._settings.host_strength
        build = served.manifest.build if served.is_attached(request.id_field) else None
        known = self._levels.setdefault(boosts, {})
        if (levels := known.get(build)) is None:
            popular = self._popular_items(served, assigned)
            neighbours = user.profile.features.get("neighbours", {})
            levels = known[build] = host.HostBoosts.of(
                boosts, neighbours, popular, served.manifest.language, attached=bool(build)
            )
        functions = host.native_functions(
            levels, request.id_field, request.parent_field, strength, build
        )
        if build:
            rules, with_parents = served.tuning.rule_factors, request.parent_field is None
            functions.append(host.attached_function(boosts, rules, with_parents, strength, build))
        if user.profile.has_opted_out:
            assigned = assigned._replace(variant=None)
        self._shown.add(served, assigned, None, request.at)
        body = host.personalized_body(request.body, functions)
        return HostBody(body, why_not_personal(assigned, user), assigned.variant)

    def _popular_items(self, served: Served, assigned: Assignment) -> dict[str, float]:
        """The items with the highest non-personal boosts, and by how much they lead the rest."""
        boosts = impersonal(served, assigned.weights, None).boosts
        known, key = self._popular.setdefault(served, {}), tuple(boosts.numbers.items())
        if key not in known:
            plan = Plan([], boosts, size=_POPULAR_ITEMS + 1, window=4 * _POPULAR_ITEMS)
            page = self._reader.search(served.manifest, plan)
            scores = [score for _, score in page.hits]
            known[key] = {
                i: math.log(s / scores[-1]) for i, s in zip(page.ids, scores, strict=True)
            }
        return known[key]
