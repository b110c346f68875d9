"""The score, in Painless. `blend/formula.py` is the same formula in NumPy.

A script's source never varies, so the engine compiles it once; all else is in its params.
"""

import math
from bisect import bisect_left
from collections.abc import Mapping
from functools import cache

import numpy as np

from ddrerank.blend.formula import DAMPING_POWER, LOG_SCORE_RANGE, MAX_EXPONENT, Boosts
from ddrerank.matching.text_score import COSINE_STEP, MEANING, USUAL_COSINE, TextScore
from ddrerank.query.vectors import DIALECTS
from ddrerank.text.tags import tag_key
from ddrerank.types import Floats, Json

# Adds to `exponent`, `rules` and `sinking` from the fields under PREFIX. Keys come as a sorted
# list, which the engine parses faster than a map. Reading `params` is slow, so loops use locals.
_SIGNALS = """
    List keys = params.keys, ruleKeys = params.rule_keys, held = doc['PREFIXkeys'];
    for (int i = 0; i < held.size(); i++) {
        def key = held[i];
        int found = Collections.binarySearch(keys, key);
        if (found >= 0) { exponent += params.boosts[found]; }
        found = ruleKeys.indexOf(key);
        if (found >= 0) {
            double rule = params.rules[found];
            rules += rule;
            sinking += Math.min(rule, 0);
        }
    }
    List statistics = params.statistics, weights = params.statistic_weights;
    for (int i = 0; i < statistics.size(); i++) {
        def values = doc[statistics[i]];
        if (values.size() > 0) { exponent += values.value * (double) weights[i]; }
    }
    if (params.vector != null && doc[FIELD].size() > 0) { ADD_PRODUCT }
"""
# Always from bytes, since Elasticsearch allows a script one call of its own vector functions.
_MEANING = """
    if (params.meaning != null && doc['meaning'].size() > 0) {
        BytesRef bytes = doc['meaning'].value;
        List query = params.meaning;
        text += params.meaning_base;
        for (int i = 0; i < bytes.length; i++) {
            text += bytes.bytes[bytes.offset + i] * (double) query[i];
        }
    }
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
    """For ddrerank's own index, where `_score` is the sum of the text's clauses.

    An engine's score is a 32-bit float above zero, which the real one may not fit. So the script
    gives its logarithm, shifted; `read_score` undoes that.
    """
    lowest, highest = LOG_SCORE_RANGE
    return compact(f"""
        double text = _score + params.text_base, exponent = 0, rules = 0, sinking = 0;
        {_MEANING}
        {_signals_source(vectors)}
        double total = text + rules + {_DAMPED_EXPONENT};
        return Math.max({lowest}, Math.min(total, {highest})) + {-lowest};
    """)


def read_score(from_script: float) -> float:
    return math.exp(from_script + LOG_SCORE_RANGE[0])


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


def text_params(text: TextScore) -> Json:
    if not text.meaning:
        return {"text_base": text.base}
    weight = text.coefficients[MEANING] * text.meaning.weight / COSINE_STEP
    vector = _listed(weight * text.meaning.vector)
    return {"text_base": text.base, "meaning": vector, "meaning_base": -weight * USUAL_COSINE}


def signal_params(boosts: Boosts, by_tag: Mapping[str, float], prefix: str = "") -> Json:
    """`by_tag` are those of the boosts that the script is to apply."""
    keyed = sorted(zip(map(tag_key, by_tag), by_tag.values(), strict=True))
    return {
        "keys": [key for key, _ in keyed],
        "boosts": _listed(np.array([boost for _, boost in keyed])),
        "statistics": [f"{prefix}statistics.{name}" for name in boosts.numbers],
        "statistic_weights": list(boosts.numbers.values()),
        "vector": None if boosts.vector is None else _listed(boosts.vector),
    }


def with_more_boosts(params: Json, by_tag: Mapping[str, float]) -> Json:
    """A copy of `signal_params`. For a few tags, this is much quicker than making them again."""
    keys, boosts = list(params["keys"]), list(params["boosts"])
    for tag, boost in by_tag.items():
        place = bisect_left(keys, key := tag_key(tag))
        if keys[place : place + 1] == [key]:
            boosts[place] += boost
        else:
            keys.insert(place, key)
            boosts.insert(place, boost)
    return params | {"keys": keys, "boosts": boosts}


def rule_params(rules: Mapping[str, float]) -> Json:
    return {"rule_keys": list(map(tag_key, rules)), "rules": list(map(math.log, rules.values()))}


def _listed(numbers: Floats) -> list[float]:
    """Short numbers are quicker for the engine to parse."""
    rounded: list[float] = numbers.astype(float).round(7).tolist()
    return rounded
