"""The score, in Painless. `blend/formula.py` is the same formula in NumPy.

A script's source never varies, so the engine compiles it once; all else is in its params.
"""

import math
from collections.abc import Iterable, Mapping
from functools import cache

from ddrerank.blend.formula import DAMPING_POWER, LOG_SCORE_RANGE, MAX_EXPONENT, Boosts
from ddrerank.query.vectors import DIALECTS
from ddrerank.text.tags import tag_key
from ddrerank.types import Json

# Adds to `exponent`, `rules` and `sinking` from the fields under PREFIX. Keys come as a sorted
# list, which the engine parses faster than a map.
_SIGNALS = """
    List keys = params.keys;
    for (long key : doc['PREFIXkeys']) {
        int found = Collections.binarySearch(keys, key);
        if (found >= 0) { exponent += params.boosts[found]; }
        found = params.rule_keys.indexOf(key);
        if (found >= 0) {
            double rule = params.rules[found];
            rules += rule;
            sinking += Math.min(rule, 0);
        }
    }
    for (int i = 0; i < params.statistics.size(); i++) {
        def values = doc[params.statistics[i]];
        if (values.size() > 0) { exponent += values.value * params.statistic_weights[i]; }
    }
    if (params.vector != null && doc[FIELD].size() > 0) { ADD_PRODUCT }
"""

_DAMPED_EXPONENT = (
    f"Math.exp({DAMPING_POWER} * sinking) "
    f"* Math.max(-{MAX_EXPONENT}, Math.min(exponent, {MAX_EXPONENT}))"
)


def _signals_source(vectors: str, prefix: str = "") -> str:
    dialect = DIALECTS[vectors]
    source = _SIGNALS.replace("ADD_PRODUCT", dialect.add_product)
    return source.replace("FIELD", f"'{prefix}{dialect.field}'").replace("PREFIX", prefix)


@cache
def score_source(vectors: str) -> str:
    """For ddrerank's own index, where `_score` is the logarithm of the text score."""
    lowest, highest = LOG_SCORE_RANGE
    return compact(f"""
        double exponent = 0, rules = 0, sinking = 0;
        {_signals_source(vectors)}
        double total = _score + rules + {_DAMPED_EXPONENT};
        return Math.exp(Math.max({lowest}, Math.min(total, {highest})));
    """)


@cache
def attached_source(prefix: str) -> str:
    """A multiplier for a host's score. A host may have copied the fields under another mapping."""
    return compact(f"""
        double exponent = 0, rules = 0, sinking = 0;
        try {{ {_signals_source("binary", prefix)} }} catch (Exception unreadable) {{ return 1; }}
        return Math.exp(rules + params.strength * {_DAMPED_EXPONENT});
    """)


def compact(source: str) -> str:
    return " ".join(source.split())


def signal_params(boosts: Boosts, prefix: str = "") -> Json:
    """Without the sparse signals, which `key_params` gives."""
    vector = boosts.vector
    return {
        "statistics": [f"{prefix}statistics.{name}" for name in boosts.statistics],
        "statistic_weights": list(boosts.statistics.values()),
        "vector": None if vector is None else vector.astype(float).round(8).tolist(),
    }


def keyed(boosts_by_tag: Mapping[str, float]) -> list[tuple[int, float]]:
    # Short numbers are quicker for the engine to parse, and this is quicker than `round(boost, 6)`.
    return [(tag_key(tag), int(boost * 1e6) / 1e6) for tag, boost in boosts_by_tag.items()]


def key_params(pairs: Iterable[tuple[int, float]]) -> Json:
    ordered = sorted(pairs)
    return {"keys": [key for key, _ in ordered], "boosts": [boost for _, boost in ordered]}


def rule_params(rules: Mapping[str, float]) -> Json:
    return {"rule_keys": list(map(tag_key, rules)), "rules": list(map(math.log, rules.values()))}
