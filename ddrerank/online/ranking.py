"""Search, recommend and similar: one way of ranking, with and without a query or a user."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ddrerank.blend.explanation import explain
from ddrerank.blend.interests import interests_in
from ddrerank.blend.profile import Profile
from ddrerank.blend.taste import Taste, taste_for
from ddrerank.config import MAX_WINDOW, Settings
from ddrerank.errors import InputError, StoreError
from ddrerank.online.assignment import Assignment
from ddrerank.online.results import Hit, Result
from ddrerank.online.served import Served
from ddrerank.online.users import UserContext, Users
from ddrerank.query.plan import Page, Plan, ProfileVersion
from ddrerank.stores.base import Reader
from ddrerank.stores.deadline import deadline
from ddrerank.text.conditions import Condition, Not, one_of_items
from ddrerank.text.filters import Filters, filter_conditions
from ddrerank.text.query import Matching, Points, TextQuery

# Without a query to narrow them, more candidates are close to the best.
_WIDER_WITHOUT_QUERY = 4
# What `similar` gives each model. It ignores the tuned weights, which are about people.
_LIKENESS = {
    "words": 0.7,
    "neighbours": 0.3,
    "content": 4.0,
    "item2vec": 0.8,
    "item_knn": 0.3,
}


@dataclass(frozen=True, slots=True)
class Request:
    query: str | None = None
    size: int = 10
    offset: int = 0
    filters: Filters | None = None
    exclude: Sequence[str] = ()
    explain: bool = False
    at: float | None = None


class Ranking:
    def __init__(self, reader: Reader, users: Users, settings: Settings) -> None:
        self._reader, self._users, self._settings = reader, users, settings

    def for_user(self, served: Served, assigned: Assignment, request: Request) -> Result:
        search = _Search(served, request, assigned, self._reader, self._settings)
        user, weights = assigned.user, assigned.weights
        if user is None:
            return search.first_found(impersonal(served, weights))
        ruled_out = None
        if cached := self._users.cached(served.manifest, user):
            # One request, which finds nothing if the cached profile is out of date.
            with suppress(StoreError):
                outlook = cached.outlook(request.at, weights)
                result = search.run(outlook, Matching.EXACT, cached.unchanged)
                if result.total:
                    return result
                ruled_out = cached.unchanged
        try:
            with deadline(self._settings.profile_timeout):
                visitor = self._users.read(served.manifest, user)
        except StoreError as error:
            self._users.evict(user)
            result = search.first_found(impersonal(served, weights))
            return replace(result, reason=f"the profile could not be read: {error}")
        outlook = visitor.outlook(request.at, weights)
        return search.first_found(outlook, skip_exact=visitor.unchanged == ruled_out)

    def for_items(
        self, served: Served, liked: Sequence[str], disliked: Sequence[str], request: Request
    ) -> Result:
        records = self._reader.items(served.manifest, {*liked, *disliked})
        cards = {record.id: record.card for record in records}
        for item in (item for item in (*liked, *disliked) if item not in cards):
            raise InputError(f"Unknown item {item!r}. Give an item_id of the served build.")
        attention = [(cards[item], 1 / len(liked)) for item in liked]
        attention += [(cards[item], -1 / max(len(liked), len(disliked))) for item in disliked]
        taste = taste_for(interests_in(attention, served.manifest.model_signals))
        outlook = UserContext.of(taste, _LIKENESS, served.manifest, Profile())
        anyone = Assignment(None, None, _LIKENESS)
        result = _Search(served, request, anyone, self._reader, self._settings).first_found(outlook)
        return replace(result, reason="similar items are the same for everyone")


class _Search:
    """One call's request, which may take several plans to answer."""

    def __init__(
        self,
        served: Served,
        request: Request,
        assigned: Assignment,
        reader: Reader,
        settings: Settings,
    ) -> None:
        self._served, self._request, self._assigned = served, request, assigned
        self._reader, self._settings = reader, settings
        self._allowed = filter_conditions(request.filters, served.manifest.columns)
        if request.exclude:
            self._allowed.append(Not(one_of_items(request.exclude)))
        self._query = None
        if request.query is not None:
            language, synonyms = served.manifest.language, served.tuning.phrases
            self._query = TextQuery(request.query, language=language, synonyms=synonyms)

    def first_found(self, outlook: UserContext, *, skip_exact: bool = False) -> Result:
        """Match more and more loosely, until something is found."""
        matchings = self._query.matchings() if self._query else [Matching.EXACT]
        for matching in matchings[1:] if skip_exact and matchings[1:] else matchings:
            result = self.run(outlook, matching)
            if result.total:
                break
        return result

    def run(
        self, outlook: UserContext, matching: Matching, unchanged: ProfileVersion | None = None
    ) -> Result:
        query, request = self._query, self._request
        required: list[Condition] = []
        points: list[Points] = []
        if query:
            required = query.required(matching)
            points = query.points(matching, self._served.tuning.field_boosts)
        plan = Plan(
            required=required + self._allowed,
            points=points,
            boosts=outlook.boosts,
            rules=self._served.tuning.rule_factors,
            size=request.size,
            offset=request.offset,
            until=request.at,
            unchanged=unchanged,
            window=self._window(outlook),
            count_up_to=max(self._settings.count_up_to, request.offset + request.size + 1),
        )
        page = Page([], 0, True)
        if query or query is None:  # A query without words finds nothing.
            page = self._reader.search(self._served.manifest, plan)
        hits = self._hits(page, plan, outlook)
        found_by = matching.value if query and page.total else None
        reason, variant = why_not_personal(self._assigned, outlook), self._assigned.variant
        return Result(hits, page.total, page.total_is_exact, not reason, reason, found_by, variant)

    def _window(self, outlook: UserContext) -> int:
        # The first phase cannot read vectors, so the more they weigh, the less sure it is.
        doubt = (1 + outlook.boosts.vector_weight) ** 2
        width = doubt if self._query else doubt * _WIDER_WITHOUT_QUERY
        return min(round(self._settings.window * width), MAX_WINDOW)

    def _hits(self, page: Page, plan: Plan, outlook: UserContext) -> list[Hit]:
        why = {}
        if self._request.explain:
            manifest, tuning = self._served.manifest, self._served.tuning
            records = self._reader.items(manifest, page.ids)
            synonyms = self._query.synonyms if self._query else {}
            why = explain(
                records, plan.points, outlook.taste, outlook.weights, tuning, manifest, synonyms
            )
        return [
            Hit(item["item_id"], score, item, why.get(item["item_id"])) for item, score in page.hits
        ]


def why_not_personal(assigned: Assignment, outlook: UserContext) -> str | None:
    if assigned.user is None:
        return "the experiment turns it off" if assigned.asker else "no user was given"
    return None if outlook.profile.uses else "the user has no history"


def impersonal(served: Served, weights: Mapping[str, float]) -> UserContext:
    return UserContext.of(Taste(), weights, served.manifest, Profile())
