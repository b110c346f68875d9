"""The score, in NumPy. `query/painless.py` is the same formula for the engine.

    score = text score × rule multipliers × exp(damping × Σ weight × signal)

Damping is the product of the item's multipliers below one, squared, so that use cannot lift an item
that a house rule has sunk.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ddrerank.features.items import ItemTable
from ddrerank.features.sparse import weighted_sum
from ddrerank.lazy import cached_property
from ddrerank.signals.base import ByItem, ByParent, ByTag, ItemNumber, Values, Vector
from ddrerank.text.index import Selection
from ddrerank.types import Floats, Ints
from ddrerank.vectors import products

MAX_EXPONENT = 30.0
DAMPING_POWER = 2
LOG_SCORE_RANGE = (-100.0, 700.0)
# Equal scores go to the item that has more of these. An engine's index is sorted by them.
TIE_BREAKERS = ("popularity", "parent_popularity")

_GROUP_SIZE = 32


class RuleEffects(NamedTuple):
    """For each item, the logarithm of its rules' multipliers, and of those below one."""

    multipliers: Floats | float = 0.0
    sinking: Floats | float = 0.0

    @classmethod
    def of(cls, rules: Mapping[str, float], items: Selection) -> "RuleEffects":
        logs = {tag: math.log(factor) for tag, factor in rules.items()}
        sinking = {tag: value for tag, value in logs.items() if value < 0}
        return cls(items.summed(logs), items.summed(sinking)) if rules else cls()

    @property
    def damping(self) -> Floats:
        return np.asarray(np.exp(DAMPING_POWER * self.sinking))


NO_RULES = RuleEffects()


@dataclass(frozen=True, eq=False)
class Boosts:
    """The signals' values, times their weights and summed. A weight of zero leaves no trace."""

    items: dict[str, float]
    parents: dict[str, float]
    tags: dict[str, float]
    numbers: dict[str, float]  # The weight of each per-item number.
    vector: Floats | None
    tie_breakers: tuple[str, ...]  # Those that have not been switched off.
    # These two are no part of the score. An engine's first phase cannot read vectors, so it uses
    # `raised_tags`: the boosts by tag, increased by `vector_weight` to stand in for the vectors.
    vector_weight: float
    raised_tags: dict[str, float]

    @classmethod
    def of(
        cls, values: Mapping[str, Values], weights: Mapping[str, float], dimensions: int
    ) -> "Boosts":
        weighted = [(values[name], weights[name]) for name in values if weights.get(name)]

        def summed(form: type[ByTag]) -> dict[str, float]:
            return weighted_sum((each.values, w) for each, w in weighted if type(each) is form)

        vector, vector_weight = np.zeros(dimensions, np.float32), 0.0
        for each, weight in weighted:
            if isinstance(each, Vector):
                vector[each.span] += weight * each.values
                vector_weight += weight
        tags = summed(ByTag)
        plain = weighted_sum((each.values, 1) for each in values.values() if type(each) is ByTag)
        pull = vector_weight / (sum(map(abs, plain.values())) or 1)
        return cls(
            items=summed(ByItem),
            parents=summed(ByParent),
            tags=tags,
            numbers={n: weights[n] for n in values if values[n] == ItemNumber() and weights.get(n)},
            vector=vector if vector_weight else None,
            tie_breakers=tuple(name for name in TIE_BREAKERS if weights.get(name) != 0),
            vector_weight=vector_weight,
            raised_tags=weighted_sum([(tags, 1), (plain, pull)]),
        )

    @cached_property
    def item_tags(self) -> Mapping[str, float]:
        return ByItem(self.items).by_tag()

    @cached_property
    def parent_tags(self) -> Mapping[str, float]:
        return ByParent(self.parents).by_tag()

    @cached_property
    def by_tag(self) -> dict[str, float]:
        """The boosts of items, parents and other tags together, by tag."""
        return weighted_sum((each, 1) for each in (self.item_tags, self.parent_tags, self.tags))

    def exponents(self, items: ItemTable, selection: Selection) -> Floats:
        """Σ weight × signal, for the selected rows."""
        total = selection.summed(self.by_tag)
        for name, weight in self.numbers.items():
            total += weight * selection.of(items.numbers[name])
        if self.vector is not None:
            total += products(items.vectors, selection.rows, self.vector)
        return total

    def top(self, scores: Floats, items: ItemTable, rows: Ints, count: int) -> Ints:
        """The positions of the highest scores. Ties go by `tie_breakers`, and then by row."""
        close = np.flatnonzero(scores >= scores[best_first(scores, count)].min(initial=np.inf))
        keys = [-items.numbers[name][rows[close]] for name in reversed(self.tie_breakers)]
        return close[np.lexsort([*keys, -scores[close]])[:count]]


NO_BOOSTS = Boosts.of({}, {}, 0)


def signal_columns(values: Mapping[str, Values], items: ItemTable, rows: Ints) -> dict[str, Floats]:
    """Each signal's value for these rows, before any weight."""
    selection = Selection(items.tags, rows)

    def column(name: str, each: Values) -> Floats:
        match each:
            case ByTag():
                return selection.summed(each.by_tag())
            case ItemNumber():
                return items.numbers[name][rows]
            case Vector():
                return products(items.vectors[:, each.span], rows, each.values)

    return {name: column(name, each) for name, each in values.items()}


def log_scores(text: Floats, exponents: Floats, rules: RuleEffects = NO_RULES) -> Floats:
    """The logarithms of the scores. `text` holds the logarithms of the text scores."""
    bounded = np.clip(exponents, -MAX_EXPONENT, MAX_EXPONENT)
    return np.clip(text + rules.multipliers + rules.damping * bounded, *LOG_SCORE_RANGE)


def best_first(scores: Floats, count: int) -> Ints:
    """The positions of the highest scores. Among equal ones, the earlier comes first."""
    if not 0 < count < len(scores):
        return np.argsort(-scores, kind="stable") if count else np.zeros(0, int)
    # `count` scores reach the `count`th highest of some groups' maxima, so no lower one is needed.
    # Finding that is ten times as quick as a partition of all the scores.
    size = min(_GROUP_SIZE, len(scores) // count)
    maxima = scores[len(scores) % size :].reshape(size, -1).max(axis=0)
    lowest = np.partition(maxima, -count)[-count]
    chosen = np.concatenate(
        [(scores > lowest).nonzero()[0], (scores == lowest).nonzero()[0][:count]]
    )
    return chosen[np.argsort(-scores[chosen], kind="stable")[:count]]
