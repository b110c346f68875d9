"""One call's way through the three stages: understand the query, retrieve, and score."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ddrerank.blend.explanation import explain
from ddrerank.config import MAX_WINDOW, Settings
from ddrerank.features.items import meeting
from ddrerank.matching.matchers.names import OUTRIGHT_POINTS, whole_name_tag
from ddrerank.matching.query import Requirement, TextQuery
from ddrerank.names import plain_name
from ddrerank.online.assignment import Assignment
from ddrerank.online.context import UserContext
from ddrerank.online.results import Hit, Result
from ddrerank.online.served import Served
from ddrerank.query.plan import NO_HITS, Page, Plan, ProfileVersion
from ddrerank.signals import found_items
from ddrerank.stores.base import Reader
from ddrerank.text.conditions import Not, one_of_items
from ddrerank.text.filters import Filters, access_filters, filter_conditions

# The engine's first phase is less sure of the best candidates without a query to narrow them, or
# with a sentence vector that it cannot read.
_WIDER_WHEN_UNSURE = 4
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
    # For `personalize`: by words only, uncounted, and an error rather than an impersonal order.
    for_host: bool = False
    by_admin: bool = False  # An admin sees every item, so needs no filter on the access columns.


class Search:
    """The query is understood once, and may then be run for more than one state of the user."""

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
        access_columns = {
            *served.manifest.access_columns,
            *map(plain_name, settings.access_columns or ()),
        }
        sees_all = request.by_admin or request.for_host
        on_access = None if sees_all else access_filters(request.filters, access_columns)
        self.access = filter_conditions(on_access, served.manifest.columns)
        if request.exclude:
            self._allowed.append(Not(one_of_items(request.exclude)))
        self._query, self._notice = None, None
        if request.query is not None:
            parser, synonyms = served.tables.parser(), served.tuning.phrases
            meanings, self._notice = served.tables.meanings(
                False if request.for_host else settings.semantic
            )
            self._query = TextQuery(
                request.query,
                parser,
                synonyms,
                meanings,
                match=request.match,
                access=self.access,
            )

    def run(self, user: UserContext, version: ProfileVersion | None = None) -> Result:
        """With a `version`, it finds nothing if the user's profile is out of date."""
        query = self._query
        if query:
            user = user.asking(query.text, self._served.manifest)
        if self.access:
            user = user.without_parent_names(self._served.manifest)
        plan, page = self._retrieved(user, version)
        reason = why_not_personal(self._assigned, user)
        return Result(
            hits=self._hits(page, plan, user),
            total=page.total,
            total_is_exact=page.total_is_exact,
            personalized=not reason,
            reason=reason,
            matching=self._matching(page),
            variant=None if user.profile.has_opted_out else self._assigned.variant,
            notice=self._notice,
        )

    def _retrieved(self, user: UserContext, version: ProfileVersion | None) -> tuple[Plan, Page]:
        """Whether two words name an item outright depends on the items that this user may see.

        The search goes ahead on the answer that this process last had, and is repeated if wrong.
        """
        rival = self._query.rival_name if self._query else None
        contested = self._served.tables.contested_names
        outright = rival not in contested
        plan = self._plan(user, version, outright)
        page = self._found(plan) if self._query or self._query is None else NO_HITS
        if not (rival and page.hits) or self._is_settled(plan, page, rival, outright):
            return plan, page
        probe = Plan([rival, *self._allowed], plan.boosts, size=0, until=plan.until)
        if (has_rival := bool(self._found(probe).total)) != outright:
            return plan, page
        if has_rival:
            contested.add(rival)
        plan = self._plan(user, version, not has_rival)
        return plan, self._found(plan)

    def _is_settled(self, plan: Plan, page: Page, rival: str, outright: bool) -> bool:
        if outright:  # Then nothing was named outright, so the answer makes no difference.
            return not plan.offset and page.hits[0][1] < _OUTRIGHT_SCORE
        return any(whole_name_tag(item["name"]) == rival for item, _ in page.hits)

    def _plan(self, user: UserContext, version: ProfileVersion | None, outright: bool) -> Plan:
        request, tuning = self._request, self._served.tuning
        plan = Plan(
            required=self._allowed,
            boosts=user.boosts,
            rules=tuning.rule_factors,
            size=request.size,
            offset=request.offset,
            until=request.at,
            profile_version=version,
            count_up_to=max(
                1 if request.for_host else self._settings.count_up_to,
                request.offset + request.size + 1,
            ),
        )
        if query := self._query:
            chosen = found_items(user.values, self._served.manifest.signals, user.weights)
            text = query.score(tuning.field_boosts, chosen, outright)
            plan = replace(plan, required=[query.matches(chosen), *self._allowed], text=text)
        return replace(plan, window=self._window(plan))

    def _found(self, plan: Plan) -> Page:
        return self._reader.search(self._served.manifest, plan)

    def _matching(self, page: Page) -> str | None:
        if not (self._query and page.hits) or self._request.for_host:
            return None
        item = page.hits[0][0]

        def parent_name() -> str:
            parents = self._reader.items(self._served.manifest, [item.get("parent_id") or " "])
            return "".join(each.columns["name"] for each in meeting(parents, self.access))

        return self._query.matching(item, parent_name).value

    def _window(self, plan: Plan) -> int:
        # The first phase cannot read vectors, so the more they weigh, the less sure it is.
        width = (1 + plan.boosts.vector_weight) ** 2
        if not plan.text.groups or plan.text.vector is not None:
            width *= _WIDER_WHEN_UNSURE
        return min(round(self._settings.window * width), MAX_WINDOW)

    def _hits(self, page: Page, plan: Plan, user: UserContext) -> list[Hit]:
        why = {}
        if self._request.explain:
            manifest, tuning = self._served.manifest, self._served.tuning
            records = self._reader.items(manifest, page.ids)
            synonyms = self._query.synonyms if self._query else {}
            why = explain(records, plan.text, user.values, user.weights, tuning, manifest, synonyms)
        return [
            Hit(item["item_id"], score, item, why.get(item["item_id"])) for item, score in page.hits
        ]


def why_not_personal(assigned: Assignment, user: UserContext) -> str | None:
    if assigned.user_key is None:
        return assigned.reason or "no user was given"
    if user.profile.has_opted_out:
        return "the user has opted out"
    return None if user.profile.uses or "team" in user.values else "the user has no history"
