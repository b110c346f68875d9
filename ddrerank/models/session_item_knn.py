"""Session item-kNN: items that share sessions with the one that the user opened last."""

from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy import sparse

from ddrerank.data.log import Dataset
from ddrerank.data.sessions import Sessions
from ddrerank.models.base import Grid, Learned, Model, Run
from ddrerank.models.linalg import off_diagonal, top_sparse_products
from ddrerank.types import DAY


class SessionItemKnn(Model):
    """Similarity is the cosine of two items' sessions. Long and old sessions count for less.

    In the blend, all of the user's recent items contribute their neighbours, the latest most.
    """

    signal: ClassVar[str] = "neighbours"
    meaning: ClassVar[str] = "is opened in the same sessions as the user's recent items"
    default_weight: ClassVar[float] = 0.2
    live: ClassVar[bool] = True

    grid: ClassVar[Grid] = {"half_life_days": [30, 180, None], "shrinkage": [0.3, 3]}

    k: int = Field(50, ge=1, le=1_000)
    half_life_days: float | None = Field(180, gt=0)
    shrinkage: float = Field(0.3, ge=0)
    sessions: Sessions = Sessions()

    def train(self, data: Dataset, run: Run) -> Learned:
        sessions = self.sessions.group(data.log)
        held = sessions.matrix(len(data.catalog))
        weight = np.diff(held.indptr) ** -0.5
        if self.half_life_days and len(sessions):
            weight *= np.exp2(
                np.minimum(sessions.ended - data.log.clock, 0) / DAY / self.half_life_days
            )
        scale = sparse.diags_array((held.T @ weight + self.shrinkage + 1e-12) ** -0.5)
        sides = sparse.csr_array(
            sparse.diags_array(np.sqrt(weight)) @ held @ scale, dtype="float32"
        )
        neighbours = top_sparse_products(sides.T.tocsr(), sides, self.k, run.device, off_diagonal)
        latest = sessions.latest()
        last_items = (sessions.user[latest], sessions.items[sessions.starts[latest + 1] - 1])
        seeds = sparse.csr_array((np.ones(len(latest), np.float32), last_items), data.shape)
        return Learned(neighbours=neighbours, seeds=seeds)
