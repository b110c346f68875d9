"""Fetch the rows that a source's settings describe."""

from collections.abc import Iterator, Sequence

import pandas as pd

from ddrerank.config import Source
from ddrerank.data.files import find_files, read_tables
from ddrerank.data.table import Table
from ddrerank.names import plain_name


def fetch(
    source: Source, wanted: Sequence[str], frame: pd.DataFrame | None = None
) -> Iterator[Table]:
    """Tables with our column names. A `frame` stands in for whatever the source points at."""
    theirs = {plain_name(ours): plain_name(name) for ours, name in source.columns.items()}
    if frame is not None:
        yield Table.of(frame, "The DataFrame").renamed(source.columns)
    elif source.path:
        header = [theirs.get(name, name) for name in wanted]
        for path in find_files(source.path):
            yield from (
                t.renamed(source.columns) for t in read_tables(path, source.encoding, header)
            )
