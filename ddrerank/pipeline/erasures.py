"""Apply the erasures to what a build reads, under whichever of a person's ids each was made."""

from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from ddrerank.blend.manifest import keyed_hash
from ddrerank.data.users import Roster
from ddrerank.names import folded_user
from ddrerank.online.erasure import carry_over, export_cutoffs
from ddrerank.stores.base import Recorded, Store
from ddrerank.types import Mask


class Erasures:
    """`users` are all the ids that the build has read, as they were spelt."""

    def __init__(self, store: Store, secret: str, roster: Roster, users: Iterable[str]) -> None:
        self._store, self._secret, self._roster = store, secret, roster
        self._keys = {user: self._key(user) for user in {*users, *roster.by_alias, *roster.teams}}
        # An id may have become an alias since it was erased. Its erasure then moves to the person.
        former = {
            keyed_hash(secret, spelt): key
            for user, key in self._keys.items()
            for spelt in (user, folded_user(user, "email"), folded_user(user, roster.user_case))
        }
        self.times = carry_over(store, former)
        self._cutoffs = export_cutoffs(store, self.times)

    def covers(self, exported: pd.DataFrame) -> Mask:
        """Which rows are erased. A row without a time is, since it may be from before."""
        users = exported["user_id"].cat
        cutoffs = [self._cutoffs.get(self._key(user), np.nan) for user in users.categories]
        until = np.array(cutoffs, float)[users.codes]
        return np.asarray(~np.isnan(until) & ~(exported["timestamp"].to_numpy() > until))

    def teams(self, excluded: Collection[str]) -> dict[str, list[str]]:
        """Each person's teams, without the people who have opted out or are excluded."""
        return {
            person: teams
            for person, teams in self._roster.teams.items()
            if self._cutoffs.get(self._key(person)) != np.inf and person not in excluded
        }

    def cleared(self, events: list[Recorded], excluded: Collection[str]) -> list[Recorded]:
        """The events without those of erased or excluded users, which are deleted from the store.

        An erasure misses an event that was on its way at that moment, and excluding an account does
        not by itself delete what was recorded for it.
        """
        journal, users = self._store.journal, {event.user for event in events}
        unwanted = {user for user in users if self._roster.person(user) in excluded}
        for user in unwanted:
            journal.erase([user], self._keys[user], self.times.get(self._keys[user]))
        if any(map(self._is_erased, events)):  # Then the journal may hold more than these.
            journal.discard({event.key for event in filter(self._is_erased, journal.events())})
        return [e for e in events if not (self._is_erased(e) or e.user in unwanted)]

    def _is_erased(self, event: Recorded) -> bool:
        key = self._keys.get(event.user) or self._key(event.user)
        return event.at <= self.times.get(key, -np.inf)

    def _key(self, user: str) -> str:
        return keyed_hash(self._secret, self._roster.person(user))
