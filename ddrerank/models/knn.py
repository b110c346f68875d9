"""What user-kNN and item-kNN share: the three similarities, and a weighted mean of neighbours."""

from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field
from scipy import sparse

from ddrerank.data.ratings import Ratings
from ddrerank.models.base import Grid, RatingModel
from ddrerank.models.baseline import Baseline, Rated
from ddrerank.models.device import Device
from ddrerank.models.linalg import off_diagonal, top_sparse_products, unit_rows
from ddrerank.types import Floats, Ints


class Knn(RatingModel):
    """With `from_baseline`, neighbours predict only a rating's distance from the biases."""

    grid: ClassVar[Grid] = {"similarity": ["cosine", "jaccard", "pearson"], "k": [20, 100]}

    k: int = Field(100, ge=1)
    similarity: Literal["cosine", "jaccard", "pearson"] = "cosine"
    from_baseline: bool = True
    ratings: Ratings = Ratings(indirect=False)

    def nearest(self, rows: sparse.csr_array, device: Device) -> sparse.csr_array:
        """Each row's `k` most similar other rows. Pearson is the cosine of centred rows."""
        rows, counts = sparse.csr_array(rows, copy=True), np.diff(rows.indptr)
        if self.similarity == "jaccard":
            rows.data[:] = 1

            def jaccard(shared: Any, one: Any, other: Any) -> Any:
                sizes = Device.holding(shared).put(counts)
                return off_diagonal(shared / (sizes[one] + sizes[other] - shared), one, other)

            return top_sparse_products(rows, rows.T.tocsr(), self.k, device, jaccard)
        if self.similarity == "pearson":
            rows.data -= np.repeat(rows.sum(axis=1) / np.maximum(counts, 1), counts)
        rows = unit_rows(rows)
        return top_sparse_products(rows, rows.T.tocsr(), self.k, device, off_diagonal)

    def predicted(
        self, rated: Rated, users: Ints, items: Ints, device: Device, *, by_item: bool
    ) -> Floats:
        """The weighted mean over the neighbours that have a rating, or else the baseline."""
        baseline = Baseline.shrunk(rated)
        values = baseline.residuals(rated) if self.from_baseline else rated.rating
        matrices = [rated.matrix(each) for each in (rated.rating, values, np.ones(len(rated)))]
        ratings, known, present = (m.T.tocsr() if by_item else m for m in matrices)
        rows, columns = (items, users) if by_item else (users, items)
        near = self.nearest(ratings, device)
        total, weight = np.zeros((2, len(rows)))
        for block in Device.CPU.blocks(*ratings.shape):
            asked = np.flatnonzero((rows >= block.start) & (rows < block.stop))
            cells = rows[asked] - block.start, columns[asked]
            total[asked] = (near[block] @ known).toarray()[cells]
            weight[asked] = (near[block] @ present).toarray()[cells]
        expected = baseline(users, items)
        if self.from_baseline:
            return rated.clipped(
                expected + total / (weight + near.data.sum() / max(near.nnz, 1) + 1e-9)
            )
        return rated.clipped(np.divide(total, weight, out=expected, where=weight > 0))
