"""Personalise a request for someone else's index, changing its order and nothing else."""

import math
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from ddrerank.blend.formula import MAX_EXPONENT
from ddrerank.query.host_text import HostText
from ddrerank.types import Json

# A query that only filters scores zero, which no multiplier would move.
_LEAST_SCORE = 1e-9
_HIGHLIGHTED_PARTS = ("highlight", "aggs", "aggregations", "collapse")
_OTHER_RANKERS = ("knn", "retriever", "rank", "sub_searches")


def obstacle(body: Mapping[str, Any], typed: HostText) -> str | None:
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
    if typed.text is None:
        return "the text that was typed cannot be read from the request; pass it as `query`"
    return None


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


def _multiplied(query: Json, functions: list[Json]) -> Json:
    bound = math.exp(MAX_EXPONENT)
    return {"function_score": {"query": query, "functions": functions, "max_boost": bound}}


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
