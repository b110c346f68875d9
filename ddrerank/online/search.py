"""One call's way through the three stages: understand the query, retrieve, and score."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ddrerank.config import MAX_WINDOW, Settings
from ddrerank.features.columns import meeting
from ddrerank.features.items import ItemRecord
from ddrerank.limits import DEFAULT_FACET_SIZE
from ddrerank.matching.matchers.names import OUTRIGHT_POINTS, whole_name_tag
from ddrerank.matching.query import Requirement, TextQuery
from ddrerank.matching.text_score import NO_TEXT, TextScore
from ddrerank.names import plain_name
from ddrerank.online.context import UserContext
from ddrerank.online.scope import Scope
from ddrerank.online.served import Served
from ddrerank.query.plan import Facet, Page, Plan, ProfileVersion
from ddrerank.signals import found_items
from ddrerank.stores.base import Reader
from ddrerank.text.conditions import NOTHING
from ddrerank.text.filters import GROUP, Filter, Filters, known_column

# The engine's first phase is less sure of the best candidates without words to narrow them, or
# with a sentence vector that it cannot read. Both are measured.
_WIDER_WITHOUT_WORDS, _WIDER_BY_MEANING = 4, 8
# Measured: up to this many windows of matches, scoring them all is quicker than picking candidates.
FEW_WINDOWS = 20
# A score that an item which was named outright has, even under a house rule that sinks it.
_OUTRIGHT_SCORE = math.exp(OUTRIGHT_POINTS / 2)


@dataclass(frozen=True, slots=True)
class Request:
    query: str | None = None
    size: int = 10
    offset: int = 0
    filters: Filters | None = None
    exclude: Sequence[str] = ()
    explain: bool = False
    at: float | None = None
    match: Requirement = "any"
    selected: Filters | None = None
    facets: Sequence[str] = ()
    facet_size: int = DEFAULT_FACET_SIZE
    highlight: bool = False
    group: bool = False
    suggesting: bool = False  # The query is a name that is still being typed.
    # For `personalize`: by words only, uncounted, and an error rather than an impersonal order.
    for_host: bool = False
    by_admin: bool = False  # An admin sees every item, so needs no filter on the access columns.


class Retrieved(NamedTuple):
    user: UserContext
    plan: Plan
    page: Page
    query: TextQuery | None = None


class Search:
    """The query is understood once, and may then be run for more than one state of the user."""

    def __init__(
        self, served: Served, request: Request, reader: Reader, settings: Settings
    ) -> None:
        self.served, self.request, self.reader = served, request, reader
        self._settings, manifest = settings, served.manifest
        on_access = {*manifest.access_columns, *map(plain_name, settings.access_columns or ())}
        self.scope = Scope.of(
            request.filters,
            request.selected,
            request.exclude,
            manifest.columns,
            None if request.by_admin or request.for_host else on_access,
        )
        self.notice: str | None = None
        self._query: TextQuery | None = None

    def query(self) -> TextQuery | None:
        request, served = self.request, self.served
        if self._query is None and request.query is not None:
            by_words = request.for_host or request.suggesting
            meanings, self.notice = served.tables.meanings(
                False if by_words else self._settings.semantic
            )
            query = served.understand(request.query, meanings, request.match)
            self._query = query.under(self.scope.access)
        return self._query

    def run(self, user: UserContext, version: ProfileVersion | None = None) -> Retrieved:
        """With a `version`, it finds nothing if the user's profile is out of date."""
        if (query := self.query()) is None:
            return self.listed(user, version)
        if not query:
            return self.listed(user, version, NOTHING)
        user = self.visible(user).asking(query.text, self.served.manifest)
        return Retrieved(user, *self._matched(query, user, version), query)

    def listed(
        self, user: UserContext, version: ProfileVersion | None, *required: Filter
    ) -> Retrieved:
        """With no query."""
        user = self.visible(user)
        plan = self.plan(user, version, *required)
        return Retrieved(user, plan, self.found(plan))

    def visible(self, user: UserContext) -> UserContext:
        return user.without_parent_names(self.served.manifest) if self.scope.access else user

    def accessible(self, items: Sequence[ItemRecord]) -> list[ItemRecord]:
        return meeting(items, self.scope.access, self.served.manifest.decimal_comma_columns)

    def plan(
        self,
        user: UserContext,
        version: ProfileVersion | None,
        *required: Filter,
        text: TextScore = NO_TEXT,
    ) -> Plan:
        request = self.request
        is_counted = not (request.for_host or request.group)
        return Plan(
            required=[*required, *self.scope.allowed],
            selected=self.scope.chosen(),
            text=text,
            boosts=user.boosts,
            query_boosts=user.query_boosts,
            rules=self.served.tuning.rule_factors,
            size=request.size,
            offset=request.offset,
            until=request.at,
            profile_version=version,
            # The engines cannot both rescore and collapse.
            window=0 if request.group else self._window(user, text),
            count_up_to=self.most_counted if is_counted else request.offset + request.size + 1,
            grouped=request.group,
            facets=self._facets(),
        )

    def found(self, plan: Plan) -> Page:
        return self.reader.search(self.served.manifest, plan)

    @property
    def most_counted(self) -> int:
        return max(self._settings.count_up_to, self.request.offset + self.request.size + 1)

    def _facets(self) -> dict[str, Facet]:
        request, scope = self.request, self.scope
        columns = {
            name: known_column(name, self.served.manifest.columns) for name in request.facets
        }
        facets = {n: Facet(c, scope.chosen(c), request.facet_size) for n, c in columns.items()}
        if request.group:
            facets[GROUP] = Facet(GROUP, scope.chosen(), self.most_counted + 1)
        return facets

    def _matched(
        self, query: TextQuery, user: UserContext, version: ProfileVersion | None
    ) -> tuple[Plan, Page]:
        """Whether two words name an item outright depends on the items that this user may see.

        The search goes ahead on the answer that this process last had, and is repeated if wrong.
        """
        chosen = found_items(user.values, self.served.manifest.signals, user.weights)
        are_few = query.most_matches <= FEW_WINDOWS * self._settings.window

        def attempt(outright: bool) -> tuple[Plan, Page]:
            text = query.score(self.served.tuning.field_boosts, chosen, outright)
            plan = self.plan(user, version, query.matches(chosen), text=text)
            if are_few and not text.meaning:
                plan = replace(plan, window=0)
            return plan, self.found(plan)

        rival, contested = query.rival_name, self.served.tables.contested_names
        outright = rival not in contested
        plan, page = attempt(outright)
        if not (rival and page.hits) or _is_settled(plan, page, rival, outright):
            return plan, page
        probe = Plan([rival, *self.scope.allowed], plan.boosts, size=0, until=plan.until)
        if (has_rival := bool(self.found(probe).total)) != outright:
            return plan, page
        if has_rival:
            contested.add(rival)
        return attempt(not has_rival)

    def _window(self, user: UserContext, text: TextScore) -> int:
        # The first phase cannot read vectors, so the more they weigh, the less sure it is.
        width = (1 + user.boosts.vector_weight) ** 2
        width *= 1 if text.groups else _WIDER_WITHOUT_WORDS
        width *= 1 + _WIDER_BY_MEANING * text.meaning.weight if text.meaning else 1
        return min(round(self._settings.window * width), MAX_WINDOW)


def _is_settled(plan: Plan, page: Page, rival: str, outright: bool) -> bool:
    if outright:  # Then nothing was named outright, so the answer makes no difference.
        return not plan.offset and page.hits[0][1] < _OUTRIGHT_SCORE
    return any(whole_name_tag(item["name"]) == rival for item, _ in page.hits)
