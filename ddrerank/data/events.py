"""Events from any source as one frame, and the merge of recorded events into exported ones."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from ddrerank.config import EventSource
from ddrerank.data.table import Table
from ddrerank.data.times import read_times
from ddrerank.names import plain_name

EVENT_COLUMNS = ("user_id", "item_id", "timestamp")
SAME_EVENT_SECONDS = 5

_TEXT_COLUMNS = ("user_id", "item_id", "action", "query", "session_id", "event_id", "column")
_NUMBER_COLUMNS = ("timestamp", "rating")


def read_events(
    tables: Iterable[Table], source: EventSource, required: Sequence[str] = EVENT_COLUMNS
) -> pd.DataFrame:
    """Text columns are categorical, since a log repeats itself; `timestamp` is in seconds."""
    nothing = Table.of(pd.DataFrame(columns=EVENT_COLUMNS), "")
    frames = [_events(table, source, required) for table in tables]
    events = concatenated([_events(nothing, source, ()), *frames])
    named = events[events["event_id"] != ""]
    return events.drop(named.index[named.duplicated(["user_id", "event_id"])])


def concatenated(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    text = {name: union_categoricals([frame[name] for frame in frames]) for name in _TEXT_COLUMNS}
    numbers = {name: np.concatenate([frame[name] for frame in frames]) for name in _NUMBER_COLUMNS}
    return pd.DataFrame({**text, **numbers}, copy=False)


def not_exported(recorded: pd.DataFrame, exported: pd.DataFrame) -> pd.DataFrame:
    """The recorded events that the export does not hold. One row stands for at most one event."""
    related = exported[
        exported["user_id"].isin(recorded["user_id"].unique())
        & exported["item_id"].isin(recorded["item_id"].unique())
    ]
    recorded_ids, exported_ids = _event_ids(recorded), _event_ids(related)
    recorded = recorded[~recorded_ids.isin(exported_ids) | (recorded["event_id"] == "")]
    related = related[~exported_ids.isin(recorded_ids) | (related["event_id"] == "")]
    columns = ["user_id", "item_id", "action", "timestamp", "event_id"]
    related = related[related["timestamp"] >= recorded["timestamp"].min() - SAME_EVENT_SECONDS]

    waiting: dict[tuple[str, ...], deque[tuple[float, str]]] = defaultdict(deque)
    for *use, time, event_id in related.sort_values("timestamp")[columns].itertuples(index=False):
        waiting[tuple(use)].append((time, event_id))
    # A row that names no action can stand for an event with any.
    matched = [
        row
        for row, *pair, action, time, event_id in recorded.sort_values("timestamp")[
            columns
        ].itertuples()
        if any(_take_match(waiting[*pair, named], time, event_id) for named in (action, ""))
    ]
    return recorded.drop(matched)


def _take_match(rows: deque[tuple[float, str]], time: float, event_id: str) -> bool:
    while rows and rows[0][0] < time - SAME_EVENT_SECONDS:
        rows.popleft()
    for position, (row_time, row_id) in enumerate(rows):
        if row_time > time + SAME_EVENT_SECONDS:
            break
        # Equal ids were matched already, so two ids here name two events.
        if not (row_id and event_id):
            del rows[position]
            return True
    return False


def _event_ids(events: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(events[["user_id", "event_id"]])


def _events(table: Table, source: EventSource, required: Sequence[str]) -> pd.DataFrame:
    table.require(required)
    text = {name: table.ids(name) if "_id" in name else table.text(name) for name in _TEXT_COLUMNS}
    ours = {plain_name(theirs): plain_name(action) for theirs, action in source.actions.items()}
    spelt = {action: plain_name(action) for action in text["action"].unique()}
    meant = {key: ours.get(name, name) for key, name in spelt.items()}
    text["action"] = text["action"].map(meant).astype("str")
    times = read_times(table, "timestamp", source)
    if "timestamp" in required:
        empty = pd.Series(np.isnan(times), table.frame.index)
        table.refuse(empty, "timestamp", "is empty. Give the event a time, or remove the row")
    columns = {name: values.astype("category") for name, values in text.items()}
    return pd.DataFrame({**columns, "timestamp": times, "rating": table.numbers("rating")})
