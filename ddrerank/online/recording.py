"""Record events."""

import math
import secrets
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from ddrerank.actions import action_weight
from ddrerank.blend.manifest import Manifest, keyed_hash
from ddrerank.errors import InputError
from ddrerank.features.users import OPTED_OUT
from ddrerank.limits import MAX_EVENTS_PER_CALL, MAX_QUERY_CHARACTERS, checked_id, checked_text
from ddrerank.names import ANY_NULLS, folded_user, plain_name
from ddrerank.online.assignment import is_excluded
from ddrerank.online.clock import seconds
from ddrerank.online.served import Served
from ddrerank.stores.base import Journal, Recorded

_NO_ID = (None, *ANY_NULLS)


@dataclass(frozen=True, slots=True)
class Event:
    """For `Ranker.record_many`; the fields are the arguments of `Ranker.record`."""

    user: str
    item: str
    action: str = "click"
    query: str | None = None
    at: datetime | None = None
    event_id: str | None = None


def record(
    journal: Journal, served: Served, events: Sequence[Event], excluded: Collection[str]
) -> set[str]:
    """Keep all of the events or, if one is invalid, none. Returns the keys of their users."""
    if len(events) > MAX_EVENTS_PER_CALL:
        raise InputError(
            f"{len(events):,} events in one call; the limit is {MAX_EVENTS_PER_CALL:,}."
        )
    return keep(journal, served, [_recorded(event, served.manifest) for event in events], excluded)


def keep(
    journal: Journal, served: Served, events: Sequence[Recorded], excluded: Collection[str] = ()
) -> set[str]:
    """Without those from before their user's erasure, which is all of them after an opt-out."""

    def key_if_use(event: Recorded) -> str | None:
        weight = action_weight(event.action, served.manifest.action_weights)
        return keys[event.user] if weight and not event.shown else None

    keys = {user: served.people.key(user) for user in {event.user for event in events}}
    erasures = journal.erasures(keys.values()) if keys else {}
    erasures |= {key: OPTED_OUT for key in keys.values() if is_excluded(served, key, excluded)}
    journal.append([e for e in events if e.at > erasures.get(keys[e.user], -math.inf)], key_if_use)
    return set(keys.values())


def random_key() -> str:
    return secrets.token_hex(12)


def _recorded(event: Event, manifest: Manifest) -> Recorded:
    user = folded_user(checked_id("user", event.user), manifest.user_case)
    now, at = time.time(), seconds(event.at)
    event_id = None if event.event_id is None else checked_id("event_id", event.event_id)
    query = (
        None if event.query is None else checked_text("query", event.query, MAX_QUERY_CHARACTERS)
    )
    item, action = checked_id("item", event.item), plain_name(checked_id("action", event.action))
    # A click may share its id with the impression that it followed, and is another event.
    identity = repr((user, event_id, item, action))
    key = keyed_hash(manifest.secret, identity) if event_id not in _NO_ID else random_key()
    return Recorded(key, user, item, action, now if at is None else at, now, query, event_id)
