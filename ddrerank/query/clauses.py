"""Conditions on tags and text scores, as the engines' clauses."""

from collections.abc import Sequence

from ddrerank.matching.text_score import Points, TextScore
from ddrerank.query.column_fields import range_field
from ddrerank.text.conditions import NOTHING, AllOf, AnyOf, Condition, Impact, Not
from ddrerank.text.filters import Either, Filter
from ddrerank.text.ranges import Range
from ddrerank.text.tags import EVERY_ITEM, IMPACT_CEILING, IMPACT_PIVOT
from ddrerank.types import Json


def clause(condition: Filter) -> Json:
    match condition:
        case str():
            return {"term": {"tags": condition}}
        case AllOf(parts):
            return {"bool": {"filter": list(map(clause, parts))}}
        case AnyOf(parts, 1):
            tags = [part for part in parts if isinstance(part, str)]
            others = [clause(part) for part in parts if not isinstance(part, str)]
            any_tag = {"terms": {"tags": tags}}
            return {"bool": {"should": [any_tag] * bool(tags) + others}} if others else any_tag
        case AnyOf(parts, count):
            return {"bool": {"should": list(map(clause, parts)), "minimum_should_match": count}}
        case Not(part):
            # The index also holds the build's tables, which have no tags.
            return {"bool": {"filter": clause(EVERY_ITEM), "must_not": clause(part)}}
        case Range(column, scale, lowest, highest):
            if lowest > highest:
                return clause(NOTHING)
            return {"range": {range_field(column, scale): {"gte": lowest, "lte": highest}}}
        case Either(branches):
            return {"bool": {"should": [{"bool": {"filter": [*map(clause, b)]}} for b in branches]}}


def matching(required: Sequence[Filter], until: float | None) -> Json:
    """The parts of a `bool` query, for items that meet all of these and were created by `until`."""
    wanted = [clause(each) for each in required if not isinstance(each, Not)]
    refused = [clause(each.part) for each in required if isinstance(each, Not)]
    if until is not None:
        refused.append({"range": {"created": {"gt": until}}})
    return {"filter": wanted, "must_not": refused}


def scoring(condition: Condition | Impact, amount: float) -> Json:
    """A clause that scores `amount` for the items that meet the condition in full."""
    match condition:
        case str():
            # The field's similarity is boolean, so a term scores its boost.
            return {"term": {"tags": {"value": condition, "boost": amount}}}
        case Impact(tag):
            curve = {"saturation": {"pivot": IMPACT_PIVOT}, "boost": amount * IMPACT_CEILING}
            return {"rank_feature": {"field": f"impacts.{tag}", **curve}}
        case _:
            return {"constant_score": {"filter": clause(condition), "boost": amount}}


def linear(feature: str, weight: float) -> Json:
    return {"rank_feature": {"field": feature, "linear": {}, "boost": weight}}


def text_clauses(text: TextScore, groups: Sequence[Sequence[Points]]) -> list[Json]:
    """One for each group. Their sum is the logarithm of the text score, less its base."""
    clauses: list[Json] = []
    for group in groups:
        amounts = ((points.condition, points.amount(text.coefficients)) for points in group)
        options = [scoring(condition, amount) for condition, amount in amounts if amount > 0]
        clauses += [{"dis_max": {"queries": options}}] if len(options) > 1 else options
    return clauses
