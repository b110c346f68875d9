"""Say which data an evaluation was made on, so that its report can be told from another."""

import os

from ddrerank.config import Settings, Source
from ddrerank.data.log import Dataset
from ddrerank.online.clock import spelt
from ddrerank.pipeline.inputs import Given, Sources


def described_log(data: Dataset, given: Sources, settings: Settings) -> str:
    """`given` and `settings` are as `with_sources` returns them."""
    sources = " and ".join(_named(*pair) for pair in given.event_sources(settings))
    events = f"{len(data.log):,} events of {len(data.log.users):,} users, from {sources}"
    first, last = float(data.log.time.min()), float(data.log.time.max())
    period = f", dated {spelt(first)} to {spelt(last)}" if 0 < first < last else ""
    return f"{events}{period}. {_items(len(data.catalog), given.items, settings)}"


def described_judgements(queries: Given, item_count: int, items: Given, settings: Settings) -> str:
    return f"Queries from {_named(queries, Source())}. {_items(item_count, items, settings)}"


def _items(count: int, given: Given, settings: Settings) -> str:
    has_source = given is not None or settings.items.is_given
    return f"{count:,} items, from {_named(given, settings.items) if has_source else 'the events'}."


def _named(given: Given, source: Source) -> str:
    """Never by a database's URL or statement, which may hold a secret."""
    if isinstance(given, str | os.PathLike):
        return str(given)
    if given is not None:
        return "a table in memory"
    return source.path or (f"the index {source.index}" if source.index else "a database")
