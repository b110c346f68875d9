"""Fit the weights to past searches: a softmax over each search's matches (conditional logit)."""

from collections.abc import Collection, Mapping

import numpy as np

from ddrerank.blend.examples import Examples, reciprocal_ranks
from ddrerank.blend.manifest import Manifest
from ddrerank.blend.signals import MAX_WEIGHT, Signal
from ddrerank.text.query import DEFAULT_BOOSTS
from ddrerank.types import Floats

MIN_EXAMPLES = 100

# The pull toward the defaults, worth a few searches, so that a small log moves them little.
_PRIOR_STRENGTH = 2.0
# The text score's exponent is fitted too, and then divided out of the weights.
_TEXT_EXPONENTS = (1.0, 4.0)
# The signals of a past search's match add up to at most this, well inside the formula's bound.
_HIGHEST_EXPONENT = 15.0
# A search whose target no weights would bring near the top stops pulling at about this chance.
_HOPELESS = 0.05
# What a model's signal must add to MRR@10.
_LEAST_GAIN, _STANDARD_ERRORS = 0.01, 2.0


def fit_weights(
    cases: Examples, manifest: Manifest, boosts: Mapping[str, float] = DEFAULT_BOOSTS
) -> dict[str, float]:
    """A model's signal slows every search, so it gets a weight only if it clearly helps."""
    signals = manifest.signals.values()
    unused = {signal.name for signal in manifest.model_signals}
    best = _fitted(cases, signals, boosts, unused)
    for signal in manifest.model_signals:
        tried = _fitted(cases, signals, boosts, unused - {signal.name})
        before, after = (reciprocal_ranks(cases.ranks(each, boosts)) for each in (best, tried))
        gain = after - before
        if gain.mean() > max(_LEAST_GAIN, _STANDARD_ERRORS * gain.std() / np.sqrt(len(gain))):
            best, unused = tried, unused - {signal.name}
    return best


def _fitted(
    cases: Examples,
    signals: Collection[Signal],
    boosts: Mapping[str, float],
    unused: Collection[str],
) -> dict[str, float]:
    from scipy.optimize import minimize  # Slow to import, and a search backend never fits.

    features = np.c_[cases.text_points(boosts), cases.signals]
    offsets = np.log(cases.represents, dtype=np.float32)
    prior = np.array([1, *(signal.default for signal in signals)])

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = features @ weights.astype(np.float32) + offsets
        logits -= np.repeat(np.maximum.reduceat(logits, cases.starts), cases.sizes)
        chances = np.exp(logits)
        chances /= np.repeat(np.add.reduceat(chances, cases.starts), cases.sizes)
        hit = chances[cases.targets]
        chances[cases.targets] -= 1
        errors = chances * np.repeat(hit / (hit + _HOPELESS), cases.sizes)
        drift = weights - prior
        value = _PRIOR_STRENGTH * drift @ drift / 2 - np.log(hit + _HOPELESS).sum(dtype=float)
        return value, errors @ features + _PRIOR_STRENGTH * drift

    ranges = [(0, 0) if each.name in unused else (each.floor, MAX_WEIGHT / 2) for each in signals]
    bounds = [_TEXT_EXPONENTS, *ranges]
    text, *found = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-5).x
    divisor = max(text, float((cases.signals @ found).max()) / _HIGHEST_EXPONENT)
    return {s.name: round(float(w / divisor), 3) for s, w in zip(signals, found, strict=True)}
