"""The functions that multiply the scores of a host's documents."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ddrerank.blend.formula import MAX_EXPONENT, Boosts
from ddrerank.query.levels import levels
from ddrerank.query.painless import attached_source, rule_params, signal_params
from ddrerank.text.tags import Field
from ddrerank.text.words import stemmer, words
from ddrerank.types import Json

# Where `attach` puts its fields in the host's documents.
ATTACHED = "ddrerank"

_ITEM_LEVELS, _PARENT_LEVELS, _POPULAR_LEVELS, _MATCH_LEVELS = 7, 5, 3, 16
# Words tell apart the parents that a user's own items leave close together.
_WORD_EMPHASIS = 2.5
_NEIGHBOURS_PER_LIKENESS = 0.1
# Both are logarithms of a score. The first is the lead of our last hit over the host's other
# matches, and the second is the largest lead of one of our hits over the next.
_LEAST_LIFT, _WIDEST_GAP = 0.5, 4.0

Levels = list[tuple[list[str], float]]


class HostFields(NamedTuple):
    id: str
    parent: str | None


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


def for_full_matches(
    scores: Mapping[str, float], fields: HostFields, strength: float
) -> list[Json]:
    """`scores` are ours. An item never gets more than one that we rank above it."""
    return _among(fields.id, levels(_lifts(scores), _MATCH_LEVELS), strength)


def for_partial_matches(
    scores: Mapping[str, float],
    own_items: Mapping[str, float],
    every_word: Json,
    fields: HostFields,
    strength: float,
) -> list[Json]:
    """None of our items has every word, but one of the host's may, in a field that we lack or
    because it is new. Those are lifted most, and the user's own lead among them."""
    partial = for_full_matches(scores, fields, strength)
    own = _among(fields.id, levels(own_items, _ITEM_LEVELS), strength)
    full = {"filter": every_word, "weight": max((each["weight"] for each in partial), default=1)}
    return [
        *(_only(each, must_not=every_word) for each in partial),
        full,
        *(_only(each, must=every_word) for each in own),
    ]


def for_listing(
    boosts: HostBoosts, fields: HostFields, strength: float, build: str | None
) -> list[Json]:
    """Documents that have the attached fields of `build` need no list of popular items."""
    popular = _among(fields.id, boosts.popular, strength)
    popular = [_only(each, must_not=stamped(build)) for each in popular] if build else popular
    parents = _among(fields.parent, boosts.parents, strength) if fields.parent else []
    return _among(fields.id, boosts.items, strength) + parents + popular


def attached(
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


def _lifts(scores: Mapping[str, float]) -> dict[str, float]:
    worst_first = sorted(scores, key=scores.__getitem__)
    logs = [math.log(scores[item]) for item in worst_first]
    gaps = (min(above - below, _WIDEST_GAP) for below, above in itertools.pairwise(logs))
    lifts = itertools.accumulate(gaps, initial=_LEAST_LIFT)
    return dict(zip(worst_first, lifts, strict=False))


def _among(field: str, groups: Levels, strength: float) -> list[Json]:
    return [
        {"filter": {"terms": {field: list(ids)}}, "weight": _multiplier(strength * boost)}
        for ids, boost in groups
    ]


def _only(function: Json, **condition: Json) -> Json:
    return function | {"filter": {"bool": {"filter": function["filter"], **condition}}}


def _multiplier(boost: float) -> float:
    return round(math.exp(min(boost, MAX_EXPONENT)), 4)


@lru_cache(maxsize=2**15)
def _word_tags(parent: str, language: str | None) -> list[str]:
    return sorted({Field.PARENT + stemmer(language)(word) for word in words(parent)})
