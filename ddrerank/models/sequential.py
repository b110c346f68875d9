"""What the session networks share: they read a session, and learn to predict each next item."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from ddrerank.data.log import Dataset
from ddrerank.data.sessions import Sessions
from ddrerank.models.base import Grid, Learned, Model, Run
from ddrerank.models.linalg import scattered
from ddrerank.models.neural import descent, tensorflow
from ddrerank.types import Ints

_STEPS_PER_EPOCH = 60
_EVENTS_PER_BATCH = (32, 4_096)


class SequentialModel(Model):
    """A user's vector is the state after their last session, so it is as old as the build."""

    signal: ClassVar[str] = "session"
    meaning: ClassVar[str] = "tends to follow the user's last session before the build"
    extra: ClassVar[str | None] = "neural"
    grid: ClassVar[Grid] = {
        "epochs": [5, 15],
        "sessions": [{"by": b} for b in ("day", "month", "pieces")],
    }

    dimensions: int = Field(64, ge=2, le=1_024, multiple_of=2)
    epochs: int = Field(10, ge=1)
    learning_rate: float = Field(0.005, gt=0)
    dropout: float = Field(0.2, ge=0, lt=1)
    negatives: int = Field(2_048, ge=1)  # Drawn for each batch; all items if there are fewer.
    sessions: Sessions = Sessions(by="pieces")

    @abstractmethod
    def states(self, keras: Any, embedded: Any) -> Any:
        """One state per position, from that position and those before it only."""

    @abstractmethod
    def losses(self, tf: Any, positive: Any, negative: Any) -> Any:
        """One loss per prediction, from the score of the next item and those of the others."""

    def train(self, data: Dataset, run: Run) -> Learned:
        grouped = self.sessions.group(data.log)
        used, latest = np.unique(grouped.items), grouped.latest()
        # Token 0 pads a batch.
        sessions = [1 + np.searchsorted(used, items) for items in grouped.lists()]
        last = np.zeros((len(latest), self.dimensions), np.float32)
        with tensorflow(run, len(data.log)) as (tf, keras):
            tokens = keras.Input([None], dtype="int64")
            embedding = keras.layers.Embedding(len(used) + 1, self.dimensions)
            network = keras.Model(tokens, self.states(keras, embedding(tokens)))
            self._teach(tf, keras, network, embedding, [s for s in sessions if len(s) > 1], run)
            for which, batch in _batches([sessions[n] for n in latest], _EVENTS_PER_BATCH[1]):
                ends = np.count_nonzero(batch, axis=1) - 1
                last[which] = network(batch).numpy()[np.arange(len(batch)), ends]
            items = embedding.embeddings.numpy()[1:]
        return Learned(
            item_vectors=scattered(items, used, data.shape[1]),
            user_vectors=scattered(last, grouped.user[latest], data.shape[0]),
        )

    def _teach(
        self, tf: Any, keras: Any, network: Any, embedding: Any, sessions: list[Ints], run: Run
    ) -> None:
        def loss(batch: Any, others: Any) -> Any:
            is_event = batch[:, 1:] > 0
            states = tf.boolean_mask(network(batch[:, :-1], training=True), is_event)
            following = tf.boolean_mask(batch[:, 1:], is_event)
            positive = tf.reduce_sum(states * embedding(following), 1, keepdims=True)
            negative = tf.matmul(states, embedding(others), transpose_b=True)
            negative = tf.where(following[:, None] == others, -1e4, negative)
            return tf.reduce_mean(self.losses(tf, positive, negative))

        specs = [tf.TensorSpec([None, None], "int64"), tf.TensorSpec([None], "int64")]
        adam = keras.optimizers.Adam(self.learning_rate)
        step = descent(tf, adam, network.trainable_variables, loss, specs)
        size = int(np.clip(sum(map(len, sessions)) / _STEPS_PER_EPOCH, *_EVENTS_PER_BATCH))
        batches = [batch for _, batch in _batches(sessions, size)]
        rng, items = np.random.default_rng(run.seed), embedding.input_dim - 1
        for _ in range(self.epochs):
            for number in rng.permutation(len(batches)):
                others = 1 + rng.choice(items, min(self.negatives, items), replace=False)
                step(batches[number], others)


def _batches(sessions: list[Ints], events: int) -> Iterator[tuple[list[int], Ints]]:
    """Sessions of about one length, padded at the end, with their positions in the list."""
    longest_first = sorted(range(len(sessions)), key=lambda n: -len(sessions[n]))
    start = 0
    while start < len(sessions):
        width = len(sessions[longest_first[start]])
        which = longest_first[start : start + max(1, events // width)]
        yield which, np.array([np.pad(sessions[n], (0, width - len(sessions[n]))) for n in which])
        start += len(which)
