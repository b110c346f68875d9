"""The uses of known items, in time order, as arrays."""

import time as clock
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ddrerank.actions import action_weight
from ddrerank.data.catalog import Catalog
from ddrerank.text.query_key import query_key
from ddrerank.types import DAY, Floats, Ints, Mask

# Stands for an id that fits several items. No real id starts with a space.
AMBIGUOUS = " ambiguous"

_UNDATED_AGE = 30 * DAY
_BULK_SHARE, _STRAY_GAP = 0.99, 30 * DAY

_PER_EVENT = (
    "user",
    "item",
    "time",
    "weight",
    "searched",
    "column",
    "query",
    "session",
    "rating",
)


class Pairs(NamedTuple):
    """How much and how lately each user used each item, sorted by user."""

    user: Ints
    item: Ints
    uses: Floats
    last: Floats


@dataclass(frozen=True)
class Log:
    """`user` indexes `users`, `query` indexes `queries`, and `item` is a row of the catalog."""

    users: list[str]
    queries: list[str]
    query_keys: list[str]  # One for each of `queries`.
    columns: list[str]  # Each is one name, or several with commas between.
    user: Ints
    item: Ints
    time: Floats
    weight: Floats
    searched: Mask
    column: Ints  # -1 for an event on no column
    query: Ints  # -1 without a query
    session: Ints  # -1 without a session id
    rating: Floats  # NaN without a rating

    def __len__(self) -> int:
        return len(self.user)

    @property
    def on_column(self) -> Mask:
        return self.column >= 0

    def take(self, which: Mask | Ints | slice) -> "Log":
        """Some of the events. Users keep their numbers."""
        return replace(self, **{name: getattr(self, name)[which] for name in _PER_EVENT})

    def before(self, time: float) -> "Log":
        return self.take(slice(np.searchsorted(self.time, time)))

    def events_of(self, user: int) -> Ints:
        order, starts = self._by_user
        return order[starts[user] : starts[user + 1]]

    @cached_property
    def clock(self) -> float:
        """The time at which the log ends, ignoring a few stray times. Ages are counted from it."""
        return robust_latest(self.time)

    @cached_property
    def pairs(self) -> Pairs:
        pair, keys = pd.factorize(self.user.astype(np.int64) << 32 | self.item, sort=True)
        last = np.full(len(keys), -np.inf)
        np.maximum.at(last, pair, self.time)
        uses = np.bincount(pair, self.weight, len(keys)).astype(float)
        return Pairs((keys >> 32).astype(np.int32), keys.astype(np.int32), uses, last)

    @cached_property
    def _by_user(self) -> tuple[Ints, Ints]:
        counts = np.bincount(self.user, minlength=len(self.users))
        return np.argsort(self.user, kind="stable"), np.r_[0, np.cumsum(counts)]


@dataclass(frozen=True)
class Dataset:
    catalog: Catalog
    log: Log
    lineage: sparse.csr_array | None = None  # Items by their upstream items.
    teams: Mapping[str, list[str]] = field(default_factory=dict)  # By user.

    def before(self, time: float) -> "Dataset":
        return replace(self, log=self.log.before(time))

    @property
    def extras(self) -> list[str]:
        """Which of the optional inputs it has. A signal names one of these in `needs`."""
        return ["lineage"] * (self.lineage is not None) + ["teams"] * bool(self.teams)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.log.users), len(self.catalog)


def make_log(
    events: pd.DataFrame,
    catalog: Catalog,
    action_weights: Mapping[str, float],
    excluded_users: Collection[str] = (),
) -> tuple[Log, dict[str, int]]:
    """The log, and how many events were skipped for each reason."""
    actions, items = events["action"].cat, events["item_id"].cat
    weights = [action_weight(action, action_weights) for action in actions.categories]
    weight = np.array(weights, np.float32)[actions.codes] * events["count"].to_numpy(np.float32)
    item = catalog.rows(items.categories).astype(np.int32)[items.codes]
    time = _all_dated(events["timestamp"].to_numpy())
    reasons = {
        "not a use": weight == 0,
        "no user": (events["user_id"] == "").to_numpy(),
        "excluded user": events["user_id"].isin(excluded_users).to_numpy(),
        "ambiguous item": (events["item_id"] == AMBIGUOUS).to_numpy(),
        "unknown item": item < 0,
        "from the future": _stray_future(time),
    }
    kept, skipped = np.ones(len(events), bool), {}
    for reason, applies in reasons.items():
        skipped[reason] = int((kept & applies).sum())
        kept &= ~applies
    order = np.flatnonzero(kept)[np.argsort(time[kept], kind="stable")]
    user, users = _numbered(events["user_id"], order)
    query, queries = _numbered(events["query"], order)
    column, columns = _numbered(events["column"], order)
    searched = (events["action"] == "search") | ((events["action"] == "") & (events["query"] != ""))
    log = Log(
        users=users,
        queries=queries,
        query_keys=list(map(query_key, queries)),
        columns=columns,
        user=user,
        item=item[order],
        time=time[order],
        weight=weight[order],
        searched=searched.to_numpy()[order],
        column=column,
        query=query,
        session=_numbered(events["session_id"], order)[0],
        rating=events["rating"].to_numpy(np.float32)[order],
    )
    return log, {reason: count for reason, count in skipped.items() if count}


def is_future(times: Floats) -> Mask:
    """Which times are further in the future than a wrong time zone could explain."""
    return times > clock.time() + DAY


def robust_latest(ordered: Floats) -> float:
    """The latest time, without those of the last hundredth that lie far beyond the rest.

    >>> robust_latest(np.array([0, 1, 2, 900]) * DAY) / DAY
    2.0
    """
    if not len(ordered):
        return 0.0
    bulk_end = ordered[int(_BULK_SHARE * (len(ordered) - 1))]
    return float(ordered[np.searchsorted(ordered, bulk_end + _STRAY_GAP, "right") - 1])


def _all_dated(times: Floats) -> Floats:
    """A count without a time is taken to be a month older than the log's end."""
    if not (is_undated := np.isnan(times)).any():
        return times
    end = robust_latest(np.sort(times[~is_undated])) or clock.time() // DAY * DAY
    return np.where(is_undated, end - _UNDATED_AGE, times)


def _stray_future(times: Floats) -> Mask:
    """Which times are in the future. None count if most are, as this machine's clock is wrong."""
    future = is_future(times)
    return future if 2 * future.sum() <= len(future) else np.zeros_like(future)


def turns(users: Ints) -> Ints:
    """For each position, how many times its user came before."""
    order = np.argsort(users, kind="stable")
    counts = np.empty(len(users), int)
    counts[order] = np.arange(len(users)) - np.searchsorted(users[order], users[order])
    return counts


def _numbered(values: "pd.Series[str]", order: Ints) -> tuple[Ints, list[str]]:
    """Number the values by first appearance, with -1 for the empty one."""
    codes, distinct = pd.factorize(values.where(values != "").iloc[order])
    return codes.astype(np.int32), list(distinct)
