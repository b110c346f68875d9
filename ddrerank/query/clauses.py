"""Conditions on tags, as the engines' clauses."""

from ddrerank.text.conditions import AllOf, AnyOf, Condition, Not, Resembles, StartsWith
from ddrerank.types import Json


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


def constant_score(condition: Condition, amount: float) -> Json:
    """A clause that scores `amount` for the items that meet the condition."""
    if isinstance(condition, str):
        # The field's similarity is boolean, so a term scores its boost.
        return {"term": {"tags": {"value": condition, "boost": amount}}}
    return {"constant_score": {"filter": clause(condition), "boost": amount}}
