"""Assign users to the arms of a running experiment."""

from collections.abc import Mapping
from typing import NamedTuple

from ddrerank.blend.manifest import keyed_hash
from ddrerank.online.served import Served

CONTROL, VARIANT = "control", "variant"


class Assignment(NamedTuple):
    asker: str | None
    user: str | None  # Whose history to apply: nobody's in an arm without personalisation.
    weights: Mapping[str, float]
    variant: str | None = None


def assign(served: Served, user: str | None) -> Assignment:
    experiment = served.revision.experiment
    if user is None or experiment is None or experiment.stopped is not None:
        return Assignment(user, user, served.weights)
    if int(keyed_hash(served.manifest.secret, f"{experiment.name}/{user}"), 16) % 2 == 0:
        return Assignment(user, user, served.weights, CONTROL)
    if experiment.variant is None:
        return Assignment(user, None, served.weights, VARIANT)
    return Assignment(user, user, served.weights | experiment.variant, VARIANT)
