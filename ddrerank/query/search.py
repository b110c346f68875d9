"""The requests that run a plan on ddrerank's own index.

The logarithm of the score is a sum, so native clauses can add up nearly all of it. The index holds
the popular items first, so the engine soon has good candidates, and skips the blocks of items that
cannot compete. The script then scores the candidates exactly.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from ddrerank.blend.formula import DAMPING_POWER, Boosts
from ddrerank.blend.signals import STATISTICS, Form
from ddrerank.query.clauses import clause, constant_score
from ddrerank.query.levels import levels
from ddrerank.query.painless import key_params, keyed, rule_params, score_source, signal_params
from ddrerank.query.plan import Plan, ProfileVersion
from ddrerank.text.conditions import Condition, Not
from ddrerank.text.tags import EVERY_ITEM, Field, item_tag, sketch_bit
from ddrerank.types import Json

_ITEM_LEVELS, _PARENT_LEVELS = 3, 2
_NEGLIGIBLE_SHARE = 0.12
_EVERY_BIT = -1


@dataclass(frozen=True)
class _Personal:
    """The part of a request that does not depend on the query."""

    clauses: list[Json]
    params: Json
    keyed: list[tuple[int, float]]
    items: list[tuple[int, str, float]]  # Each one's sketch, id and boost.


# Lasts as long as the cached profile that holds the boosts.
_personal_parts: WeakKeyDictionary[Boosts, _Personal] = WeakKeyDictionary()


class SearchBodies:
    def __init__(self, plan: Plan, vectors: str, live_index: str) -> None:
        self._plan, self._vectors = plan, vectors
        self._personal = _personal_parts.get(plan.boosts) or _personal(plan.boosts)
        self._items = _possible_items(self._personal, plan.required)
        self._text = [constant_score(points.condition, points.amount) for points in plan.points]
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
        picking = {"query": self._estimate(), "sort": self._order(), "size": self._plan.window}
        return picking | {"track_total_hits": self._plan.count_up_to, "stored_fields": "_none_"}

    def exhaustive(self) -> Json:
        """Scores every match."""
        body = self._page() | {"query": self._scripted(self._matching)}
        return body if has_index_order(self._plan) else body | {"sort": self._order()}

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
        signals = self._personal.clauses + _level_clauses(self._items, _ITEM_LEVELS)
        optional = self._text + _under_rules(signals, self._plan.rules)
        if self._text:
            return {"bool": self._matching | {"should": optional}}
        # Where nearly everything matches, a disjunction is quicker than a filter.
        anything = {"should": [constant_score(EVERY_ITEM, 1), *optional], "minimum_should_match": 1}
        return {"bool": self._matching | anything}

    def _scripted(self, matching: Json) -> Json:
        keys = key_params(self._personal.keyed + keyed(self._items))
        params = self._personal.params | keys | rule_params(self._plan.rules)
        script = {"source": score_source(self._vectors), "params": params}
        # Without a filter, an item would have to earn some points to match.
        scoring = {"filter": matching["filter"] or {"match_all": {}}, "should": self._text}
        query = {"bool": matching | scoring}
        return {"script_score": {"query": query, "script": script}}

    def _order(self) -> list[Json | str]:
        statistics = [{f"statistics.{name}": "desc"} for name in self._plan.boosts.tie_breakers]
        return ["_score", *statistics, "name_length", "id"]


def has_index_order(plan: Plan) -> bool:
    """Whether the plan breaks ties as `index_templates/items.json` sorts."""
    return plan.boosts.tie_breakers == STATISTICS


def _matching(plan: Plan, live_index: str) -> Json:
    required = [clause(each) for each in plan.required if not isinstance(each, Not)]
    refused = [clause(each.part) for each in plan.required if isinstance(each, Not)]
    if plan.until is not None:
        refused.append({"range": {"created": {"gt": plan.until}}})
    if plan.unchanged:
        (required if plan.unchanged.stamp else refused).append(_lookup(plan.unchanged, live_index))
    return {"filter": required, "must_not": refused}


def _lookup(unchanged: ProfileVersion, live_index: str) -> Json:
    """Matches every item if the live document has this stamp or, without one, if it exists."""
    path = f"stamp.{unchanged.stamp}" if unchanged.stamp else "exists"
    return {"terms": {"tags": {"index": live_index, "id": unchanged.handle, "path": path}}}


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
    lifts = (
        constant_score(tag if f > 1 else Not(tag), abs(math.log(f))) for tag, f in rules.items()
    )
    return [*signals, *lifts]


def _level_clauses(boosts: Mapping[str, float], count: int) -> list[Json]:
    groups = levels(boosts, count, from_zero=True)
    return [{"terms": {"tags": tags, "boost": boost}} for tags, boost in groups]


def _possible_items(personal: _Personal, required: Sequence[Condition]) -> dict[str, float]:
    """The boosts by tag of the user's items, without those that lack a word of the query."""
    needed = 0
    for condition in required:
        if isinstance(condition, str) and condition.startswith(Field.ANYWHERE):
            needed |= sketch_bit(condition)
    return {
        item_tag(item): boost for sketch, item, boost in personal.items if sketch & needed == needed
    }


def _personal(boosts: Boosts) -> _Personal:
    clauses: list[Json] = [
        {"rank_feature": {"field": f"features.{name}", "linear": {}, "boost": weight}}
        for name, weight in boosts.statistics.items()
    ]
    parents = boosts.tagged(Form.PARENTS)
    # Every clause costs time, and one far below the strongest word's rarely changes who is picked.
    least = _NEGLIGIBLE_SHARE * max([0, *boosts.likely_words.values()])
    clauses += _level_clauses(parents, _PARENT_LEVELS)
    clauses += (constant_score(tag, x) for tag, x in boosts.likely_words.items() if x > least)
    pairs = keyed(parents | boosts.tagged(Form.WORDS))
    own = boosts.maps.get(Form.ITEMS, {})
    items = [(boosts.sketches.get(item, _EVERY_BIT), item, x) for item, x in own.items()]
    made = _personal_parts[boosts] = _Personal(clauses, signal_params(boosts), sorted(pairs), items)
    return made
