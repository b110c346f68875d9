"""Assign users to the arms of a running experiment."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from ddrerank.blend.manifest import keyed_hash
from ddrerank.names import folded_user
from ddrerank.online.served import Served

CONTROL, VARIANT = "control", "variant"


class Assignment(NamedTuple):
    asker: str | None
    user_key: str | None  # Whose history to apply: nobody's in an arm without personalisation.
    weights: Mapping[str, float]
    variant: str | None = None
    reason: str | None = None  # Why `user_key` is None.


def assign(served: Served, user: str | None, excluded: Collection[str]) -> Assignment:
    manifest, experiment = served.manifest, served.revision.running
    if user is None:
        return Assignment(None, None, served.weights)
    key, user = served.people.key(user), folded_user(user, manifest.user_case)
    if is_excluded(served, key, excluded):
        return Assignment(user, None, served.weights, reason="the account is in exclude_users")
    if experiment is None:
        return Assignment(user, key, served.weights)
    if int(keyed_hash(manifest.secret, f"{experiment.name}/{user}"), 16) % 2 == 0:
        return Assignment(user, key, served.weights, CONTROL)
    if experiment.variant is None:
        return Assignment(user, None, served.weights, VARIANT, "the experiment turns it off")
    return Assignment(user, key, served.weights | experiment.variant, VARIANT)


def is_excluded(served: Served, user_key: str, excluded: Collection[str]) -> bool:
    """By the served build, or by this process's own settings."""
    return user_key in served.manifest.excluded or user_key in map(served.people.key, excluded)
