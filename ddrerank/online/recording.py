"""Record events."""

import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from ddrerank.actions import action_weight
from ddrerank.blend.manifest import Manifest, keyed_hash
from ddrerank.errors import InputError
from ddrerank.limits import MAX_EVENTS_PER_CALL, MAX_QUERY_CHARACTERS, checked_id, checked_text
from ddrerank.names import plain_name
from ddrerank.online.clock import seconds
from ddrerank.stores.base import Recorded, Store


@dataclass(frozen=True, slots=True)
class Event:
    """For `Ranker.record_many`; the fields are the arguments of `Ranker.record`."""

    user: str
    item: str
    action: str = "click"
    query: str | None = None
    at: datetime | None = None
    event_id: str | None = None


def record(store: Store, manifest: Manifest, events: Sequence[Event]) -> set[str]:
    """Keep all of the events or, if one is invalid, none. Returns their users."""
    if len(events) > MAX_EVENTS_PER_CALL:
        raise InputError(
            f"{len(events):,} events in one call; the limit is {MAX_EVENTS_PER_CALL:,}."
        )
    recorded = [_recorded(event, manifest) for event in events]

    def key_if_use(event: Recorded) -> str | None:
        is_use = action_weight(event.action, manifest.action_weights) > 0
        return manifest.user_key(event.user) if is_use else None

    store.journal.append(recorded, key_if_use)
    return {event.user for event in recorded}


def random_key() -> str:
    return secrets.token_hex(12)


def _recorded(event: Event, manifest: Manifest) -> Recorded:
    user, now, at = checked_id("user", event.user), time.time(), seconds(event.at)
    event_id = None if event.event_id is None else checked_id("event_id", event.event_id)
    query = (
        None if event.query is None else checked_text("query", event.query, MAX_QUERY_CHARACTERS)
    )
    return Recorded(
        key=keyed_hash(manifest.secret, f"{len(user)}:{user}:{event_id}")
        if event_id
        else random_key(),
        user=user,
        item=checked_id("item", event.item),
        action=plain_name(checked_id("action", event.action)),
        at=now if at is None else at,
        arrived=now,
        query=query,
        event_id=event_id,
    )
