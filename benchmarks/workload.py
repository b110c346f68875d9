"""Logs to measure on, and the command line that the benchmarks share."""

import argparse
import json
import secrets
from contextlib import contextmanager
from pathlib import Path
from random import Random

import pandas as pd

from ddrerank.pipeline.stand_ins import maybe_slipped
from ddrerank.stores import open_store


def arguments(description, **extra):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="a folder with items.csv and events.csv")
    parser.add_argument("--engine", default="http://127.0.0.1:9200", help="a scratch cluster")
    for name, default in extra.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    return parser.parse_args()


def read_log(folder, copies=1):
    """With `copies`, a company with that many tenants, each with the same tables and habits."""
    items, events = (
        pd.read_csv(folder / f"{n}.csv", dtype=str, na_filter=False) for n in ("items", "events")
    )
    if copies > 1:
        items = _per_tenant(items, ["item_id", "parent_id"], copies)
        events = _per_tenant(events, ["item_id", "user_id"], copies)
    events["timestamp"] = pd.to_datetime(events.timestamp, utc=True)
    return items, events.sort_values("timestamp", kind="stable", ignore_index=True)


def searches(events, count, seed=1):
    """Distinct pairs of a user and a query."""
    pairs = events.loc[events["query"] != "", ["user_id", "query"]].drop_duplicates()
    return list(pairs.sample(frac=1, random_state=seed)[:count].itertuples(index=False, name=None))


def with_slips(events, items):
    """Each event's query, half of them with a slip."""
    parents, rng = events.item_id.map(items.set_index("item_id").parent_id).fillna(""), Random(0)
    pairs = zip(events["query"], parents, strict=True)
    return [maybe_slipped(query.split(), parent, rng) for query, parent in pairs]


@contextmanager
def scratch_name(engine):
    """A name whose indices are deleted afterwards."""
    name, request = f"bench-{secrets.token_hex(3)}", requests_to(engine)
    try:
        yield name
    finally:
        for index in request("GET", f"/{name}*/_alias"):
            request("DELETE", f"/{index}")


def requests_to(engine):
    return open_store(engine, timeout=600)[0].indices.transport.request


def show(label, **figures):
    rounded = {name: round(float(value), 3) for name, value in figures.items()}
    print(label, json.dumps(rounded), flush=True)


def _per_tenant(frame, columns, copies):
    tenants = pd.DataFrame({"tenant": [f"t{number}_" for number in range(copies)]})
    copied = tenants.merge(frame, how="cross")
    prefix = copied.pop("tenant")
    return copied.assign(**{c: (prefix + copied[c]).mask(copied[c] == "", "") for c in columns})
