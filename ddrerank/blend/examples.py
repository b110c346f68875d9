"""Training examples: logged searches, each with its candidates' features as they stood before it.

Any weights can be scored on them with one matrix product, which is what the fit, the check on a
new build and the console's sliders do. Features are kept by name, so a new one changes no format.
"""

import math
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ddrerank.blend.formula import NO_RULES, RuleEffects, log_scores
from ddrerank.lazy import cached_property
from ddrerank.matching.text_score import coefficients_of
from ddrerank.types import Floats, Ints, Json, Mask

DEPTH = 10

# The type in which each group of features is stored. Text features need the wider range.
_PRECISION = {"text": "<f4", "signals": "<f2"}


@dataclass(frozen=True)
class Example:
    """The likeliest matches and a sample of the rest, in the order that breaks ties."""

    user: str
    query: str  # Empty when the example stands for a recommendation.
    at: float
    held_out: bool
    items: list[str]
    target: int  # The position of the item that was opened.
    text: dict[str, Floats]
    signals: dict[str, Floats]
    represents: Floats  # How many matches each candidate stands for.

    @classmethod
    def read(cls, stored: Json) -> "Example":
        arrays: Json = {"represents": np.array(stored["represents"])}
        for group, precision in _PRECISION.items():
            columns = stored[group].items()
            arrays[group] = {name: np.frombuffer(b64decode(x), precision) for name, x in columns}
        return cls(**(stored | arrays))

    def stored(self) -> Json:
        stored = vars(self) | {"represents": self.represents.round(2).tolist()}
        for group, precision in _PRECISION.items():
            stored[group] = {
                name: b64encode(column.astype(precision).tobytes()).decode()
                for name, column in stored[group].items()
                if column.any()
            }
        return stored


class Examples:
    """Many examples, stacked. `signals` are the names of the weights that will be scored."""

    def __init__(self, examples: Sequence[Example], signals: Iterable[str]) -> None:
        self.examples = examples
        self.sizes = np.array([len(each.items) for each in examples])
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.targets = self.starts + [each.target for each in examples]
        self.represents = np.concatenate([each.represents for each in examples])
        self._signal_names = list(signals)
        self._text_names = sorted({name for each in examples for name in each.text})
        self.signals = self._stacked([each.signals for each in examples], self._signal_names)
        self._text = self._stacked([each.text for each in examples], self._text_names)

    @cached_property
    def items(self) -> list[str]:
        """The id of every candidate."""
        return [item for each in self.examples for item in each.items]

    def text_logs(self, boosts: Mapping[str, float]) -> Floats:
        coefficients = coefficients_of(boosts)
        factors = np.array([coefficients.get(name, 1) for name in self._text_names], np.float32)
        return np.asarray(np.einsum("ij,j->i", self._text, factors))

    def rule_effects(self, rules: Mapping[str, float], have: Callable[[str], Mask]) -> RuleEffects:
        """`have` says which candidates have a tag."""
        logs = [np.float32(math.log(factor)) * have(tag) for tag, factor in rules.items()]
        return RuleEffects(sum(logs, 0.0), sum((np.minimum(each, 0) for each in logs), 0.0))

    def ranks(
        self,
        weights: Mapping[str, float],
        boosts: Mapping[str, float],
        rules: RuleEffects = NO_RULES,
    ) -> Floats:
        """Where each example's target lands."""
        factors = np.array([weights.get(name, 0) for name in self._signal_names], np.float32)
        exponents = np.einsum("ij,j->i", self.signals, factors)
        scores = log_scores(self.text_logs(boosts), exponents, rules)
        target, earlier = self._each(scores[self.targets]), self._each(self.targets)
        ahead = (scores > target) | ((scores == target) & (np.arange(len(scores)) < earlier))
        return 1 + np.add.reduceat(ahead * self.represents, self.starts)

    def _stacked(self, features: Sequence[Mapping[str, Floats]], names: Sequence[str]) -> Floats:
        matrix = np.zeros((len(self.represents), len(names)), np.float32)
        for start, size, columns in zip(self.starts, self.sizes, features, strict=True):
            for number, name in enumerate(names):
                if name in columns:
                    matrix[start : start + size, number] = columns[name]
        return matrix

    def _each(self, per_example: Floats | Ints) -> Floats:
        return np.repeat(per_example, self.sizes).astype(per_example.dtype)


def reciprocal_ranks(ranks: Floats) -> Floats:
    return (ranks <= DEPTH) / ranks
