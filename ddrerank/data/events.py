"""Events from any source as one frame."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from ddrerank.config import EventSource
from ddrerank.data.table import Table
from ddrerank.data.times import read_times
from ddrerank.names import plain_name

EVENT_COLUMNS = ("user_id", "item_id", "timestamp|count")
USUAL_NAMES = {"count": ("read_count", "query_count")}

# A retried event may be stamped again, a moment later.
SAME_EVENT_SECONDS = 5

_TEXT_COLUMNS = ("user_id", "item_id", "action", "query", "session_id", "event_id", "column")
_NUMBER_COLUMNS = ("timestamp", "rating", "count")


def read_events(
    tables: Iterable[Table], source: EventSource, required: Sequence[str] = EVENT_COLUMNS
) -> pd.DataFrame:
    """Text columns are categorical, since a log repeats itself; `timestamp` is in seconds."""
    nothing = Table.of(pd.DataFrame(), "")
    frames = [_events(table, source, required) for table in tables]
    return concatenated([_events(nothing, source, ()), *frames])


def without_repeats(events: pd.DataFrame) -> pd.DataFrame:
    """Rows are one event if they have an `event_id`, and agree in it and in all else."""
    named = events[events["event_id"] != ""].sort_values("timestamp", kind="stable")
    gaps = named.groupby(list(_TEXT_COLUMNS), observed=True)["timestamp"].diff()
    return events.drop(named.index[gaps <= SAME_EVENT_SECONDS])


def concatenated(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    text = {name: union_categoricals([frame[name] for frame in frames]) for name in _TEXT_COLUMNS}
    numbers = {name: np.concatenate([frame[name] for frame in frames]) for name in _NUMBER_COLUMNS}
    return pd.DataFrame({**text, **numbers}, copy=False)


def _events(table: Table, source: EventSource, required: Sequence[str]) -> pd.DataFrame:
    table.require(required)
    text = {name: table.ids(name) if "_id" in name else table.text(name) for name in _TEXT_COLUMNS}
    ours = {plain_name(theirs): plain_name(action) for theirs, action in source.actions.items()}
    spelt = {action: plain_name(action) for action in text["action"].unique()}
    meant = {key: ours.get(name, name) for key, name in spelt.items()}
    text["action"] = text["action"].map(meant).astype("str")
    times = read_times(table, "timestamp", source)
    if "timestamp" in required or ("timestamp|count" in required and "count" not in table):
        empty = pd.Series(np.isnan(times), table.frame.index)
        table.refuse(empty, "timestamp", "is empty. Give the event a time, or remove the row")
    columns = {name: values.astype("category") for name, values in text.items()}
    numbers = {"timestamp": times, "rating": table.numbers("rating"), "count": table.counts()}
    return pd.DataFrame({**columns, **numbers})
