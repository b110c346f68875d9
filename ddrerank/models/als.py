"""Matrix factorisation for implicit feedback, by alternating least squares (Hu et al., 2008)."""

import os
from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy import sparse
from threadpoolctl import threadpool_limits

from ddrerank.data.log import Dataset
from ddrerank.data.ratings import Ratings
from ddrerank.models.base import Grid, Learned, Model, Run
from ddrerank.models.linalg import scattered

# Each row makes several tiny BLAS calls, and threads queue for a lock in OpenBLAS to make them.
# Measured on 16 cores: 32 factors were quickest on one thread, and 128 on four.
_FACTORS_PER_THREAD = 32


class Als(Model):
    """Confidence in a pair is `1 + confidence × rating`."""

    signal: ClassVar[str] = "mf"
    meaning: ClassVar[str] = "is used by people who use what the user does (matrix factorisation)"
    grid: ClassVar[Grid] = {"factors": [32, 128], "confidence": [10, 40, 160]}

    factors: int = Field(32, ge=1, le=1_024)
    iterations: int = Field(10, ge=1)
    regularization: float = Field(1.0, gt=0)
    confidence: float = Field(40.0, gt=0)
    ratings: Ratings = Ratings(form="steep")

    def train(self, data: Dataset, run: Run) -> Learned:
        from implicit.cpu.als import AlternatingLeastSquares

        ratings = self.ratings.matrix(data)
        ratings.data = 1 + self.confidence * ratings.data
        users, items = np.flatnonzero(np.diff(ratings.indptr)), np.unique(ratings.indices)
        user_factors = item_factors = np.zeros((0, self.factors), np.float32)
        if ratings.nnz:
            threads = max(1, min(self.factors // _FACTORS_PER_THREAD, os.cpu_count() or 1))
            # The library spreads rows over threads itself; BLAS threads would fight them.
            with threadpool_limits(1, "blas"):
                solver = AlternatingLeastSquares(
                    factors=self.factors,
                    regularization=self.regularization,
                    iterations=self.iterations,
                    random_state=run.seed,
                    num_threads=threads,
                )
                solver.fit(_with_32_bit_indices(ratings[users][:, items]), show_progress=False)
            user_factors, item_factors = solver.user_factors, solver.item_factors
        return Learned(
            item_vectors=scattered(item_factors, items, data.shape[1]),
            user_vectors=scattered(user_factors, users, data.shape[0]),
        )


def _with_32_bit_indices(matrix: sparse.csr_array) -> sparse.csr_matrix:
    indices, starts = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return sparse.csr_matrix((matrix.data, indices, starts), matrix.shape)
