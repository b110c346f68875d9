"""User Behavior Insights: events, and the query records that give them their text."""

from collections.abc import Iterable

import pandas as pd

from ddrerank.data.table import Table
from ddrerank.types import Json

_COLUMNS = ["user_id", "item_id", "action", "timestamp", "session_id", "query", "query_id"]


def events(records: Iterable[tuple[int, Json]], origin: str) -> Table:
    """`records` are numbered queries, events and bulk action lines, in any order."""
    queries, rows = {}, {}
    for number, record in records:
        if "action_name" not in record:
            queries[record.get("query_id")] = record.get("user_query")
        elif (item := _item(record)) is not None:
            # A visitor who is not signed in is known by their browser.
            user = record.get("user_id") or record.get("client_id")
            details = (
                record.get(key) for key in ("timestamp", "session_id", "user_query", "query_id")
            )
            rows[number] = (user, item, record["action_name"], *details)
    frame = pd.DataFrame(list(rows.values()), list(rows), _COLUMNS, dtype=object)
    typed = zip(frame["query"], frame.pop("query_id"), strict=True)
    frame["query"] = [text or queries.get(query_id) or "" for text, query_id in typed]
    is_click = frame["action"].astype("str").str.lower() == "click"
    frame.loc[is_click & (frame["query"] != ""), "action"] = "search"
    return Table(frame, origin)


def _item(event: Json) -> object:
    return ((event.get("event_attributes") or {}).get("object") or {}).get("object_id")
