"""Reading the same items and events from several kinds of source, beside clean CSV files."""

import sqlite3
import tempfile
from contextlib import chdir, closing
from functools import partial
from pathlib import Path

import orjson
import pandas as pd

from benchmarks.timing import seconds
from benchmarks.workload import arguments, read_log, show
from ddrerank.pipeline.garbage import rare_collections
from ddrerank.pipeline.inputs import Sources, read_sources, with_sources
from ddrerank.pipeline.journalled import with_journal
from ddrerank.pipeline.repair import prepare
from ddrerank.stores import open_store

COLUMNS_PER_TABLE = 20


def files(ending, write, items, events):
    write(items, f"items.{ending}", index=False)
    write(events, f"events.{ending}", index=False)
    return Sources(f"items.{ending}", f"events.{ending}")


csv = partial(files, "csv", pd.DataFrame.to_csv)


def times_as(spelling, items, events):
    times = pd.to_datetime(events.timestamp)
    return csv(items, events.assign(timestamp=times.dt.strftime(spelling)))


def warehouse_ids(items, events):
    quoted = events.item_id.str.upper().str.replace(".", '"."')
    return csv(items, events.assign(item_id='"PROD"."' + quoted + '"'))


def printed_lists(items, events):
    """Each table's columns, as pandas writes a list."""
    names = items.name.sample(COLUMNS_PER_TABLE * len(items), replace=True, random_state=0)
    columns = names.to_numpy().reshape(len(items), -1).tolist()
    return csv(items.assign(keywords=columns, tags=[each[:2] for each in columns]), events)


def sql(items, events):
    with closing(sqlite3.connect("log.db")) as database:
        items.to_sql("items", database, index=False)
        events.to_sql("events", database, index=False)
    url = "sqlite:///log.db"
    return Sources(*({"url": url, "sql": f"SELECT * FROM {t}"} for t in ("items", "events")))


def ubi(items, events):
    def lines():
        for number, (user, item, time, query) in enumerate(rows):
            both = {"query_id": str(number), "client_id": user, "timestamp": time}
            click = {"action_name": "click", "event_attributes": {"object": {"object_id": item}}}
            for record in (both | {"user_query": query}, both | click):
                yield b'{"index":{}}\n%b\n' % orjson.dumps(record)

    rows = events[["user_id", "item_id", "timestamp", "query"]].to_numpy()
    Path("ubi.ndjson").write_bytes(b"".join(lines()))
    return csv(items, events)._replace(events={"format": "ubi", "path": "ubi.ndjson"})


KINDS = {
    "parquet": partial(files, "parquet", pd.DataFrame.to_parquet),
    "jsonl": partial(files, "jsonl", partial(pd.DataFrame.to_json, orient="records", lines=True)),
    "xlsx": partial(files, "xlsx", pd.DataFrame.to_excel),
    "sql": sql,
    "ubi": ubi,
    "us_times": partial(times_as, "%m/%d/%Y %I:%M:%S %p"),
    "german_times": partial(times_as, "%d.%m.%Y %H:%M"),
    "month_names": partial(times_as, "%b %d, %Y, %I:%M %p"),
    "oracle_times": partial(times_as, "%d-%b-%y %I.%M.%S.%f %p"),
    "zone_names": partial(times_as, "%Y-%m-%d %H:%M:%S.%f Europe/Prague"),
    "warehouse_ids": warehouse_ids,
    "printed_lists": printed_lists,
}


@rare_collections()
def read(sources):
    """Read the sources and join them, as a build does."""
    store, settings = open_store("store")
    with closing(store):
        settings, sources = with_sources(settings, sources)
        exports = read_sources(sources, settings, store)
        return with_journal(exports, store, None, prepare(store), settings)


def main():
    options = arguments(__doc__, copies=19, kinds=",".join(KINDS))
    items, events = read_log(options.data, options.copies)
    # The tenants' times are moved apart, since pandas parses a repeated one only once.
    apart = events.timestamp - pd.to_timedelta(events.index % 10_000, "min")
    events["timestamp"] = apart.dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    for kind in options.kinds.split(","):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            plain = min(seconds(partial(read, csv(items, events))) for _ in range(2))
            taken = seconds(partial(read, KINDS[kind](items, events)))
        show(kind, seconds=taken, csv=plain, ratio=taken / plain)


if __name__ == "__main__":
    main()
