"""The request that counts a plan's matches by the values of their columns."""

from collections.abc import Sequence

from ddrerank.query.clauses import clause, matching
from ddrerank.query.column_fields import facet_field
from ddrerank.query.plan import Facet, Plan
from ddrerank.text.tags import EVERY_ITEM
from ddrerank.types import Json


def counting_body(plan: Plan, facets: Sequence[Facet]) -> Json:
    """Apart from the search, since aggregations would make the engine score every match."""
    return {
        "size": 0,
        "track_total_hits": False,
        "query": {"bool": matching(plan.required or [EVERY_ITEM], plan.until)},
        "aggs": {str(number): _aggregation(facet) for number, facet in enumerate(facets)},
    }


def read_counts(reply: Json) -> list[dict[str, int]]:
    found = (reply["aggregations"][str(number)] for number in range(len(reply["aggregations"])))
    buckets = (each.get("values", each)["buckets"] for each in found)
    return [{bucket["key"]: bucket["doc_count"] for bucket in each} for each in buckets]


def _aggregation(facet: Facet) -> Json:
    values = {"terms": {"field": facet_field(facet.column), "size": facet.size}}
    if not facet.required:
        return values
    among = {"bool": {"filter": list(map(clause, facet.required))}}
    return {"filter": among, "aggs": {"values": values}}
