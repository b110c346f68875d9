"""Find the recorded events that an export holds too, so that none counts twice."""

from collections import defaultdict, deque

import pandas as pd

from ddrerank.data.events import SAME_EVENT_SECONDS


def not_exported(recorded: pd.DataFrame, exported: pd.DataFrame) -> pd.DataFrame:
    """The recorded events that the export does not hold. One row stands for at most one event."""
    related = exported[
        exported["user_id"].isin(recorded["user_id"].unique())
        & exported["item_id"].isin(recorded["item_id"].unique())
    ]
    recorded, related = _unmatched_by_id(recorded, related)
    columns = ["user_id", "item_id", "action", "timestamp", "event_id"]
    related = related[related["timestamp"] >= recorded["timestamp"].min() - SAME_EVENT_SECONDS]

    waiting: dict[tuple[str, ...], deque[tuple[float, str]]] = defaultdict(deque)
    for *use, time, event_id in related.sort_values("timestamp")[columns].itertuples(index=False):
        waiting[tuple(use)].append((time, event_id))
    # An exported row without an action matches a recorded event with any action.
    in_order = recorded.sort_values("timestamp")[columns].itertuples()
    matched = [
        row
        for row, *pair, action, time, event_id in in_order
        if any(_take_match(waiting[*pair, named], time, event_id) for named in (action, ""))
    ]
    return recorded.drop(matched)


def _take_match(rows: deque[tuple[float, str]], time: float, event_id: str) -> bool:
    while rows and rows[0][0] < time - SAME_EVENT_SECONDS:
        rows.popleft()
    for position, (row_time, row_id) in enumerate(rows):
        if row_time > time + SAME_EVENT_SECONDS:
            break
        # Equal ids were matched already. So if both have an id, they are different events.
        if not (row_id and event_id):
            del rows[position]
            return True
    return False


def _unmatched_by_id(recorded: pd.DataFrame, rows: pd.DataFrame) -> tuple[pd.DataFrame, ...]:
    """Both frames without the events that they share by `event_id`.

    An impression and its click may share an id, so the item and action must agree too.
    """
    keys = ["user_id", "item_id", "event_id"]
    ours, theirs = (
        frame.loc[frame["event_id"] != "", [*keys, "action"]].astype("str").reset_index()
        for frame in (recorded, rows)
    )
    pairs = ours.merge(theirs, on=keys)
    same = pairs[(pairs["action_x"] == pairs["action_y"]) | (pairs["action_y"] == "")]
    return recorded.drop(same["index_x"]), rows.drop(same["index_y"])
