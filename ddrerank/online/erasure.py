"""Erase a user from the journal and from every stored build, and keep them erased.

An erasure is in the user's live document, where searches and recording see it at once. A copy is
in the state, so that a build can tell if either has been lost.
"""

import math
import secrets
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from ddrerank.blend.manifest import Manifest
from ddrerank.errors import NotBuiltError
from ddrerank.features.users import OPTED_OUT
from ddrerank.online.people import known_users
from ddrerank.online.served import ERASURES_DOCUMENT, Served
from ddrerank.signals import SIGNALS_TABLE
from ddrerank.stores.base import Store
from ddrerank.stores.tables import Tables
from ddrerank.types import Json

# By user key: `erased`, as in the live document; `latest`, the latest time that any of their rows
# was known to have; and `opted_in`, if they have since.
_COPY = "erased"


@dataclass(frozen=True)
class Erasure:
    """What was known under an id, and is now gone."""

    user: str
    items: int  # In their profile in the served build.
    recorded_events: int
    # If nothing was known: ids that differ from this one only in case. They were not erased.
    other_cases: list[str]

    @property
    def known(self) -> bool:
        return bool(self.items or self.recorded_events)

    def __str__(self) -> str:
        if self.known:
            events = f"{self.recorded_events:,} recorded events"
            return f"Erased {self.user!r}: a profile of {self.items:,} items, and {events}."
        others = ", ".join(map(repr, self.other_cases))
        hint = f" These ids differ only in case, and were not erased: {others}." if others else ""
        return f"Nothing was known under {self.user!r}. Exports no longer count for it.{hint}"


def erase(store: Store, served: Served, user: str, *, opt_out: bool = False) -> Erasure:
    """Erase what is known of the person, under each of their ids."""
    manifest, people, known = served.manifest, served.people, known_users(store)
    spellings = people.spellings(user, known)
    keys, uses, recorded = people.all_keys(spellings), [], 0
    with suppress(NotBuiltError):  # A build that has lost its profiles must not stop an erasure.
        uses = [use for key in keys if (p := store.reader.user(manifest, key)[0]) for use in p.uses]
    # Later than the last erasure even on a slow clock, since builds notice one by its time.
    before = max(store.journal.erasures(keys).values(), default=0)
    at = OPTED_OUT if opt_out or before == OPTED_OUT else max(time.time(), before + 1e-3)
    # The erasure is written first, so readers and builds honour it even if the rest is cut short.
    for number, key in enumerate(keys, 1):
        recorded += store.journal.erase(spellings if number == len(keys) else (), key, at)
    latest = max([manifest.built_at, *(use.last for use in uses)])
    _copy(store, dict.fromkeys(keys, (at, latest)))
    erase_from_builds(store, keys)
    others = {other for other in known - spellings if other.casefold() == user.casefold()}
    return Erasure(user, len(uses), recorded, [] if uses or recorded else sorted(others))


def opt_in(store: Store, served: Served, user: str) -> None:
    """From now on the user's events count, from every source. Nothing erased comes back."""
    now, erased = time.time(), store.journal.erasures(served.people.all_keys({user}))

    def copied(copy: Json) -> Json:
        for key, at in erased.items():
            entry = copy.setdefault(key, {"latest": served.manifest.built_at})
            if at == OPTED_OUT or "opted_in" not in entry:
                entry |= {"erased": now if at == OPTED_OUT else at, "opted_in": now}
        return copy

    Tables(store.documents).change(_COPY, copied)
    for key in (key for key, at in erased.items() if at == OPTED_OUT):
        store.journal.erase((), key, now)


def carry_over(store: Store, present_keys: Mapping[str, str]) -> dict[str, float]:
    """Give each person the erasures of their former keys, and return all erasures."""
    erasures, copy = store.journal.erasures(), Tables(store.documents).get(_COPY)
    carried: dict[str, tuple[float, float]] = {}
    for former in erasures.keys() & present_keys.keys():
        key, at = present_keys[former], erasures[former]
        if at > erasures.get(key, -math.inf) and "opted_in" not in copy.get(key, {}):
            store.journal.erase((), key, at)
            erasures[key], carried[key] = at, (at, copy.get(former, {}).get("latest", 0))
    if carried:
        _copy(store, carried)
        erase_from_builds(store, carried)
    return erasures


def _copy(store: Store, erased: Mapping[str, tuple[float, float]]) -> None:
    """Keep a second copy of these erasures, from which `repair` can restore them."""

    def copied(copy: Json) -> Json:
        for key, (at, latest) in erased.items():
            copy[key] = {"erased": at, "latest": max(latest, copy.get(key, {}).get("latest", 0))}
        return copy

    Tables(store.documents).change(_COPY, copied)


def export_cutoffs(store: Store, erasures: Collection[str]) -> dict[str, float]:
    """By user key, the time up to which an erased user's exported rows are dropped.

    A row's time cannot show that it came after the erasure, since clocks and time zones are often
    wrong. So none counts until the user opts in.
    """
    copy = Tables(store.documents).get(_COPY)
    entries = ((key, copy.get(key, {})) for key in erasures)
    return {key: max(e.get("opted_in", math.inf), e.get("latest", 0)) for key, e in entries}


def lost_erasures(store: Store, has_live: bool = True) -> dict[str, float]:
    """The erasures that the second copy has and the live documents lack."""
    copy = Tables(store.documents).get(_COPY)
    live = store.journal.erasures(copy) if has_live and copy else {}
    return {key: e["erased"] for key, e in copy.items() if live.get(key, -1) < e["erased"]}


def copy_erasures(store: Store) -> None:
    """Complete the second copy of the erasures, which an earlier release did not keep."""
    tables, live = Tables(store.documents), store.journal.erasures()
    if missing := live.keys() - tables.get(_COPY).keys():
        added = {key: {"erased": live[key], "latest": 0} for key in missing}
        tables.change(_COPY, lambda copy: added | copy)


def erase_from_builds(store: Store, user_keys: Collection[str]) -> None:
    """A build that is not finished yet calls this itself before it is published."""
    if not user_keys:
        return
    store.builds.drop_users(user_keys)
    for manifest in filter(None, store.builds.stored().values()):
        with suppress(NotBuiltError):  # Pruned meanwhile.
            tables = Tables.of_build(store.builds, manifest.build)
            tables.change(SIGNALS_TABLE, partial(_without, manifest, user_keys))
    store.documents.put(ERASURES_DOCUMENT, {"version": secrets.token_hex(8)})


def _without(manifest: Manifest, user_keys: Collection[str], learned: Json) -> Json:
    # What a signal that is no longer installed has learned cannot be cleaned, so it goes.
    return {
        name: manifest.signals[name].forget(table, user_keys)
        for name, table in learned.items()
        if name in manifest.signals
    }
