"""Split a hit's score into its text, signals and rules. No other item is ever named."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ddrerank.blend.formula import RuleEffects, log_scores, signal_columns
from ddrerank.blend.manifest import Manifest
from ddrerank.blend.tuning import Tuning, rule_tag
from ddrerank.features.items import ItemRecord, ItemTable
from ddrerank.matching.text_score import TextScore
from ddrerank.signals.base import Values
from ddrerank.text.index import Selection

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Share:
    """One signal's part. `factor` is `exp(weight × value)`, less if bounded or damped."""

    value: float
    weight: float
    factor: float


@dataclass(frozen=True)
class Explanation:
    """`score` is `text_score` times the factor of every signal and rule."""

    score: float
    text_score: float
    text: dict[str, float]  # The factors of `text_score`, by field or bonus.
    signals: dict[str, Share]
    rules: dict[str, float]
    synonyms: dict[str, list[str]]


def explain(
    records: Sequence[ItemRecord],
    text: TextScore,
    values: Mapping[str, Values],
    weights: Mapping[str, float],
    tuning: Tuning,
    manifest: Manifest,
    synonyms: dict[str, list[str]],
) -> dict[str, Explanation]:
    """By item id. Computed afresh from the stored items, not derived from the engine's score."""
    if not records:
        return {}
    items, rows = ItemTable.of(records, manifest.numbers), np.arange(len(records))
    selection, zeros = Selection(items.tags), np.zeros(len(rows))
    features = text.features(selection, items.meanings)
    earned = {name: text.coefficients.get(name, 1) * each for name, each in features.items()}
    text_logs = sum(earned.values(), zeros)
    columns = dict.fromkeys(manifest.signals, zeros) | signal_columns(values, items, rows)
    exponents = sum((weights.get(name, 0) * each for name, each in columns.items()), zeros)
    rules = RuleEffects.of(tuning.rule_factors, selection)
    total = log_scores(text_logs, exponents, rules)
    # What the bound or damping took away is taken from every signal alike.
    signal_logs = total - text_logs - rules.multipliers
    kept = np.divide(signal_logs, exponents, where=np.abs(exponents) > _ROUNDING, out=zeros + 1)

    def share(name: str, row: int) -> Share:
        value, weight = float(columns[name][row]), weights.get(name, 0)
        return Share(value, weight, math.exp(value * weight * kept[row]))

    def explanation(row: int) -> Explanation:
        tags = set(records[row].tags.text.split(" "))
        return Explanation(
            score=math.exp(total[row]),
            text_score=math.exp(text_logs[row]),
            text={
                n: math.exp(each[row]) for n, each in earned.items() if abs(each[row]) > _ROUNDING
            },
            signals={name: share(name, row) for name in columns},
            rules={f"{r.column}={r.value}": r.factor for r in tuning.rules if rule_tag(r) in tags},
            synonyms=synonyms,
        )

    return {record.id: explanation(row) for row, record in enumerate(records)}
