"""Personalise a request for someone else's index, changing its order and nothing else."""

import math
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ddrerank.blend.formula import MAX_EXPONENT, Boosts
from ddrerank.query.levels import levels
from ddrerank.query.painless import attached_source, rule_params, signal_params
from ddrerank.text.tags import Field
from ddrerank.text.words import stemmer, words
from ddrerank.types import Json

# Where `attach` puts its fields in the host's documents.
ATTACHED = "ddrerank"

_ITEM_LEVELS, _PARENT_LEVELS, _POPULAR_LEVELS = 7, 5, 3
# Words tell apart the items that a host's text score leaves close together.
_WORD_EMPHASIS = 2.5
_NEIGHBOURS_PER_LIKENESS = 0.1
# A query that only filters scores zero, which no multiplier would move.
_LEAST_SCORE = 1e-9
_HIGHLIGHTED_PARTS = ("highlight", "aggs", "aggregations", "collapse")
_OTHER_RANKERS = ("knn", "retriever", "rank", "sub_searches")

Levels = list[tuple[list[str], float]]


@dataclass(frozen=True)
class HostBoosts:
    """Logarithms of multipliers, by the ids that the host's documents hold."""

    items: Levels
    parents: Levels
    popular: Levels

    @classmethod
    def of(
        cls,
        boosts: Boosts,
        neighbours: Mapping[str, float],
        popular: Mapping[str, float],
        language: str | None,
        *,
        attached: bool,
    ) -> "HostBoosts":
        items, parents = dict(boosts.items), dict(boosts.parents)
        if not attached:
            # Without `attach`, the host's documents have no word keys or vectors to score. So the
            # words of the user's parents go into those parents' boosts, and neighbours stand in
            # for the items that are alike.
            for parent in parents:
                in_words = sum(boosts.tags.get(tag, 0) for tag in _word_tags(parent, language))
                parents[parent] += _WORD_EMPHASIS * in_words
            share = _NEIGHBOURS_PER_LIKENESS * min(1, sum(boosts.raised_tags.values()))
            for item, closeness in neighbours.items():
                items[item] = items.get(item, 0) + share * closeness
        return cls(
            levels(items, _ITEM_LEVELS),
            levels(parents, _PARENT_LEVELS),
            levels(popular, _POPULAR_LEVELS),
        )


def obstacle(body: Mapping[str, Any]) -> str | None:
    """Why the body cannot be personalised safely, if it cannot."""
    if not _sorted_by_score(body.get("sort")):
        return "the request is not sorted by score first"
    for key in (key for key in _OTHER_RANKERS if key in body):
        return f"the request ranks with '{key}'"
    query = body.get("query", {})
    if not isinstance(query, Mapping) or "hybrid" in query or _has_key(query, "organic"):
        return "the query must stay outermost, or fixes its own order"
    if "suggest" in body and "query" not in body:
        return "the request only asks for suggestions"
    if "min_score" in body and "indices_boost" in body:
        return "min_score applies after indices_boost"
    if not all(isinstance(each, Mapping) and _is_query_rescorer(each) for each in _rescorers(body)):
        return "a rescorer replaces the score"
    return None


def native_functions(
    boosts: HostBoosts, id_field: str, parent_field: str | None, strength: float, build: str | None
) -> list[Json]:
    """Documents that have the attached fields of `build` need no list of popular items."""

    def among(field: str, groups: Levels) -> list[Json]:
        return [
            {"filter": {"terms": {field: list(ids)}}, "weight": _multiplier(strength * boost)}
            for ids, boost in groups
        ]

    popular = among(id_field, boosts.popular)
    for function in popular if build else ():
        function["filter"] = {"bool": {"filter": function["filter"], "must_not": stamped(build)}}
    parents = among(parent_field, boosts.parents) if parent_field else []
    return among(id_field, boosts.items) + parents + popular


def attached_function(
    boosts: Boosts, rules: Mapping[str, float], with_parents: bool, strength: float, build: str
) -> Json:
    """The signals that only attached fields can carry, for documents attached from this build."""
    by_tag = {**boosts.tags, **(boosts.parent_tags if with_parents else {})}
    params = signal_params(boosts, by_tag, f"{ATTACHED}.")
    params |= rule_params(rules) | {"strength": strength}
    script = {"source": attached_source(f"{ATTACHED}."), "params": params}
    return {"filter": stamped(build), "script_score": {"script": script}}


def stamped(build: str | None) -> Json:
    return {"term": {f"{ATTACHED}.build": build}}


def personalized_body(body: Mapping[str, Any], functions: list[Json]) -> Json:
    changed = deepcopy(dict(body))
    if not functions:
        return changed
    query = changed.get("query") or {"match_all": {}}
    # Highlighters lose phrases inside a function_score, so they get the host's own query.
    for highlight in _highlights([{part: changed.get(part)} for part in _HIGHLIGHTED_PARTS]):
        highlight.setdefault("highlight_query", query)
    if changed.get("min_score") is not None:
        query = {"function_score": {"query": query, "min_score": changed.pop("min_score")}}
    lifted = {"query": query, "weight": _LEAST_SCORE, "boost_mode": "max"}
    changed["query"] = _multiplied({"function_score": lifted}, functions)
    for rescorer in _rescorers(changed):
        # A second score that is added or compared must be on the scale of the first.
        second = rescorer["query"]
        if second.get("score_mode", "total").lower() not in ("multiply", "product"):
            second["rescore_query"] = _multiplied(second["rescore_query"], functions)
    return changed


@lru_cache(maxsize=2**15)
def _word_tags(parent: str, language: str | None) -> list[str]:
    return sorted({Field.PARENT + stemmer(language)(word) for word in words(parent)})


def _multiplied(query: Json, functions: list[Json]) -> Json:
    bound = math.exp(MAX_EXPONENT)
    return {"function_score": {"query": query, "functions": functions, "max_boost": bound}}


def _multiplier(boost: float) -> float:
    return round(math.exp(min(boost, MAX_EXPONENT)), 4)


def _sorted_by_score(sort: Any) -> bool:
    first = sort[0] if isinstance(sort, list | tuple) and sort else sort
    if isinstance(first, Mapping) and first:
        key, order = next(iter(first.items()))
        order = order.get("order", "desc") if isinstance(order, Mapping) else order
        return key == "_score" and str(order).lower() == "desc"
    return not first or first == "_score"


def _rescorers(body: Mapping[str, Any]) -> list[Any]:
    rescore = body.get("rescore") or []
    return list(rescore) if isinstance(rescore, list | tuple) else [rescore]


def _is_query_rescorer(rescorer: Mapping[str, Any]) -> bool:
    return isinstance(rescorer.get("query"), Mapping) and "rescore_query" in rescorer["query"]


def _highlights(node: Any) -> list[Json]:
    if isinstance(node, list):
        return [found for part in node for found in _highlights(part)]
    if not isinstance(node, dict):
        return []
    is_here = isinstance(node.get("highlight"), dict) and "fields" in node["highlight"]
    return [node["highlight"]] if is_here else _highlights(list(node.values()))


def _has_key(node: Any, key: str) -> bool:
    """Whether a clause has this key with a query under it, as `pinned` and `rule` do."""
    if isinstance(node, Mapping):
        return (len(node) > 1 and key in node) or any(_has_key(part, key) for part in node.values())
    return isinstance(node, list) and any(_has_key(part, key) for part in node)
