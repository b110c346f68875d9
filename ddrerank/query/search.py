"""The requests that run a plan on ddrerank's own index.

The logarithm of the score is a sum, so native clauses can add up nearly all of it. The index holds
the popular items first, so the engine soon has good candidates, and skips the blocks of items that
cannot compete. The script then scores the candidates exactly.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from ddrerank.blend.formula import DAMPING_POWER, TIE_BREAKERS, Boosts
from ddrerank.query.clauses import clause, linear, matching, scoring, text_clauses
from ddrerank.query.column_fields import EDITION_FIELD, GROUP_FIELD
from ddrerank.query.levels import levels
from ddrerank.query.painless import (
    rule_params,
    score_source,
    signal_params,
    text_params,
    with_more_boosts,
)
from ddrerank.query.plan import Plan, ProfileVersion
from ddrerank.text.conditions import Not
from ddrerank.text.tags import EVERY_ITEM
from ddrerank.types import Json

# The first phase rounds a user's boosts to this many levels, each of which is one clause.
_ITEM_LEVELS, _PARENT_LEVELS = 3, 2
# Measured: leaving out boosts below this share of the strongest changes under 0.1% of the top ten.
_NEGLIGIBLE_SHARE = 0.12


@dataclass(frozen=True)
class _Personal:
    """The part of a request that does not depend on the query."""

    clauses: list[Json]
    params: Json


# An entry lasts as long as the cached profile that holds its boosts.
_personal_parts: WeakKeyDictionary[Boosts, _Personal] = WeakKeyDictionary()


class SearchBodies:
    def __init__(self, plan: Plan, vectors: str, live_index: str) -> None:
        self._plan, self._vectors = plan, vectors
        self._personal = _personal_parts.get(plan.boosts) or _personal(plan.boosts)
        self._text = text_clauses(plan.text, plan.text.groups)
        self._matching = _matching(plan, live_index)

    def rescored(self) -> Json:
        """Picks candidates and scores them. Ties fall in the order of the index."""
        exact = self._scripted({"filter": []})
        rescore = {"query_weight": 0, "rescore_query": exact}
        return self._page() | {
            "query": self._estimate(),
            "rescore": {"window_size": self._plan.window, "query": rescore},
        }

    def candidates(self) -> Json:
        """Only picks candidates. The last of a hit's sort values is its id."""
        order = self._order("name_length")
        picking = {"query": self._estimate(), "sort": order, "size": self._plan.window}
        return picking | {"track_total_hits": self._plan.count_up_to, "stored_fields": "_none_"}

    def exhaustive(self) -> Json:
        """Scores every match."""
        # The index also holds the build's tables, which have no tags.
        items = self._matching | {"filter": [clause(EVERY_ITEM), *self._matching["filter"]]}
        body = self._page() | {"query": self._scripted(items)}
        if self._plan.grouped:
            order = self._order(GROUP_FIELD, {EDITION_FIELD: "desc"})
            return body | {"sort": order, "collapse": {"field": GROUP_FIELD}}
        return body if has_index_order(self._plan) else body | {"sort": self._order("name_length")}

    def _page(self) -> Json:
        return {
            "from": self._plan.offset,
            "size": self._plan.size,
            "track_total_hits": self._plan.count_up_to,
            # Doc values spare the engine from decompressing stored documents.
            "stored_fields": "_none_",
            "docvalue_fields": ["source"],
        }

    def _estimate(self) -> Json:
        text = self._plan.text
        optional = self._text + text_clauses(text, [text.meaning.estimates] if text.meaning else [])
        signals = self._personal.clauses + _level_clauses(self._plan.query_boosts, 1)
        optional += _under_rules(signals, self._plan.rules)
        if self._text:
            return {"bool": self._matching | {"should": optional}}
        # Where nearly everything matches, a disjunction is quicker than a filter.
        anything = {"should": [scoring(EVERY_ITEM, 1), *optional], "minimum_should_match": 1}
        return {"bool": self._matching | anything}

    def _scripted(self, among: Json) -> Json:
        params = with_more_boosts(self._personal.params, self._plan.query_boosts)
        params |= rule_params(self._plan.rules) | text_params(self._plan.text)
        script = {"source": score_source(self._vectors), "params": params}
        # Without a filter, an item would have to earn some points to match.
        scored = {"filter": among["filter"] or {"match_all": {}}, "should": self._text}
        return {"script_score": {"query": {"bool": among | scored}, "script": script}}

    def _order(self, *then: Json | str) -> list[Json | str]:
        numbers = [{f"statistics.{name}": "desc"} for name in self._plan.boosts.tie_breakers]
        return ["_score", *numbers, *then, "id"]


def has_index_order(plan: Plan) -> bool:
    """Whether the plan breaks ties as `index_templates/items.json` sorts."""
    return plan.boosts.tie_breakers == TIE_BREAKERS


def _matching(plan: Plan, live_index: str) -> Json:
    parts = matching([*plan.required, *plan.selected], plan.until)
    if expected := plan.profile_version:
        parts["filter" if expected.version else "must_not"].append(_lookup(expected, live_index))
    return parts


def _lookup(expected: ProfileVersion, live_index: str) -> Json:
    """Matches every item if the live document has this version or, without one, if it exists."""
    path = f"stamp.{expected.version}" if expected.version else "exists"
    return {"terms": {"tags": {"index": live_index, "id": expected.user_key, "path": path}}}


def _under_rules(signals: list[Json], rules: Mapping[str, float]) -> list[Json]:
    if not rules:
        return signals
    damping = [
        {"filter": clause(tag), "weight": f**DAMPING_POWER} for tag, f in rules.items() if f < 1
    ]
    if signals and damping:
        signals = [
            {"function_score": {"query": {"bool": {"should": signals}}, "functions": damping}}
        ]
    # A boost cannot be negative, so sinking some items is lifting all the others.
    lifts = (scoring(tag if f > 1 else Not(tag), abs(math.log(f))) for tag, f in rules.items())
    return [*signals, *lifts]


def _level_clauses(boosts: Mapping[str, float], count: int) -> list[Json]:
    groups = levels(boosts, count, from_zero=True)
    return [{"terms": {"tags": tags, "boost": boost}} for tags, boost in groups]


def _personal(boosts: Boosts) -> _Personal:
    clauses = [linear(f"numbers.{name}", weight) for name, weight in boosts.numbers.items()]
    clauses += _level_clauses(boosts.parent_tags, _PARENT_LEVELS)
    clauses += _level_clauses(boosts.item_tags, _ITEM_LEVELS)
    least = _NEGLIGIBLE_SHARE * max([0, *boosts.raised_tags.values()])
    clauses += (scoring(tag, boost) for tag, boost in boosts.raised_tags.items() if boost > least)
    made = _personal_parts[boosts] = _Personal(clauses, signal_params(boosts, boosts.by_tag))
    return made
