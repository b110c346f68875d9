"""The request that runs a plan on ddrerank's own index.

The logarithm of the score is a sum, so native clauses can add up nearly all of it while the engine
skips blocks of items that cannot compete. The script then scores the best candidates exactly.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from ddrerank.blend.formula import DAMPING_POWER, Boosts
from ddrerank.blend.signals import Form
from ddrerank.query.levels import levels
from ddrerank.query.painless import key_params, keyed, rule_params, score_source, signal_params
from ddrerank.query.plan import Plan, Unchanged
from ddrerank.text.conditions import AllOf, AnyOf, Condition, Not, Resembles, StartsWith
from ddrerank.text.tags import EVERY_ITEM, Field, item_tag, sketch_bit
from ddrerank.types import Json

_ITEM_LEVELS, _PARENT_LEVELS = 3, 2
_NEGLIGIBLE_SHARE = 0.12


@dataclass(frozen=True)
class _Personal:
    """The part of a request that does not depend on the query."""

    clauses: list[Json]
    params: Json
    keyed: list[tuple[int, float]]


# Lasts as long as the cached profile that holds the boosts.
_personal_parts: WeakKeyDictionary[Boosts, _Personal] = WeakKeyDictionary()


def search_body(plan: Plan, vectors: str, live_index: str) -> Json:
    personal = _personal_parts.get(plan.boosts) or _personal(plan.boosts)
    _personal_parts[plan.boosts] = personal
    text = [_earning(points.condition, points.amount) for points in plan.points]
    items = _possible_items(plan)
    params = personal.params | key_params(personal.keyed + keyed(items)) | rule_params(plan.rules)
    script = {"source": score_source(vectors), "params": params}
    matching = _matching(plan, live_index)
    body: Json = {
        "from": plan.offset,
        "size": plan.size,
        "track_total_hits": plan.count_up_to,
        # Doc values spare the engine from decompressing stored documents.
        "stored_fields": "_none_",
        "docvalue_fields": ["source"],
    }
    if not plan.window or not plan.size:
        return body | {"query": _scripted(matching | {"should": text}, script)}
    # Lucene skips blocks only when some optional clause must match, hence one that always does.
    signals = personal.clauses + _level_clauses(items, _ITEM_LEVELS)
    estimate = [_earning(EVERY_ITEM, 1), *text, *_under_rules(signals, plan.rules)]
    exact = _scripted({"filter": [{"match_all": {}}], "should": text}, script)
    return body | {
        "query": {"bool": matching | {"should": estimate, "minimum_should_match": 1}},
        "rescore": {
            "window_size": plan.window,
            "query": {"query_weight": 0, "rescore_query": exact},
        },
    }


def clause(condition: Condition) -> Json:
    match condition:
        case str():
            return {"term": {"tags": condition}}
        case StartsWith(prefix):
            return {"prefix": {"tags": prefix}}
        case Resembles(field, word, edits):
            fuzzy = {"value": field + word, "fuzziness": edits, "prefix_length": len(field)}
            return {"fuzzy": {"tags": fuzzy | {"rewrite": "constant_score"}}}
        case AllOf(parts):
            return {"bool": {"filter": list(map(clause, parts))}}
        case AnyOf(parts) if all(isinstance(part, str) for part in parts):
            return {"terms": {"tags": parts}}
        case AnyOf(parts):
            return {"bool": {"should": list(map(clause, parts))}}
        case Not(part):
            return {"bool": {"must_not": clause(part)}}


def _matching(plan: Plan, live_index: str) -> Json:
    required = list(map(clause, plan.required or [EVERY_ITEM]))
    refused = [] if plan.until is None else [{"range": {"created": {"gt": plan.until}}}]
    if plan.unchanged:
        (required if plan.unchanged.stamp else refused).append(_lookup(plan.unchanged, live_index))
    return {"filter": required, "must_not": refused}


def _lookup(unchanged: Unchanged, live_index: str) -> Json:
    """Matches every item if the live document has this stamp or, without one, if it exists."""
    path = f"stamp.{unchanged.stamp}" if unchanged.stamp else "exists"
    return {"terms": {"tags": {"index": live_index, "id": unchanged.handle, "path": path}}}


def _scripted(query: Json, script: Json) -> Json:
    return {"script_score": {"query": {"bool": query}, "script": script}}


def _earning(condition: Condition, amount: float) -> Json:
    if isinstance(condition, str):
        # The field's similarity is boolean, so a term scores its boost.
        return {"term": {"tags": {"value": condition, "boost": amount}}}
    return {"constant_score": {"filter": clause(condition), "boost": amount}}


def _under_rules(signals: list[Json], rules: Mapping[str, float]) -> list[Json]:
    damping = [
        {"filter": clause(tag), "weight": f**DAMPING_POWER} for tag, f in rules.items() if f < 1
    ]
    if signals and damping:
        signals = [
            {"function_score": {"query": {"bool": {"should": signals}}, "functions": damping}}
        ]
    # A boost cannot be negative, so sinking some items is lifting all the others.
    lifts = (_earning(tag if f > 1 else Not(tag), abs(math.log(f))) for tag, f in rules.items())
    return [*signals, *lifts]


def _level_clauses(boosts: Mapping[str, float], count: int) -> list[Json]:
    return [{"terms": {"tags": tags, "boost": boost}} for tags, boost in levels(boosts, count)]


def _possible_items(plan: Plan) -> dict[str, float]:
    """The boosts by tag of the user's items, without those that lack a word of the query."""
    needed = 0
    for condition in plan.required:
        if isinstance(condition, str) and condition.startswith(Field.ANYWHERE):
            needed |= sketch_bit(condition)
    sketch = plan.boosts.sketches.get
    return {
        item_tag(item): boost
        for item, boost in plan.boosts.maps.get(Form.ITEMS, {}).items()
        if sketch(item, needed) & needed == needed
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
    clauses += (_earning(tag, x) for tag, x in boosts.likely_words.items() if x > least)
    pairs = keyed(parents | boosts.tagged(Form.WORDS))
    return _Personal(clauses, signal_params(boosts), sorted(pairs))
