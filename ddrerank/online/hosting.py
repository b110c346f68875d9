"""Gather what `personalize` needs, within a deadline, and never stop the host's search."""

import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

from ddrerank.blend.formula import NO_BOOSTS, Boosts
from ddrerank.config import Settings
from ddrerank.errors import InputError, StoreError
from ddrerank.limits import MAX_QUERY_CHARACTERS
from ddrerank.online.assignment import Assignment, assign
from ddrerank.online.context import UserContext
from ddrerank.online.host_ids import IdChecks
from ddrerank.online.presenting import why_not_personal
from ddrerank.online.ranking import Ranking, impersonal
from ddrerank.online.results import HostBody, Result
from ddrerank.online.search import Request
from ddrerank.online.served import Served, Watcher
from ddrerank.online.shown_lists import ShownLists
from ddrerank.online.users import Users
from ddrerank.query import host, host_functions
from ddrerank.query.host_functions import HostBoosts, HostFields
from ddrerank.query.host_text import HostText, host_text
from ddrerank.query.plan import Plan
from ddrerank.stores.base import Store
from ddrerank.stores.deadline import awaited, deadline, not_counted
from ddrerank.stores.forks import per_process
from ddrerank.text.words import squash, typed_words
from ddrerank.types import Json

_POPULAR_ITEMS = 200
_RANKED_ITEMS = 20
_CALLS_AT_ONCE = 64


@dataclass(frozen=True)
class HostRequest:
    user: str | None
    body: Mapping[str, Any]
    fields: HostFields
    at: float | None
    query: str | None
    index: str | None


class Hosting:
    def __init__(
        self,
        store: Store,
        watcher: Watcher,
        users: Users,
        ranking: Ranking,
        shown: ShownLists,
        settings: Settings,
    ) -> None:
        self._reader, self._watcher, self._users = store.reader, watcher, users
        self._ranking, self._shown, self._settings = ranking, shown, settings
        self._id_checks = IdChecks(store)
        self._workers = per_process(lambda: ThreadPoolExecutor(_CALLS_AT_ONCE, "ddrerank-host"))
        self._popular: WeakKeyDictionary[Served, dict[object, dict[str, float]]] = (
            WeakKeyDictionary()
        )
        self._levels: WeakKeyDictionary[Boosts, dict[bool, HostBoosts]] = WeakKeyDictionary()

    def personalize(self, request: HostRequest) -> HostBody:
        typed = host_text(request.body)
        typed = typed if request.query is None else typed._replace(text=request.query)
        if reason := host.obstacle(request.body, typed):
            return _unchanged(request, reason)
        # A cursor holds a personalised score, which means nothing to any other ranking.
        has_cursor = bool(request.body.get("search_after"))
        if has_cursor and request.at is None:
            raise InputError("A body with search_after needs `at`: pass the same for every page.")

        def work() -> HostBody:
            return self._watcher.using(lambda served: self._personalized(served, request, typed))

        try:
            # In another thread, so that this one can leave on time whatever holds the work up.
            with deadline(seconds := self._settings.profile_timeout):
                return awaited(self._workers().submit(copy_context().run, work), seconds)
        except StoreError as error:
            if has_cursor:
                raise
            return _unchanged(request, f"ddrerank could not be read: {error}")

    def close(self) -> None:
        self._workers.release().shutdown(wait=False)

    def _personalized(self, served: Served, request: HostRequest, typed: HostText) -> HostBody:
        has_words = bool(typed_words(typed.text or ""))
        with not_counted(), deadline(self._settings.timeout):
            problem = self._id_checks.problem(served.manifest, request.index, request.fields.id)
            if has_words:
                served.tables.parser()
        if problem:
            return _unchanged(request, problem)
        assigned = assign(served, request.user, self._settings.excluded_users)
        if has_words:
            functions, reason, variant = self._for_text(served, assigned, request, typed)
        else:
            user = self._context(served, assigned, request.at)
            functions = self._for_listing(served, assigned, request.fields, user)
            reason = why_not_personal(assigned, user)
            variant = None if user.profile.has_opted_out else assigned.variant
        is_later_page = request.body.get("from") or request.body.get("search_after")
        query = typed.text[:MAX_QUERY_CHARACTERS] if typed.text and not is_later_page else None
        self._shown.add(served, assigned._replace(variant=variant), request.at, query)
        return HostBody(host.personalized_body(request.body, functions), reason, variant)

    def _for_text(
        self, served: Served, assigned: Assignment, request: HostRequest, typed: HostText
    ) -> tuple[list[Json], str | None, str | None]:
        """Only our own search knows which items match well, so only its best are lifted."""
        text, fields = (typed.text or "")[:MAX_QUERY_CHARACTERS], request.fields
        strength, functions = self._settings.host_strength, list[Json]()
        if served.is_attached(fields.id) and (rules := served.tuning.rule_factors):
            # Through attached documents, a rule reaches every match and not only our best.
            functions.append(
                host_functions.attached(NO_BOOSTS, rules, False, 0, served.manifest.build)
            )
        search = Request(text, _RANKED_ITEMS, at=request.at, match="content", for_host=True)
        result = self._ranking.for_user(served, assigned, search)
        if result.hits:
            functions += host_functions.for_full_matches(_scores(result, text), fields, strength)
        else:
            result = self._ranking.for_user(served, assigned, replace(search, match="any"))
            own = self._context(served, assigned, request.at).boosts.items
            functions += host_functions.for_partial_matches(
                _scores(result, text), own, typed.every_word(), fields, strength
            )
        return functions, result.reason, result.variant

    def _for_listing(
        self, served: Served, assigned: Assignment, fields: HostFields, user: UserContext
    ) -> list[Json]:
        """Without text all matches are equally good, so any of them may be lifted."""
        boosts, strength = user.boosts, self._settings.host_strength
        build = served.manifest.build if served.is_attached(fields.id) else None
        known = self._levels.setdefault(boosts, {})
        if (levels := known.get(bool(build))) is None:
            popular = self._popular_items(served, assigned)
            neighbours = user.profile.features.get("neighbours", {})
            levels = known[bool(build)] = HostBoosts.of(
                boosts, neighbours, popular, served.manifest.language, attached=bool(build)
            )
        functions = host_functions.for_listing(levels, fields, strength, build)
        if build:
            rules, with_parents = served.tuning.rule_factors, fields.parent is None
            functions.append(host_functions.attached(boosts, rules, with_parents, strength, build))
        return functions

    def _context(self, served: Served, assigned: Assignment, at: float | None) -> UserContext:
        if assigned.user_key is None:
            return impersonal(served, assigned.weights, at)
        state = self._users.current(served.manifest, assigned.user_key)
        return state.context(served, at, assigned.weights)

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


def _scores(result: Result, text: str) -> dict[str, float]:
    """An item whose name is the query gets our best score, so that the host decides between them.

    That is stricter than our own order, since a host's users expect it there.
    """
    scores, name = {hit.id: hit.score for hit in result.hits}, squash(text)
    named = [hit.id for hit in result.hits if squash(hit.source["name"]) == name]
    return scores | dict.fromkeys(named[:1], max(scores.values(), default=0))


def _unchanged(request: HostRequest, reason: str) -> HostBody:
    return HostBody(deepcopy(dict(request.body)), reason)
