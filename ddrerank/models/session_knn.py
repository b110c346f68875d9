"""Session-kNN: what the sessions most like the user's last one hold."""

from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy import sparse

from ddrerank.data.log import Dataset
from ddrerank.data.sessions import Sessions
from ddrerank.models.base import Grid, Learned, Model, Run
from ddrerank.models.linalg import mean_weights, top_sparse_products, unit_rows

_ITEMS_PER_USER = 1_000


class SessionKnn(Model):
    """An item scores the summed cosine of the nearest sessions that hold it, out of 1."""

    signal: ClassVar[str] = "session_knn"
    meaning: ClassVar[str] = "is in sessions like the user's last one before the build"
    grid: ClassVar[Grid] = {
        "k": [20, 100],
        "sessions": [{"by": b} for b in ("day", "month", "pieces")],
    }

    k: int = Field(100, ge=1)
    sessions: Sessions = Sessions()

    def train(self, data: Dataset, run: Run) -> Learned:
        sessions = self.sessions.group(data.log)
        held, latest = sessions.matrix(len(data.catalog)), sessions.latest()
        whose = (np.ones(len(latest)), (sessions.user[latest], latest))
        last = sparse.csr_array(whose, (data.shape[0], len(sessions))) @ unit_rows(held)
        near = top_sparse_products(last, unit_rows(held).T.tocsr(), self.k, run.device)
        return Learned(
            picks=top_sparse_products(mean_weights(near), held, _ITEMS_PER_USER, run.device)
        )
