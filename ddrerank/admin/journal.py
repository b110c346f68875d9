"""Read shown lists and the events that followed them, for a report."""

import math
from collections.abc import Iterator
from functools import cache

from ddrerank.features.users import SESSION_GAP
from ddrerank.online.services import Services
from ddrerank.stores.base import Recorded

# Allows for a backend whose clock is behind the admin's.
_CLOCK_SLACK = 300


def journal_since(services: Services, start: float) -> Iterator[Recorded]:
    """Without what was still on its way when its user was erased."""
    services.shown.flush()
    people, journal = services.watcher.current().people, services.store.journal
    erasures, key = journal.erasures(), cache(people.key)
    for event in journal.events(since=start - _CLOCK_SLACK):
        if event.at > erasures.get(key(event.user), -math.inf):
            yield event


def clicked_rank(click: Recorded, listed: Recorded) -> int | None:
    """None if the click is not from the list; 0 on a host's list, whose order is not known."""
    shown = listed.shown or {}
    if click.at - listed.at > SESSION_GAP:
        return None
    if shown["items"] is None:
        return 0 if click.action == "search" else None
    if click.item not in shown["items"]:
        return None
    return int(shown["offset"] + shown["items"].index(click.item) + 1)


def in_order(event: Recorded) -> tuple[float, bool, float]:
    """A key to sort by. A list comes before a click of the same moment."""
    return event.at, not event.shown, event.arrived
