"""The request that counts a plan's matches by the values of their columns."""

from ddrerank.query.clauses import clause, matching
from ddrerank.query.column_fields import facet_field
from ddrerank.query.plan import Facet, Plan
from ddrerank.text.tags import EVERY_ITEM
from ddrerank.types import Json


def counting_body(plan: Plan) -> Json:
    """Apart from the search, since aggregations would make the engine score every match."""
    return {
        "size": 0,
        "track_total_hits": False,
        "query": {"bool": matching(plan.required or [EVERY_ITEM], plan.until)},
        # By number, since an aggregation's name cannot hold every character.
        "aggs": {str(n): _aggregation(facet) for n, facet in enumerate(plan.facets.values())},
    }


def read_counts(plan: Plan, reply: Json) -> dict[str, dict[str, int]]:
    found = {name: reply["aggregations"][str(n)] for n, name in enumerate(plan.facets)}
    return {
        name: {bucket["key"]: bucket["doc_count"] for bucket in each.get("values", each)["buckets"]}
        for name, each in found.items()
    }


def _aggregation(facet: Facet) -> Json:
    values = {"terms": {"field": facet_field(facet.column), "size": facet.size}}
    if not facet.selected:
        return values
    among = {"bool": {"filter": list(map(clause, facet.selected))}}
    return {"filter": among, "aggs": {"values": values}}
