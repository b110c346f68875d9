"""Split a hit's score into its text, signals and rules. No other item is ever named."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ddrerank.blend.formula import log_scores, rule_effects, signal_values
from ddrerank.blend.items import ItemRecord, ItemTable
from ddrerank.blend.manifest import Manifest
from ddrerank.blend.taste import Taste
from ddrerank.blend.tuning import Tuning, rule_tag
from ddrerank.text.query import Points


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
    text: dict[str, float]  # The factors of `text_score`, by field.
    signals: dict[str, Share]
    rules: dict[str, float]
    synonyms: dict[str, list[str]]


def explain(
    records: Sequence[ItemRecord],
    points: Sequence[Points],
    taste: Taste,
    weights: Mapping[str, float],
    tuning: Tuning,
    manifest: Manifest,
    synonyms: dict[str, list[str]],
) -> dict[str, Explanation]:
    """By item id. Computed afresh from the stored items, not derived from the engine's score."""
    if not records:
        return {}
    items, rows = ItemTable.of(records), np.arange(len(records))
    by_field: dict[str, list[Points]] = defaultdict(list)
    for each in points:
        by_field[each.source].append(each)
    earned = {name: items.tags.earned(group, rows) for name, group in by_field.items()}
    text = sum(earned.values(), np.zeros(len(rows)))
    values = signal_values(taste, items, rows, manifest).astype(float)
    parts = values * [weights.get(name, 0) for name in manifest.signals]
    rules, sinking = rule_effects(tuning.rule_factors, items, rows)
    total = log_scores(text, parts.sum(axis=1), rules, sinking)
    # What the bound or damping took away is taken from every signal alike.
    kept = np.divide(total - text - rules, parts.sum(axis=1), where=parts.any(axis=1), out=0 * text)

    def explanation(row: int) -> Explanation:
        tags = set(records[row].tags.split(" "))
        shares = zip(manifest.signals, values[row].tolist(), parts[row] * kept[row], strict=True)
        return Explanation(
            score=math.exp(total[row]),
            text_score=math.exp(text[row]),
            text={name: math.exp(amount[row]) for name, amount in earned.items() if amount[row]},
            signals={name: Share(x, weights.get(name, 0), math.exp(y)) for name, x, y in shares},
            rules={f"{r.column}={r.value}": r.factor for r in tuning.rules if rule_tag(r) in tags},
            synonyms=synonyms,
        )

    return {record.id: explanation(row) for row, record in enumerate(records)}
