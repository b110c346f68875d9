"""Matrix factorisation by gradient descent in TensorFlow, as in Lyalin (2022)."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from ddrerank.data.log import Dataset
from ddrerank.data.ratings import Ratings
from ddrerank.models.als import Als
from ddrerank.models.base import Grid, Learned, RatingModel, Run
from ddrerank.models.baseline import Baseline, Rated
from ddrerank.models.linalg import scattered
from ddrerank.models.neural import descent, tensorflow
from ddrerank.types import Floats, Ints

_STEPS_PER_EPOCH, _SMALLEST_BATCH = 50, 32
_VALIDATION_SHARE = 0.1
_RATING_L2 = 0.06


class GradientMf(RatingModel):
    """Squared error, Adam, and early stopping on a tenth of the ratings.

    The thesis fits the known ratings only, which is `negatives = 0`. Nothing then teaches the model
    that unused items score low, so by default each rating comes with a few random zeros.
    """

    signal: ClassVar[str] = Als.signal
    meaning: ClassVar[str] = Als.meaning
    extra: ClassVar[str | None] = "neural"
    grid: ClassVar[Grid] = {"factors": [64, 250], "negatives": [0, 4]}

    factors: int = Field(64, ge=1, le=2_000)
    negatives: int = Field(4, ge=0)
    l2: float | None = Field(None, ge=0)  # By default 0 for implicit ratings, 0.06 for explicit.
    learning_rate: float = Field(0.003, gt=0)
    epochs: int = Field(100, ge=1)
    patience: int = Field(5, ge=1)
    ratings: Ratings = Ratings(form="steep")

    def train(self, data: Dataset, run: Run) -> Learned:
        known = self.ratings.matrix(data).tocoo()
        rated = Rated(known.row, known.col, known.data, data.shape)
        users, items = self._factorised(rated, rated.rating, self.negatives, self.l2 or 0, run)
        return Learned(item_vectors=items, user_vectors=users)

    def rate(self, data: Dataset, run: Run, users: Ints, items: Ints) -> Floats:
        rated, l2 = Rated.of(data), _RATING_L2 if self.l2 is None else self.l2
        baseline = Baseline.shrunk(rated)
        left, right = self._factorised(rated, baseline.residuals(rated), 0, l2, run)
        return rated.clipped(
            baseline(users, items) + np.einsum("ij,ij->i", left[users], right[items])
        )

    def _factorised(
        self, rated: Rated, values: Floats, negatives: int, l2: float, run: Run
    ) -> tuple[Floats, Floats]:
        users, user = np.unique(rated.user, return_inverse=True)
        items, item = np.unique(rated.item, return_inverse=True)
        rng = np.random.default_rng(run.seed)
        best = [
            rng.normal(0, 0.03, (len(side), self.factors)).astype("f4") for side in (users, items)
        ]

        def sample(which: Ints) -> list[Any]:
            zeros = np.repeat(which, negatives)
            rows = np.r_[user[which], user[zeros]]
            columns = np.r_[item[which], rng.integers(len(items), size=len(zeros))]
            return [rows, columns, np.r_[values[which], np.zeros(len(zeros))].astype("f4")]

        if len(rated) > 1:
            held, rest = np.split(
                rng.permutation(len(rated)), [int(len(rated) * _VALIDATION_SHARE) + 1]
            )
            steps = min(_STEPS_PER_EPOCH, len(rest) // _SMALLEST_BATCH + 1)
            epochs = (
                map(sample, np.array_split(rng.permutation(rest), steps))
                for _ in range(self.epochs)
            )
            best = self._descended(best, epochs, sample(held), l2, run, len(rated))
        return scattered(best[0], users, rated.shape[0]), scattered(best[1], items, rated.shape[1])

    def _descended(
        self, start: list[Any], epochs: Any, held: list[Any], l2: float, run: Run, events: int
    ) -> list[Any]:
        with tensorflow(run, events) as (tf, keras):
            factors = [keras.Variable(side) for side in start]

            def loss(rows: Any, columns: Any, wanted: Any, penalty: float = l2) -> Any:
                left, right = tf.gather(factors[0], rows), tf.gather(factors[1], columns)
                errors = tf.square(tf.reduce_sum(left * right, 1) - wanted)
                return tf.reduce_mean(errors + penalty * tf.reduce_sum(left**2 + right**2, 1))

            specs = [tf.TensorSpec([None], kind) for kind in ("int64", "int64", "float32")]
            step = descent(tf, keras.optimizers.Adam(self.learning_rate), factors, loss, specs)
            best, lowest, waited = start, np.inf, 0
            for batches in epochs:
                for batch in batches:
                    step(*batch)
                error, waited = float(loss(held[0], held[1], held[2], penalty=0)), waited + 1
                if error < lowest:
                    best, lowest, waited = [side.numpy() for side in factors], error, 0
                if waited == self.patience:
                    break
        return best
