"""Group each user's events into sessions."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field
from scipy import sparse

from ddrerank.config import Section
from ddrerank.data.log import Log
from ddrerank.types import DAY, Floats, Ints


@dataclass(frozen=True)
class Grouped:
    """Session `s` holds `items[starts[s]:starts[s + 1]]`. A user's sessions are in time order."""

    items: Ints
    starts: Ints
    user: Ints
    ended: Floats

    def __len__(self) -> int:
        return len(self.user)

    def lists(self) -> list[Ints]:
        return np.split(self.items, self.starts[1:-1]) if len(self) else []

    def matrix(self, item_count: int) -> sparse.csr_array:
        """Sessions by items: 1 where the session holds the item."""
        entries = (np.ones(len(self.items), np.float32), self.items.copy(), self.starts.copy())
        held = sparse.csr_array(entries, (len(self), item_count))
        held.sum_duplicates()
        held.data[:] = 1
        return held

    def latest(self) -> Ints:
        """The number of each user's last session, for the users who have one."""
        return np.flatnonzero(np.diff(self.user, append=-1))


class Sessions(Section):
    """By day or month in UTC, or in pieces of one length. A long session is split, never cut.

    Where events have a `session_id`, `day` follows that instead.
    """

    by: Literal["day", "month", "pieces"] = "day"
    longest: int = Field(120, ge=2)

    def group(self, log: Log) -> Grouped:
        order = np.argsort(log.user, kind="stable")
        user, period = log.user[order], self._periods(log)[order]
        begins = np.r_[True, (np.diff(user) != 0) | (np.diff(period) != 0)][: len(order)]
        # Counting back from a period's end leaves the short piece first, and the latest one full.
        ends = np.r_[np.flatnonzero(begins)[1:], len(order)][np.cumsum(begins) - 1]
        firsts = np.flatnonzero(begins | ((ends - np.arange(len(order))) % self.longest == 0))
        starts = np.r_[firsts, len(order)]
        return Grouped(log.item[order], starts, user[firsts], log.time[order[starts[1:] - 1]])

    def _periods(self, log: Log) -> Ints:
        if self.by == "pieces":
            return np.zeros(len(log), np.int64)
        days = (log.time // DAY).astype(np.int64)
        if self.by == "month":
            return days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
        return np.where(log.session >= 0, -1 - log.session, days)
