"""Record events."""

import math
import secrets
import time
from collections.abc import Container, Sequence
from dataclasses import dataclass
from datetime import datetime

from ddrerank.actions import action_weight
from ddrerank.blend.manifest import Manifest, keyed_hash
from ddrerank.errors import InputError
from ddrerank.features.users import OPTED_OUT
from ddrerank.limits import MAX_EVENTS_PER_CALL, MAX_QUERY_CHARACTERS, checked_id, checked_text
from ddrerank.names import ANY_NULLS, plain_name
from ddrerank.online.clock import seconds
from ddrerank.stores.base import Journal, Recorded, Store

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
    store: Store, manifest: Manifest, events: Sequence[Event], excluded: Container[str]
) -> set[str]:
    """Keep all of the events or, if one is invalid, none. Returns their users."""
    if len(events) > MAX_EVENTS_PER_CALL:
        raise InputError(
            f"{len(events):,} events in one call; the limit is {MAX_EVENTS_PER_CALL:,}."
        )
    recorded = [_recorded(event, manifest) for event in events]

    keep(store.journal, manifest, [event for event in recorded if event.user not in excluded])
    return {event.user for event in recorded}


def keep(journal: Journal, manifest: Manifest, events: Sequence[Recorded]) -> None:
    """Without those from before their user's erasure, which is all of them after an opt-out."""

    def key_if_use(event: Recorded) -> str | None:
        is_use = not event.shown and action_weight(event.action, manifest.action_weights) > 0
        return keys[event.user] if is_use else None

    keys = {user: manifest.user_key(user) for user in {event.user for event in events}}
    erasures = journal.erasures(keys.values()) if keys else {}
    erasures |= dict.fromkeys(manifest.excluded, OPTED_OUT)
    journal.append([e for e in events if e.at > erasures.get(keys[e.user], -math.inf)], key_if_use)


def random_key() -> str:
    return secrets.token_hex(12)


def _recorded(event: Event, manifest: Manifest) -> Recorded:
    user, now, at = checked_id("user", event.user), time.time(), seconds(event.at)
    event_id = None if event.event_id is None else checked_id("event_id", event.event_id)
    query = (
        None if event.query is None else checked_text("query", event.query, MAX_QUERY_CHARACTERS)
    )
    item, action = checked_id("item", event.item), plain_name(checked_id("action", event.action))
    # A click may share its id with the impression that it followed, and is another event.
    identity = repr((user, event_id, item, action))
    key = keyed_hash(manifest.secret, identity) if event_id not in _NO_ID else random_key()
    return Recorded(key, user, item, action, now if at is None else at, now, query, event_id)
