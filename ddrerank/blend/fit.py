"""Fit the weights to past searches: a softmax over each search's matches (conditional logit)."""

from collections.abc import Collection, Mapping

import numpy as np
from scipy.optimize import minimize

from ddrerank.blend.cases import Cases
from ddrerank.blend.signals import MAX_WEIGHT, Signal
from ddrerank.text.query import DEFAULT_BOOSTS
from ddrerank.types import Floats

MIN_CASES = 50

# The pull toward the defaults, worth a few searches, so that a small log moves them little.
_PRIOR_STRENGTH = 2.0
# The text score's exponent is fitted too, and then divided out of the weights.
_TEXT_EXPONENTS = (0.5, 3.0)
# A search whose target no weights would bring near the top stops pulling at about this chance.
_HOPELESS = 0.02


def fit_weights(
    cases: Cases, signals: Collection[Signal], boosts: Mapping[str, float] = DEFAULT_BOOSTS
) -> dict[str, float]:
    features = np.c_[cases.text_points(boosts), cases.signals]
    offsets = np.log(cases.represents)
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
        value = _PRIOR_STRENGTH * drift @ drift / 2 - np.log(hit + _HOPELESS).sum()
        return value, errors.astype(np.float32) @ features + _PRIOR_STRENGTH * drift

    bounds = [_TEXT_EXPONENTS, *((signal.floor, MAX_WEIGHT / 2) for signal in signals)]
    text, *found = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6).x
    return {
        s.name: round(float(weight / text), 3) for s, weight in zip(signals, found, strict=True)
    }
