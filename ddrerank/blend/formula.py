"""The score, in NumPy. `query/painless.py` is the same formula for the engine.

    score = text score × rule multipliers × exp(damping × Σ weight × signal)

Damping is the product of the item's multipliers below one, squared, so that use cannot lift an item
that a house rule has sunk.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ddrerank.blend.items import ItemTable
from ddrerank.blend.manifest import Manifest
from ddrerank.blend.signals import STATISTICS, Form
from ddrerank.blend.taste import Taste
from ddrerank.text.tags import item_tag, parent_tag
from ddrerank.types import Floats, Ints

MAX_EXPONENT = 30.0
DAMPING_POWER = 2
# The engines' scores are 32-bit floats, which end near exp(88).
LOG_SCORE_RANGE = (-60.0, 87.0)

# A larger product would wake the BLAS threads, which then spin on other processes' cores.
_NUMBERS_PER_BLOCK = 400_000


@dataclass(frozen=True, eq=False)
class Boosts:
    """A taste with the weights multiplied in. A signal of weight zero leaves no trace."""

    maps: dict[Form, dict[str, float]]
    statistics: dict[str, float]
    vector: Floats | None
    tie_breakers: tuple[str, ...]  # The statistics that have not been switched off.
    # What follows is not part of the score, but helps an engine to pick candidates.
    vector_weight: float
    likely_words: dict[str, float]  # The words' boosts, raised to stand in for the vectors.
    sketches: Mapping[str, int]

    @classmethod
    def of(cls, taste: Taste, weights: Mapping[str, float], manifest: Manifest) -> "Boosts":
        maps: dict[Form, dict[str, float]] = defaultdict(dict)
        for name, values in taste.maps.items():
            if weight := weights.get(name):
                summed = maps[manifest.signals[name].form]
                for key, value in values.items():
                    summed[key] = summed.get(key, 0) + weight * value
        statistics = {name: weights[name] for name in taste.statistics if weights.get(name)}
        vector_weight = sum(weights.get(name, 0) for name in taste.vectors)
        vector = _weighted_vector(taste, weights, manifest) if vector_weight else None
        switched_off = set(taste.statistics) - statistics.keys()
        tie_breakers = tuple(name for name in STATISTICS if name not in switched_off)
        words = taste.maps.get("words", {})
        pull = weights.get("words", 0) + vector_weight / (sum(map(abs, words.values())) or 1)
        likely = {tag: pull * value for tag, value in words.items()}
        # An item that was changed since the build may have words that its old sketch lacks.
        sketches = {} if manifest.revision else taste.sketches
        return cls(dict(maps), statistics, vector, tie_breakers, vector_weight, likely, sketches)

    def tagged(self, *forms: Form) -> dict[str, float]:
        """The boosts of these forms, keyed by tag."""
        by_form = (_by_tag(form, self.maps.get(form, {})) for form in forms)
        return {tag: boost for boosts in by_form for tag, boost in boosts.items()}

    def exponents(self, items: ItemTable, rows: Ints) -> Floats:
        """Σ weight × signal, for these rows."""
        total = items.tags.summed(self.tagged(*self.maps), rows)
        for name, weight in self.statistics.items():
            total += weight * items.statistics[rows, STATISTICS.index(name)]
        if self.vector is not None:
            step = _NUMBERS_PER_BLOCK // len(self.vector)
            for start in range(0, len(rows), step):
                block = slice(start, start + step)
                total[block] += items.vectors.take(rows[block], axis=0) @ self.vector
        return total

    def top(self, scores: Floats, items: ItemTable, rows: Ints, count: int) -> Ints:
        """The positions of the highest scores. Ties go by `tie_breakers`, and then by row."""
        close = np.flatnonzero(scores >= scores[best_first(scores, count)].min(initial=np.inf))
        columns = [STATISTICS.index(name) for name in reversed(self.tie_breakers)]
        keys = [*(-items.statistics[rows[close], column] for column in columns), -scores[close]]
        return close[np.lexsort(keys)[:count]]


def signal_values(taste: Taste, items: ItemTable, rows: Ints, manifest: Manifest) -> Floats:
    """These rows by the manifest's signals, before any weight."""
    values = np.zeros((len(manifest.signals), len(rows)), np.float32)
    vectors = items.vectors.take(rows if taste.vectors else [], axis=0)
    for column, (name, signal) in zip(values, manifest.signals.items(), strict=True):
        if name in taste.maps:
            column[:] = items.tags.summed(_by_tag(signal.form, taste.maps[name]), rows)
        elif name in taste.statistics:
            column[:] = items.statistics[rows, STATISTICS.index(name)]
        elif name in taste.vectors:
            column[:] = vectors[:, signal.start : signal.stop] @ taste.unit_vector(name)
    return values.T


def rule_effects(rules: Mapping[str, float], items: ItemTable, rows: Ints) -> tuple[Floats, Floats]:
    """The logarithms of these rows' rule multipliers, and of those below one."""
    logs = {tag: float(np.log(factor)) for tag, factor in rules.items()}
    sinking = {tag: value for tag, value in logs.items() if value < 0}
    return items.tags.summed(logs, rows), items.tags.summed(sinking, rows)


def log_scores(
    points: Floats, exponents: Floats, rules: Floats | float = 0, sinking: Floats | float = 0
) -> Floats:
    bounded = np.clip(exponents, -MAX_EXPONENT, MAX_EXPONENT)
    return np.clip(points + rules + np.exp(DAMPING_POWER * sinking) * bounded, *LOG_SCORE_RANGE)


def best_first(scores: Floats, count: int) -> Ints:
    """The positions of the highest scores. Among equal ones, the earlier comes first."""
    if not 0 < count < len(scores):
        return np.argsort(-scores, kind="stable") if count else np.zeros(0, int)
    lowest = np.partition(scores, -count)[-count]
    higher, equal = np.flatnonzero(scores > lowest), np.flatnonzero(scores == lowest)
    chosen = np.concatenate([higher, equal[: count - len(higher)]])
    return chosen[np.argsort(-scores[chosen], kind="stable")]


def _weighted_vector(taste: Taste, weights: Mapping[str, float], manifest: Manifest) -> Floats:
    vector = np.zeros(manifest.dimensions, np.float32)
    for name in taste.vectors:
        signal = manifest.signals[name]
        vector[signal.start : signal.stop] = weights.get(name, 0) * taste.unit_vector(name)
    return vector


def _by_tag(form: Form, values: dict[str, float]) -> dict[str, float]:
    to_tag = {Form.ITEMS: item_tag, Form.PARENTS: parent_tag}.get(form)
    return dict(zip(map(to_tag, values), values.values(), strict=True)) if to_tag else values
