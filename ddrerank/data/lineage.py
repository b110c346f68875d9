"""Which items are made from which."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import sparse

from ddrerank.data.catalog import Catalog
from ddrerank.data.table import Table

LINEAGE_COLUMNS = ("item_id", "upstream_id")


def read_edges(tables: Iterable[Table]) -> pd.DataFrame:
    frames = [pd.DataFrame(columns=LINEAGE_COLUMNS, dtype="str")]
    for table in tables:
        table.require(LINEAGE_COLUMNS)
        frames.append(pd.DataFrame({column: table.ids(column) for column in LINEAGE_COLUMNS}))
    edges = pd.concat(frames).drop_duplicates()
    return edges[(edges != "").all(axis=1)]


def lineage_matrix(edges: pd.DataFrame, catalog: Catalog) -> tuple[sparse.csr_array, int]:
    """Items by their upstream items, and how many edges name an item that is not found."""
    found = catalog.resolve({*edges["item_id"], *edges["upstream_id"]}).items
    ends = np.array(
        [catalog.rows(edges[c].map(lambda i: found.get(i, i))) for c in LINEAGE_COLUMNS]
    )
    is_known = (ends >= 0).all(axis=0)
    pairs = np.unique(ends[:, is_known & (ends[0] != ends[1])], axis=1)
    shape = len(catalog), len(catalog)
    matrix = sparse.csr_array((np.ones(pairs.shape[1], np.float32), tuple(pairs)), shape)
    return matrix, int((~is_known).sum())
