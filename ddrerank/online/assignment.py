"""Assign users to the arms of a running experiment."""

from collections.abc import Container, Mapping
from typing import NamedTuple

from ddrerank.blend.manifest import keyed_hash
from ddrerank.online.served import Served

CONTROL, VARIANT = "control", "variant"


class Assignment(NamedTuple):
    asker: str | None
    user: str | None  # Whose history to apply: nobody's in an arm without personalisation.
    weights: Mapping[str, float]
    variant: str | None = None
    reason: str | None = None  # Why `user` is None.


def assign(served: Served, user: str | None, excluded: Container[str]) -> Assignment:
    manifest, experiment = served.manifest, served.revision.experiment
    if user is None:
        return Assignment(None, None, served.weights)
    if user in excluded or (manifest.excluded and manifest.user_key(user) in manifest.excluded):
        return Assignment(user, None, served.weights, reason="the account is in exclude_users")
    if experiment is None or experiment.stopped is not None:
        return Assignment(user, user, served.weights)
    if int(keyed_hash(manifest.secret, f"{experiment.name}/{user}"), 16) % 2 == 0:
        return Assignment(user, user, served.weights, CONTROL)
    if experiment.variant is None:
        return Assignment(user, None, served.weights, VARIANT, "the experiment turns it off")
    return Assignment(user, user, served.weights | experiment.variant, VARIANT)
