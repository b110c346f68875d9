"""Fit the weights to logged searches: a softmax over each search's matches (conditional logit)."""

from collections.abc import Collection, Mapping

import numpy as np

from ddrerank.blend.examples import Examples, reciprocal_ranks
from ddrerank.blend.formula import RuleEffects
from ddrerank.blend.manifest import Manifest
from ddrerank.signals.base import MAX_WEIGHT
from ddrerank.types import Floats

MIN_EXAMPLES = 100

# The pull toward the defaults, worth a few searches, so that a small log moves them little.
_PRIOR_STRENGTH = 2.0
# The text score's exponent is fitted too, and then divided out of the weights. Queries that were
# made up from names cannot tell how much the text should count, so there it stays at one.
TEXT_EXPONENTS = (1.0, 4.0)
# The signals of any candidate add up to at most this, well inside the formula's bound.
_HIGHEST_EXPONENT = 15.0
# Added to the target's probability inside the log loss, so that searches which no weights could
# rank well do not dominate the fit.
_PROBABILITY_FLOOR = 0.05
# What a model's signal must add to MRR@10 to get a weight: this much, and this far above noise.
_LEAST_GAIN, _STANDARD_ERRORS = 0.01, 2.0


def fit_weights(
    examples: Examples, manifest: Manifest, boosts: Mapping[str, float], rules: RuleEffects
) -> dict[str, float]:
    """Each signal's weight.

    A model's signal slows every search, so it stays at zero unless it clearly helps.
    """

    def gains(weights: Mapping[str, float]) -> Floats:
        return reciprocal_ranks(examples.ranks(weights, boosts, rules))

    text = examples.text_logs(boosts) + rules.multipliers
    features = np.c_[text, examples.signals * np.reshape(rules.damping, (-1, 1))].astype(np.float32)
    unused = {signal.name for signal in manifest.model_signals}
    best = _fitted(examples, features, manifest, unused)
    for signal in manifest.model_signals:
        tried = _fitted(examples, features, manifest, unused - {signal.name})
        gain = gains(tried) - gains(best)
        if gain.mean() > max(_LEAST_GAIN, _STANDARD_ERRORS * gain.std() / np.sqrt(len(gain))):
            best, unused = tried, unused - {signal.name}
    return best


def _fitted(
    examples: Examples, features: Floats, manifest: Manifest, unused: Collection[str]
) -> dict[str, float]:
    """The first column of `features` is the text, and the others are the manifest's signals."""
    from scipy.optimize import minimize  # Slow to import, and a search backend never fits.
    from threadpoolctl import threadpool_limits

    signals, starts, sizes = manifest.signals.values(), examples.starts, examples.sizes
    offsets = np.log(examples.represents, dtype=np.float32)
    prior = np.array([1, *(signal.default for signal in signals)])

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = features @ weights.astype(np.float32) + offsets
        logits -= np.repeat(np.maximum.reduceat(logits, starts), sizes)
        chances = np.exp(np.maximum(logits, -60))  # Keeps clear of slow denormal floats.
        chances /= np.repeat(np.add.reduceat(chances, starts), sizes)
        hit = chances[examples.targets]
        chances[examples.targets] -= 1
        errors = chances * np.repeat(hit / (hit + _PROBABILITY_FLOOR), sizes)
        drift = weights - prior
        likelihood = np.log(hit + _PROBABILITY_FLOOR).sum(dtype=float)
        gradient = errors @ features + _PRIOR_STRENGTH * drift
        return _PRIOR_STRENGTH * drift @ drift / 2 - likelihood, gradient

    ranges = [(0, 0) if each.name in unused else (each.floor, MAX_WEIGHT / 2) for each in signals]
    bounds = [(1, 1) if manifest.made_up_queries else TEXT_EXPONENTS, *ranges]
    with threadpool_limits(1):  # The products are so small that threads only get in the way.
        text, *found = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-5).x
    divisor = max(text, float((examples.signals @ found).max()) / _HIGHEST_EXPONENT)
    return {s.name: round(float(w / divisor), 3) for s, w in zip(signals, found, strict=True)}
