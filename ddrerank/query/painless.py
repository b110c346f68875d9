"""The score, in Painless. `blend/formula.py` is the same formula in NumPy.

A script's source never varies, so the engine compiles it once; all else is in its params.
"""

import math
from collections.abc import Mapping
from functools import cache

import numpy as np

from ddrerank.blend.formula import LOG_SCORE_RANGE, MAX_EXPONENT, Boosts
from ddrerank.query.vectors import DIALECTS
from ddrerank.text.tags import tag_key
from ddrerank.types import Json

# Adds to `exponent` from the fields under PREFIX. Keys are sorted lists, not maps, because the
# engine parses those several times faster.
_SIGNALS = """
    List keys = params.keys;
    for (long key : doc['PREFIXkeys']) {
        int found = Collections.binarySearch(keys, key);
        if (found >= 0) { exponent += params.boosts[found]; }
        EACH_KEY
    }
    for (int i = 0; i < params.statistics.size(); i++) {
        def values = doc[params.statistics[i]];
        if (values.size() > 0) { exponent += values.value * params.statistic_weights[i]; }
    }
    if (params.vector != null && doc[FIELD].size() > 0) { ADD_PRODUCT }
"""

_RULES = """
    found = params.rule_keys.indexOf(key);
    if (found >= 0) {
        double rule = params.rules[found];
        rules += rule;
        damping += Math.min(rule, 0);
    }
"""

BOUNDED_EXPONENT = f"Math.max(-{MAX_EXPONENT}, Math.min(exponent, {MAX_EXPONENT}))"


def signals_source(vectors: str, prefix: str = "", each_key: str = "") -> str:
    dialect = DIALECTS[vectors]
    source = _SIGNALS.replace("EACH_KEY", each_key).replace("ADD_PRODUCT", dialect.add_product)
    return source.replace("FIELD", f"'{prefix}{dialect.field}'").replace("PREFIX", prefix)


@cache
def score_source(vectors: str) -> str:
    """For ddrerank's own index, where `_score` is the logarithm of the text score."""
    lowest, highest = LOG_SCORE_RANGE
    return compact(f"""
        double exponent = 0, rules = 0, damping = 0;
        {signals_source(vectors, each_key=_RULES)}
        double total = _score + rules + Math.exp(damping) * {BOUNDED_EXPONENT};
        return Math.exp(Math.max({lowest}, Math.min(total, {highest})));
    """)


def compact(source: str) -> str:
    return " ".join(source.split())


def signal_params(boosts: Boosts, prefix: str = "") -> Json:
    tags = [tag for values in boosts.tagged.values() for tag in values]
    keys = np.fromiter(map(tag_key, tags), np.int64, len(tags))
    amounts = np.array([value for values in boosts.tagged.values() for value in values.values()])
    order = np.argsort(keys)
    vector = boosts.vector
    return {
        "keys": keys[order].tolist(),
        "boosts": amounts[order].round(6).tolist(),
        "statistics": [f"{prefix}statistics.{name}" for name in boosts.statistics],
        "statistic_weights": list(boosts.statistics.values()),
        "vector": None if vector is None else vector.astype(float).round(8).tolist(),
    }


def rule_params(rules: Mapping[str, float]) -> Json:
    return {"rule_keys": list(map(tag_key, rules)), "rules": list(map(math.log, rules.values()))}
